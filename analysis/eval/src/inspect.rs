//! Where a run is and what its variables hold: for backtraces, and for whoever watches it.

use std::fmt;

use ir::{Name, Place, Symbol};
use rustc_hash::FxHashMap;

use crate::Observation;
use crate::buffer::Word;
use crate::failure::Halt;
use crate::machine::{Call, Object, Saved};
use crate::step::{Action, Code, End, Routine, Slot, Step};
use crate::tape::Tape;

/// A run that stands still while a [`Monitor`](crate::Monitor) looks at it.
#[derive(Clone, Copy)]
pub struct Paused<'a> {
    pub(crate) code: &'a Code,
    pub(crate) tape: &'a Tape<'a>,
    pub(crate) position: usize,
    pub(crate) calls: &'a [Call],
    pub(crate) words: &'a [Word],
    pub(crate) objects: &'a [Object],
}

/// One call, or one iteration of a loop, a SOAC or a dimension of a kernel, that is under way.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// Of the call or the loop.
    pub place: Place,
    pub kind: FrameKind,
    activation: Activation<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrameKind {
    Call(Symbol),
    /// A SOAC has no name for its index, and a `while` loop no bound.
    Iteration {
        name: Option<Name>,
        index: i64,
        bound: Option<i64>,
    },
}

/// One call of a routine. Its slots are the machine's, unless a later call has saved them.
#[derive(Clone, Copy)]
pub(crate) struct Activation<'a> {
    run: Paused<'a>,
    position: usize,
    routine: Option<&'a Routine>,
    saved: Option<&'a Saved>,
}

impl<'a> Paused<'a> {
    /// Of the operation that runs next.
    pub fn place(&self) -> Option<Place> {
        self.tape.step(self.position).map(|step| step.place)
    }

    /// Innermost first.
    pub fn frames(&self) -> impl Iterator<Item = Frame<'a>> + use<'a> {
        self.surroundings().filter_map(|(step, activation)| activation.frame(step))
    }

    /// The value of a scalar or an array that is in scope, in a run that [stops](crate::Settings::stops).
    pub fn variable(&self, name: Name) -> Option<Observation> {
        self.activations().next()?.variable(name)
    }
}

impl Frame<'_> {
    /// As [`Paused::variable`], in the function that has the call or the loop.
    pub fn variable(&self, name: Name) -> Option<Observation> {
        self.activation.variable(name)
    }
}

impl fmt::Display for FrameKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FrameKind::Call(function) => write!(f, "in the call of `{function}`"),
            FrameKind::Iteration { name: Some(name), index, .. } => write!(f, "with {name} = {index}"),
            FrameKind::Iteration { index, bound: Some(_), .. } => write!(f, "at index {index}"),
            FrameKind::Iteration { index, .. } => write!(f, "in iteration {index} of this loop"),
        }
    }
}

impl<'a> Paused<'a> {
    /// Adds the place and the backtrace to a failure of the current step.
    pub(crate) fn locate(&self, mut halt: Halt) -> Halt {
        if let Some(step) = self.tape.step(self.position) {
            halt = halt.at(step.place);
        }
        for (step, activation) in self.surroundings() {
            if let Some(frame) = activation.frame(step) {
                halt = halt.within(frame.place, || frame.kind.to_string());
            } else if let Action::If { condition, .. } = step.action
                && let Word { fault: fault @ 1.., .. } = activation.word(condition)
                && !halt.is_cancellation()
            {
                halt = Halt::undefined(fault, "the choice of a branch that fails").at(step.place);
            }
        }
        halt
    }

    /// The branches, loops and calls that are under way, innermost first.
    fn surroundings(self) -> impl Iterator<Item = (&'a Step, Activation<'a>)> {
        self.activations().enumerate().flat_map(move |(depth, activation)| {
            let call = self.tape.step(activation.position).filter(|_| depth > 0);
            call.into_iter().chain(self.tape.around(activation.position)).map(move |step| (step, activation))
        })
    }

    pub(crate) fn activations(self) -> impl Iterator<Item = Activation<'a>> {
        let mut displaced: FxHashMap<usize, &Saved> = FxHashMap::default();
        let positions = self.calls.iter().map(|call| call.position).chain([self.position]).rev();
        let entries = self.calls.iter().rev().map(Some).chain([None]);
        positions.zip(entries).map(move |(position, entry)| {
            let number = self.tape.routine_at(position);
            let saved = number.and_then(|number| displaced.get(&number).copied());
            displaced.extend(number.zip(entry.and_then(|call| call.saved.as_deref())));
            Activation { run: self, position, routine: number.map(|it| &self.code.routines[it]), saved }
        })
    }
}

impl<'a> Activation<'a> {
    /// The one that it is at, which in a caller is the call.
    pub(crate) fn step(self) -> Option<&'a Step> {
        self.run.tape.step(self.position)
    }

    /// Innermost first.
    pub(crate) fn iterations(self) -> impl Iterator<Item = (&'a Step, FrameKind)> {
        self.run.tape.around(self.position).filter_map(move |step| Some((step, self.frame(step)?.kind)))
    }

    fn frame(self, step: &Step) -> Option<Frame<'a>> {
        let value = |slot: usize| self.word(slot).bits as i64;
        let kind = match &step.action {
            Action::Call { routine, .. } => FrameKind::Call(self.run.code.routines[*routine].name),
            Action::Loop(loop_) => {
                let bound = if let End::At(bound) = loop_.end { Some(value(bound)) } else { None };
                FrameKind::Iteration { name: loop_.name, index: value(loop_.shown_index), bound }
            }
            _ => return None,
        };
        Some(Frame { place: step.place, kind, activation: self })
    }

    pub(crate) fn word(self, slot: usize) -> Word {
        match self.routine.zip(self.saved) {
            Some((routine, saved)) if routine.words.contains(&slot) => {
                saved.words[slot - routine.words.start]
            }
            _ => self.run.words[slot],
        }
    }

    pub(crate) fn object(self, slot: usize) -> &'a Object {
        match self.routine.zip(self.saved) {
            Some((routine, saved)) if routine.objects.contains(&slot) => {
                &saved.objects[slot - routine.objects.start]
            }
            _ => &self.run.objects[slot],
        }
    }

    fn variable(self, name: Name) -> Option<Observation> {
        let local = self.routine.and_then(|routine| routine.variables.get(&name.tag));
        let &(slot, element) = local.or_else(|| self.run.code.constant_variables.get(&name.tag))?;
        let mut observation = Observation::new(element);
        match slot {
            Slot::Word(word) => observation.see_scalar(self.word(word)),
            _ => {
                let Object::Array(array) = self.object(slot.index()) else { return None };
                observation.see_array(array);
            }
        }
        Some(observation)
    }
}
