//! Slots hold the values that come from more than one place: the results of branches and functions, the
//! parameters of loops, and the running values of reductions.

use ir::{Binding, Operand, TagMap, TypeKind};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::memory::small_count;
use super::view::View;
use super::{Lowering, Value};
use crate::code::{Expr, Home, Kind, Label, Place, Reference, Var};

#[derive(Clone)]
pub(super) enum Slot {
    /// The value is the same wherever it comes from, so nothing is stored.
    Known(Value),
    Variable(Var),
    /// The elements are copied here, unless they are here already.
    Buffer(View),
    /// A pointer to row-major elements, and a reference to their block.
    Shared(Var),
}

impl Slot {
    /// What a running value holds, until it next changes.
    pub(super) fn peek(&self) -> Value {
        match self {
            Slot::Known(value) => value.clone(),
            Slot::Variable(var) => Value::Scalar((*var).into()),
            Slot::Buffer(buffer) => Value::Array(buffer.clone()),
            Slot::Shared(..) => unreachable!("only a binding says what shape a shared array has"),
        }
    }

    pub(super) fn variable(&self) -> Option<Var> {
        if let Slot::Variable(var) | Slot::Shared(var) = self { Some(*var) } else { None }
    }

    pub(super) fn as_buffer(&self) -> Option<&View> {
        if let Slot::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    /// For a parameter, which nothing assigns to.
    pub(super) fn fixed(self) -> Slot {
        if let Slot::Variable(var) = self { Slot::Variable(Var { is_mutable: false, ..var }) } else { self }
    }
}

impl Lowering<'_> {
    /// A slot that can hold any value of the type, which must not be that of an accumulator.
    pub(super) fn new_slot(&self, label: impl Into<Label>, ty: &ir::Type) -> Slot {
        let var = |ty| self.out.supply.var(label, ty).mutable();
        match &ty.kind {
            TypeKind::Prim(ty) => Slot::Variable(var(*ty)),
            TypeKind::Array(array) => Slot::Shared(var(array.element).pointing_to(Home::Shared)),
            TypeKind::Mem(_) | TypeKind::Acc(_) | TypeKind::Missing => Slot::Known(Value::Mem),
        }
    }

    pub(super) fn declare_slot(&mut self, binding: &Binding) -> Slot {
        let slot = self.new_slot(binding.name, &binding.ty);
        slot.variable().into_iter().for_each(|var| self.out.push(Kind::Declare(var)));
        slot
    }

    /// As `declare_slot`, but a small array gets a buffer on the stack.
    pub(super) fn declare_local_slot(&mut self, binding: &Binding) -> Slot {
        match binding.ty.as_array().zip(self.known_shape(binding)) {
            Some((array, shape)) if small_count(array.element, &shape).is_some() => {
                Slot::Buffer(self.allocate(binding.name, array.element, shape))
            }
            _ => self.declare_slot(binding),
        }
    }

    pub(super) fn store(&mut self, slot: &Slot, value: &Value) {
        match slot {
            Slot::Known(_) => {}
            Slot::Variable(var) => self.out.push(Kind::Assign(*var, value.atom())),
            Slot::Buffer(buffer) => self.copy(buffer, &value.to_view()),
            Slot::Shared(to) => self.hand_over(&value.to_view(), *to),
        }
    }

    /// Makes the pointer hold a reference to the array.
    pub(super) fn hand_over(&mut self, array: &View, to: Var) {
        let first = self.lasting(array.clone()).place();
        self.give_reference(first.pointer);
        self.out.push(Kind::Point(to, Reference { is_counted: self.is_counted(first.pointer), first }));
    }

    /// Stores values that were computed from the contents of the slots, and may be views of them.
    pub(super) fn replace(&mut self, slots: &[Slot], values: Vec<Value>) {
        let buffers: FxHashSet<Var> = slots.iter().filter_map(|slot| slot.as_buffer()?.memory()).collect();
        let is_overwritten = |view: &View| {
            view.memory()
                .is_some_and(|memory| memory.home() == Some(Home::Shared) || buffers.contains(&memory))
        };
        let mut delayed = Vec::new();
        for (slot, value) in slots.iter().zip_eq(values) {
            match (slot, value) {
                (Slot::Buffer(buffer), Value::Array(view)) if !buffer.coincides_with(&view) => {
                    delayed.push((
                        buffer,
                        if is_overwritten(&view) { self.temporary_copy(&view) } else { view },
                    ));
                }
                (_, value) => self.store(slot, &value),
            }
        }
        delayed.iter().for_each(|(buffer, view)| self.copy(buffer, view));
    }

    /// A slot with the present contents of this one, whose variables do not change with it.
    fn snapshot(&mut self, slot: &Slot, binding: &Binding) -> Slot {
        match slot {
            Slot::Buffer(view) if view.shape.is_empty() => Slot::Known(self.load(binding.name, view.clone())),
            Slot::Known(_) | Slot::Buffer(_) => slot.clone(),
            &Slot::Variable(var) => Slot::Known(self.define(binding.name, var.ty, Expr::Atom(var.into()))),
            &Slot::Shared(pointer) => {
                let copy = self.declare_slot(binding);
                let whole = Reference { first: Place { pointer, index: 0.into() }, is_counted: true };
                self.out.push(Kind::Point(copy.variable().expect("an array has a pointer"), whole));
                copy
            }
        }
    }

    /// The present contents of slots that will change. The scope takes over their references.
    pub(super) fn read_slots(&mut self, slots: &[Slot], bindings: &[Binding]) -> Vec<Value> {
        let snapshots: Vec<Slot> =
            slots.iter().zip(bindings).map(|(slot, binding)| self.snapshot(slot, binding)).collect();
        self.claim(&snapshots, bindings)
    }

    /// The contents of slots that no longer change. The scope takes over their references.
    pub(super) fn claim(&mut self, slots: &[Slot], bindings: &[Binding]) -> Vec<Value> {
        for slot in slots {
            if let Slot::Shared(memory) = slot {
                self.own(*memory);
            }
        }
        self.contents(slots, bindings)
    }

    /// The bindings give the shapes, in which they may mention each other.
    pub(super) fn contents(&self, slots: &[Slot], bindings: &[Binding]) -> Vec<Value> {
        let positions: TagMap<usize> = bindings.iter().map(|binding| binding.name.tag).zip(0..).collect();
        let size = |&size: &Operand| {
            let sibling = match size {
                Operand::Ext(sibling, _) => Some(sibling as usize),
                _ => size.as_var().and_then(|name| positions.get(&name.tag).copied()),
            };
            sibling.map_or_else(|| self.index(size), |sibling| slots[sibling].peek().to_index())
        };
        let content = |(slot, binding): (&Slot, &Binding)| {
            let shape = || binding.ty.shape().iter().map(size).collect();
            match slot {
                Slot::Known(_) | Slot::Variable(..) => slot.peek(),
                Slot::Buffer(buffer) => Value::Array(buffer.reshape(shape())),
                Slot::Shared(memory) => Value::Array(View::of_memory(*memory, shape())),
            }
        };
        slots.iter().zip(bindings).map(content).collect()
    }
}
