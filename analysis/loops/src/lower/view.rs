//! Arrays as lowering sees them. Slicing, transposing and reshaping only compute another view.

use ir::PrimType;
use ir::prim::{BinKind, ConvKind};

use crate::code::{Atom, Expr, Home, Index, Op, Place, Var};
use crate::writer::Writer;

/// Element `[i, j]` is the one of the source at `offset + i * strides[0] + j * strides[1]`.
/// A view of rank 0 is the place of one element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct View {
    pub(super) element: PrimType,
    pub(super) source: Source,
    pub(super) shape: Vec<Index>,
    offset: Index,
    strides: Vec<Index>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Memory(Var),
    Iota { start: Atom, step: Atom },
    Fill(Atom),
}

/// What a slice does with one dimension.
pub(super) enum Cut {
    Fix(Index),
    Range { start: Index, count: Index, stride: Index },
}

impl View {
    pub(super) fn row_major(element: PrimType, source: Source, shape: Vec<Index>) -> View {
        let mut strides: Vec<Index> = row_major_strides_outwards(&shape).collect();
        strides.reverse();
        View { element, source, shape, offset: 0.into(), strides }
    }

    pub(super) fn of_memory(pointer: Var, shape: Vec<Index>) -> View {
        View::row_major(pointer.ty, Source::Memory(pointer), shape)
    }

    pub(super) fn memory(&self) -> Option<Var> {
        if let Source::Memory(memory) = self.source { Some(memory) } else { None }
    }

    pub(super) fn home(&self) -> Option<Home> {
        self.memory()?.home()
    }

    pub(super) fn count(&self) -> Index {
        self.shape.iter().product()
    }

    /// Whether the elements are known to follow each other in the source.
    pub(super) fn is_row_major(&self) -> bool {
        let mut dimensions =
            self.shape.iter().zip(&self.strides).rev().zip(row_major_strides_outwards(&self.shape));
        matches!(self.source, Source::Fill(_))
            || dimensions.all(|((size, stride), expected)| size.is(1) || *stride == expected)
    }

    /// Whether an address and the shape say all about it.
    pub(super) fn is_direct(&self) -> bool {
        self.memory().is_some() && self.is_row_major()
    }

    pub(super) fn is_writable(&self) -> bool {
        self.is_direct() && self.home() != Some(Home::Static)
    }

    /// Respells the offset, and the strides unless they show that the view is row-major.
    pub(super) fn map_positions(mut self, mut respell: impl FnMut(Index) -> Index) -> View {
        if !self.is_row_major() {
            self.strides = self.strides.into_iter().map(&mut respell).collect();
        }
        View { offset: respell(self.offset), ..self }
    }

    /// Whether two views of the same size are known to have each element in the same place.
    pub(super) fn coincides_with(&self, other: &View) -> bool {
        (&self.source, &self.offset) == (&other.source, &other.offset)
            && (self.strides == other.strides || self.is_row_major() && other.is_row_major())
    }

    /// Fixes the outer dimensions.
    pub(super) fn at(&self, indices: &[Index]) -> View {
        self.slice(indices.iter().cloned().map(Cut::Fix))
    }

    pub(super) fn rows(&self, start: Index, count: Index) -> View {
        self.slice([Cut::range(start, count)])
    }

    /// Dimensions beyond the cuts stay whole.
    pub(super) fn slice(&self, cuts: impl IntoIterator<Item = Cut>) -> View {
        let mut view = View { shape: Vec::new(), strides: Vec::new(), ..self.clone() };
        let mut cuts = cuts.into_iter().fuse();
        for (size, outer) in self.shape.iter().zip(&self.strides) {
            match cuts.next().unwrap_or_else(|| Cut::range(0.into(), size.clone())) {
                Cut::Fix(index) => view.offset = view.offset + &index * outer,
                Cut::Range { start, count, stride } => {
                    view.offset = view.offset + &start * outer;
                    view.shape.push(count);
                    view.strides.push(&stride * outer);
                }
            }
        }
        view
    }

    /// Views an array of one dimension with a count and a stride for each new one.
    pub(super) fn flat_slice(&self, offset: Index, dims: impl Iterator<Item = [Index; 2]>) -> View {
        let (shape, strides) = dims.map(|[count, stride]| (count, &stride * &self.strides[0])).unzip();
        View { shape, strides, ..self.at(&[offset]) }
    }

    pub(super) fn rearrange(&self, order: &[usize]) -> View {
        let permuted = |items: &[Index]| order.iter().map(|&from| items[from].clone()).collect();
        View { shape: permuted(&self.shape), strides: permuted(&self.strides), ..self.clone() }
    }

    /// The view must be row-major, unless the sizes only get other names.
    pub(super) fn reshape(&self, shape: Vec<Index>) -> View {
        if self.is_row_major() {
            View { offset: self.offset.clone(), ..View::row_major(self.element, self.source.clone(), shape) }
        } else {
            View { shape, ..self.clone() }
        }
    }

    /// Repeats the whole array along new outer dimensions.
    pub(super) fn replicate(&self, outer: &[Index]) -> View {
        let strides = outer.iter().map(|_| 0.into()).chain(self.strides.iter().cloned()).collect();
        View { shape: [outer, &self.shape].concat(), strides, ..self.clone() }
    }

    /// The value of the first element.
    pub(super) fn first(&self, out: &mut Writer<'_>) -> Expr {
        match self.source {
            Source::Memory(_) => Expr::Load(self.place()),
            Source::Fill(value) => Expr::Atom(value),
            Source::Iota { start, step } => {
                let position = out.index("at", &self.offset);
                let position = out.convert(ConvKind::SExt, position, self.element);
                let distance = out.binary(BinKind::Mul, position, step);
                Expr::Op(Op::Binary(BinKind::Add.at(self.element)), vec![start, distance])
            }
        }
    }

    /// That of the first element, which must be in memory.
    pub(super) fn place(&self) -> Place {
        Place { pointer: self.memory().expect("only memory has places"), index: self.offset.clone() }
    }
}

impl Cut {
    pub(super) fn range(start: Index, count: Index) -> Cut {
        Cut::Range { start, count, stride: 1.into() }
    }
}

/// From the innermost dimension on.
fn row_major_strides_outwards(shape: &[Index]) -> impl Iterator<Item = Index> {
    shape.iter().rev().scan(Index::from(1), |stride, size| Some(std::mem::replace(stride, &*stride * size)))
}
