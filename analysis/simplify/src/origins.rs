//! Where an optimised statement came from.
//!
//! A statement keeps the `id` of its source through every pass. Inlining also gives each copy that it makes an id of
//! its own, which goes into [`Stm::origins`] and stands for the statement together with the calls that it came
//! through. A pass that merges statements joins their lists.

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Optimised;

/// A statement of the source, with the calls through which it was inlined.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    pub statement: OwnerId,
    /// The innermost is first.
    pub calls: Vec<OwnerId>,
}

/// Tells the origins of the statements of an optimised program.
#[derive(Default)]
pub struct Origins {
    /// What made each part of that program.
    makers: FxHashMap<Option<Symbol>, Arc<Optimised>>,
}

/// The calls that were inlined into one part of a program.
#[derive(Default)]
pub(crate) struct Expansions {
    pub(crate) all: Vec<Expansion>,
    /// In ascending order of their ids.
    copies: Vec<StatementCopy>,
}

/// One inlined call.
pub(crate) struct Expansion {
    pub(crate) callee: Symbol,
    /// The call, and then those through which it was itself inlined into this part.
    pub(crate) calls: Vec<OwnerId>,
    /// What was inlined, if not the source of the callee.
    pub(crate) optimised: Option<Arc<Optimised>>,
    /// The variables that did not keep their tags.
    pub(crate) renamed: TagMap<Name>,
    /// The argument for each parameter of `optimised`.
    pub(crate) arguments: Substitution,
}

struct StatementCopy {
    id: OwnerId,
    expansion: usize,
    statement: OwnerId,
    /// The origins that it had in the optimised callee. Were they copied one by one, a chain of calls that each merge
    /// two copies would double them at every link.
    origins_in_callee: Vec<OwnerId>,
}

impl Origins {
    /// `function` is the one that holds the statement, or `None` for a constant. The statement's own origin is first.
    pub fn of(&self, function: Option<Symbol>, stm: &Stm) -> Vec<Origin> {
        let (mut origins, none) = (Vec::new(), Expansions::default());
        let expansions = self.makers.get(&function).map_or(&none, |maker| &maker.expansions);
        expansions.for_each_origin(stm, &mut |statement, path| {
            let calls = path.iter().rev().flat_map(|expansion| &expansion.calls).copied().collect();
            origins.push(Origin { statement, calls });
        });
        origins
    }

    /// Lists in each statement the further statements of the source and the calls that it came from, for a caller that
    /// gets no `Origins` to ask.
    pub(crate) fn spell_out(&self, program: &mut Program) {
        fn visit(origins: &Origins, function: Option<Symbol>, stms: &mut [Arc<Stm>]) {
            for stm in stms.iter_mut().filter(|stm| !stm.origins.is_empty() || stm.exp.has_bodies()) {
                let all = origins.of(function, stm).into_iter();
                let ids = all.flat_map(|origin| [origin.statement].into_iter().chain(origin.calls));
                let stm = Arc::make_mut(stm);
                stm.origins = ids.filter(|&id| id != stm.id).unique().collect();
                map_bodies(&mut stm.exp, |_, body| visit(origins, function, &mut body.stms));
            }
        }
        visit(self, None, &mut program.consts);
        for function in program.functions.iter_mut().map(Arc::make_mut) {
            visit(self, Some(function.name()), &mut function.body.stms);
        }
    }

    /// Adds a part, with the functions that were lifted out of it or of its callees.
    pub(crate) fn add(&mut self, optimised: &Arc<Optimised>) {
        self.makers.insert(optimised.part(), optimised.clone());
        for name in optimised.lifted.names() {
            self.makers.insert(Some(name), optimised.lifted.maker(name).unwrap_or(optimised).clone());
        }
    }
}

impl Expansions {
    /// Makes the statement a copy that belongs to the expansion that is added next.
    pub(crate) fn mark_copy(&mut self, stm: &mut Stm) {
        let id = OwnerId::fresh();
        let origins_in_callee = std::mem::replace(&mut stm.origins, vec![id]);
        self.copies.push(StatementCopy {
            id,
            expansion: self.all.len(),
            statement: stm.id,
            origins_in_callee,
        });
    }

    /// `found` gets a statement of the source, and the expansions that brought it, the outermost first. Where there
    /// are several ways to one copy, it gets every call on them but not every combination.
    pub(crate) fn for_each_origin<'a>(&'a self, stm: &Stm, found: &mut dyn FnMut(OwnerId, &[&'a Expansion])) {
        Search { path: Vec::new(), expanded: FxHashSet::default(), found }.visit(self, of(stm));
    }

    fn copy(&self, id: OwnerId) -> Option<&StatementCopy> {
        Some(&self.copies[self.copies.binary_search_by_key(&id, |copy| copy.id).ok()?])
    }
}

/// Left to itself, dropping would take stack for each link of a chain of calls.
impl Drop for Expansions {
    fn drop(&mut self) {
        while let Some(expansion) = self.all.pop() {
            if let Some(mut callee) = expansion.optimised.and_then(Arc::into_inner) {
                self.all.append(&mut callee.expansions.all);
            }
        }
    }
}

struct Search<'a, 'f> {
    path: Vec<&'a Expansion>,
    /// The merged copies whose origins have been visited.
    expanded: FxHashSet<OwnerId>,
    found: &'f mut dyn FnMut(OwnerId, &[&'a Expansion]),
}

impl<'a> Search<'a, '_> {
    fn visit(&mut self, expansions: &'a Expansions, ids: &[OwnerId]) {
        for &id in ids.iter().filter(|&&id| id != OwnerId::NONE) {
            let Some(copy) = expansions.copy(id) else {
                (self.found)(id, &self.path);
                continue;
            };
            let (expansion, inner) = (&expansions.all[copy.expansion], &copy.origins_in_callee);
            self.path.push(expansion);
            match &expansion.optimised {
                Some(callee) if inner.len() == 1 || (inner.len() > 1 && self.expanded.insert(id)) => {
                    self.visit(&callee.expansions, inner)
                }
                _ if copy.statement == OwnerId::NONE => {}
                _ => (self.found)(copy.statement, &self.path),
            }
            self.path.pop();
        }
    }
}

impl Expansion {
    pub(crate) fn name_of(&self, variable: Name) -> Name {
        self.renamed.get(&variable.tag).copied().unwrap_or(variable)
    }
}

/// The ids that stand for the origins of a statement, its own first.
pub(crate) fn of(stm: &Stm) -> &[OwnerId] {
    if stm.origins.is_empty() { std::slice::from_ref(&stm.id) } else { &stm.origins }
}

/// Makes `stm` come from these as well.
pub(crate) fn add(stm: &mut Stm, more: &[OwnerId]) {
    if stm.origins.is_empty() {
        stm.origins.push(stm.id);
    }
    stm.origins.extend(more);
}
