//! Arrays: views of shared buffers, which updates change in place.

use std::convert::Infallible;
use std::rc::Rc;

use ir::PrimType;

use crate::buffer::{Buffer, Word};
use crate::failure::Flow;
use crate::heap::Heap;
use crate::layout::{Layout, element_count, show_shape};
use crate::memory::Placement;

#[derive(Clone)]
pub(crate) struct Array {
    pub(crate) buffer: Rc<Buffer>,
    pub(crate) layout: Layout,
    /// Only when memory is checked. The methods here neither check it nor write through it.
    pub(crate) placement: Option<Box<Placement>>,
}

impl Array {
    /// Its elements are all `gap`, or else zero.
    pub(crate) fn new(heap: &Heap, element: PrimType, shape: &[i64], gap: Option<Word>) -> Flow<Array> {
        let len = element_count(shape).map_or(u64::MAX, |count| count as u64);
        let buffer = Buffer::new(heap, element, len, gap)
            .map_err(|refusal| refusal.of(&format!("an array of shape {}", show_shape(shape))))?;
        Ok(Array { buffer: Rc::new(buffer), layout: Layout::row_major(shape), placement: None })
    }

    /// Another view of the same elements.
    pub(crate) fn view(&self, change: impl Fn(&Layout) -> Layout) -> Array {
        let placement = self.placement.as_ref().map(|placement| Box::new(placement.view(&change)));
        Array { buffer: self.buffer.clone(), layout: change(&self.layout), placement }
    }

    /// Visits the elements in row-major order.
    pub(crate) fn for_each<E>(&self, mut f: impl FnMut(Word) -> Result<(), E>) -> Result<(), E> {
        self.layout.zip(&self.layout, &mut |position, _| f(self.buffer.get(position)))
    }

    /// Gives each element, in row-major order, the next value.
    pub(crate) fn fill_with(&self, mut next: impl FnMut() -> Word) {
        let Ok(()) = self.layout.zip::<Infallible>(&self.layout, &mut |position, _| {
            self.buffer.set(position, next());
            Ok(())
        });
    }

    pub(crate) fn fill(&self, word: Word) {
        let Ok(()) = self.layout.zip_runs::<Infallible>(&self.layout, &mut |run, _| {
            self.buffer.fill(run, word);
            Ok(())
        });
    }

    /// The source has the same shape.
    pub(crate) fn copy_from(&self, source: &Array) {
        let Ok(()) = self.layout.zip_runs::<Infallible>(&source.layout, &mut |to, from| {
            self.buffer.copy(to, &source.buffer, from);
            Ok(())
        });
    }
}
