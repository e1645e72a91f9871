//! Arrays as the compiler sees them. Slicing, transposing and reshaping only compute another view.

use ir::PrimType;

use crate::c::{self, Atom, Ident};
use crate::index::Index;

/// Element `[i, j]` is the one of the source at `offset + i * strides[0] + j * strides[1]`.
/// A view of rank 0 is the place of one element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct View {
    pub(crate) element: PrimType,
    pub(crate) source: Source,
    pub(crate) shape: Vec<Index>,
    offset: Index,
    strides: Vec<Index>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Memory(Memory),
    Iota { start: Atom, step: Atom },
    Fill(Atom),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Memory {
    pub(crate) pointer: Ident,
    pub(crate) home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    /// A C array, which ends with its braces.
    Stack,
    /// A literal, which must not be written to.
    Static,
    /// A block that this function allocated. The pointer is its start.
    Heap,
    /// Somewhere in a block that is only known at run time, and that any other pointer may point into.
    Shared,
}

/// What a slice does with one dimension.
pub(crate) enum Cut {
    Fix(Index),
    Range { start: Index, count: Index, stride: Index },
}

impl Source {
    fn is_counting(&self) -> bool {
        matches!(self, Source::Iota { start, step } if Index::from(start).is(0) && Index::from(step).is(1))
    }
}

impl Memory {
    /// C for the block of memory that needs no reference.
    pub(crate) const NO_BLOCK: &str = "0";

    /// C for the block that keeps the memory alive.
    pub(crate) fn block(&self) -> String {
        match self.home {
            Home::Stack | Home::Static => Memory::NO_BLOCK.to_owned(),
            Home::Heap => self.pointer.to_string(),
            Home::Shared => format!("{}_block", self.pointer),
        }
    }
}

impl View {
    pub(crate) fn row_major(element: PrimType, source: Source, shape: Vec<Index>) -> View {
        let mut strides: Vec<Index> = row_major_strides_outwards(&shape).collect();
        strides.reverse();
        View { element, source, shape, offset: 0.into(), strides }
    }

    pub(crate) fn memory(&self) -> Option<&Memory> {
        if let Source::Memory(memory) = &self.source { Some(memory) } else { None }
    }

    pub(crate) fn home(&self) -> Option<Home> {
        self.memory().map(|memory| memory.home)
    }

    pub(crate) fn count(&self) -> Index {
        self.shape.iter().product()
    }

    /// Whether the elements are known to follow each other in the source.
    pub(crate) fn is_row_major(&self) -> bool {
        let mut dimensions =
            self.shape.iter().zip(&self.strides).rev().zip(row_major_strides_outwards(&self.shape));
        matches!(self.source, Source::Fill(_))
            || dimensions.all(|((size, stride), expected)| size.is(1) || *stride == expected)
    }

    /// Whether an address and the shape say all about it.
    pub(crate) fn is_direct(&self) -> bool {
        self.memory().is_some() && self.is_row_major()
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.is_direct() && self.home() != Some(Home::Static)
    }

    /// Whether the neighbours along this dimension are neighbours in the source.
    pub(crate) fn is_dense(&self, dimension: usize) -> bool {
        self.strides[dimension].is(1)
    }

    /// Whether element `i` is `i`.
    pub(crate) fn counts_from_zero(&self) -> bool {
        self.source.is_counting() && self.offset.is(0) && self.strides == [1.into()]
    }

    /// The sizes, the strides and the offset.
    pub(crate) fn indices(&self) -> impl Iterator<Item = &Index> {
        self.shape.iter().chain(&self.strides).chain([&self.offset])
    }

    /// Respells the offset, and the strides unless they show that the view is row-major.
    pub(crate) fn map_positions(mut self, mut respell: impl FnMut(Index) -> Index) -> View {
        if !self.is_row_major() {
            self.strides = self.strides.into_iter().map(&mut respell).collect();
        }
        View { offset: respell(self.offset), ..self }
    }

    /// Whether two views of the same size are known to have each element in the same place.
    pub(crate) fn coincides_with(&self, other: &View) -> bool {
        (&self.source, &self.offset) == (&other.source, &other.offset)
            && (self.strides == other.strides || self.is_row_major() && other.is_row_major())
    }

    /// Fixes the outer dimensions.
    pub(crate) fn at(&self, indices: &[Index]) -> View {
        self.slice(indices.iter().cloned().map(Cut::Fix))
    }

    pub(crate) fn rows(&self, start: Index, count: Index) -> View {
        self.slice([Cut::range(start, count)])
    }

    /// Dimensions beyond the cuts stay whole.
    pub(crate) fn slice(&self, cuts: impl IntoIterator<Item = Cut>) -> View {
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
    pub(crate) fn flat_slice(&self, offset: Index, dims: impl Iterator<Item = [Index; 2]>) -> View {
        let (shape, strides) = dims.map(|[count, stride]| (count, &stride * &self.strides[0])).unzip();
        View { shape, strides, ..self.at(&[offset]) }
    }

    pub(crate) fn rearrange(&self, order: &[usize]) -> View {
        let permuted = |items: &[Index]| order.iter().map(|&from| items[from].clone()).collect();
        View { shape: permuted(&self.shape), strides: permuted(&self.strides), ..self.clone() }
    }

    /// The view must be row-major, unless the sizes only get other names.
    pub(crate) fn reshape(&self, shape: Vec<Index>) -> View {
        if self.is_row_major() {
            View { offset: self.offset.clone(), ..View::row_major(self.element, self.source.clone(), shape) }
        } else {
            View { shape, ..self.clone() }
        }
    }

    /// Repeats the whole array along new outer dimensions.
    pub(crate) fn replicate(&self, outer: &[Index]) -> View {
        let strides = outer.iter().map(|_| 0.into()).chain(self.strides.iter().cloned()).collect();
        View { shape: [outer, &self.shape].concat(), strides, ..self.clone() }
    }

    /// C for the first element. It can be assigned to if the source is memory.
    pub(crate) fn first(&self) -> String {
        let offset = &self.offset;
        match &self.source {
            Source::Memory(memory) => format!("{}[{offset}]", memory.pointer),
            Source::Fill(value) => value.to_string(),
            Source::Iota { .. } if self.source.is_counting() => offset.to_string(),
            Source::Iota { start, step } => format!("(u64){start} + (u64){} * (u64){step}", offset.grouped()),
        }
    }

    /// C for the address of the first element, which must be in memory.
    pub(crate) fn address(&self) -> String {
        let Memory { pointer, home } = self.memory().expect("only memory has an address");
        let cast =
            if *home == Home::Static { format!("({} *)", c::type_name(self.element)) } else { String::new() };
        if self.offset.is(0) {
            format!("{cast}{pointer}")
        } else {
            format!("{cast}{pointer} + {}", self.offset.grouped())
        }
    }
}

impl Cut {
    pub(crate) fn range(start: Index, count: Index) -> Cut {
        Cut::Range { start, count, stride: 1.into() }
    }
}

/// From the innermost dimension on.
fn row_major_strides_outwards(shape: &[Index]) -> impl Iterator<Item = Index> {
    shape.iter().rev().scan(Index::from(1), |stride, size| Some(std::mem::replace(stride, &*stride * size)))
}
