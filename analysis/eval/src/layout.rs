//! Where the elements of an array are: an offset, and a count and a stride for each dimension.

use smallvec::SmallVec;

pub(crate) type Shape = SmallVec<[i64; 4]>;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) offset: i64,
    pub(crate) dims: SmallVec<[Dim; 3]>,
}

#[derive(Clone, Copy, Debug)]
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

    pub(crate) fn is_row_major(&self) -> bool {
        let expected = Layout::row_major(&self.shape());
        self.dims
            .iter()
            .zip(&expected.dims)
            .all(|(dim, expected)| dim.count == 1 || dim.stride == expected.stride)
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
        let dims =
            flat.dims.iter().map(|dim| Dim { count: dim.count, stride: dim.stride.wrapping_mul(stride) });
        Layout { offset: self.offset.wrapping_add(flat.offset.wrapping_mul(stride)), dims: dims.collect() }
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
        fn go<E>(
            at: [i64; 2],
            dims: [&[Dim]; 2],
            f: &mut impl FnMut(i64, i64) -> Result<(), E>,
        ) -> Result<(), E> {
            // Few dimensions can have more than one element, so this bounds the recursion at any rank.
            let single = dims[0].iter().take_while(|dim| dim.count == 1).count();
            let [[a, a_rest @ ..], [b, b_rest @ ..]] = dims.map(|dims| &dims[single..]) else {
                return f(at[0], at[1]);
            };
            let nth = |index: i64| {
                [
                    at[0].wrapping_add(index.wrapping_mul(a.stride)),
                    at[1].wrapping_add(index.wrapping_mul(b.stride)),
                ]
            };
            if a_rest.is_empty() {
                (0..a.count).map(nth).try_for_each(|[a, b]| f(a, b))
            } else {
                (0..a.count).try_for_each(|index| go(nth(index), [a_rest, b_rest], f))
            }
        }
        if self.is_empty() { Ok(()) } else { go([self.offset, other.offset], [&self.dims, &other.dims], f) }
    }
}

/// The lowest and the highest position of dimensions that are not empty.
fn reach(offset: i64, dims: &[Dim]) -> [i128; 2] {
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
