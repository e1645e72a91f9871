//! Slots hold the values that come from more than one place: the results of branches and functions, the
//! parameters of loops, and the running values of reductions.

use ir::{Binding, Name, Operand, PrimType, TagMap, TypeKind};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::memory::small_count;
use super::{Emitter, Value};
use crate::c::{self, Atom, Ident};
use crate::view::{Home, Memory, Source, View};

#[derive(Clone)]
pub(super) enum Slot {
    /// The value is the same wherever it comes from, so nothing is stored.
    Known(Value),
    Variable(Ident, PrimType),
    /// The elements are copied here, unless they are here already.
    Buffer(View),
    /// A pointer to row-major elements, and a reference to their block.
    Shared(Memory, PrimType),
}

impl Slot {
    /// A slot that can hold any value of the type, which must not be that of an accumulator.
    pub(super) fn new(ident: Ident, ty: &ir::Type) -> Slot {
        match &ty.kind {
            TypeKind::Prim(ty) => Slot::Variable(ident, *ty),
            TypeKind::Array(array) => {
                Slot::Shared(Memory { pointer: ident, home: Home::Shared }, array.element)
            }
            TypeKind::Mem(_) | TypeKind::Acc(_) | TypeKind::Missing => Slot::Known(Value::Mem),
        }
    }

    /// What a running value holds, until it next changes.
    pub(super) fn peek(&self) -> Value {
        match self {
            Slot::Known(value) => value.clone(),
            Slot::Variable(ident, ty) => Value::Scalar(Atom::Var(ident.clone(), *ty)),
            Slot::Buffer(buffer) => Value::Array(buffer.clone()),
            Slot::Shared(..) => unreachable!("only a binding says what shape a shared array has"),
        }
    }

    /// The C variables that it consists of: the start of the declaration of each, and its name.
    pub(super) fn variables(&self) -> Vec<(String, String)> {
        match self {
            Slot::Known(_) | Slot::Buffer(_) => Vec::new(),
            Slot::Variable(ident, ty) => vec![(format!("{} ", c::type_name(*ty)), ident.to_string())],
            Slot::Shared(memory, element) => vec![
                (format!("{} *", c::type_name(*element)), memory.pointer.to_string()),
                ("void *".to_owned(), memory.block()),
            ],
        }
    }
}

impl Emitter<'_> {
    pub(super) fn declare_slot(&mut self, name: Name, ty: &ir::Type) -> Slot {
        let slot = Slot::new(self.names.variable(name), ty);
        for (ty, ident) in slot.variables() {
            self.code.line(format_args!("{};", self.locals.declare(ty, &ident)));
        }
        slot
    }

    /// As `declare_slot`, but a small array gets a buffer on the stack.
    pub(super) fn declare_local_slot(&mut self, binding: &Binding) -> Slot {
        match binding.ty.as_array().zip(self.known_shape(binding)) {
            Some((array, shape)) if small_count(array.element, &shape).is_some() => {
                let pointer = self.names.variable(binding.name);
                Slot::Buffer(self.allocate(pointer, array.element, shape))
            }
            _ => self.declare_slot(binding.name, &binding.ty),
        }
    }

    pub(super) fn store(&mut self, slot: &Slot, value: &Value) {
        match slot {
            Slot::Known(_) => {}
            Slot::Variable(ident, _) => self.code.line(format_args!("{ident} = {};", value.atom())),
            Slot::Buffer(buffer) => self.copy(buffer, &value.to_view()),
            Slot::Shared(to, _) => {
                let view = self.lasting(value.to_view());
                let from = view.memory().expect("a lasting array is in memory");
                let block = self.give_reference(from);
                self.code.line(format_args!(
                    "{} = {}, {} = {block};",
                    to.pointer,
                    view.address(),
                    to.block()
                ));
            }
        }
    }

    /// Stores values that were computed from the contents of the slots, and may be views of them.
    pub(super) fn replace(&mut self, slots: &[Slot], values: Vec<Value>) {
        let buffers = slots
            .iter()
            .filter_map(|slot| if let Slot::Buffer(buffer) = slot { buffer.memory() } else { None });
        let buffers: FxHashSet<&Ident> = buffers.map(|memory| &memory.pointer).collect();
        let is_overwritten = |view: &View| {
            view.memory()
                .is_some_and(|memory| memory.home == Home::Shared || buffers.contains(&memory.pointer))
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
            Slot::Variable(..) | Slot::Shared(..) => {
                let copy = Slot::new(self.names.variable(binding.name), &binding.ty);
                for ((ty, to), (_, from)) in copy.variables().into_iter().zip(slot.variables()) {
                    self.code.line(format_args!("{} = {from};", self.locals.declare(ty, &to)));
                }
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
            if let Slot::Shared(memory, _) = slot {
                self.own(memory.clone());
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
                Slot::Shared(memory, element) => {
                    Value::Array(View::row_major(*element, Source::Memory(memory.clone()), shape()))
                }
            }
        };
        slots.iter().zip(bindings).map(content).collect()
    }
}
