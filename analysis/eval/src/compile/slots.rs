//! Hands out slots to variables, constants and temporaries, and moves values between them.

use std::cell::Cell;

use ir::{Binding, Name, Operand, Scalar, Type};
use rustc_hash::FxHashSet;

use super::Compiler;
use crate::buffer::Word;
use crate::step::{Action, Slot, Variables};

impl<'a> Compiler<'a> {
    pub(super) fn declare(&mut self, bindings: &'a [Binding]) -> Vec<Slot> {
        let declare = |binding: &'a Binding| {
            let slot = self.temporary(&binding.ty);
            self.share(binding, slot);
            slot
        };
        bindings.iter().map(declare).collect()
    }

    /// From here on the variable is whatever the slot holds.
    pub(super) fn share(&mut self, binding: &'a Binding, slot: Slot) {
        self.variables.insert(binding.name.tag, (slot, &binding.ty));
    }

    /// Gives a declared variable a value. A scalar never changes, so it can stay where it is.
    pub(super) fn bind(&mut self, binding: &'a Binding, value: Slot) {
        match value {
            Slot::Word(_) => self.share(binding, value),
            _ => self.assign(&[self.variable(binding.name)], &[value]),
        }
    }

    pub(super) fn scalars_and_arrays(&self) -> Variables {
        self.variables.iter().filter_map(|(&tag, &(slot, ty))| Some((tag, (slot, ty.element()?)))).collect()
    }

    pub(super) fn temporary(&mut self, ty: &Type) -> Slot {
        if ty.is_prim() {
            Slot::Word(self.new_word())
        } else if ty.is_array() || (ty.is_mem() && (self.checks_memory() || self.is_profiled_on_host())) {
            Slot::Object(self.new_object())
        } else {
            Slot::Nothing
        }
    }

    pub(super) fn temporary_like(&mut self, slot: Slot) -> Slot {
        match slot {
            Slot::Word(_) => Slot::Word(self.new_word()),
            Slot::Object(_) => Slot::Object(self.new_object()),
            Slot::Nothing => Slot::Nothing,
        }
    }

    pub(super) fn new_word(&mut self) -> usize {
        self.words.push(Word::default());
        self.words.len() - 1
    }

    pub(super) fn new_object(&mut self) -> usize {
        self.objects.push(Cell::new(Some(self.clock)));
        self.objects.len() - 1
    }

    pub(super) fn lookup(&self, name: Name) -> (Slot, &'a Type) {
        let found = self.variables.get(&name.tag).or_else(|| self.constants.get(&name.tag));
        let &(slot, ty) = found.expect("the program is well typed");
        if let Slot::Object(object) = slot {
            self.objects[object].set(Some(self.clock));
            // A profile lets a block live for as long as the arrays in it are used.
            if let Some(block) = ty.memory().filter(|_| self.is_profiled()).and_then(|it| it.block.as_var()) {
                self.lookup(block);
            }
        }
        (slot, ty)
    }

    pub(super) fn variable(&self, name: Name) -> Slot {
        self.lookup(name).0
    }

    pub(super) fn slots_of(&self, bindings: &[Binding]) -> Vec<Slot> {
        bindings.iter().map(|binding| self.variable(binding.name)).collect()
    }

    pub(super) fn slot(&mut self, operand: Operand) -> Slot {
        match operand {
            Operand::Var(name) => self.variable(name),
            constant => Slot::Word(self.literal(constant.as_const().map_or(0, Scalar::bits))),
        }
    }

    pub(super) fn literal(&mut self, bits: u64) -> usize {
        *self.literals.entry(bits).or_insert_with(|| {
            self.words.push(Word::new(bits));
            self.words.len() - 1
        })
    }

    pub(super) fn slots(&mut self, operands: &[Operand]) -> Vec<Slot> {
        operands.iter().map(|&operand| self.slot(operand)).collect()
    }

    pub(super) fn word(&mut self, operand: Operand) -> usize {
        self.slot(operand).index()
    }

    pub(super) fn words(&mut self, operands: &[Operand]) -> Vec<usize> {
        operands.iter().map(|&operand| self.word(operand)).collect()
    }

    pub(super) fn assign_operand(&mut self, to: Slot, from: Operand) {
        let from = self.slot(from);
        self.assign(&[to], &[from]);
    }

    /// All at once: one may be the source of another.
    pub(super) fn assign(&mut self, to: &[Slot], from: &[Slot]) {
        let moves = to.iter().copied().zip(from.iter().copied()).filter(|(to, from)| to != from);
        let (mut overwritten, mut in_order) = (FxHashSet::default(), Vec::new());
        for (to, mut from) in moves {
            if overwritten.contains(&from) {
                let saved = self.temporary_like(from);
                self.emit(Action::Move { to: saved, from });
                from = saved;
            }
            overwritten.insert(to);
            in_order.push(Action::Move { to, from });
        }
        in_order.into_iter().for_each(|action| self.emit(action));
    }
}
