//! What the passes share while they work on one function, or on the constants.

use std::sync::Arc;

use ir::{Aliasing, Body, Builder, Name, Rep, Signature, Stm, TagSupply};

use crate::constants::Constants;
use crate::lifted::Lifted;
use crate::origins::Expansions;
use crate::pass::Moment;
use crate::record::Record;
use crate::{Job, Optimised, Pass};

/// How many statements one function may gain from copies, of other functions and of the bodies of loops.
const COPY_BUDGET: usize = 200_000;

pub(crate) struct Context<'a> {
    pub(crate) job: &'a Job,
    pub(crate) rep: Rep,
    /// Both are `None` while the constants are optimised.
    pub(crate) signature: Option<&'a Signature>,
    pub(crate) constants: Option<&'a Constants>,
    /// A pass declares the variables whose types it asks for.
    pub(crate) builder: Builder,
    pub(crate) record: Record,
    pub(crate) expansions: Expansions,
    pub(crate) lifted: Lifted,
    /// The body after each pass that changed it, if the job keeps that.
    pub(crate) history: Vec<(Moment, Pass, Body)>,
    pub(crate) cancel: &'a dyn Fn(),
    /// Whether something was not copied for lack of budget.
    pub(crate) is_overgrown: bool,
    copy_budget: usize,
}

impl<'a> Context<'a> {
    /// For the constants. A function adds its `signature` and the `constants`.
    pub(crate) fn new(job: &'a Job, tags: TagSupply, cancel: &'a dyn Fn()) -> Context<'a> {
        Context {
            job,
            rep: job.top_level.rep,
            signature: None,
            constants: None,
            builder: Builder::empty(tags, job.top_level.dialect),
            record: Record::default(),
            expansions: Expansions::default(),
            lifted: Lifted::default(),
            history: Vec::new(),
            cancel,
            is_overgrown: false,
            copy_budget: COPY_BUDGET,
        }
    }

    pub(crate) fn runs(&self, pass: Pass) -> bool {
        self.job.top_level.passes.contains(&pass)
    }

    /// Whether arrays have places in memory. A pass then leaves the arrays alone.
    pub(crate) fn has_memory(&self) -> bool {
        self.rep.has_memory()
    }

    /// The statement that binds a top-level constant, and its position in the pattern.
    pub(crate) fn constant(&self, name: Name) -> Option<(&'a Arc<Stm>, usize)> {
        self.constants?.definition(name)
    }

    /// Takes so many statements from the budget for copies, if it has them.
    pub(crate) fn affords_copy(&mut self, statements: usize) -> bool {
        let left = self.copy_budget.checked_sub(statements);
        self.copy_budget = left.unwrap_or(self.copy_budget);
        self.is_overgrown |= left.is_none();
        left.is_some()
    }

    /// Takes over the functions that were lifted out of a callee, along with the tags that they use.
    pub(crate) fn import_lifted(&mut self, callee: &Arc<Optimised>) {
        if !callee.lifted.is_empty() {
            self.lifted.include(callee);
            self.builder.tags = TagSupply::starting_at(self.builder.tags.next_tag().max(callee.next_tag));
        }
    }

    pub(crate) fn aliasing(&self, body: &Body) -> Aliasing {
        Aliasing::of(body, self.job)
    }
}
