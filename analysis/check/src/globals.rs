//! What every function sees of the rest of the file.

use std::sync::Arc;

use ir::{Binding, Form, Function, OwnerId, Program, Rep, Signature, Stm, Symbol, Tag, TagMap};
use rustc_hash::FxHashMap;

/// An edit inside the body of a function leaves this equal, so the other functions need no new check.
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

    pub(crate) fn constant(&self, tag: Tag) -> Option<(&Binding, OwnerId)> {
        let &(index, slot) = self.const_index.get(&tag)?;
        Some((&self.consts[index].pattern[slot], self.consts[index].id))
    }

    pub(crate) fn function(&self, name: Symbol) -> Option<Option<&Signature>> {
        self.functions.get(&name).map(Option::as_deref)
    }
}

impl PartialEq for Globals {
    fn eq(&self, other: &Globals) -> bool {
        let same_function =
            |(name, ours): (&Symbol, &Option<Arc<Signature>>)| match (ours, other.functions.get(name)) {
                (Some(ours), Some(Some(theirs))) => {
                    Arc::ptr_eq(ours, theirs) || (ours == theirs && spelling(ours) == spelling(theirs))
                }
                (ours, theirs) => ours.is_none() && theirs == Some(&None),
            };
        (self.rep, self.lenient, self.is_fragment) == (other.rep, other.lenient, other.is_fragment)
            && self.consts.iter().map(|stm| stm.id).eq(other.consts.iter().map(|stm| stm.id))
            && self.functions.len() == other.functions.len()
            && self.functions.iter().all(same_function)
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
