//! The optimisation of one part of a program.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::constants::{self, Constants};
use crate::context::Context;
use crate::extent::MAX_DEPTH;
use crate::plan::Inlining;
use crate::{Optimised, Outline, Parts, Role, TopLevel, normal_form, pass};

/// It owns all that it reads, so it can run on any thread.
pub struct Job {
    pub(crate) top_level: Arc<TopLevel>,
    /// With the optimised constants. `None` if the job is for the constants themselves.
    function: Option<(Source, Arc<Optimised>)>,
    /// Each function that is called by the part, or by what may be inlined into it.
    pub(crate) callees: FxHashMap<Symbol, Callee>,
    pub(crate) keeps_history: bool,
}

pub(crate) struct Source {
    pub(crate) function: Arc<Function>,
    pub(crate) outline: Arc<Outline>,
}

pub(crate) struct Callee {
    pub(crate) role: Role,
    /// `None` if it is not to be inlined here.
    pub(crate) source: Option<Source>,
    /// What to inline in place of the source.
    pub(crate) optimised: Option<Arc<Optimised>>,
}

impl Job {
    /// Asks for all that the job will need, which has the callees with several calls optimised.
    pub fn new(parts: &dyn Parts, part: Option<Symbol>) -> Job {
        let top_level = parts.top_level().clone();
        let function = part.map(|name| (Source::new(parts, name), parts.optimised(None).clone()));
        let calls = match &function {
            Some((source, _)) => source.outline.calls.clone(),
            None => Outline::of(&top_level.constants, &TagSet::default(), &|| parts.cancel()).calls,
        };
        let mut job = Job { top_level, function, callees: FxHashMap::default(), keeps_history: false };
        job.gather(parts, calls);
        job
    }

    /// Roughly how many statements it works on. `None` for constants with calls, which inline each callee from its
    /// source at every call, however many those are.
    pub fn size(&self) -> Option<usize> {
        let Some((source, _)) = &self.function else {
            return self.callees.is_empty().then(|| count_statements(&self.top_level.constants));
        };
        let sources =
            self.callees.values().filter(|it| it.optimised.is_none()).filter_map(|it| it.source.as_ref());
        let optimised = |name: &Symbol| self.callees.get(name).filter(|it| it.optimised.is_some())?.outline();
        let with_copies = |source: &Source| {
            let copies = source.outline.calls.iter().filter_map(optimised).map(|it| it.extent.statements);
            source.outline.extent.statements + copies.sum::<usize>()
        };
        Some(sources.chain([source]).map(with_copies).sum())
    }

    /// `cancel` is called often, and may unwind.
    pub fn run(&self, cancel: &dyn Fn()) -> Optimised {
        match &self.function {
            Some((source, constants)) => self.optimise_function(source, constants, cancel),
            None => self.optimise_constants(cancel),
        }
    }

    /// Goes level by level, so that it can stop where inlining would.
    fn gather(&mut self, parts: &dyn Parts, calls: Vec<Symbol>) {
        let mut pending: VecDeque<(Symbol, usize)> = calls.into_iter().map(|name| (name, 1)).collect();
        let mut never_inlined = Vec::new();
        while let Some((name, depth)) = pending.pop_front() {
            let Entry::Vacant(entry) = self.callees.entry(name) else { continue };
            let Some(role) = parts.role(name).cloned() else { continue };
            let source =
                (role.inlining != Inlining::Never && depth <= MAX_DEPTH).then(|| Source::new(parts, name));
            // Optimised functions are made from the optimised constants, so those cannot use them.
            let is_optimised =
                source.is_some() && self.function.is_some() && role.inlining != Inlining::FromSource;
            let optimised = is_optimised.then(|| parts.optimised(Some(name)).clone());
            match (&optimised, &source) {
                (Some(optimised), _) => never_inlined.extend(&optimised.outline(&|| parts.cancel()).calls),
                (None, Some(source)) => {
                    pending.extend(source.outline.calls.iter().map(|&it| (it, depth + 1)))
                }
                (None, None) => {}
            }
            entry.insert(Callee { role, source, optimised });
        }
        for name in never_inlined {
            if let Entry::Vacant(entry) = self.callees.entry(name)
                && let Some(role) = parts.role(name).cloned()
            {
                entry.insert(Callee { role, source: None, optimised: None });
            }
        }
    }

    fn optimise_function(&self, source: &Source, constants: &Optimised, cancel: &dyn Fn()) -> Optimised {
        let mut cx = Context::new(self, TagSupply::starting_at(constants.next_tag), cancel);
        (cx.signature, cx.constants) = (Some(&*source.function.signature), Some(constants.as_constants()));
        let mut function = source.prepared(cx.builder.dialect, cx.constants);
        cx.builder.declare(&function.signature.params);
        optimise(&mut cx, &mut function.body);
        Optimised::of_function(source.function.body.clone(), function, cx)
    }

    fn optimise_constants(&self, cancel: &dyn Fn()) -> Optimised {
        let mut cx = Context::new(self, TagSupply::starting_at(self.top_level.first_fresh_tag), cancel);
        let mut source = self.top_level.constants.clone();
        forget_aliases(&mut source, self.top_level.dialect);
        let mut body = source.clone();
        optimise(&mut cx, &mut body);
        constants::settle(&mut cx, &source, &mut body);
        let changed = source.values().zip(body.values()).filter(|(old, new)| old != new);
        let values = changed.filter_map(|(old, new)| Some((old.as_var()?.tag, new))).collect();
        Optimised::of_constants(source, body, values, cx)
    }
}

impl Signatures for Job {
    fn consumes(&self, function: Symbol, param: usize) -> Option<bool> {
        self.callees.get(&function)?.role.consumes.get(param).copied()
    }
}

impl Source {
    pub(crate) fn new(parts: &dyn Parts, function: Symbol) -> Source {
        let (function, outline) = parts.source(function);
        Source { function: function.clone(), outline: outline.clone() }
    }

    /// The function in its plain form, mentioning the constants as they are after optimisation.
    pub(crate) fn prepared(&self, dialect: Dialect, constants: Option<&Constants>) -> Function {
        let mut function = Function::clone(&self.function);
        forget_aliases(&mut function, dialect);
        // A substitution copies every statement.
        let changes = |constants: &&Constants| {
            self.outline.constants.iter().any(|it| constants.values.contains_key(it))
        };
        constants.filter(changes).inspect(|constants| function.substitute(&constants.values));
        function
    }
}

impl Callee {
    /// Of what would be inlined.
    pub(crate) fn outline(&self) -> Option<&Outline> {
        self.optimised.as_ref().map(|it| it.outline(&|| {})).or(self.source.as_ref().map(|it| &*it.outline))
    }
}

/// See [`Plan::prerequisites`](crate::Plan::prerequisites).
pub(crate) fn optimise_prerequisites(parts: &dyn Parts, function: Symbol, seen: &mut FxHashSet<Symbol>) {
    if parts.role(function).is_some_and(|role| role.is_sound) {
        parts
            .plan()
            .prerequisites(function, seen)
            .into_iter()
            .for_each(|callee| _ = parts.optimised(Some(callee)));
    }
}

fn optimise(cx: &mut Context<'_>, body: &mut Body) {
    normal_form::enter(body);
    pass::run_all(cx, body);
    normal_form::leave(&mut cx.builder, body);
}
