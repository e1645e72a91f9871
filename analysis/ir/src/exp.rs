//! The expressions that every representation has.

use std::sync::Arc;

use crate::{
    BinOp, Binding, Body, ConvOp, Lambda, Name, Op, Operand, Part, PrimType, ReturnType, Scalar, Soac,
    Symbol, Type, UnOp,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Exp {
    Missing,
    /// A copy of the operand's value, which aliases it.
    Operand(Operand),
    Un(UnOp, Operand),
    Bin(BinOp, Operand, Operand),
    Conv(ConvOp, Operand),
    /// The identity, but no pass may look through it.
    Opaque(Operand),
    /// As `Opaque`, and prints its label and value.
    Trace(Text, Operand),
    /// Yields a certificate. It need not run if nothing uses that.
    Assert(Box<Assert>),
    /// The tuning parameter of this name, or else the operand.
    UserParam(Symbol, Operand),
    Array {
        elements: Vec<Operand>,
        row: Type,
    },
    Iota {
        count: Operand,
        start: Operand,
        step: Operand,
        ty: PrimType,
    },
    /// With an empty shape this is `copy`.
    Replicate(Vec<Operand>, Operand),
    /// An array whose elements are not initialised.
    Scratch(PrimType, Vec<Operand>),
    Index(Name, Slice),
    /// Consumes the array. A `safe` one (`with?`) does nothing when out of bounds.
    Update {
        array: Name,
        slice: Slice,
        value: Operand,
        safe: bool,
    },
    FlatIndex(Name, FlatSlice),
    FlatUpdate {
        array: Name,
        slice: FlatSlice,
        value: Operand,
    },
    Reshape(Name, Reshape),
    /// Dimension `i` of the result is dimension `order[i]` of the array.
    Rearrange(Name, Permutation),
    /// A copy with the same shape and values. The permutation only says how to lay it out.
    Manifest(Name, Permutation),
    Concat {
        dimension: usize,
        size: Operand,
        arrays: Vec<Name>,
    },
    /// Consumes the accumulator. A `safe` one does nothing when out of bounds.
    UpdateAcc {
        acc: Name,
        indices: Vec<Operand>,
        values: Vec<Operand>,
        safe: bool,
    },
    Apply(Box<Apply>),
    Match(Box<Match>),
    Loop(Box<Loop>),
    WithAcc(Box<WithAcc>),
    Op(Box<Op>),
}

/// The value of a string literal.
pub type Text = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assert {
    pub condition: Operand,
    pub message: Vec<MessagePart>,
    /// Only in 0.25.27. Later versions use the statement's provenance.
    pub location: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MessagePart {
    Text(Text),
    Value(Operand, PrimType),
}

/// One index for each dimension of the array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    pub dims: Vec<DimIndex>,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DimIndex {
    Fix(Operand),
    /// `start :+ count * stride`
    Range {
        start: Operand,
        count: Operand,
        stride: Operand,
    },
}

/// Views a one-dimensional array as one with a count and a stride for each dimension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FlatSlice {
    pub offset: Operand,
    pub dims: Vec<[Operand; 2]>,
}

/// The same elements, in row-major order, in a new shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reshape {
    pub kind: ReshapeKind,
    pub shape: Vec<Operand>,
    pub shape_part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ReshapeKind {
    /// The steps from the old shape to the new.
    Splices(Vec<Splice>),
    /// `reshape` in 0.25.27.
    Arbitrary,
    /// `coerce` in 0.25.27: the sizes get new names.
    Coerce,
}

/// `1::2=>[k_3]` replaces two dimensions, from dimension 1, with `[k_3]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Splice {
    pub start: usize,
    pub count: usize,
    pub shape: Vec<Operand>,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Permutation {
    pub order: Vec<usize>,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Apply {
    pub function: Symbol,
    pub function_part: Part,
    pub args: Vec<Argument>,
    pub args_part: Part,
    pub returns: Vec<ReturnType>,
    pub returns_part: Part,
    /// `false` for `apply <unsafe>`, whose callee loses its asserts when it is inlined.
    pub safe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    pub value: Operand,
    /// Whether a `*` precedes it. As in the compiler, the first character of a name like `*_res_5` is
    /// read as this mark, so it is the callee's signature that says what is consumed.
    pub starred: bool,
}

/// `match`, and `if`, which is a match of one boolean against `true`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Match {
    pub scrutinees: Vec<Operand>,
    pub cases: Vec<Case>,
    pub default: Body,
    pub returns: Vec<Type>,
    pub returns_part: Part,
    pub sort: MatchSort,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    /// `None` is `_`.
    pub values: Vec<Option<Scalar>>,
    pub values_part: Part,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatchSort {
    Normal,
    /// The first branch is the real one, and the other only avoids a failure.
    Fallback,
    /// The branches compute the same in different ways.
    Equiv,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// A unique parameter consumes its initial value.
    pub params: Vec<Binding>,
    pub inits: Vec<Operand>,
    pub inits_part: Part,
    pub form: LoopForm,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LoopForm {
    For {
        index: Binding,
        bound: Operand,
    },
    /// Names one of the parameters, or else something that never changes.
    While(Operand),
}

/// Consumes arrays, lends them to the lambda as accumulators, and yields them and then the lambda's
/// other results. The lambda takes a certificate for each input and then an accumulator for each, and
/// returns the accumulators first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WithAcc {
    pub inputs: Vec<AccInput>,
    pub lambda: Lambda,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccInput {
    pub shape: Vec<Operand>,
    pub arrays: Vec<Name>,
    /// Takes the indices, the old values and the new ones. Without it, an update overwrites.
    pub operator: Option<crate::Operator>,
}

impl Exp {
    pub fn copy(array: Name) -> Exp {
        Exp::Replicate(Vec::new(), array.into())
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn has_bodies(&self) -> bool {
        match self {
            Exp::Match(_) | Exp::Loop(_) | Exp::WithAcc(_) => true,
            Exp::Op(op) => match **op {
                Op::Soac(_)
                | Op::Derivative(_)
                | Op::WithVjp { .. }
                | Op::Kernel(_)
                | Op::Par { .. }
                | Op::Gpu { .. } => true,
                Op::Size(_) | Op::Alloc { .. } | Op::EnsureDirect(_) => false,
            },
            Exp::Missing
            | Exp::Operand(_)
            | Exp::Un(..)
            | Exp::Bin(..)
            | Exp::Conv(..)
            | Exp::Opaque(_)
            | Exp::Trace(..)
            | Exp::Assert(_)
            | Exp::UserParam(..)
            | Exp::Array { .. }
            | Exp::Iota { .. }
            | Exp::Replicate(..)
            | Exp::Scratch(..)
            | Exp::Index(..)
            | Exp::Update { .. }
            | Exp::FlatIndex(..)
            | Exp::FlatUpdate { .. }
            | Exp::Reshape(..)
            | Exp::Rearrange(..)
            | Exp::Manifest(..)
            | Exp::Concat { .. }
            | Exp::UpdateAcc { .. }
            | Exp::Apply(_) => false,
        }
    }

    pub fn as_soac(&self) -> Option<&Soac> {
        if let Op::Soac(soac) = self.as_op()? { Some(soac) } else { None }
    }

    pub fn as_soac_mut(&mut self) -> Option<&mut Soac> {
        let Exp::Op(op) = self else { return None };
        if let Op::Soac(soac) = &mut **op { Some(soac) } else { None }
    }

    pub fn as_op(&self) -> Option<&Op> {
        if let Exp::Op(op) = self { Some(op) } else { None }
    }
}

impl From<Op> for Exp {
    fn from(op: Op) -> Exp {
        Exp::Op(Box::new(op))
    }
}

impl Slice {
    pub fn new(dims: Vec<DimIndex>) -> Slice {
        Slice { dims, part: Part::WHOLE }
    }

    /// Fixes the outer dimensions of an array of this shape, and keeps all of the others.
    pub fn at(indices: &[Operand], shape: &[Operand]) -> Slice {
        let rest = shape.iter().skip(indices.len()).map(|&size| DimIndex::whole(size));
        Slice::new(indices.iter().copied().map(DimIndex::Fix).chain(rest).collect())
    }

    /// The shape of what the slice selects.
    pub fn shape(&self) -> Vec<Operand> {
        let count =
            |dim: &DimIndex| if let DimIndex::Range { count, .. } = dim { Some(*count) } else { None };
        self.dims.iter().filter_map(count).collect()
    }

    /// The indices, if the slice selects one element.
    pub fn indices(&self) -> Option<Vec<Operand>> {
        self.dims.iter().map(|dim| if let DimIndex::Fix(index) = dim { Some(*index) } else { None }).collect()
    }
}

impl DimIndex {
    pub fn whole(size: Operand) -> DimIndex {
        DimIndex::Range { start: Operand::i64(0), count: size, stride: Operand::i64(1) }
    }

    /// The index of the first element that it picks.
    pub fn start(&self) -> Operand {
        let (DimIndex::Fix(start) | DimIndex::Range { start, .. }) = *self;
        start
    }
}

impl FlatSlice {
    pub fn shape(&self) -> Vec<Operand> {
        self.dims.iter().map(|&[count, _]| count).collect()
    }
}

impl Reshape {
    /// Whether each dimension keeps its size and only gets another name for it.
    pub fn is_coercion(&self) -> bool {
        match &self.kind {
            ReshapeKind::Splices(splices) => {
                splices.iter().all(|splice| splice.count == 1 && splice.shape.len() == 1)
            }
            ReshapeKind::Arbitrary => false,
            ReshapeKind::Coerce => true,
        }
    }
}

impl Permutation {
    pub fn new(order: Vec<usize>) -> Permutation {
        Permutation { order, part: Part::WHOLE }
    }

    /// The items in their new order, if this is a permutation of so many.
    pub fn apply<T: Clone>(&self, items: &[T]) -> Option<Vec<T>> {
        let mut sorted = self.order.clone();
        sorted.sort_unstable();
        sorted
            .into_iter()
            .eq(0..items.len())
            .then(|| self.order.iter().map(|&from| items[from].clone()).collect())
    }
}

impl Match {
    pub fn if_then_else(condition: Operand, then: Body, otherwise: Body, returns: Vec<Type>) -> Match {
        Match {
            scrutinees: vec![condition],
            cases: vec![Case {
                values: vec![Some(Scalar::bool(true))],
                values_part: Part::WHOLE,
                body: then,
            }],
            default: otherwise,
            returns,
            returns_part: Part::WHOLE,
            sort: MatchSort::Normal,
        }
    }

    /// The condition, if this is an `if`.
    pub fn condition(&self) -> Option<Operand> {
        match (&self.scrutinees[..], &self.cases[..]) {
            ([condition], [case]) if case.values == [Some(Scalar::bool(true))] => Some(*condition),
            _ => None,
        }
    }

    /// The bodies of the cases, and then the default.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> + Clone {
        self.cases.iter().map(|case| &case.body).chain([&self.default])
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        self.cases.iter_mut().map(|case| &mut case.body).chain([&mut self.default])
    }
}
