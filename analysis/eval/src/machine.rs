//! The state of a run, and the code that it runs.

use std::ops::Range;
use std::rc::Rc;

use ir::{Name, OwnerId, Place, Scalar, Symbol};
use rustc_hash::FxHashSet;

use crate::array::{Array, Heap, Word};
use crate::failure::{FailureKind, Flow, Halt};
use crate::layout::Shape;
use crate::memory::Block;
use crate::{MachineDependent, Monitor, Recording};

/// Where the value of a variable or constant is kept. A function has one set of slots, which a recursive
/// call saves and restores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    Word(usize),
    Object(usize),
    /// An accumulator is found through the certificate in its type, and a block matters only when
    /// memory is checked.
    Nothing,
}

#[derive(Clone, Default)]
pub(crate) enum Object {
    #[default]
    Unset,
    Array(Array),
    Block(Rc<Block>),
    /// The segments of a `flatmap` so far.
    Pieces(Vec<Array>),
}

pub(crate) type Step = Box<dyn Fn(&mut Machine<'_>) -> Flow>;

/// Each step with the place to blame if it fails.
#[derive(Default)]
pub(crate) struct Steps(pub(crate) Vec<(Step, Place)>);

/// A binder that a message may have to name.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) name: Name,
    pub(crate) place: Place,
}

pub(crate) struct Routine {
    pub(crate) name: Symbol,
    pub(crate) params: Vec<Slot>,
    pub(crate) steps: Steps,
    pub(crate) results: Vec<Slot>,
    pub(crate) words: Range<usize>,
    pub(crate) objects: Range<usize>,
}

/// One input of a `with_acc`. An update puts its operands in these slots and runs the steps.
pub(crate) struct Accumulator {
    pub(crate) indices: Vec<Slot>,
    pub(crate) values: Vec<Slot>,
    pub(crate) steps: Steps,
}

pub(crate) struct Code {
    /// The words as a run starts: constants have their values.
    pub(crate) words: Vec<Word>,
    pub(crate) objects: usize,
    /// The functions that can be reached, from [`ENTRY_ROUTINE`] on.
    pub(crate) routines: Vec<Routine>,
    /// The certificate of an accumulator holds its index here.
    pub(crate) accumulators: Vec<Accumulator>,
    pub(crate) sites: Rc<[Site]>,
    pub(crate) recording: Recording,
}

pub(crate) struct Machine<'a> {
    pub(crate) code: &'a Code,
    pub(crate) words: Vec<Word>,
    pub(crate) objects: Vec<Object>,
    pub(crate) heap: Heap,
    pub(crate) recording: Recording,
    /// How many calls of each routine are under way.
    pub(crate) active_calls: Vec<u32>,
    monitor: &'a mut dyn Monitor,
    /// The statements that the monitor knows to depend on the machine.
    noted: FxHashSet<OwnerId>,
    faults: u64,
    /// The fault that an earlier run found to matter.
    fatal_fault: Option<u64>,
    work: u64,
    next_poll: u64,
    stack_base: usize,
}

pub(crate) const ENTRY_ROUTINE: usize = 0;

/// About a millisecond's worth.
const WORK_BETWEEN_POLLS: u64 = 1 << 18;

impl Slot {
    /// The index of a slot that is known to hold a scalar or an array.
    pub(crate) fn index(self) -> usize {
        match self {
            Slot::Word(index) | Slot::Object(index) => index,
            Slot::Nothing => unreachable!("the program is well typed"),
        }
    }
}

impl Steps {
    #[inline]
    pub(crate) fn run(&self, m: &mut Machine<'_>) -> Flow {
        for (step, place) in &self.0 {
            step(m).map_err(|halt| halt.at(*place))?;
        }
        Ok(())
    }

    /// Runs them as one of any number of repetitions.
    #[inline]
    pub(crate) fn run_again(&self, m: &mut Machine<'_>) -> Flow {
        m.spend(self.0.len() as u64 + 1)?;
        self.run(m)
    }
}

impl<'a> Machine<'a> {
    pub(crate) fn new(code: &'a Code, monitor: &'a mut dyn Monitor, fatal_fault: Option<u64>) -> Machine<'a> {
        Machine {
            code,
            words: code.words.clone(),
            objects: vec![Object::Unset; code.objects],
            heap: Heap::default(),
            recording: code.recording.clone(),
            active_calls: vec![0; code.routines.len()],
            monitor,
            noted: FxHashSet::default(),
            faults: 0,
            fatal_fault,
            work: 0,
            next_poll: WORK_BETWEEN_POLLS,
            stack_base: stack_position(),
        }
    }

    #[inline]
    pub(crate) fn array(&self, slot: usize) -> &Array {
        let Object::Array(array) = &self.objects[slot] else { unreachable!("the program is well typed") };
        array
    }

    pub(crate) fn pieces(&mut self, slot: usize) -> &mut Vec<Array> {
        let Object::Pieces(pieces) = &mut self.objects[slot] else { unreachable!("the list is made first") };
        pieces
    }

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

    pub(crate) fn size(&self, slot: usize) -> Flow<i64> {
        match self.words[slot].needed_as("the size of an array")? as i64 {
            size if size < 0 => Err(Halt::fault(format!("the size of an array is negative: {size}"))),
            size => Ok(size),
        }
    }

    pub(crate) fn shape(&self, slots: &[usize]) -> Flow<Shape> {
        slots.iter().map(|&slot| self.size(slot)).collect()
    }

    /// A new array. Filling it counts as work, since that may be all that a loop does.
    pub(crate) fn allocate(&mut self, shape: &[i64], fill: Word) -> Flow<Array> {
        let array = self.heap.array(shape, fill)?;
        self.spend(crate::layout::element_count(shape).unwrap_or(0) as u64)?;
        Ok(array)
    }

    /// Yields an undefined value, unless this is the fault that is known to matter.
    #[cold]
    pub(crate) fn fault(&mut self, describe: impl FnOnce(&Machine<'_>) -> Halt) -> Flow<Word> {
        self.faults += 1;
        if self.fatal_fault == Some(self.faults) {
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

    pub(crate) fn trace(&mut self, line: &str) {
        // The first run has printed it.
        if self.fatal_fault.is_none() {
            self.monitor.trace(line);
        }
    }

    /// Tells the monitor that Futhark leaves the `operation` undefined, unless it has heard so of this statement.
    #[cold]
    #[inline(never)]
    pub(crate) fn note_machine_dependence(
        &mut self,
        place: Place,
        reason: &str,
        result: Scalar,
        operation: impl FnOnce() -> String,
    ) {
        if self.fatal_fault.is_none() && self.noted.insert(place.owner) {
            let message = format!(
                "`{}` gives {result} here, but in Futhark it depends on the machine: {reason}",
                operation()
            );
            self.monitor.machine_dependent(&MachineDependent { place, message });
        }
    }

    #[inline]
    pub(crate) fn spend(&mut self, work: u64) -> Flow {
        self.work += work;
        if self.work >= self.next_poll { self.poll() } else { Ok(()) }
    }

    #[cold]
    fn poll(&mut self) -> Flow {
        self.next_poll = self.work + WORK_BETWEEN_POLLS;
        let cancelled = || Halt::new(FailureKind::Cancelled, "the run was cancelled".to_owned());
        self.monitor.poll(self.work).continue_value().ok_or_else(cancelled)
    }

    /// The rest is for the deepest nesting inside one function.
    pub(crate) fn has_stack_for_a_call(&self) -> bool {
        self.stack_base.abs_diff(stack_position()) < ir::STACK_SIZE / 4 * 3
    }
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}
