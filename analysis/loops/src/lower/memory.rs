//! Where arrays are put, and how they are copied.

use ir::{Binding, Body, Name, PrimType, Scalar, Tag};
use itertools::Itertools;

use super::Lowering;
use super::view::View;
use crate::code::{Expr, Home, Index, Kind, Label, Order};

/// An array of constant size and at most so many bytes lives on the stack, and is passed on by copying.
const SMALL_BYTES: i64 = 256;

/// The number of elements, if an array of this shape is small.
pub(super) fn small_count(element: PrimType, shape: &[Index]) -> Option<i64> {
    let count = shape.iter().try_fold(1i64, |count, size| count.checked_mul(size.as_const()?))?;
    (0..=SMALL_BYTES / element.byte_size().max(1) as i64).contains(&count).then_some(count)
}

impl Lowering<'_> {
    /// Uninitialised memory for the array that a statement binds.
    pub(super) fn allocate_binding(&mut self, binding: &Binding) -> View {
        let element = binding.ty.element().expect("an array has elements");
        self.allocate_for(binding.name, element, self.indices(binding.ty.shape()))
    }

    pub(super) fn allocate(&mut self, label: impl Into<Label>, element: PrimType, shape: Vec<Index>) -> View {
        let Some(count) = small_count(element, &shape) else {
            return self.allocate_on_heap(label, element, shape);
        };
        let pointer = self.out.supply.var(label, element).pointing_to(Home::Stack);
        self.out.push(Kind::Alloc(pointer, vec![count.into()]));
        View::of_memory(pointer, shape)
    }

    pub(super) fn allocate_on_heap(
        &mut self,
        label: impl Into<Label>,
        element: PrimType,
        shape: Vec<Index>,
    ) -> View {
        let pointer = self.out.supply.var(label, element).pointing_to(Home::Heap);
        self.out.push(Kind::Alloc(pointer, shape.clone()));
        self.own(pointer);
        View::of_memory(pointer, shape)
    }

    /// Constant data, which takes no time to create. It must have an element.
    pub(super) fn literal(&mut self, name: Name, elements: &[Scalar]) -> View {
        let pointer = self.out.supply.var(name, elements[0].ty()).pointing_to(Home::Static);
        self.out.push(Kind::Literal(pointer, elements.into()));
        View::of_memory(pointer, vec![(elements.len() as i64).into()])
    }

    /// Asks that each result of `body` be created in its destination. Gives the requests, to withdraw.
    pub(super) fn offer_destinations(&mut self, body: &Body, destinations: &[Option<View>]) -> Vec<Tag> {
        let origins: Vec<Option<Tag>> = body.values().map(|result| self.origins.of(result)).collect();
        let uses = origins.iter().flatten().counts();
        let offers = origins.iter().zip(destinations).filter_map(|(origin, destination)| {
            let origin = origin.filter(|origin| uses[origin] == 1 && !self.values.contains_key(origin))?;
            Some((origin, destination.clone().filter(|view| !view.shape.is_empty())?))
        });
        let offers: Vec<(Tag, View)> = offers.collect();
        let offered = offers.iter().map(|&(origin, _)| origin).collect();
        self.destinations.extend(offers);
        offered
    }

    pub(super) fn withdraw_destinations(&mut self, offered: Vec<Tag>) {
        offered.iter().for_each(|origin| drop(self.destinations.remove(origin)));
    }

    /// The sizes must have the same names, since an assert that they are equal may come too late.
    pub(super) fn take_destination(&mut self, name: Name, shape: &[Index]) -> Option<View> {
        self.destinations.remove(&name.tag).filter(|destination| destination.shape == shape)
    }

    /// The shape of a binding, unless its own statement computes one of the sizes.
    pub(super) fn known_shape(&self, binding: &Binding) -> Option<Vec<Index>> {
        binding.ty.shape().iter().map(|&size| self.known_size(size)).collect()
    }

    /// A copy that the variable will stand for.
    pub(super) fn copy_for(&mut self, name: Name, view: &View) -> View {
        let copy = self.allocate_for(name, view.element, view.shape.clone());
        self.copy(&copy, view);
        copy
    }

    pub(super) fn temporary_copy(&mut self, view: &View) -> View {
        let copy = self.allocate("copy", view.element, view.shape.clone());
        self.copy(&copy, view);
        copy
    }

    /// The same elements in row-major order in memory.
    pub(super) fn direct(&mut self, view: View) -> View {
        if view.is_direct() { view } else { self.temporary_copy(&view) }
    }

    /// The memory of an array that is being consumed, or of a copy if it has none to write to.
    pub(super) fn writable(&mut self, view: View) -> View {
        if view.is_writable() { view } else { self.temporary_copy(&view) }
    }

    /// The same elements in row-major order, in memory that a reference keeps alive.
    pub(super) fn lasting(&mut self, view: View) -> View {
        if view.is_direct() && view.home() != Some(Home::Stack) {
            return view;
        }
        let copy = self.allocate_on_heap("copy", view.element, view.shape.clone());
        self.copy(&copy, &view);
        copy
    }

    /// The two must not overlap, unless they are the same elements.
    pub(super) fn copy(&mut self, to: &View, from: &View) {
        if to.coincides_with(from) || to.count().is(0) {
            return;
        }
        if to.shape.is_empty() {
            let value = match from.first(&mut self.out) {
                Expr::Atom(value) => value,
                first => self.out.define("element", from.element, first),
            };
            self.out.push(Kind::Store(to.place(), value));
        } else if to.is_direct() && from.is_direct() {
            self.out.push(Kind::Copy { to: to.place(), from: from.place(), count: to.count() });
        } else if to.shape.len() > 1 && to.is_row_major() && from.is_row_major() {
            self.copy(&to.reshape(vec![to.count()]), &from.reshape(vec![to.count()]));
        } else {
            // The rows of other views may overlap, as those of a slice with a stride of 0 do.
            let order = if to.is_row_major() { Order::INDEPENDENT } else { Order::Sequential };
            self.for_each_index(&to.shape[..1], order, |this, row| this.copy(&to.at(row), &from.at(row)));
        }
    }

    pub(super) fn allocate_for(&mut self, name: Name, element: PrimType, shape: Vec<Index>) -> View {
        self.take_destination(name, &shape).unwrap_or_else(|| self.allocate(name, element, shape))
    }
}
