//! What a program is turned into: a tree of few kinds of step, over numbered slots.
//!
//! A bare `usize` in a step is a slot of the kind that its name suggests: a word for a scalar, an object for an array.

use std::ops::Range;

use ir::{BinOp, Builtin, ConvOp, Name, Place, PrimType, Symbol, TagMap, Text, UnOp};

use crate::Recording;
use crate::buffer::Word;
use crate::debug::Stops;
use crate::failure::Flow;
use crate::machine::Machine;
use crate::profile::{Meter, Plan, Probe};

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

pub(crate) struct Code {
    /// The words as a run starts: constants have their values.
    pub(crate) words: Vec<Word>,
    pub(crate) objects: usize,
    pub(crate) constants: Vec<Step>,
    pub(crate) constant_variables: Variables,
    /// Puts the entry point's arguments in blocks, when memory is checked.
    pub(crate) place_inputs: Vec<Step>,
    /// The functions that can be reached, from [`ENTRY_ROUTINE`] on.
    pub(crate) routines: Vec<Routine>,
    /// The certificate of an accumulator holds its index here.
    pub(crate) accumulators: Vec<Accumulator>,
    pub(crate) parallel_loops: usize,
    pub(crate) sites: Vec<Site>,
    pub(crate) recording: Recording,
    pub(crate) plan: Plan,
    pub(crate) stops: Stops,
}

pub(crate) const ENTRY_ROUTINE: usize = 0;

/// The slot of each scalar and array, and the type of its elements.
pub(crate) type Variables = TagMap<(Slot, PrimType)>;

pub(crate) struct Routine {
    pub(crate) name: Symbol,
    pub(crate) params: Vec<Slot>,
    pub(crate) steps: Vec<Step>,
    pub(crate) results: Vec<Slot>,
    pub(crate) words: Range<usize>,
    pub(crate) objects: Range<usize>,
    /// Empty unless the run may stop at a statement.
    pub(crate) variables: Variables,
}

/// One input of a `with_acc`. An update puts its indices and values in the `params`, and runs the steps.
pub(crate) struct Accumulator {
    pub(crate) params: Vec<Slot>,
    pub(crate) steps: Vec<Step>,
}

/// A binder that a message may have to name.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) name: Name,
    pub(crate) place: Place,
}

pub(crate) struct Step {
    pub(crate) action: Action,
    /// To blame if it fails.
    pub(crate) place: Place,
    /// The debugger's stop for the innermost statement that it is part of.
    pub(crate) stop: Option<usize>,
}

pub(crate) enum Action {
    /// Operands that the operation lacks repeat the first.
    Scalar {
        op: ScalarOp,
        to: usize,
        operands: [usize; 3],
    },
    Move {
        to: Slot,
        from: Slot,
    },
    Assert {
        condition: usize,
        message: Vec<MessagePart>,
    },
    /// Fails if the word is undefined, as it is `what`.
    Need {
        word: usize,
        what: &'static str,
    },
    Array(ArrayAction),
    Read {
        to: Slot,
        from: Selection,
    },
    Write(Write),
    /// Whether the selection is in bounds.
    Inside {
        to: usize,
        selection: Selection,
        is_then_read: bool,
    },
    /// Forgets arrays that nothing uses any more.
    Release(Vec<usize>),
    /// Each arm ends by moving its values to the `results`.
    If {
        condition: usize,
        arms: [Vec<Step>; 2],
        results: Vec<Slot>,
    },
    Loop(Box<Loop>),
    /// Follows a branch or loop. If what steered that is undefined, so are its results.
    Undefine {
        control: usize,
        results: Vec<Slot>,
        accumulates: bool,
    },
    Call {
        routine: usize,
        args: Vec<Slot>,
        to: Vec<Slot>,
    },
    /// Runs the steps of the accumulator that the word `certificate` names.
    Accumulate {
        name: Name,
        certificate: usize,
        args: Vec<Slot>,
    },
    Place(Box<Annotation>),
    /// Goes on as the thread at this position of the current launch, and gives the word `worker` its physical number.
    Switch {
        position: usize,
        worker: usize,
    },
    /// Counts a run of a statement in the recording.
    Count(usize),
    Observe {
        observation: usize,
        value: Slot,
    },
    Meter(Meter),
    Probe(Box<Probe>),
    /// A stop of the debugger. The word `started` gets the time.
    Tick {
        stop: usize,
        started: usize,
    },
    ShortCut(Box<ShortCut>),
    /// Something too rare to be worth running in strips.
    Other(Box<dyn Fn(&mut Machine<'_>) -> Flow>),
}

#[derive(Clone, Copy)]
pub(crate) enum ScalarOp {
    Unary(UnOp),
    Binary(BinOp),
    Convert(ConvOp),
    Builtin(Builtin),
}

/// Two ways to apply an operator. The machine passes its stops one by one, and a strip only counts them.
pub(crate) struct ShortCut {
    pub(crate) quick: Vec<Step>,
    pub(crate) full: Vec<Step>,
    pub(crate) stops: Range<usize>,
}

pub(crate) enum MessagePart {
    Text(Text),
    Value(usize, PrimType),
}

/// Makes or fills the array in the slot `to`.
pub(crate) struct ArrayAction {
    pub(crate) to: usize,
    pub(crate) kind: ArrayKind,
}

pub(crate) enum ArrayKind {
    /// Its elements are `gap`. Without one, the steps that follow write them all.
    New {
        element: PrimType,
        shape: Vec<usize>,
        gap: Option<Word>,
    },
    /// An `iota` of `i64`.
    Counting {
        count: usize,
        start: usize,
        stride: usize,
    },
    /// Repeats a value that lacks the `outer` dimensions.
    Fill {
        outer: usize,
        value: Slot,
    },
    Elements(Vec<usize>),
    /// Copies the parts in, one after the other along the dimension.
    Join {
        dimension: usize,
        parts: Vec<usize>,
    },
    /// A copy in memory that nothing else can reach.
    Detach(usize),
    /// Gets the array ready to be written in place.
    Own,
    Rearrange {
        from: usize,
        order: Vec<usize>,
    },
    Reshape {
        from: usize,
        name: Name,
        shape: Vec<usize>,
        is_coercion: bool,
    },
}

/// A part of an array. Dimensions that are not mentioned are taken whole.
#[derive(Clone)]
pub(crate) struct Selection {
    /// For messages.
    pub(crate) name: Option<Name>,
    pub(crate) array: usize,
    pub(crate) picks: Picks,
}

#[derive(Clone)]
pub(crate) enum Picks {
    Indices(Vec<usize>),
    /// The start, and for a range also the count and the stride.
    Spans(Vec<(usize, Option<[usize; 2]>)>),
    /// The offset, and each count and stride.
    Flat(usize, Vec<[usize; 2]>),
}

pub(crate) struct Write {
    pub(crate) to: Selection,
    pub(crate) value: Slot,
    pub(crate) outside: Outside,
    pub(crate) purpose: Purpose,
}

/// What a write does when it is out of bounds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outside {
    Fails,
    IsDropped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// One iteration's share of a new array, which no other iteration touches.
    Result,
    /// A change to an array that this iteration has to itself.
    Update,
    /// Other iterations may write to the same element. The last one wins, unless there is a combiner.
    Contribution(Option<Combiner>),
}

/// An operator that is one scalar operation, which cannot fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Combiner {
    pub(crate) op: BinOp,
    pub(crate) new_comes_first: bool,
}

/// Where an array is from now on.
pub(crate) struct Annotation {
    pub(crate) array: usize,
    pub(crate) block: usize,
    pub(crate) offset: usize,
    pub(crate) strides: Vec<usize>,
    pub(crate) site: usize,
    /// Whether an accumulator, a histogram or a scatter lets many threads update it.
    pub(crate) is_contended: bool,
    /// Whether its place depends on the number of the core.
    pub(crate) is_per_core: bool,
}

pub(crate) struct Loop {
    /// Counts from 0.
    pub(crate) index: usize,
    /// The index that the program sees. It is another when the iterations are shuffled.
    pub(crate) shown_index: usize,
    pub(crate) name: Option<Name>,
    pub(crate) end: End,
    pub(crate) body: Vec<Step>,
    /// What each iteration of a `loop` leaves for the next.
    pub(crate) params: Vec<Slot>,
    pub(crate) parallel: Option<Parallel>,
}

#[derive(Clone, Copy)]
pub(crate) enum End {
    At(usize),
    Unless(usize),
}

/// Of a loop whose iterations first compute values independently, and then *commit* them: store or fold them.
pub(crate) struct Parallel {
    pub(crate) number: usize,
    /// The position in the body at which the commit starts.
    pub(crate) commit_start: usize,
    pub(crate) commit: Commit,
    /// Whether its iterations fold no values.
    pub(crate) is_map: bool,
    /// The word with the index from which strips are worth another try.
    pub(crate) retry: usize,
}

pub(crate) enum Commit {
    /// All that passes between iterations are contributions, and these words, each folded by one scalar step.
    Simple { running: Vec<usize> },
    /// It must run for one iteration at a time. It needs the `values`, which wait in the object `queue`.
    Serial { values: Vec<Slot>, queue: usize },
}

impl Slot {
    /// The index of a slot that is known to hold a scalar or an array.
    pub(crate) fn index(self) -> usize {
        match self {
            Slot::Word(index) | Slot::Object(index) => index,
            Slot::Nothing => unreachable!("the program is well typed"),
        }
    }
}

impl Selection {
    pub(crate) fn called(self, name: Name) -> Selection {
        Selection { name: Some(name), ..self }
    }
}

impl Combiner {
    /// In the order in which the operation takes them.
    pub(crate) fn operands<T>(self, old: T, new: T) -> [T; 2] {
        if self.new_comes_first { [new, old] } else { [old, new] }
    }

    #[inline]
    pub(crate) fn apply(self, old: Word, new: Word) -> Word {
        let [x, y] = self.operands(old, new);
        crate::scalar::binary(self.op, x, y).expect("a combiner does not divide")
    }
}
