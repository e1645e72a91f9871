//! Types, with the memory annotations that three representations add to them.

use std::sync::Arc;

use crate::{BinOp, Binding, ConvOp, Name, Operand, Part, PrimType, UnOp};

/// A type as it is written. `==` compares all of it; [`Type::agrees_with`] is the checker's notion.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: TypeKind,
    /// `*`: a parameter that may be consumed, or a result that aliases nothing.
    pub unique: bool,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Prim(PrimType),
    Array(Arc<ArrayType>),
    Acc(Arc<AccType>),
    Mem(Space),
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub element: PrimType,
    /// Never empty.
    pub shape: Vec<Operand>,
    pub memory: Option<Box<Memory>>,
}

/// `acc(cert_1, [n_2], {i32})`: write-only access to arrays, handed out by `with_acc`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccType {
    /// The parameter of the `with_acc` lambda that identifies the accumulator.
    pub cert: Name,
    pub shape: Vec<Operand>,
    pub elements: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Default,
    /// `@device`
    Named(crate::Symbol),
    /// `@[2i64]f32`: registers.
    Scalar(Arc<ArrayType>),
}

/// `@ mem_1 -> {…}`: where the elements of an array are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// A variable, or in a result type an existential.
    pub block: Operand,
    /// The space of an existential block.
    pub space: Space,
    pub index: IndexFunction,
}

/// Element `[i, j]` is at `offset + i * strides[0] + j * strides[1]`, counted in elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IndexFunction {
    pub offset: IndexExp,
    pub strides: Vec<IndexExp>,
    pub shape: Vec<IndexExp>,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum IndexExp {
    Leaf(Operand),
    Un(UnOp, Box<IndexExp>, Part),
    Conv(ConvOp, Box<IndexExp>, Part),
    Bin(BinOp, Box<[IndexExp; 2]>, Part),
}

impl Type {
    pub const MISSING: Type = Type::new(TypeKind::Missing);
    pub const I64: Type = Type::prim(PrimType::I64);
    pub const BOOL: Type = Type::prim(PrimType::Bool);
    pub const UNIT: Type = Type::prim(PrimType::Unit);

    pub const fn new(kind: TypeKind) -> Type {
        Type { kind, unique: false, part: Part::WHOLE }
    }

    pub const fn prim(ty: PrimType) -> Type {
        Type::new(TypeKind::Prim(ty))
    }

    /// An array without a memory annotation, or a scalar if the shape is empty.
    pub fn array(element: PrimType, shape: Vec<Operand>) -> Type {
        if shape.is_empty() {
            return Type::prim(element);
        }
        Type::new(TypeKind::Array(Arc::new(ArrayType { element, shape, memory: None })))
    }

    pub fn as_prim(&self) -> Option<PrimType> {
        if let TypeKind::Prim(ty) = self.kind { Some(ty) } else { None }
    }

    pub fn as_array(&self) -> Option<&ArrayType> {
        if let TypeKind::Array(array) = &self.kind { Some(array) } else { None }
    }

    pub fn as_acc(&self) -> Option<&AccType> {
        if let TypeKind::Acc(acc) = &self.kind { Some(acc) } else { None }
    }

    pub fn is_prim(&self) -> bool {
        self.as_prim().is_some()
    }

    pub fn is_array(&self) -> bool {
        self.as_array().is_some()
    }

    pub fn is_acc(&self) -> bool {
        self.as_acc().is_some()
    }

    pub fn is_mem(&self) -> bool {
        matches!(self.kind, TypeKind::Mem(_))
    }

    pub fn is_missing(&self) -> bool {
        self.kind == TypeKind::Missing
    }

    /// The type of a scalar, or of the elements of an array.
    pub fn element(&self) -> Option<PrimType> {
        self.as_prim().or(self.as_array().map(|array| array.element))
    }

    /// Empty for all but arrays.
    pub fn shape(&self) -> &[Operand] {
        self.as_array().map_or(&[], |array| &array.shape)
    }

    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    pub fn memory(&self) -> Option<&Memory> {
        self.as_array()?.memory.as_deref()
    }

    /// The same elements in another shape. Types without elements stay as they are: an "array" of
    /// accumulators is one accumulator.
    pub fn with_shape(&self, shape: Vec<Operand>) -> Type {
        self.element().map_or_else(|| Type::new(self.kind.clone()), |element| Type::array(element, shape))
    }

    /// An array of values of this type.
    pub fn array_of(&self, outer: &[Operand]) -> Type {
        self.with_shape([outer, self.shape()].concat())
    }

    /// The type without its `count` outer dimensions.
    pub fn peel(&self, count: usize) -> Type {
        self.with_shape(self.shape().get(count..).unwrap_or_default().to_vec())
    }

    /// The type without uniqueness or memory annotation.
    pub fn plain(&self) -> Type {
        if self.memory().is_some() { self.peel(0) } else { Type::new(self.kind.clone()) }
    }

    /// The same with sizes that agree with any.
    pub fn without_sizes(&self) -> Type {
        self.map_sizes(&|_| Operand::Missing)
    }

    /// The same with each `?i` replaced by the variable at that position in the pattern.
    pub fn named_by(&self, pattern: &[Binding]) -> Type {
        self.map_sizes(&|size| match size {
            Operand::Ext(index, _) => pattern.get(index as usize).map_or(size, |binding| binding.name.into()),
            size => size,
        })
    }

    /// The type with its sizes passed through `f`, and without a memory annotation.
    pub fn map_sizes(&self, f: &impl Fn(Operand) -> Operand) -> Type {
        let sizes = |shape: &[Operand]| shape.iter().copied().map(f).collect();
        match &self.kind {
            TypeKind::Array(array) => Type::array(array.element, sizes(&array.shape)),
            TypeKind::Acc(acc) => Type::new(TypeKind::Acc(Arc::new(AccType {
                cert: f(acc.cert.into()).as_var().unwrap_or(acc.cert),
                shape: sizes(&acc.shape),
                elements: acc.elements.iter().map(|element| element.map_sizes(f)).collect(),
            }))),
            TypeKind::Prim(_) | TypeKind::Mem(_) | TypeKind::Missing => self.plain(),
        }
    }

    /// Whether a value of one type is a value of the other. Uniqueness and memory do not count, and
    /// what is missing agrees with anything.
    pub fn agrees_with(&self, other: &Type) -> bool {
        match (&self.kind, &other.kind) {
            (TypeKind::Missing, _) | (_, TypeKind::Missing) => true,
            (TypeKind::Array(a), TypeKind::Array(b)) => {
                a.element == b.element && shapes_agree(&a.shape, &b.shape)
            }
            (TypeKind::Acc(a), TypeKind::Acc(b)) => {
                a.cert == b.cert
                    && shapes_agree(&a.shape, &b.shape)
                    && a.elements.len() == b.elements.len()
                    && a.elements.iter().zip(&b.elements).all(|(a, b)| a.agrees_with(b))
            }
            (a, b) => a == b,
        }
    }
}

impl Space {
    /// `@f32` is one register.
    pub fn is_registers(&self) -> bool {
        match self {
            Space::Default => false,
            Space::Named(name) => PrimType::from_name(name.as_str()).is_some(),
            Space::Scalar(_) => true,
        }
    }
}

pub fn sizes_agree(a: &Operand, b: &Operand) -> bool {
    a == b || *a == Operand::Missing || *b == Operand::Missing
}

pub fn shapes_agree(a: &[Operand], b: &[Operand]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| sizes_agree(a, b))
}

impl IndexExp {
    pub fn constant(value: i64) -> IndexExp {
        IndexExp::Leaf(Operand::i64(value))
    }

    /// The operation, with constants folded as the compiler folds them. That matters, since it tells
    /// row-major strides by how they are written.
    pub fn binary(op: BinOp, x: IndexExp, y: IndexExp) -> IndexExp {
        use crate::prim::BinKind::*;
        let value = |exp: &IndexExp| if let IndexExp::Leaf(leaf) = exp { leaf.as_const() } else { None };
        if let Some(folded) = value(&x).zip(value(&y)).and_then(|(x, y)| op.fold(x, y)) {
            return IndexExp::Leaf(folded.into());
        }
        match (op.kind, value(&x).map(|x| x.bits()), value(&y).map(|y| y.bits())) {
            (Mul | MulNw, Some(1), _) | (Mul | MulNw, _, Some(0)) | (Add | AddNw, Some(0), _) => y,
            (Mul | MulNw, _, Some(1)) | (Mul | MulNw, Some(0), _) | (Add | AddNw, _, Some(0)) => x,
            _ => IndexExp::Bin(op, Box::new([x, y]), Part::WHOLE),
        }
    }

    /// The expression with [`IndexExp::binary`] applied throughout.
    pub fn folded(&self) -> IndexExp {
        match self {
            IndexExp::Bin(op, both, _) => IndexExp::binary(*op, both[0].folded(), both[1].folded()),
            IndexExp::Leaf(_) | IndexExp::Un(..) | IndexExp::Conv(..) => self.clone(),
        }
    }

    pub fn part(&self) -> Part {
        match self {
            IndexExp::Leaf(operand) => operand.part(),
            IndexExp::Un(.., part) | IndexExp::Conv(.., part) | IndexExp::Bin(.., part) => *part,
        }
    }
}
