//! Runs many iterations of a parallel loop at once. Such a *strip* does each step for all its *lanes* before the next, so
//! the cost of deciding what to do is shared.
//!
//! A strip is only ever a short cut. Until its end it changes nothing that a second try would notice. At anything
//! unusual, such as a fault, a failed assert or arrays whose sizes differ, it gives up, and the machine runs the same
//! iterations one by one. So results, failures and their messages are those of the machine, to the bit.

mod arrays;
mod clock;
mod columns;
mod control;
mod effects;
mod indexing;
mod lanes;
mod memory;
mod meters;
mod scalars;

use std::cell::Cell;
use std::collections::VecDeque;

use self::columns::Registers;
use self::effects::Effects;
use self::lanes::{LANES, Lanes};
use crate::array::Array;
use crate::buffer::Word;
use crate::debug::{Clock, Ticks};
use crate::failure::{Flow, Halt};
use crate::machine::{Machine, Object};
use crate::step::{Action, Code, Commit, End, Loop, Parallel, ScalarOp, Slot, Step};

/// A loop with fewer iterations is not worth a strip.
pub(crate) const FEWEST_LANES: u64 = 8;

/// The first lane may be about to fail, and then the machine would never do the work of the others. So a strip does
/// only this many steps without it.
const PATIENCE: usize = 1 << 22;

/// What outlasts a strip.
#[derive(Default)]
pub(crate) struct Strips {
    /// `None` until the first strip.
    registers: Option<Box<Registers>>,
    effects: Effects,
    count: u64,
    /// For each parallel loop.
    setbacks: Vec<Setback>,
}

/// Each time that a strip gives up, its loop goes without for twice as long.
#[derive(Clone, Copy, Default)]
struct Setback {
    strips_to_skip: u32,
    penalty: u32,
}

struct Strip<'m, 'a> {
    machine: &'m mut Machine<'a>,
    registers: &'m Registers,
    effects: &'m mut Effects,
    /// Tells this strip's registers from those that earlier ones have left.
    number: u64,
    width: usize,
    /// The lanes that take part in the current step.
    lanes: Lanes,
    /// Of the loop that the strip belongs to.
    body: &'a [Step],
    heap_at_start: u64,
    /// How many are under way.
    calls: u32,
    steps_without_first_lane: usize,
    /// The arrays that it has made, which are dropped with it.
    arrays_made: Vec<usize>,
    commits_serially: bool,
    ticks: Ticks,
    /// The stops that these lanes have passed, and that `ticks` does not have by lane yet.
    unshared_ticks: (Lanes, u64),
}

enum Exit {
    GiveUp,
    /// It would take the run past the time at which the debugger wants it.
    Overshoot,
    Cancelled(Halt),
}

type Attempt<T = ()> = Result<T, Exit>;

/// Goes on only if the condition holds.
fn require(condition: bool) -> Attempt {
    if condition { Ok(()) } else { Err(Exit::GiveUp) }
}

impl Strips {
    pub(crate) fn new(code: &Code) -> Strips {
        let mut effects = Effects::default();
        effects.meters = code.plan.pending_meters();
        Strips { effects, setbacks: vec![Setback::default(); code.parallel_loops], ..Strips::default() }
    }

    /// For when the reason why strips gave up may be gone.
    pub(crate) fn forgive(&mut self) {
        self.setbacks.fill(Setback::default());
    }
}

impl<'a> Machine<'a> {
    /// At the start of an iteration of a parallel loop. Yields the position to go on from: the start of the body, its
    /// commit, or its end.
    pub(crate) fn offer_strip(&mut self, step: &'a Step, commit_at: usize, next_at: usize) -> Flow<usize> {
        let Action::Loop(loop_) = &step.action else { unreachable!("only loops have strips") };
        let Loop { index, end: End::At(bound), parallel: Some(ref parallel), .. } = **loop_ else {
            unreachable!("only parallel loops have strips")
        };
        let first = self.words[index].bits;
        // What waits in the queue at the first iteration belongs to an earlier call of this function, which has saved it.
        if first > 0 && self.dequeue(&parallel.commit) {
            return Ok(commit_at);
        }
        if let Commit::Serial { queue, .. } = parallel.commit {
            self.objects[queue] = Object::Unset;
        }
        let mut width = (self.words[bound].bits - first).min(LANES as u64);
        let mut setback = self.strips.setbacks[parallel.number];
        let is_done = setback.strips_to_skip == 0
            && loop {
                match self.try_strip(loop_, parallel, width as usize) {
                    Err(Exit::Cancelled(halt)) => return Err(halt),
                    Err(Exit::Overshoot) if width >= 2 * FEWEST_LANES => width /= 2,
                    Err(Exit::Overshoot) => {
                        self.words[parallel.retry] = Word::new(first + width);
                        return Ok(self.position + 1);
                    }
                    outcome => break outcome.is_ok(),
                }
            };
        setback = match setback {
            Setback { penalty, .. } if is_done => Setback { strips_to_skip: 0, penalty: penalty / 2 },
            Setback { strips_to_skip: 0, penalty } => {
                Setback { strips_to_skip: penalty, penalty: penalty.saturating_mul(2) | 1 }
            }
            Setback { strips_to_skip, .. } => Setback { strips_to_skip: strips_to_skip - 1, ..setback },
        };
        self.strips.setbacks[parallel.number] = setback;
        self.words[parallel.retry] = Word::new(if is_done { 0 } else { first + width });
        Ok(if !is_done {
            self.position + 1
        } else if self.dequeue(&parallel.commit) {
            commit_at
        } else {
            self.words[index] = Word::new(first + width - 1);
            next_at
        })
    }

    fn try_strip(&mut self, loop_: &'a Loop, parallel: &Parallel, width: usize) -> Attempt {
        let mut strips = std::mem::take(&mut self.strips);
        let registers = strips.registers.get_or_insert_with(|| Box::new(Registers::new(self.code)));
        strips.count += 1;
        let mut strip = Strip {
            heap_at_start: self.heap.used(),
            machine: self,
            registers,
            effects: &mut strips.effects,
            number: strips.count,
            width,
            lanes: Lanes::first(width),
            body: &loop_.body,
            calls: 0,
            steps_without_first_lane: 0,
            arrays_made: Vec::new(),
            commits_serially: matches!(parallel.commit, Commit::Serial { .. }),
            ticks: Ticks::default(),
            unshared_ticks: (Lanes::NONE, 0),
        };
        let outcome = strip.run(loop_, parallel);
        strip.arrays_made.into_iter().for_each(|array| self.objects[array] = Object::Unset);
        if outcome.is_ok() {
            strips.effects.apply(&mut self.recording, &mut self.meters)
        } else {
            strips.effects.clear()
        }
        self.strips = strips;
        outcome
    }

    /// Puts the values of the next iteration in their slots, if a strip has computed them.
    fn dequeue(&mut self, commit: &Commit) -> bool {
        let Commit::Serial { queue, .. } = commit else { return false };
        let Object::Queue(rest) = &mut self.objects[*queue] else { return false };
        if !rest.next_words(&mut self.words, &mut self.clock) {
            return false;
        }
        let count = rest.array_slots.len();
        let arrays: Vec<(usize, Array)> =
            rest.array_slots.iter().copied().zip(rest.arrays.drain(..count)).collect();
        arrays.into_iter().for_each(|(slot, array)| self.set_array(slot, array));
        true
    }
}

/// The values that a strip has computed, and that its iterations are still to commit.
#[derive(Clone)]
pub(crate) struct Queue {
    next_lane: Cell<usize>,
    width: usize,
    columns: Vec<(usize, [u64; LANES])>,
    array_slots: Vec<usize>,
    /// Lane by lane.
    arrays: VecDeque<Array>,
    /// The debugger's stops that each lane has passed, in this epoch of the clock.
    ticks: Vec<u64>,
    epoch: u64,
}

impl Queue {
    #[inline(always)]
    pub(crate) fn has_only_scalars(&self) -> bool {
        self.array_slots.is_empty()
    }

    /// Tells whether there is an iteration left that the debugger need not see.
    #[inline(always)]
    pub(crate) fn next_words(&self, words: &mut [Word], clock: &mut Clock) -> bool {
        let lane = self.next_lane.get();
        if lane >= self.width {
            return false;
        }
        if let Some(&ticks) = self.ticks.get(lane) {
            if self.epoch != clock.epoch || !clock.allows(ticks) {
                self.next_lane.set(self.width);
                return false;
            }
            clock.now += ticks;
        }
        self.columns.iter().for_each(|(word, column)| words[*word] = Word::new(column[lane % LANES]));
        self.next_lane.set(lane + 1);
        true
    }
}

impl<'a> Strip<'_, 'a> {
    fn run(&mut self, loop_: &'a Loop, parallel: &Parallel) -> Attempt {
        let (first, indices) = (self.machine.words[loop_.index].bits, self.vary(loop_.index));
        self.lanes.for_each(|lane| indices[lane].set(first + lane as u64));
        let (work, commit) = loop_.body.split_at(parallel.commit_start);
        self.steps(work)?;
        match &parallel.commit {
            Commit::Simple { running } => self.commit(commit, running),
            Commit::Serial { values, queue } => self.enqueue(values, *queue),
        }
    }

    fn commit(&mut self, steps: &'a [Step], running: &[usize]) -> Attempt {
        self.fold_and_store(steps, running)?;
        for &word in running {
            self.machine.words[word] = Word::new(self.column(word)?[self.width - 1].get());
        }
        self.machine.clock.now += self.ticks.total;
        Ok(())
    }

    fn fold_and_store(&mut self, steps: &'a [Step], running: &[usize]) -> Attempt {
        steps.iter().try_for_each(|step| match step.action {
            Action::Scalar { op: ScalarOp::Binary(op), to, operands: [x, y, _] } if running.contains(&to) => {
                self.fold(op, to, [x, y])
            }
            Action::ShortCut(ref short_cut) => {
                self.pass(short_cut.stops.clone())?;
                self.fold_and_store(&short_cut.quick, running)
            }
            _ => self.step(step),
        })
    }

    fn enqueue(&mut self, values: &[Slot], queue: usize) -> Attempt {
        // The debugger may have the machine do the work of some lanes again.
        require(!self.machine.clock.is_running() || !self.effects.has_contributions())?;
        self.share_ticks();
        let (mut columns, mut array_slots, mut views) = (Vec::new(), Vec::new(), Vec::new());
        for value in values {
            match *value {
                Slot::Word(word) => columns.push((word, self.column(word)?.each_ref().map(Cell::get))),
                Slot::Object(array) => {
                    array_slots.push(array);
                    views.push(self.moved(array)?);
                }
                Slot::Nothing => {}
            }
        }
        let lanes = 0..if views.is_empty() { 0 } else { self.width };
        let arrays = lanes.flat_map(|lane| views.iter().map(move |view| view.in_lane(lane))).collect();
        let (ticks, epoch) = (std::mem::take(&mut self.ticks.by_lane), self.machine.clock.epoch);
        let rest =
            Queue { next_lane: Cell::new(0), width: self.width, columns, array_slots, arrays, ticks, epoch };
        self.machine.objects[queue] = Object::Queue(Box::new(rest));
        Ok(())
    }

    fn steps(&mut self, steps: &'a [Step]) -> Attempt {
        self.machine.fuel -= (steps.len() as i64 + 1) * i64::from(self.lanes.count());
        if self.lanes.span().start > 0 {
            self.steps_without_first_lane += steps.len() + 1;
            require(self.steps_without_first_lane < PATIENCE)?;
        }
        steps.iter().try_for_each(|step| self.step(step))
    }

    fn step(&mut self, step: &'a Step) -> Attempt {
        match &step.action {
            Action::Scalar { op, to, operands } => self.scalar(*op, *to, *operands),
            Action::Move { to, from } => self.assign(*to, *from),
            Action::Assert { condition, .. } => require(self.where_true(*condition)? == self.lanes),
            Action::Need { word, .. } => self.same(*word).map(drop),
            Action::Array(action) => self.make_array(action),
            Action::Read { to, from } => self.read(*to, from),
            Action::Write(write) => self.write(write),
            Action::Inside { to, selection, is_then_read } => {
                // A read would miss the contributions that are put off.
                require(!is_then_read || self.is_private(selection.array))?;
                self.inside(*to, selection)
            }
            Action::If { condition, arms, results } => self.branch(*condition, arms, results),
            Action::Loop(loop_) => self.repeat(loop_),
            Action::Call { routine, args, to } => self.call(*routine, args, to),
            Action::Count(statement) => {
                self.effects.count(*statement, self.lanes);
                Ok(())
            }
            Action::Observe { observation, value } => self.observe(*observation, *value),
            Action::Place(annotation) => self.place(annotation),
            Action::Switch { position, worker } => self.switch(*position, *worker),
            Action::Meter(meter) => self.meter(*meter),
            Action::Probe(probe) => self.probe(probe),
            Action::Tick { stop, .. } => self.pass(*stop..stop + 1),
            Action::ShortCut(short_cut) => {
                self.pass(short_cut.stops.clone()).and_then(|()| self.steps(&short_cut.quick))
            }
            // Nothing in a strip is undefined.
            Action::Release(_) | Action::Undefine { .. } => Ok(()),
            Action::Accumulate { .. } | Action::Other(_) => Err(Exit::GiveUp),
        }
    }
}
