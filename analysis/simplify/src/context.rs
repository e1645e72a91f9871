//! What the passes share while they work on one function, or on the constants.

use std::sync::Arc;

use ir::{Body, Builder, Consumption, Name, Signature, Stm, TagMap, TagSupply};

use crate::fate::Record;
use crate::lifted::Lifted;
use crate::optimiser::Constants;
use crate::pass::Moment;
use crate::{Optimised, Optimiser, Pass};

pub(crate) struct Context<'a> {
    pub(crate) optimiser: &'a Optimiser,
    /// `None` for the constants.
    pub(crate) signature: Option<&'a Signature>,
    pub(crate) builder: Builder,
    pub(crate) record: Record,
    /// The optimised statements that bind the constants which this function can reach.
    pub(crate) constants: TagMap<Arc<Stm>>,
    /// Those of them that a later constant consumes. A definition may mention these, but nothing may read them.
    pub(crate) consumed_constants: Vec<Name>,
    pub(crate) lifted: Lifted,
    /// The body after each pass that changed it, if the optimiser keeps that.
    pub(crate) history: Vec<(Moment, Pass, Body)>,
    pub(crate) cancel: &'a dyn Fn(),
}

impl Context<'_> {
    pub(crate) fn runs(&self, pass: Pass) -> bool {
        self.optimiser.passes.contains(&pass)
    }

    /// Whether arrays have places in memory. A pass then leaves the arrays alone.
    pub(crate) fn has_memory(&self) -> bool {
        self.optimiser.rep.has_memory()
    }

    /// Takes over the functions that were lifted out of a callee, along with the tags that they use.
    pub(crate) fn import_lifted(&mut self, callee: &Optimised) {
        if !callee.lifted.is_empty() {
            self.lifted.include(&callee.lifted);
            self.builder.tags = TagSupply::starting_at(self.builder.tags.next_tag().max(callee.next_tag));
        }
    }

    /// Makes known the constants among `names`, and those that their definitions mention.
    pub(crate) fn import_constants(&mut self, mut names: Vec<Name>) {
        if self.signature.is_none() {
            return;
        }
        let Constants { definitions, consumed, .. } = self.optimiser.optimised_constants(self.cancel);
        while let Some(name) = names.pop() {
            if let Some(stm) = definitions.get(&name.tag).filter(|_| !self.constants.contains_key(&name.tag))
            {
                self.builder.declare(&stm.pattern);
                self.constants.extend(stm.pattern.iter().map(|binding| (binding.name.tag, stm.clone())));
                let bound = stm.pattern.iter().map(|binding| binding.name);
                self.consumed_constants.extend(bound.filter(|&name| consumed.contains(name)));
                names.extend(ir::free_names(&**stm));
            }
        }
    }
}

/// The arrays of a function, or of the constants, that must not gain an alias: those that are consumed, and
/// the results. A function's type may promise that these alias nothing, and it may return any constant.
pub(crate) fn needing_own_memory(body: &Body) -> Consumption {
    Consumption::with_results(body, |_| true)
}
