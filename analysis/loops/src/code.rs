//! The instructions of the loop IR.
//!
//! A variable is bound once, and is in scope for the rest of its block. A mutable one may change, but not while something
//! that was computed from it, other than a plain copy, is still needed.

mod expressions;
mod variables;

use std::rc::Rc;

use ir::{InterfaceValue, OwnerId, Scalar, Text, TuningParam};

pub use self::expressions::{Expr, MOST_LANES, Maths, Op};
pub(crate) use self::variables::Label;
pub use self::variables::{Atom, Class, Home, Var};
use crate::Error;
pub use crate::index::Index;
pub use crate::names::{Names, stem};
use crate::writer::Supply;

pub struct Program {
    /// The constants that functions use.
    #[doc(hidden)]
    pub globals: Vec<Var>,
    /// What computes the globals, and what releases them.
    #[doc(hidden)]
    pub constants: [Function; 2],
    #[doc(hidden)]
    pub functions: Vec<Function>,
    #[doc(hidden)]
    pub entries: Vec<Entry>,
    /// The tuning parameters, with their defaults.
    #[doc(hidden)]
    pub params: Vec<(TuningParam, i64)>,
    pub(crate) supply: Supply,
}

/// It borrows its arguments, and gives a reference with each array among its results.
#[derive(Default)]
pub struct Function {
    pub name: String,
    pub origin: Option<OwnerId>,
    pub params: Vec<Var>,
    /// The body assigns to these.
    pub results: Vec<Var>,
    pub body: Block,
}

pub struct Entry {
    pub name: Text,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Its parameters and results are the variables of the ports.
    pub function: Function,
    /// Why it fails when it is called.
    pub obstacle: Option<Error>,
}

pub struct Port {
    pub description: InterfaceValue,
    pub is_consumed: bool,
    pub value: Var,
    pub shape: Vec<Var>,
}

pub type Block = Vec<Instr>;

#[derive(Clone, Debug)]
pub struct Instr {
    pub kind: Kind,
    pub origin: Option<OwnerId>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Let(Var, Expr),
    /// Binds a mutable variable, without a value.
    Declare(Var),
    Assign(Var, Atom),
    /// Assigns to a pointer whose home is [`Home::Shared`]. No count changes.
    Point(Var, Reference),
    /// Lanes go to neighbouring places. One may cover several elements of a smaller type.
    Store(Place, Atom),
    /// The two are either the same elements, or have none in common.
    Copy {
        to: Place,
        from: Place,
        count: Index,
    },
    /// Uninitialised elements of this shape, in the pointer's home.
    Alloc(Var, Vec<Index>),
    Literal(Var, Rc<[Scalar]>),
    /// Moves a block that has no other reference to one with room for this shape.
    Grow(Var, Vec<Index>),
    Retain(Var),
    Release(Var),
    /// Fails unless the condition holds.
    Check(Atom, Failure),
    Trace {
        label: String,
        first: Place,
        shape: Vec<Index>,
    },
    /// `function` is a position in [`Program::functions`].
    Call {
        function: usize,
        results: Vec<Var>,
        args: Vec<Argument>,
    },
    If(Atom, Block, Block),
    For(Box<For>),
    While(Atom, Block),
    Share(Box<Share>),
    /// Only in here are there variables with lanes.
    Lanes(Width, Block),
    SetLane {
        lanes: Var,
        lane: Var,
        value: Atom,
    },
    /// Leaves the innermost [`Kind::Lanes`] if the condition holds.
    Abandon(Atom),
    Pieces(Box<Pieces>),
}

/// `start` is never negative.
#[derive(Clone, Debug)]
pub struct For {
    pub counter: Var,
    pub start: Index,
    pub end: Index,
    pub order: Order,
    pub hint: Hint,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Order {
    Sequential,
    /// No iteration touches an element that another writes, and running one again does no harm. That holds for all but
    /// what uses these pointers, or the variables from outside that the body assigns to.
    Parallel {
        except: Vec<Var>,
    },
}

/// What the C compiler is told about a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    /// It can be vectorised without tests for overlap.
    Independent,
    /// It has so few iterations that it is not worth optimising.
    Rare,
    /// It takes what a faster loop before it has left: all iterations, if they are few.
    Rest,
    /// It has an iteration for each lane.
    EachLane { unrolls: bool },
    /// It has an iteration for each lane, and seldom runs.
    Records,
    /// It has an iteration for each lane, which only loads or only stores the neighbouring fields of a row.
    Fields,
}

/// Runs the body for each chunk below `count`, on all threads. The body assigns to no variable from outside, and borrows
/// their memory.
#[derive(Clone, Debug)]
pub struct Share {
    pub count: Atom,
    pub chunk: Var,
    /// The local variables from outside that the body uses.
    pub captures: Vec<Var>,
    pub body: Block,
}

/// A long block as a row of functions. They exchange variables through a frame.
#[derive(Clone, Debug)]
pub struct Pieces {
    pub frame: Vec<Var>,
    /// What goes into the frame first.
    pub inputs: Vec<Var>,
    pub pieces: Vec<Piece>,
    /// The variables from outside that the pieces assign to.
    pub outputs: Vec<Var>,
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub loads: Vec<Var>,
    pub body: Block,
    pub stores: Vec<Var>,
}

/// The size of the values of which a vector register holds one for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Narrow = 4,
    Wide = 8,
}

#[derive(Clone, Debug)]
pub enum Failure {
    Message(Vec<MessagePart>),
    WrongSize { argument: String, dimension: usize, actual: Atom, expected: Atom },
}

#[derive(Clone, Debug)]
pub enum MessagePart {
    Text(String),
    Value(Atom),
}

#[derive(Clone, Debug)]
pub enum Argument {
    Scalar(Atom),
    Array(Reference),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub pointer: Var,
    pub index: Index,
}

/// Where a row-major array starts.
#[derive(Clone, Debug)]
pub struct Reference {
    pub first: Place,
    /// Whether the pointer's block comes along. Memory that outlives its users needs none.
    pub is_counted: bool,
}

impl Program {
    /// The entry points that fail when they are called, and why.
    pub fn unbuilt(&self) -> impl Iterator<Item = (&Text, &Error)> {
        self.entries.iter().filter_map(|entry| Some((&entry.name, entry.obstacle.as_ref()?)))
    }

    pub(crate) fn all_functions(&self) -> impl Iterator<Item = &Function> {
        self.constants.iter().chain(&self.functions).chain(self.entries.iter().map(|entry| &entry.function))
    }

    pub(crate) fn for_each_body(&mut self, mut change: impl FnMut(&mut Block, &Supply)) {
        let entries = self.entries.iter_mut().map(|entry| &mut entry.function);
        for function in self.constants.iter_mut().chain(&mut self.functions).chain(entries) {
            change(&mut function.body, &self.supply);
        }
    }
}

impl Port {
    pub(crate) fn variables(&self) -> impl Iterator<Item = Var> {
        std::iter::once(self.value).chain(self.shape.iter().copied())
    }
}

impl For {
    pub(crate) fn is_over_lanes(&self) -> bool {
        matches!(self.hint, Hint::EachLane { .. } | Hint::Records | Hint::Fields)
    }

    pub(crate) fn trip_count(&self) -> Option<i64> {
        Some(self.end.as_const()?.saturating_sub(self.start.as_const()?).max(0))
    }
}

impl Order {
    pub(crate) const INDEPENDENT: Order = Order::Parallel { except: Vec::new() };
}
