//! The calls and iterations that are under way, and the variables that each sees.

use std::rc::Rc;

use ir::{Exp, LevelKind, LoopForm, Name, Op, Operation, Place};
use itertools::Itertools;

use super::expression::Expression;
use super::{Datum, Debugger, Link, Refusal, Stop, Stops};
use crate::array::Array;
use crate::inspect::{Activation, FrameKind};
use crate::machine::Object;
use crate::step::Slot;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StackFrame {
    /// The name of a function, or such as `segmap, thread gtid_7 = 3`.
    pub title: String,
    pub is_function: bool,
    /// Its number among [`Debugger::stops`]. In all but the innermost frame, that statement is under way.
    pub stop: usize,
}

/// A scalar or an array.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    pub name: Name,
    /// Of its name, where it is bound.
    pub place: Place,
    pub is_constant: bool,
    /// There is none once it is consumed.
    pub value: Option<Datum>,
}

/// How deep a stop is: in calls, and then in its function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level(usize, usize);

impl Level {
    pub(super) const TOP: Level = Level(0, 0);
}

/// A stop at which the run stands, or whose statement is under way.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) stops: &'a Stops,
    pub(super) number: usize,
    pub(super) scope: Option<usize>,
    pub(super) level: Level,
    pub(super) activation: Activation<'a>,
}

impl Debugger<'_> {
    /// Innermost first. It is empty unless the run stands at a stop.
    pub fn stack(&self) -> impl Iterator<Item = StackFrame> {
        self.sites().map(|site| StackFrame {
            title: site.title(),
            is_function: site.stop().parent.is_none(),
            stop: site.number,
        })
    }

    /// Those that a frame sees, newest first.
    pub fn variables(&self, frame: usize) -> Result<Vec<Variable>, Refusal> {
        let site = self.site(frame)?;
        let variables = self.stops.binders(site.scope).map(|(link, binder)| Variable {
            name: binder.name,
            place: binder.place,
            is_constant: link < self.stops.constants_end && site.stop().function.is_some(),
            value: site.datum(&Expression::Variable(link, Vec::new())).ok(),
        });
        Ok(variables.collect())
    }

    pub(super) fn site(&self, frame: usize) -> Result<Site<'_>, Refusal> {
        self.sites().nth(frame).ok_or_else(|| Refusal("the run does not stand in such a frame".to_owned()))
    }

    /// One for each frame.
    pub(super) fn sites(&self) -> impl Iterator<Item = Site<'_>> {
        Site::all(self.stops, &self.timeline)
    }

    pub(super) fn level(&self) -> Level {
        self.sites().next().map_or(Level::TOP, |site| site.level)
    }

    /// One for each call that is under way, innermost first.
    pub(super) fn innermost_stops(&self) -> impl Iterator<Item = usize> {
        self.sites().dedup_by(|inner, outer| inner.level.0 == outer.level.0).map(|site| site.number)
    }
}

impl<'a> Site<'a> {
    pub(super) fn all(stops: &'a Stops, timeline: &'a super::Timeline<'_>) -> impl Iterator<Item = Site<'a>> {
        let run = timeline.machine.paused();
        let activations = timeline.stop().into_iter().flat_map(move |_| run.activations());
        let sites = activations.zip((0..=run.calls.len()).rev()).flat_map(move |(activation, calls)| {
            let lineage =
                activation.step().and_then(|step| step.stop).into_iter().flat_map(|stop| stops.lineage(stop));
            lineage.map(move |number| {
                let stop = &stops.all[number];
                Site { stops, number, scope: stop.scope_within, level: Level(calls, stop.depth), activation }
            })
        });
        sites
            .enumerate()
            .map(|(frame, site)| if frame == 0 { Site { scope: site.stop().scope, ..site } } else { site })
    }

    pub(super) fn stop(self) -> &'a Stop {
        &self.stops.all[self.number]
    }

    pub(super) fn started(self) -> u64 {
        self.activation.word(self.stop().started).bits
    }

    /// Of the variable with this link, unless its memory may have been given to another.
    pub(super) fn array(self, link: usize) -> Result<&'a Array, Refusal> {
        let array_of = |link: usize| match self.stops.binder(link).slot {
            Slot::Object(slot) if let Object::Array(array) = self.activation.object(slot) => Some(array),
            _ => None,
        };
        let later = self.stops.chain(self.scope).take_while(|&(number, _)| number > link);
        let mut consumed =
            later.filter_map(|(_, it)| if let Link::Consumed(link) = it { Some(*link) } else { None });
        let is_intact = |array: &&Array| {
            let shares =
                |other: &Array| array.buffer.is_writable() && Rc::ptr_eq(&array.buffer, &other.buffer);
            !consumed.any(|other| other == link || array_of(other).is_some_and(shares))
        };
        array_of(link)
            .filter(is_intact)
            .ok_or_else(|| Refusal(format!("`{}` has been consumed", self.stops.binder(link).name)))
    }

    fn title(self) -> String {
        let Some((parent, stm)) =
            self.stop().parent.and_then(|it| Some((it, self.stops.all[it].statement()?)))
        else {
            return self.stop().function.map_or("the constants".to_owned(), |name| name.to_string());
        };
        let keyword = stm.exp.operation().and_then(Operation::keyword).unwrap_or_default();
        let iterations =
            self.activation.iterations().filter(|(step, _)| step.stop == Some(parent)).map(|(_, kind)| kind);
        let iterations = iterations.collect_vec().into_iter().rev();
        let named = |kind: FrameKind| match kind {
            FrameKind::Iteration { name: Some(name), index, .. } => Some(format!("{name} = {index}")),
            _ => None,
        };
        let indices = iterations.clone().filter_map(named).join(", ");
        let detail = match (&stm.exp, stm.exp.as_op(), iterations.clone().next()) {
            (_, Some(Op::Kernel(kernel)), _) => match kernel.level.kind {
                LevelKind::Block => format!("block {indices}"),
                LevelKind::Thread | LevelKind::InBlock => format!("thread {indices}"),
                LevelKind::Multicore => indices,
            },
            (Exp::Loop(loop_), _, Some(FrameKind::Iteration { index, .. }))
                if matches!(loop_.form, LoopForm::While(_)) =>
            {
                format!("iteration {index}")
            }
            (_, Some(Op::Soac(_)), Some(FrameKind::Iteration { index, bound: Some(bound), .. })) => {
                format!("element {index} of {bound}")
            }
            _ => indices,
        };
        if detail.is_empty() { keyword.to_owned() } else { format!("{keyword}, {detail}") }
    }
}
