//! The instructions of the loop IR.
//!
//! A variable is bound once, and is in scope for the rest of its block. A mutable one may change, but not while something
//! that was computed from it, other than a plain copy, is still needed.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use ir::prim::{BinKind, BuiltinKind};
use ir::{
    BinOp, Builtin, ConvOp, InterfaceValue, OwnerId, PrimType, Scalar, Symbol, Tag, Text, TuningParam, UnOp,
};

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
    /// Lanes go to neighbouring elements.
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Atom(Atom),
    Index(Index),
    /// Lanes come from neighbouring elements.
    Load(Place),
    /// On scalars, or lane by lane. A constant stands for itself in each lane.
    Op(Op, Vec<Atom>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Unary(UnOp),
    /// A divisor with lanes must be positive, or the result in that lane is arbitrary.
    Binary(BinOp),
    Convert(ConvOp),
    Builtin(Builtin),
    /// A function of the maths library whose last bits do not matter.
    Approximate(Maths),
    /// Of a condition and two values.
    Select,
    /// By its position in [`Program::params`].
    Param(usize),
    IsSet(usize),
    /// Of the width, the block size and the most.
    BlockCount,
    /// Of the width, the work, the least work to share, the elements that each chunk copies, and whether inner loops could
    /// be shared instead.
    Chunks,
    /// Of the chunk, their count and the width.
    ChunkStart,
    /// It depends on the target, and is at most [`MOST_LANES`].
    LaneCount(Width),
    Splat,
    /// Of the first lane, and of what each further one adds.
    Ramp,
    /// Of the lanes and a position.
    Lane,
    Any,
    All,
}

pub const MOST_LANES: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Maths {
    Pow(PrimType),
    Function(Builtin),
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

/// A value that costs nothing to mention twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Const(Scalar),
    Var(Var),
}

/// Two are equal when their numbers are. One that is made later has a greater number.
#[derive(Clone, Copy, Debug)]
pub struct Var {
    pub(crate) number: u32,
    pub(crate) label: Label,
    /// Of the scalar, each lane, or the elements.
    pub ty: PrimType,
    pub class: Class,
    pub(crate) is_mutable: bool,
}

/// What a variable would like to be called.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub(crate) base: Symbol,
    pub(crate) tag: Option<Tag>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Scalar,
    Lanes,
    Pointer(Home),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// An array of constant size, which ends with its block of instructions.
    Stack,
    /// A literal, which must not be written to.
    Static,
    /// A counted block that this function allocated. The pointer is its start.
    Heap,
    /// Somewhere in a block that is only known at run time, and that any other pointer may point into.
    Shared,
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
        matches!(self.hint, Hint::EachLane { .. } | Hint::Fields)
    }

    pub(crate) fn trip_count(&self) -> Option<i64> {
        Some(self.end.as_const()?.saturating_sub(self.start.as_const()?).max(0))
    }
}

impl Order {
    pub(crate) const INDEPENDENT: Order = Order::Parallel { except: Vec::new() };
}

impl Expr {
    /// A division fails on a divisor of 0.
    pub(crate) fn may_fail(&self) -> bool {
        matches!(self, Expr::Op(Op::Binary(op), args)
            if op.kind.needs_nonzero_divisor() && args[1].as_int().is_none_or(|divisor| divisor == 0))
    }
}

impl Op {
    /// If vector maths libraries have it.
    pub(crate) fn as_maths(self) -> Option<Maths> {
        use BuiltinKind::*;
        match self {
            Op::Binary(BinOp { kind: BinKind::FPow, ty }) if ty != PrimType::F16 => Some(Maths::Pow(ty)),
            Op::Builtin(function) if function.ty != PrimType::F16 => {
                let is_angular = matches!(function.kind, Sin | Cos | Tan | Asin | Acos | Atan | Atan2);
                let is_hyperbolic = matches!(function.kind, Sinh | Cosh | Tanh | Asinh | Acosh | Atanh);
                let is_other =
                    matches!(function.kind, Exp | Log | Log2 | Log10 | Log1p | Cbrt | Hypot | Erf | Erfc);
                (is_angular || is_hyperbolic || is_other).then_some(Maths::Function(function))
            }
            _ => None,
        }
    }

    pub(crate) fn divides_integers(self) -> bool {
        use BinKind::*;
        matches!(self, Op::Binary(op) if op.kind.needs_nonzero_divisor() || matches!(
            op.kind,
            UDivSafe | UDivUpSafe | UModSafe | SDivSafe | SDivUpSafe | SModSafe | SQuotSafe | SRemSafe
        ))
    }
}

impl Maths {
    pub fn exactly(self) -> Op {
        match self {
            Maths::Pow(ty) => Op::Binary(BinKind::FPow.at(ty)),
            Maths::Function(function) => Op::Builtin(function),
        }
    }
}

impl Atom {
    pub fn ty(self) -> PrimType {
        match self {
            Atom::Const(value) => value.ty(),
            Atom::Var(var) => var.ty,
        }
    }

    pub fn as_var(self) -> Option<Var> {
        if let Atom::Var(var) = self { Some(var) } else { None }
    }

    /// A boolean is 0 or 1.
    pub fn as_int(self) -> Option<i64> {
        match self {
            Atom::Const(value) if !value.ty().is_float() => Some(value.to_i64()),
            _ => None,
        }
    }

    pub(crate) fn has_lanes(self) -> bool {
        self.as_var().is_some_and(|var| var.class == Class::Lanes)
    }

    pub(crate) fn is_mutable(self) -> bool {
        self.as_var().is_some_and(|var| var.is_mutable)
    }
}

impl From<Var> for Atom {
    fn from(var: Var) -> Atom {
        Atom::Var(var)
    }
}

impl From<Scalar> for Atom {
    fn from(value: Scalar) -> Atom {
        Atom::Const(value)
    }
}

impl From<i64> for Atom {
    fn from(value: i64) -> Atom {
        Scalar::i64(value).into()
    }
}

impl Var {
    pub fn home(self) -> Option<Home> {
        if let Class::Pointer(home) = self.class { Some(home) } else { None }
    }

    pub(crate) fn mutable(self) -> Var {
        Var { is_mutable: true, ..self }
    }

    pub(crate) fn with_lanes(self) -> Var {
        Var { class: Class::Lanes, ..self }
    }

    pub(crate) fn pointing_to(self, home: Home) -> Var {
        Var { class: Class::Pointer(home), ..self }
    }

    /// Whether two pointers may lead to one element. None leads into memory that was allocated after it was bound.
    pub(crate) fn may_overlap(self, other: Var) -> bool {
        let is_shared = |pointer: Var| pointer.home() == Some(Home::Shared);
        let leads_to = |from: Var, to: Var| is_shared(from) && (is_shared(to) || to < from);
        self == other || leads_to(self, other) || leads_to(other, self)
    }
}

impl PartialEq for Var {
    fn eq(&self, other: &Var) -> bool {
        self.number == other.number
    }
}

impl Eq for Var {}

impl PartialOrd for Var {
    fn partial_cmp(&self, other: &Var) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Var {
    fn cmp(&self, other: &Var) -> std::cmp::Ordering {
        self.number.cmp(&other.number)
    }
}

impl Hash for Var {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

impl From<ir::Name> for Label {
    fn from(name: ir::Name) -> Label {
        Label { base: name.base, tag: Some(name.tag) }
    }
}

impl From<&str> for Label {
    fn from(base: &str) -> Label {
        Label { base: base.into(), tag: None }
    }
}
