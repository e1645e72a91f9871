//! Arrays: views of shared buffers, which updates change in place.

use std::cell::Cell;
use std::convert::Infallible;
use std::rc::Rc;

use crate::failure::{Flow, Halt};
use crate::layout::{Dim, Layout, Span, element_count, show_shape};
use crate::memory::Placement;

/// A scalar.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Word {
    /// As in [`ir::prim`].
    pub(crate) bits: u64,
    /// 0, or the number of a fault that made the value undefined.
    pub(crate) fault: u64,
}

#[derive(Clone)]
pub(crate) struct Array {
    buffer: Rc<Buffer>,
    pub(crate) layout: Layout,
    /// Only when memory is checked.
    pub(crate) placement: Option<Box<Placement>>,
}

struct Buffer {
    cells: Box<[Cell<Word>]>,
    _lease: Lease,
}

/// Counts the bytes that a run holds, so that runaway allocation is an error and not a crash.
#[derive(Clone, Default)]
pub(crate) struct Heap(Rc<Cell<u64>>);

/// Bytes that are given back when this is dropped.
pub(crate) struct Lease(Heap, u64);

const MAX_HEAP: u64 = 4 << 30;

impl Word {
    /// In place of a fault, for an element of `scratch`. The bits then say which `scratch`. It stays in
    /// arrays: reading it as a scalar is a fault.
    pub(crate) const UNINITIALISED: u64 = u64::MAX;

    pub(crate) fn new(bits: u64) -> Word {
        Word { bits, fault: 0 }
    }

    pub(crate) fn undefined(fault: u64) -> Word {
        Word { bits: 0, fault }
    }

    /// The bits, which must be defined as they are `what`.
    #[inline]
    pub(crate) fn needed_as(self, what: &str) -> Flow<u64> {
        if self.fault == 0 { Ok(self.bits) } else { Err(Halt::undefined(self.fault, what)) }
    }
}

impl Heap {
    pub(crate) fn lease(&self, bytes: u64) -> Option<Lease> {
        self.0.set(self.0.get().checked_add(bytes).filter(|&total| total <= MAX_HEAP)?);
        Some(Lease(self.clone(), bytes))
    }

    pub(crate) fn exhausted(what: &str) -> Halt {
        Halt::fault(format!(
            "out of memory: {what} would take the interpreter past its {} GiB",
            MAX_HEAP >> 30
        ))
    }

    pub(crate) fn array(&self, shape: &[i64], fill: Word) -> Flow<Array> {
        let count = element_count(shape).and_then(|count| u64::try_from(count).ok());
        let Some((count, lease)) =
            count.and_then(|count| Some((count, self.lease(count.checked_mul(size_of::<Word>() as u64)?)?)))
        else {
            return Err(Heap::exhausted(&format!("an array of shape {}", show_shape(shape))));
        };
        let buffer = Buffer { cells: vec![Cell::new(fill); count as usize].into(), _lease: lease };
        Ok(Array { buffer: Rc::new(buffer), layout: Layout::row_major(shape), placement: None })
    }

    pub(crate) fn copy(&self, source: &Array) -> Flow<Array> {
        let copy = self.array(&source.layout.shape(), Word::default())?;
        copy.copy_from(source)?;
        Ok(copy)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.0.set(self.0.0.get() - self.1);
    }
}

impl Array {
    /// Another view of the same elements.
    pub(crate) fn view(&self, change: impl Fn(&Layout) -> Layout) -> Array {
        let placement = self.placement.as_ref().map(|placement| Box::new(placement.view(&change)));
        Array { buffer: self.buffer.clone(), layout: change(&self.layout), placement }
    }

    /// The element at a position of the layout. This does not look at the placement.
    #[inline]
    pub(crate) fn cell(&self, position: i64) -> &Cell<Word> {
        &self.buffer.cells[position as usize]
    }

    /// Visits the elements in row-major order, without looking at the placement.
    pub(crate) fn cells<E>(&self, mut f: impl FnMut(&Cell<Word>) -> Result<(), E>) -> Result<(), E> {
        self.layout.zip(&self.layout, &mut |position, _| f(self.cell(position)))
    }

    /// Gives each element, in row-major order, the next value.
    pub(crate) fn fill(&self, mut next: impl FnMut() -> Word) -> Flow {
        let Ok(()) = self.cells::<Infallible>(|cell| {
            cell.set(next());
            Ok(())
        });
        self.written()
    }

    /// The source has the same shape.
    pub(crate) fn copy_from(&self, source: &Array) -> Flow {
        source.about_to_be_read()?;
        let Ok(()) = self.layout.zip::<Infallible>(&source.layout, &mut |to, from| {
            self.cell(to).set(source.cell(from).get());
            Ok(())
        });
        self.written()
    }

    /// Copies the parts in, one after the other along the dimension.
    pub(crate) fn join<'a>(&self, dimension: usize, mut parts: impl Iterator<Item = &'a Array>) -> Flow {
        let span = |start: i64, count: i64| Span::Range { start, dim: Dim { count, stride: 1 } };
        let mut spans: Vec<Span> = self.layout.dims.iter().map(|dim| span(0, dim.count)).collect();
        let mut start = 0;
        parts.try_for_each(|part| {
            let count = part.layout.dims[dimension].count;
            spans[dimension] = span(start, count);
            start += count;
            self.view(|layout| layout.slice(&spans)).copy_from(part)
        })
    }

    pub(crate) fn about_to_be_read(&self) -> Flow {
        self.placement.as_ref().map_or(Ok(()), |placement| placement.check(self))
    }

    fn written(&self) -> Flow {
        self.placement.as_ref().map_or(Ok(()), |placement| placement.store(self))
    }
}
