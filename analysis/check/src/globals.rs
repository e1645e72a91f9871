//! All the constants and signatures of a program, in tables.

use ir::{Program, Rep, Symbol, Tag, TagMap};
use rustc_hash::FxHashMap;

use crate::{Callee, Constant, Environment, Rules};

/// The plain [`Environment`].
#[derive(Clone, Debug)]
pub struct Globals {
    pub(crate) rules: Rules,
    pub(crate) constants: TagMap<Constant>,
    pub(crate) callees: FxHashMap<Symbol, Callee>,
}

impl Globals {
    pub fn new(program: &Program, rep: Rep) -> Globals {
        let constants = program.consts.iter().flat_map(Constant::all_of);
        // Of two functions with one name, the first counts.
        let callees = program.functions.iter().rev().map(|function| (function.name(), Callee::new(function)));
        Globals {
            rules: Rules::new(program, rep),
            constants: constants.collect(),
            callees: callees.collect(),
        }
    }

    pub(crate) fn of_release(self, release: ir::Release) -> Globals {
        Globals { rules: self.rules.of_release(release), ..self }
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
        self.constants.get(&tag)
    }

    fn is_constant(&self, tag: Tag) -> bool {
        self.constants.contains_key(&tag)
    }
}
