//! What every function sees of the rest of the file.

use std::sync::Arc;

use ir::{Binding, Form, Function, OwnerId, Program, Rep, Signature, Stm, Symbol, Tag, TagMap, TagSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// An edit inside the body of a function leaves this equal.
#[derive(Clone, Debug)]
pub struct Globals {
    pub(crate) rep: Rep,
    /// See [`Form::LenientChecks`].
    pub(crate) lenient: bool,
    pub(crate) is_fragment: bool,
    consts: Vec<Arc<Stm>>,
    /// The statement and the position in its pattern.
    const_index: TagMap<(usize, usize)>,
    /// `None` for a function with a syntax error, whose calls are taken on trust.
    functions: FxHashMap<Symbol, Option<Arc<Signature>>>,
}

/// How the globals of two versions of a file differ.
pub struct Changes {
    pub(crate) affect_all: bool,
    pub(crate) constants: TagSet,
    pub(crate) functions: FxHashSet<Symbol>,
}

impl Globals {
    pub fn new(program: &Program, rep: Rep) -> Globals {
        let mut const_index = TagMap::default();
        for (index, stm) in program.consts.iter().enumerate() {
            const_index.extend(
                stm.pattern.iter().enumerate().map(|(slot, binding)| (binding.name.tag, (index, slot))),
            );
        }
        let entry = |function: &Arc<Function>| {
            (function.name(), (!function.broken).then(|| function.signature.clone()))
        };
        Globals {
            rep,
            lenient: program.dialect.has(Form::LenientChecks),
            is_fragment: program.is_fragment(),
            consts: program.consts.clone(),
            const_index,
            // Of two functions with one name, the first counts.
            functions: program.functions.iter().rev().map(entry).collect(),
        }
    }

    pub fn changes_since(&self, old: &Globals) -> Changes {
        // A diagnostic may point at a constant, so one that was lowered again has changed.
        let owner = |globals: &Globals, tag: Tag| globals.constant(tag).map(|(_, owner)| owner);
        let tags = self.const_index.keys().chain(old.const_index.keys()).copied();
        let is_same = |name: Symbol| match (self.function(name), old.function(name)) {
            (Some(Some(new)), Some(Some(old))) => {
                std::ptr::eq(new, old) || (new == old && spelling(new) == spelling(old))
            }
            (new, old) => new == old,
        };
        let names = self.functions.keys().chain(old.functions.keys()).copied();
        Changes {
            affect_all: (self.rep, self.lenient, self.is_fragment) != (old.rep, old.lenient, old.is_fragment),
            constants: tags.filter(|&tag| owner(self, tag) != owner(old, tag)).collect(),
            functions: names.filter(|&name| !is_same(name)).collect(),
        }
    }

    pub fn defines(&self, function: Symbol) -> bool {
        self.functions.contains_key(&function)
    }

    pub(crate) fn constant(&self, tag: Tag) -> Option<(&Binding, OwnerId)> {
        let &(index, slot) = self.const_index.get(&tag)?;
        Some((&self.consts[index].pattern[slot], self.consts[index].id))
    }

    /// Of the statement that binds this constant.
    pub(crate) fn position(&self, tag: Tag) -> Option<usize> {
        self.const_index.get(&tag).map(|&(index, _)| index)
    }

    pub(crate) fn function(&self, name: Symbol) -> Option<Option<&Signature>> {
        self.functions.get(&name).map(Option::as_deref)
    }
}

impl PartialEq for Globals {
    fn eq(&self, other: &Globals) -> bool {
        let Changes { affect_all, constants, functions } = self.changes_since(other);
        !affect_all && constants.is_empty() && functions.is_empty()
    }
}

impl Eq for Globals {}

/// Names are equal by their tags, but messages show how they are spelled.
fn spelling(signature: &Signature) -> Vec<Symbol> {
    let mut bases: Vec<Symbol> = signature.params.iter().map(|param| param.name.base).collect();
    ir::for_each_name(&signature.params[..], |name| bases.push(name.base));
    ir::for_each_name(&signature.returns[..], |name| bases.push(name.base));
    bases
}
