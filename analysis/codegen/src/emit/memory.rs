//! Where arrays are put, and how they are copied.

use ir::{Binding, Body, Name, PrimType, Tag};
use itertools::Itertools;

use super::Emitter;
use super::counted::Span;
use crate::c::{self, Atom, Ident};
use crate::index::Index;
use crate::view::{Home, Memory, Source, View};

/// An array of constant size and at most so many bytes lives on the stack, and is passed on by copying.
const SMALL_BYTES: i64 = 256;
/// The side of the squares in which a matrix is transposed.
const TILE: i64 = 16;

/// The number of elements, if an array of this shape is small.
pub(super) fn small_count(element: PrimType, shape: &[Index]) -> Option<i64> {
    let count = shape.iter().try_fold(1i64, |count, size| count.checked_mul(size.as_const()?))?;
    (0..=SMALL_BYTES / element.byte_size().max(1) as i64).contains(&count).then_some(count)
}

fn is_large_transposition(to: &View, from: &View) -> bool {
    let is_long = |size: &Index| size.as_const().is_none_or(|size| size > TILE);
    to.shape.len() == 2
        && to.shape.iter().all(is_long)
        && from.memory().is_some()
        && (to.is_dense(1) && from.is_dense(0) || to.is_dense(0) && from.is_dense(1))
}

/// C for the number of elements, which does not overflow.
pub(super) fn checked_count(shape: &[Index]) -> String {
    let sizes = shape.iter().map(Index::to_string);
    sizes.reduce(|count, size| format!("rt_times({count}, {size})")).unwrap_or_else(|| "1".to_owned())
}

impl Emitter<'_> {
    /// Uninitialised memory for the array that a statement binds.
    pub(super) fn allocate_binding(&mut self, binding: &Binding) -> View {
        let element = binding.ty.element().expect("an array has elements");
        self.allocate_for(binding.name, element, self.indices(binding.ty.shape()))
    }

    pub(super) fn allocate(&mut self, pointer: Ident, element: PrimType, shape: Vec<Index>) -> View {
        match small_count(element, &shape) {
            Some(_) => self.allocate_on_stack(pointer, element, shape),
            None => self.allocate_on_heap(pointer, element, shape),
        }
    }

    pub(super) fn allocate_on_stack(&mut self, pointer: Ident, element: PrimType, shape: Vec<Index>) -> View {
        let count =
            shape.iter().product::<Index>().as_const().expect("an array on the stack has a constant size");
        let declaration = self.locals.declare_array(c::type_name(element), &pointer, count.max(1));
        self.code.line(format_args!("{declaration};"));
        View::row_major(element, Source::Memory(Memory { pointer, home: Home::Stack }), shape)
    }

    pub(super) fn allocate_on_heap(&mut self, pointer: Ident, element: PrimType, shape: Vec<Index>) -> View {
        let ty = c::type_name(element);
        let declaration = self.locals.declare(format_args!("{ty} *"), &pointer);
        self.code.line(format_args!("{declaration} = rt_alloc({}, sizeof({ty}));", checked_count(&shape)));
        let memory = Memory { pointer, home: Home::Heap };
        self.own(memory.clone());
        View::row_major(element, Source::Memory(memory), shape)
    }

    /// Constant data, which takes no time to create.
    pub(super) fn literal(&mut self, name: Name, element: PrimType, elements: &[Atom]) -> View {
        const PER_LINE: usize = 16;
        let pointer = self.names.variable(name);
        let ty = c::type_name(element);
        self.locals.declare(format_args!("const {ty} *"), &pointer);
        self.code.open(format_args!("static const {ty} {pointer}[] ="));
        elements
            .chunks(PER_LINE)
            .for_each(|line| self.code.line_of_data(format_args!("{},", line.iter().format(", "))));
        self.code.close_with("};");
        let source = Source::Memory(Memory { pointer, home: Home::Static });
        View::row_major(element, source, vec![(elements.len() as i64).into()])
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
        let pointer = self.names.temporary("copy");
        let copy = self.allocate(pointer, view.element, view.shape.clone());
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
        let pointer = self.names.temporary("copy");
        let copy = self.allocate_on_heap(pointer, view.element, view.shape.clone());
        self.copy(&copy, &view);
        copy
    }

    /// The two must not overlap, unless they are the same elements.
    pub(super) fn copy(&mut self, to: &View, from: &View) {
        if to.coincides_with(from) || to.count().is(0) {
            return;
        }
        if to.shape.is_empty() {
            self.code.line(format_args!("{} = {};", to.first(), from.first()));
        } else if to.is_direct() && from.is_direct() {
            let may_be_same = from.home() == Some(Home::Shared) || from.source == to.source;
            self.code.line(format_args!(
                "__builtin_{}({}, {}, {} * sizeof({}));",
                if may_be_same { "memmove" } else { "memcpy" },
                to.address(),
                from.address(),
                to.count().grouped(),
                c::type_name(to.element)
            ));
        } else if to.shape.len() > 1 && to.is_row_major() && from.is_row_major() {
            self.copy(&to.reshape(vec![to.count()]), &from.reshape(vec![to.count()]));
        } else if is_large_transposition(to, from) {
            self.copy_in_tiles(to, from);
        } else {
            self.for_each_index(&to.shape[..1], |this, row| this.copy(&to.at(row), &from.at(row)));
        }
    }

    /// A tile stays in the cache while it is read by columns and written by rows.
    fn copy_in_tiles(&mut self, to: &View, from: &View) {
        let [rows, columns] = [0, 1].map(|dimension| Span::up_to(to.shape[dimension].clone()));
        self.for_each_strip(&rows, TILE, |this, rows| {
            this.for_each_strip(&columns, TILE, |this, columns| {
                this.for_each_in(rows, |this, row| {
                    this.for_each_in(columns, |this, column| {
                        let at = [row, column];
                        this.copy(&to.at(&at), &from.at(&at));
                    });
                });
            });
        });
    }

    pub(super) fn allocate_for(&mut self, name: Name, element: PrimType, shape: Vec<Index>) -> View {
        self.take_destination(name, &shape).unwrap_or_else(|| {
            let pointer = self.names.variable(name);
            self.allocate(pointer, element, shape)
        })
    }
}
