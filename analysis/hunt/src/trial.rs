//! An input with its right results, and whether a dump gives those.

use std::ops::ControlFlow;

use driver::{RunFailure, RunOutcome, Runnable};
use eval::value::{Packed, Value};
use eval::{FailureKind, MachineDependent, Monitor, Paused, Settings, Shuffle};
use ir::{Op, Place, PrimType, Program};
use itertools::Itertools;

use crate::{Watcher, WrongResult};

pub(crate) type Params = Vec<(String, i64)>;

/// How much work the interpreter may do on the unoptimised program.
pub(crate) const WORK_FOR_GIVEN_INPUT: u64 = 2_000_000_000;
pub(crate) const WORK_FOR_MADE_UP_INPUT: u64 = 5_000_000;
/// Padding and flattening may add much work. Only a run that was short is taken never to end if it needs more.
const GROWTH: u64 = 200;
const SHORT: u64 = 1 << 19;
const SHUFFLES: u64 = 4;

#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) entry: String,
    pub(crate) input: Vec<Value>,
    pub(crate) expected: Vec<Packed<'static>>,
    work: u64,
}

/// How a run differs from what is right.
pub(crate) enum Symptom {
    Results { got: Vec<Packed<'static>>, index: usize, message: String },
    Failure(RunFailure),
}

/// Why an input has no right results.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Useless {
    DoesNotFit,
    Fails,
    IsUndefined,
    TakesTooLong,
    DependsOnOrder,
    IsReadOtherwise,
    MeetsHoistedAssert,
}

struct Limit<'a> {
    watcher: &'a dyn Watcher,
    most: u64,
    work: u64,
    is_undefined: bool,
    first_fault: Option<Place>,
}

impl Trial {
    /// The unoptimised program says what is right. A failure says nothing, as it may go away with dead code.
    pub(crate) fn new(
        source: &Runnable,
        entry: &str,
        input: Vec<Value>,
        most: u64,
        watcher: &dyn Watcher,
    ) -> Result<Trial, Useless> {
        let mut limit = Limit::new(watcher, most);
        match source.run_with(entry, &binary(&input), &Settings::default(), &mut limit).result {
            Ok(_) if limit.is_undefined => Err(Useless::IsUndefined),
            Ok(expected) => Ok(Trial { entry: entry.to_owned(), input, expected, work: limit.work }),
            Err(failure) if failure.kind == FailureKind::Cancelled => Err(Useless::TakesTooLong),
            Err(failure) if failure.kind == FailureKind::Usage => Err(Useless::DoesNotFit),
            Err(_) => Err(Useless::Fails),
        }
    }

    pub(crate) fn is_short(&self) -> bool {
        self.work < SHORT
    }

    /// Enough for the programs that a reducer makes of this one, unless they never end.
    pub(crate) fn work_for_variants(&self) -> u64 {
        WORK_FOR_MADE_UP_INPUT.max(2 * self.work)
    }

    /// `None` if the dump is right, or nothing can be told.
    pub(crate) fn symptom(&self, dump: &Runnable, params: &Params, watcher: &dyn Watcher) -> Option<Symptom> {
        let mut settings = settings_for(dump, params);
        settings.options.check_memory = dump.can_check_memory();
        match self.run(dump, &settings, watcher).result {
            Ok(got) => self.compare(got),
            Err(failure) => match failure.kind {
                FailureKind::Cancelled if self.is_short() && !watcher.is_cancelled() => {
                    Some(Symptom::Failure(RunFailure {
                        message: "the run does not end".to_owned(),
                        ..failure
                    }))
                }
                FailureKind::Cancelled | FailureKind::Usage => None,
                _ if failure.message.starts_with("out of memory") => None,
                FailureKind::Assert => Some(Symptom::Failure(RunFailure {
                    message: format!("an assert fails: {}", failure.message),
                    ..failure
                })),
                FailureKind::Fault => Some(Symptom::Failure(failure)),
            },
        }
    }

    pub(crate) fn compare(&self, got: Vec<Packed<'static>>) -> Option<Symptom> {
        let difference = |(index, (expected, got)): (usize, (&Packed<'_>, &Packed<'_>))| {
            Some((index, expected.difference(got)?))
        };
        let (index, difference) = self.expected.iter().zip(&got).enumerate().find_map(difference)?;
        Some(Symptom::Results { message: format!("result {index}{difference}"), got, index })
    }

    pub(crate) fn run(
        &self,
        dump: &Runnable,
        settings: &Settings,
        watcher: &dyn Watcher,
    ) -> RunOutcome<Packed<'static>> {
        let most = self.most_work();
        dump.run_with(&self.entry, &binary(&self.input), settings, &mut Limit::new(watcher, most))
    }

    fn most_work(&self) -> u64 {
        self.work.max(SHORT).saturating_mul(GROWTH)
    }

    /// Where the dump first makes an undefined value, which the unoptimised program never does.
    pub(crate) fn first_fault(&self, dump: &Runnable, watcher: &dyn Watcher) -> Option<Place> {
        let mut limit = Limit::new(watcher, self.most_work());
        dump.run_with(&self.entry, &binary(&self.input), &Settings::default(), &mut limit);
        limit.first_fault
    }

    /// Whether the results stay the same in the other orders and groups that the language allows.
    pub(crate) fn is_lawful(&self, source: &Runnable, watcher: &dyn Watcher) -> bool {
        (0..SHUFFLES).all(|seed| {
            let mut settings = Settings::default();
            settings.shuffle = Some(Shuffle::Run(seed));
            self.run(source, &settings, watcher).result.is_ok_and(|got| self.compare(got).is_none())
        })
    }

    /// Whether they stay the same if the last digits of the floats in the input change. If not, they hang on a tie or on
    /// rounding, and another way to compute them may rightly give others.
    pub(crate) fn is_stable(&self, source: &Runnable, watcher: &dyn Watcher) -> bool {
        (0..SHUFFLES).all(|seed| {
            let (mut nudged, mut random) = (self.clone(), fastrand::Rng::with_seed(seed));
            for value in nudged.input.iter_mut().filter(|value| value.ty.element.is_float()) {
                let ty = value.ty.element;
                let step = if ty == PrimType::F64 { 1e-13 } else { 1e-6 };
                for bits in &mut value.elements {
                    let (x, change) = (ty.widen(*bits), step * (random.f64() - 0.5));
                    *bits = ty.round(if x == 0.0 { change * step } else { x * (1.0 + change) });
                }
            }
            nudged
                .run(source, &Settings::default(), watcher)
                .result
                .is_ok_and(|got| self.compare(got).is_none())
        })
    }

    pub(crate) fn describe(&self, params: &Params, symptom: &Symptom) -> WrongResult {
        WrongResult {
            entry: self.entry.clone(),
            input: self.input.iter().join(" "),
            params: params.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            expected: self.expected.iter().join(" "),
            got: match symptom {
                Symptom::Results { got, .. } => got.iter().join(" "),
                Symptom::Failure(failure) => format!("error: {}", failure.message),
            },
        }
    }
}

impl Symptom {
    pub(crate) fn message(&self) -> &str {
        match self {
            Symptom::Results { message, .. } | Symptom::Failure(RunFailure { message, .. }) => message,
        }
    }

    pub(crate) fn fails(&self) -> bool {
        matches!(self, Symptom::Failure(_))
    }
}

impl Useless {
    /// To follow "inputs".
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Useless::DoesNotFit => "with sizes that the entry point does not take",
            Useless::Fails => "on which the unoptimised program fails",
            Useless::IsUndefined => "on which the program does something that Futhark leaves undefined",
            Useless::IsReadOtherwise => {
                "whose stated results the optimised program has, but not the unoptimised one"
            }
            Useless::MeetsHoistedAssert => {
                "with a made-up size of 0, on which only the optimised program fails an assert"
            }
            Useless::TakesTooLong => "that take too long",
            Useless::DependsOnOrder => {
                "whose results depend on the order of a parallel operation, a tie or rounding"
            }
        }
    }
}

/// The settings that the dump has parameters for.
pub(crate) fn known_params(dump: &Runnable, params: &Params) -> Params {
    let known = if params.is_empty() { Vec::new() } else { dump.tuning_params() };
    params.iter().filter(|(name, _)| known.iter().any(|param| param.is_set_by(name))).cloned().collect()
}

pub(crate) fn settings_for(dump: &Runnable, params: &Params) -> Settings {
    let mut settings = Settings::default();
    settings.options.params = known_params(dump, params);
    settings
}

pub(crate) fn binary(values: &[Value]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_binary().unwrap_or_else(|_| value.to_string().into())).collect()
}

impl Limit<'_> {
    fn new(watcher: &dyn Watcher, most: u64) -> Limit<'_> {
        Limit { watcher, most, work: 0, is_undefined: false, first_fault: None }
    }
}

impl Monitor for Limit<'_> {
    fn trace(&mut self, _line: &str) {}

    fn poll(&mut self, work: u64) -> ControlFlow<()> {
        self.work = work;
        if work > self.most || self.watcher.is_cancelled() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn machine_dependent(&mut self, _operation: &MachineDependent) {
        self.is_undefined = true;
    }

    fn first_fault(&mut self, run: &Paused<'_>) {
        (self.is_undefined, self.first_fault) = (true, run.place());
    }
}

pub(crate) fn has_derivatives(program: &Program) -> bool {
    let mut found = false;
    ir::for_each_statement(program, |stm| found |= matches!(stm.exp.as_op(), Some(Op::Derivative(_))));
    found
}
