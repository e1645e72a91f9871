//! The state of a run, and how it goes from step to step.

mod arrays;
mod calls;
mod indexing;
mod values;

use std::rc::Rc;

use ir::{OwnerId, Place, PrimType, Scalar};
use rustc_hash::FxHashSet;

pub(crate) use self::calls::{Call, Saved};
use crate::array::Array;
use crate::buffer::{Buffer, Word};
use crate::debug::Clock;
use crate::failure::{FailureKind, Flow, Halt};
use crate::heap::Heap;
use crate::layout::Shape;
use crate::memory::{Block, Threads};
use crate::profile::{Allocation, Meters, Probe};
use crate::quick::Instruction;
use crate::scalar::in_message;
use crate::step::{Action, Code, MessagePart, ScalarOp, Site, Slot, Step};
use crate::strip::{Queue, Strips};
use crate::tape::Tape;
use crate::{MachineDependent, Monitor, Paused, Recording};

#[derive(Clone, Default)]
pub(crate) enum Object {
    #[default]
    Unset,
    Array(Array),
    Block(Rc<Block>),
    /// A block that only a profile follows.
    Allocation(#[expect(dead_code, reason = "it tells its ledger when it is dropped")] Rc<Allocation>),
    /// The segments of a `flatmap` so far.
    Pieces(Vec<Array>),
    Queue(Box<Queue>),
}

pub(crate) struct Machine<'a> {
    pub(crate) code: &'a Code,
    pub(crate) tape: &'a Tape<'a>,
    /// Of the instruction that is being run.
    pub(crate) position: usize,
    pub(crate) calls: Vec<Call>,
    /// How many calls of each routine are under way.
    pub(crate) active_calls: Vec<u32>,
    pub(crate) words: Vec<Word>,
    pub(crate) objects: Vec<Object>,
    pub(crate) heap: Heap,
    pub(crate) counting: Rc<Buffer>,
    pub(crate) recording: Recording,
    pub(crate) meters: Meters,
    pub(crate) strips: Strips,
    pub(crate) threads: Threads,
    /// For shuffling.
    pub(crate) random: fastrand::Rng,
    /// The work that may be done before the next poll.
    pub(crate) fuel: i64,
    pub(crate) work: u64,
    pub(crate) clock: Clock,
    monitor: &'a mut dyn Monitor,
    pub(crate) attempt: Attempt,
    /// The statements that the monitor has had a note on.
    noted: FxHashSet<OwnerId>,
    pub(crate) faults: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attempt {
    First,
    /// An earlier run found this fault to matter.
    ToFault(u64),
}

/// About a millisecond's worth.
const WORK_BETWEEN_POLLS: i64 = 1 << 18;

impl<'a> Machine<'a> {
    pub(crate) fn new(
        code: &'a Code,
        tape: &'a Tape<'a>,
        monitor: &'a mut dyn Monitor,
        attempt: Attempt,
        seed: u64,
    ) -> Machine<'a> {
        Machine {
            code,
            tape,
            position: tape.constants,
            calls: Vec::new(),
            active_calls: vec![0; code.routines.len()],
            words: code.words.clone(),
            objects: vec![Object::Unset; code.objects],
            heap: Heap::default(),
            counting: Rc::new(Buffer::counting()),
            recording: code.recording.clone(),
            meters: code.plan.meters(),
            strips: Strips::new(code),
            threads: Threads::default(),
            random: fastrand::Rng::with_seed(seed),
            fuel: WORK_BETWEEN_POLLS,
            work: 0,
            clock: Clock::new(code.stops.all.len()),
            monitor,
            attempt,
            noted: FxHashSet::default(),
            faults: 0,
        }
    }

    /// Runs to the end of the outermost routine.
    pub(crate) fn run(&mut self) -> Flow {
        self.resume().map_err(|halt| self.located(halt))
    }

    fn resume(&mut self) -> Flow {
        while !self.hurry()? || self.advance()? {}
        Ok(())
    }

    /// Runs the inner loop. Tells whether that has left an instruction to the machine, and did not just pause for a poll.
    #[inline]
    pub(crate) fn hurry(&mut self) -> Flow<bool> {
        if self.faults == 0 {
            self.run_quickly::<false>()
        } else {
            self.run_quickly::<true>()
        }
        if self.fuel <= 0 { self.poll().map(|()| false) } else { Ok(true) }
    }

    /// Does that instruction. Tells whether the outermost routine goes on.
    #[inline]
    pub(crate) fn advance(&mut self) -> Flow<bool> {
        self.position = match (self.tape.step(self.position), &self.tape.instructions[self.position]) {
            (Some(step), &Instruction::Strip { commit_at, next_at, .. }) => {
                self.offer_strip(step, commit_at as usize, next_at as usize)?
            }
            (Some(step), _) => self.step(step)?,
            (None, _) => match self.return_to_caller() {
                Some(position) => position,
                None => return Ok(false),
            },
        };
        Ok(true)
    }

    /// Goes past the debugger's stop at which it stands.
    pub(crate) fn pass(&mut self, stop: usize) {
        self.words[self.code.stops.all[stop].started].bits = self.clock.now;
        (self.clock.now, self.position) = (self.clock.now + 1, self.position + 1);
    }

    /// Adds the place and the backtrace to a failure of the current step.
    pub(crate) fn located(&self, halt: Halt) -> Halt {
        self.paused().locate(halt)
    }

    pub(crate) fn paused(&self) -> Paused<'_> {
        let Machine { code, tape, position, ref calls, ref words, ref objects, .. } = *self;
        Paused { code, tape, position, calls, words, objects }
    }

    /// Yields the position to go on from.
    #[inline]
    fn step(&mut self, step: &'a Step) -> Flow<usize> {
        match &step.action {
            Action::Scalar { op, to, operands } => {
                self.words[*to] = self.scalar(*op, *operands, step.place)?
            }
            Action::Move { to, from } => self.assign(*to, *from),
            Action::Assert { condition, message } => self.assert(*condition, message)?,
            Action::Need { word, what } => drop(self.words[*word].needed_as(what)?),
            Action::Array(action) => self.make_array(action)?,
            Action::Read { to, from } => self.read(*to, from)?,
            Action::Write(write) => self.write(write)?,
            Action::Inside { to, selection, .. } => {
                self.words[*to] = Word::new(self.is_inside(selection)?.into())
            }
            Action::Release(arrays) => arrays.iter().for_each(|&array| self.objects[array] = Object::Unset),
            Action::Undefine { control, results, accumulates } => {
                self.undefine(self.words[*control].fault, results, *accumulates)?
            }
            Action::Call { routine, args, .. } => return self.call(*routine, args),
            Action::Accumulate { name, certificate, args } => {
                return self.accumulate(*name, *certificate, args);
            }
            Action::Observe { observation, value } => match *value {
                Slot::Word(word) => self.recording.observations[*observation].see_scalar(self.words[word]),
                array => {
                    self.recording.observations[*observation].see_array(self.objects[array.index()].array())
                }
            },
            Action::Place(annotation) => self.place(annotation)?,
            Action::Switch { position, worker } => {
                let position = self.words[*position].bits as i64;
                self.threads.switch_to(position);
                self.words[*worker] = Word::new(self.threads.worker_of(position) as u64);
            }
            Action::Probe(probe) => self.probe(probe),
            Action::Other(action) => action(self)?,
            Action::If { .. } | Action::Loop(_) | Action::Count(_) | Action::Meter(_) => {
                unreachable!("the inner loop does these")
            }
            Action::Tick { .. } | Action::ShortCut(_) => {
                unreachable!("the debugger passes stops, and no tape has short cuts")
            }
        }
        Ok(self.position + 1)
    }

    fn scalar(&mut self, op: ScalarOp, operands: [usize; 3], place: Place) -> Flow<Word> {
        let operands = operands.map(|slot| self.words[slot]);
        let bits = operands.map(|word| word.bits);
        let Some(result) = op.apply(operands) else {
            return self.fault(|_| Halt::fault(format!("division by zero: {}", op.show(bits))));
        };
        if let Some(reason) = op.why_undefined(bits).filter(|_| result.fault == 0)
            && self.is_first_note(place)
        {
            let (operation, result) = (op.show(bits), Scalar::from_bits(op.result_type(), result.bits));
            let message = format!(
                "`{operation}` gives {result} here, but in Futhark it depends on the machine: {reason}"
            );
            self.tell(|monitor, _| monitor.machine_dependent(&MachineDependent { place, message }));
        }
        Ok(result)
    }

    fn probe(&mut self, probe: &Probe) {
        let Machine { meters: Meters { counters, samplers, .. }, words, objects, .. } = self;
        let sampler = &mut samplers[probe.number];
        counters[probe.visits] += 1;
        if sampler.wants(words[probe.thread].bits as i64) {
            sampler.sample(probe, |word| words[word].bits, |slot| (objects[slot].array(), 0));
            counters[probe.visits + 1] = sampler.next_due(counters[probe.visits]);
        }
    }

    fn assert(&self, condition: usize, message: &[MessagePart]) -> Flow {
        if self.words[condition].needed_as("the condition of an assert")? != 0 {
            return Ok(());
        }
        let show = |part: &MessagePart| match *part {
            MessagePart::Text(ref text) => text.to_string(),
            MessagePart::Value(slot, ty) => in_message(Scalar::from_bits(ty, self.words[slot].bits)),
        };
        Err(Halt::new(FailureKind::Assert, message.iter().map(show).collect()))
    }

    /// What was added to an accumulator cannot be made undefined, so there the fault matters.
    fn undefine(&mut self, fault: u64, results: &[Slot], accumulates: bool) -> Flow {
        if accumulates {
            return Err(Halt::undefined(fault, "what is added to an accumulator"));
        }
        for &result in results {
            match result {
                Slot::Word(word) => self.words[word].fault = fault,
                array => {
                    let Array { buffer, layout, .. } = self.array(array.index());
                    let undefined =
                        self.allocate(buffer.element, &layout.shape(), Some(Word::undefined(fault)))?;
                    self.set_array(array.index(), undefined);
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn array(&self, slot: usize) -> &Array {
        self.objects[slot].array()
    }

    #[inline]
    pub(crate) fn array_mut(&mut self, slot: usize) -> &mut Array {
        let Object::Array(array) = &mut self.objects[slot] else { unreachable!("the program is well typed") };
        array
    }

    #[inline]
    pub(crate) fn set_array(&mut self, slot: usize, array: Array) {
        self.objects[slot] = Object::Array(array);
    }

    #[inline]
    pub(crate) fn assign(&mut self, to: Slot, from: Slot) {
        match (to, from) {
            (Slot::Word(to), Slot::Word(from)) => self.words[to] = self.words[from],
            (Slot::Object(to), Slot::Object(from)) => self.objects[to] = self.objects[from].clone(),
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn size(&self, slot: usize) -> Flow<i64> {
        match self.words[slot].needed_as("the size of an array")? as i64 {
            size if size < 0 => Err(Halt::fault(format!("the size of an array is negative: {size}"))),
            size => Ok(size),
        }
    }

    pub(crate) fn shape(&self, slots: &[usize]) -> Flow<Shape> {
        let mut shape = Shape::new();
        for &slot in slots {
            shape.push(self.size(slot)?);
        }
        Ok(shape)
    }

    /// A new array. Filling it counts as work, since that may be all that a loop does.
    pub(crate) fn allocate(&mut self, element: PrimType, shape: &[i64], gap: Option<Word>) -> Flow<Array> {
        let array = Array::new(&self.heap, element, shape, gap)?;
        self.fuel -= crate::layout::element_count(shape).unwrap_or(0);
        Ok(array)
    }

    /// Yields an undefined value, unless this is the fault that is known to matter.
    #[cold]
    pub(crate) fn fault(&mut self, describe: impl FnOnce(&Machine<'_>) -> Halt) -> Flow<Word> {
        self.faults += 1;
        if self.faults == 1 {
            self.tell(|monitor, run| monitor.first_fault(run));
        }
        if self.attempt == Attempt::ToFault(self.faults) {
            Err(describe(self))
        } else {
            Ok(Word::undefined(self.faults))
        }
    }

    /// `element` is uninitialised, and `what` says which element it is.
    pub(crate) fn uninitialised(&self, element: Word, what: &str) -> Halt {
        let Site { name, place } = self.code.sites[element.bits as usize];
        Halt::fault(format!("{what} was never initialised"))
            .with_related(place, format!("it comes from `{name}`"))
    }

    pub(crate) fn is_first_note(&mut self, place: Place) -> bool {
        self.noted.insert(place.owner)
    }

    /// Lets the monitor look at the run before a statement.
    pub(crate) fn stop(&mut self) -> Flow {
        let flow = self.tell(|monitor, run| monitor.stop(run));
        if flow.is_some_and(|flow| flow.is_break()) { Err(Halt::cancelled()) } else { Ok(()) }
    }

    /// Does nothing in a second attempt or a replay, as the monitor has heard it before.
    pub(crate) fn tell<T>(&mut self, f: impl FnOnce(&mut dyn Monitor, &Paused<'_>) -> T) -> Option<T> {
        (self.attempt == Attempt::First && self.clock.now >= self.clock.unheard_from)
            .then(|| self.with_monitor(f))
    }

    fn with_monitor<T>(&mut self, f: impl FnOnce(&mut dyn Monitor, &Paused<'_>) -> T) -> T {
        let Machine { code, tape, position, ref calls, ref words, ref objects, .. } = *self;
        f(self.monitor, &Paused { code, tape, position, calls, words, objects })
    }

    #[cold]
    pub(crate) fn poll(&mut self) -> Flow {
        self.work += (WORK_BETWEEN_POLLS - std::mem::replace(&mut self.fuel, WORK_BETWEEN_POLLS)) as u64;
        if !self.clock.may_be_cancelled {
            return Ok(());
        }
        let work = self.work;
        let flow = self.with_monitor(|monitor, run| {
            monitor.progress(run);
            monitor.poll(work)
        });
        flow.continue_value().ok_or_else(Halt::cancelled)
    }
}

impl Object {
    #[inline]
    pub(crate) fn array(&self) -> &Array {
        let Object::Array(array) = self else { unreachable!("the program is well typed") };
        array
    }
}
