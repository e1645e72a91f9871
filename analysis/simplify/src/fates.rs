//! What became of the bindings of the source in the whole optimised program.

mod tracer;

use std::sync::Arc;

use ir::*;
use smallvec::SmallVec;

use self::tracer::{Tracer, with_nested};
use crate::optimised::{Home, Index};
use crate::{Parts, Pass};

/// The fates of the bindings of one function, or of some of the top-level constants.
#[derive(Default)]
pub struct Fates {
    bindings: TagMap<SmallVec<[Copies; 1]>>,
    function: Option<FunctionFate>,
    /// The parts of the optimised program that hold code from it. Their records are far larger, and outdated fates would
    /// keep those alive.
    hosts: Vec<(Option<Symbol>, Arc<Index>)>,
    /// For each statement of the optimised constants, whether it is known to be in the program.
    is_constant_kept: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    Kept,
    /// Still computed, but in another way.
    Rewritten,
    /// The result of an inlined call, which the code of the callee still computes.
    Inlined,
    /// Moved out of a loop, lambda or branch.
    Hoisted,
    /// Another variable has its value.
    Same,
    Constant(Scalar),
    /// A small array that is now scalars, or an array of those that is now one array for each.
    Flattened,
    /// Another SOAC computes it along with its own results.
    Fused,
    /// Something needs it in the source, but is now had without it, or is not needed itself.
    OptimisedAway,
    /// No result depends on it, even in the source.
    Dead,
}

/// Copies of a binding that have the same fate. Inlining and unrolling make copies.
#[derive(Clone)]
#[non_exhaustive]
pub struct Copies {
    pub outcome: Outcome,
    /// What decided it, as a phrase such as "constant folding".
    pub rule: &'static str,
    pub count: u64,
    /// Whether they stand for many with the same kind of outcome, whose values or holders differ. The other fields then
    /// describe the first.
    pub is_varied: bool,
    /// What has the value in the optimised program, or for [`Outcome::Fused`] a result of the SOAC that computes it.
    pub holder: Option<Holder>,
    /// The calls through which the first was inlined, the innermost first. A very long chain is cut short.
    pub calls: Vec<OwnerId>,
    pub obstacles: Vec<Obstacle>,
}

/// A variable of the optimised program.
#[derive(Clone)]
#[non_exhaustive]
pub struct Holder {
    pub name: Name,
    /// What binds it. `None` for a parameter or an index.
    pub statement: Option<Arc<Stm>>,
}

/// Why a pass left a variable alone.
#[derive(Clone)]
#[non_exhaustive]
pub struct Obstacle {
    pub pass: Pass,
    /// Such as "not fused: also used". It reads on with "at line 40" if there is a statement.
    pub text: String,
    /// In the source.
    pub statement: Option<OwnerId>,
    /// The words, such as "before", that lead on to the SOAC that it was not fused with, and a result of that SOAC.
    pub other: Option<(&'static str, Holder)>,
}

#[derive(Clone, Default)]
#[non_exhaustive]
pub struct FunctionFate {
    /// What it is in the optimised program, unless it was removed.
    pub optimised: Option<Arc<Function>>,
    /// The calls of it that were inlined.
    pub inlined_at: Vec<OwnerId>,
    /// The other functions of the optimised program that its code went into. `None` stands for the constants.
    pub inlined_into: Vec<Option<Symbol>>,
    /// Whether the result of an entry point depends on it in the source.
    pub is_needed: bool,
}

impl Fates {
    /// Optimises only the parts that may hold code from the function, which must exist and have no errors.
    pub fn of_function(parts: &dyn Parts, function: Symbol) -> Fates {
        Fates::of_statements(parts, function, &all_statements(parts, function))
    }

    /// The same for only these statements of the function, and not for those nested in them.
    pub fn of_statements(parts: &dyn Parts, function: Symbol, statements: &[Arc<Stm>]) -> Fates {
        Tracer::new(parts, parts.plan().with_callers(function)).function(function, statements)
    }

    /// Of these top-level statements. Optimises functions only until it knows which of them are kept.
    pub fn of_constants(parts: &dyn Parts, statements: &[Arc<Stm>]) -> Fates {
        Tracer::new(parts, Default::default()).constants(statements)
    }

    /// Of the constants, and then of each function that has no errors.
    pub fn of_program(parts: &dyn Parts) -> impl Iterator<Item = (Option<Symbol>, Fates)> {
        let functions = || parts.plan().functions();
        let mut tracer = Tracer::new(parts, functions().map(|it| Some(it.name)).chain([None]).collect());
        let constants = (None, tracer.constants(&parts.top_level().constants.stms));
        let sound = functions().filter(|it| it.role.is_sound);
        std::iter::once(constants).chain(
            sound.map(move |it| (Some(it.name), tracer.function(it.name, &all_statements(parts, it.name)))),
        )
    }

    /// A variable of a pattern has at least one entry. A parameter of a loop or lambda has only those with obstacles.
    pub fn of(&self, variable: Tag) -> &[Copies] {
        self.bindings.get(&variable).map_or(&[], |copies| copies)
    }

    /// `None` for constants.
    pub fn function(&self) -> Option<&FunctionFate> {
        self.function.as_ref()
    }

    /// The outermost statements of the optimised program that came from this one. Those of an inlined callee come from
    /// the callee's statements, and not from the call.
    pub fn statements_from(&self, source: OwnerId) -> impl Iterator<Item = &Arc<Stm>> {
        self.hosts.iter().flat_map(move |(part, index)| {
            let is_kept = move |home: Home| match (part, home) {
                (None, Home::Body(position)) => self.is_constant_kept[position as usize],
                _ => true,
            };
            let found = index.statements.get(&source).into_iter().flatten();
            found.filter(move |&&(_, home)| is_kept(home)).map(|(stm, _)| stm)
        })
    }
}

fn all_statements(parts: &dyn Parts, function: Symbol) -> Vec<Arc<Stm>> {
    with_nested(&parts.source(function).0.body.stms)
}

impl Obstacle {
    /// All that there are for the variables of a function of the optimised program, and for those of its constants.
    pub fn of_optimised(parts: &dyn Parts, function: Symbol) -> TagMap<Vec<Obstacle>> {
        Tracer::new(parts, Default::default()).obstacles_in(function)
    }
}

impl Copies {
    /// How many copies there are in all.
    pub fn total(all: &[Copies]) -> u64 {
        all.iter().map(|copies| copies.count).fold(0, u64::saturating_add)
    }
}

impl Outcome {
    /// Whether the two differ at most in the value of a constant.
    pub fn is_like(self, other: Outcome) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

impl Holder {
    /// The SOAC that it is a result of, also through a `with_acc` around that.
    pub fn soac(&self) -> Option<&Stm> {
        crate::fuse::soac_of(self.statement.as_ref()?)
    }
}
