//! Where the elements of an array are: an offset, and a count and a stride for each dimension.

use std::ops::Range;

use smallvec::SmallVec;

pub(crate) type Shape = SmallVec<[i64; 4]>;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) offset: i64,
    pub(crate) dims: SmallVec<[Dim; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dim {
    pub(crate) count: i64,
    pub(crate) stride: i64,
}

/// What a slice takes of one dimension.
#[derive(Clone, Copy)]
pub(crate) enum Span {
    Fix(i64),
    Range { start: i64, dim: Dim },
}

/// Evenly spaced positions, at least one.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    start: i64,
    count: i64,
    pub(crate) stride: i64,
}

impl Run {
    #[inline]
    pub(crate) fn positions(self) -> impl Iterator<Item = i64> {
        (0..self.count).map(move |index| self.start.wrapping_add(index.wrapping_mul(self.stride)))
    }

    /// For a stride of 1.
    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.count) as usize
    }
}

// The derived one would copy the dimensions one by one.
impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Layout {
        Layout { offset: self.offset, dims: SmallVec::from_slice(&self.dims) }
    }
}

impl Layout {
    pub(crate) fn row_major(shape: &[i64]) -> Layout {
        let mut dims: SmallVec<[Dim; 3]> = shape.iter().map(|&count| Dim { count, stride: 1 }).collect();
        for outer in (1..dims.len()).rev() {
            dims[outer - 1].stride = dims[outer].stride.wrapping_mul(dims[outer].count);
        }
        Layout { offset: 0, dims }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.dims.iter().map(|dim| dim.count).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.dims.iter().any(|dim| dim.count == 0)
    }

    /// For two layouts of one shape.
    pub(crate) fn has_strides_of(&self, other: &Layout) -> bool {
        self.dims.iter().zip(&other.dims).all(|(dim, other)| dim.count == 1 || dim.stride == other.stride)
    }

    /// Where indices for the outer dimensions lead, if they are all known and in bounds.
    #[inline(always)]
    pub(crate) fn position(&self, indices: impl Iterator<Item = Option<u64>>) -> Option<i64> {
        let mut position = self.offset;
        for (index, dim) in indices.zip(&self.dims) {
            let index = index.filter(|&index| index < dim.count as u64)?;
            position = position.wrapping_add((index as i64).wrapping_mul(dim.stride));
        }
        Some(position)
    }

    /// The same elements in a shape that has as many, if they are evenly spaced.
    pub(crate) fn reshaped(&self, shape: &[i64]) -> Option<Layout> {
        let mut long = self.dims.iter().rev().filter(|dim| dim.count != 1).peekable();
        let spacing = long.peek().map_or(1, |dim| dim.stride);
        long.try_fold(spacing, |stride, dim| (dim.stride == stride).then(|| stride.wrapping_mul(dim.count)))?;
        Some(Layout { offset: self.offset, ..Layout::row_major(shape).spaced(spacing) })
    }

    /// With this many positions from each element to the next, where there was one.
    pub(crate) fn spaced(mut self, spacing: i64) -> Layout {
        self.dims.iter_mut().for_each(|dim| dim.stride = dim.stride.wrapping_mul(spacing));
        self
    }

    pub(crate) fn rearranged(&self, order: &[usize]) -> Layout {
        Layout { offset: self.offset, dims: order.iter().map(|&dim| self.dims[dim]).collect() }
    }

    /// Has outer dimensions of these counts, along which the elements repeat.
    pub(crate) fn repeated(&self, outer: &[Dim]) -> Layout {
        let outer = outer.iter().map(|dim| Dim { count: dim.count, stride: 0 });
        Layout { offset: self.offset, dims: outer.chain(self.dims.iter().copied()).collect() }
    }

    /// Only these indices of one dimension.
    pub(crate) fn part(&self, dimension: usize, indices: Range<i64>) -> Layout {
        let mut part = self.clone();
        part.offset = self.offset.wrapping_add(indices.start.wrapping_mul(self.dims[dimension].stride));
        part.dims[dimension].count = indices.end - indices.start;
        part
    }

    /// Whether all that the spans take of the outer dimensions exists. A slice without elements is
    /// always inside.
    pub(crate) fn contains(&self, spans: &[Span]) -> bool {
        let is_inside = |(span, dim): (&Span, &Dim)| match *span {
            Span::Fix(index) => (0..dim.count).contains(&index),
            Span::Range { start, dim: taken } => {
                reach(start, &[taken]).iter().all(|end| (0..dim.count.into()).contains(end))
            }
        };
        spans.iter().zip(&self.dims).all(is_inside)
            || spans.iter().any(|span| matches!(span, Span::Range { dim, .. } if dim.count == 0))
    }

    /// Dimensions beyond the spans are taken whole.
    pub(crate) fn slice(&self, spans: &[Span]) -> Layout {
        let mut sliced = Layout { offset: self.offset, dims: SmallVec::new() };
        for (span, dim) in spans.iter().zip(&self.dims) {
            let (Span::Fix(start) | Span::Range { start, .. }) = *span;
            sliced.offset = sliced.offset.wrapping_add(start.wrapping_mul(dim.stride));
            if let Span::Range { dim: taken, .. } = span {
                sliced.dims.push(Dim { count: taken.count, stride: taken.stride.wrapping_mul(dim.stride) });
            }
        }
        sliced.dims.extend_from_slice(&self.dims[spans.len()..]);
        sliced
    }

    /// A flat slice of a layout with one dimension.
    pub(crate) fn flat_slice(&self, flat: &Layout) -> Layout {
        let stride = self.dims[0].stride;
        Layout {
            offset: self.offset.wrapping_add(flat.offset.wrapping_mul(stride)),
            ..flat.clone().spaced(stride)
        }
    }

    /// Whether every position is in `0..len`.
    pub(crate) fn fits(&self, len: i64) -> bool {
        self.is_empty() || reach(self.offset, &self.dims).iter().all(|end| (0..len.into()).contains(end))
    }

    /// Calls `f` with the positions of each element in two layouts of one shape, in row-major order.
    pub(crate) fn zip<E>(
        &self,
        other: &Layout,
        f: &mut impl FnMut(i64, i64) -> Result<(), E>,
    ) -> Result<(), E> {
        self.zip_runs(other, &mut |a, b| a.positions().zip(b.positions()).try_for_each(|(a, b)| f(a, b)))
    }

    /// The same for each run of elements along the last dimension.
    pub(crate) fn zip_runs<E>(
        &self,
        other: &Layout,
        f: &mut impl FnMut(Run, Run) -> Result<(), E>,
    ) -> Result<(), E> {
        fn go<E>(
            at: [i64; 2],
            dims: [&[Dim]; 2],
            f: &mut impl FnMut(Run, Run) -> Result<(), E>,
        ) -> Result<(), E> {
            // Few dimensions can have more than one element, so this bounds the recursion at any rank.
            let single = dims[0].iter().take_while(|dim| dim.count == 1).count();
            let [a, b] = [0, 1].map(|side| {
                let Dim { count, stride } =
                    dims[side].get(single).copied().unwrap_or(Dim { count: 1, stride: 1 });
                Run { start: at[side], count, stride }
            });
            if single + 1 >= dims[0].len() {
                return f(a, b);
            }
            let rest = dims.map(|dims| &dims[single + 1..]);
            a.positions().zip(b.positions()).try_for_each(|(a, b)| go([a, b], rest, f))
        }
        if self.is_empty() { Ok(()) } else { go([self.offset, other.offset], [&self.dims, &other.dims], f) }
    }
}

/// The lowest and the highest position of dimensions that are not empty.
pub(crate) fn reach(offset: i64, dims: &[Dim]) -> [i128; 2] {
    dims.iter().fold([offset.into(); 2], |[low, high], dim| {
        let extent = i128::from(dim.count - 1) * i128::from(dim.stride);
        [low.saturating_add(extent.min(0)), high.saturating_add(extent.max(0))]
    })
}

/// `None` if it overflows.
pub(crate) fn element_count(shape: &[i64]) -> Option<i64> {
    if shape.contains(&0) {
        Some(0)
    } else {
        shape.iter().try_fold(1, |count: i64, &size| count.checked_mul(size))
    }
}

/// `[2][3]`
pub(crate) fn show_shape(shape: &[i64]) -> String {
    shape.iter().map(|size| format!("[{size}]")).collect()
}

/// The indices of the element that is `flat` elements into an array of this shape.
pub(crate) fn unflatten(mut flat: i64, shape: &[i64]) -> Shape {
    let mut indices = Shape::from_slice(shape);
    for index in indices.iter_mut().rev() {
        (*index, flat) = (flat % *index, flat / *index);
    }
    indices
}

impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Span::Fix(index) => write!(f, "{index}"),
            Span::Range { start, dim } => write!(f, "{start} :+ {} * {}", dim.count, dim.stride),
        }
    }
}
