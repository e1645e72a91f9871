//! All the constants and signatures of a program, in tables.

use ir::{Program, Rep, Symbol, Tag, TagMap};
use rustc_hash::FxHashMap;

use crate::{Callee, Constant, Environment, Rules};

/// The plain [`Environment`].
#[derive(Clone, Debug)]
pub struct Globals {
    pub(crate) rules: Rules,
    /// Each with the position of its statement.
    pub(crate) constants: TagMap<(Constant, usize)>,
    pub(crate) callees: FxHashMap<Symbol, Callee>,
}

impl Globals {
    pub fn new(program: &Program, rep: Rep) -> Globals {
        let constants = program.consts.iter().enumerate().flat_map(|(position, stm)| {
            Constant::all_of(stm).map(move |(tag, constant)| (tag, (constant, position)))
        });
        // Of two functions with one name, the first counts.
        let callees = program.functions.iter().rev().map(|function| (function.name(), Callee::new(function)));
        Globals {
            rules: Rules::new(program, rep),
            constants: constants.collect(),
            callees: callees.collect(),
        }
    }

    /// Of the statement that binds this constant.
    pub(crate) fn position(&self, tag: Tag) -> Option<usize> {
        self.constants.get(&tag).map(|&(_, position)| position)
    }
}

impl Environment for Globals {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn callee(&self, name: Symbol) -> Option<&Callee> {
        self.callees.get(&name)
    }

    fn constant(&self, tag: Tag) -> Option<&Constant> {
        self.constants.get(&tag).map(|(constant, _)| constant)
    }

    fn is_constant(&self, tag: Tag) -> bool {
        self.constants.contains_key(&tag)
    }
}
