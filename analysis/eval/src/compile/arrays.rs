//! Operations that make arrays, or other views of them.

use ir::prim::{BinKind, ConvKind};
use ir::*;
use itertools::Itertools;

use super::Compiler;
use super::repeat::Commits;
use crate::buffer::Word;
use crate::step::{Action, ArrayAction, ArrayKind, Outside, Purpose, ScalarOp, Selection, Slot};

impl<'a> Compiler<'a> {
    pub(super) fn array_operation(&mut self, exp: &Exp, result: &'a Binding) {
        let to = self.variable(result.name);
        match exp {
            _ if to == Slot::Nothing => {}
            Exp::Array { elements, .. } => self.literal_array(elements, result),
            Exp::Iota { start, step, ty, .. } => self.iota(*start, *step, *ty, result),
            Exp::Replicate(shape, value) => {
                let value = self.slot(*value);
                self.replicate(shape.len(), value, result);
            }
            Exp::Manifest(array, permutation)
                if self.is_profiled() && result.ty.is_array() && result.ty.memory().is_none() =>
            {
                self.lay_out(self.variable(*array), &permutation.order, result)
            }
            Exp::Manifest(array, _) => self.replicate(0, self.variable(*array), result),
            Exp::Scratch(..) => self.scratch(result),
            Exp::Index(array, slice) => {
                let selection = self.sliced(*array, slice);
                self.read(to, selection);
            }
            Exp::FlatIndex(array, slice) => {
                let selection = self.flat_sliced(*array, slice);
                self.read(to, selection);
            }
            Exp::Update { array, slice, value, safe } => {
                let selection = self.sliced(*array, slice);
                self.update(
                    selection,
                    *value,
                    if *safe { Outside::IsDropped } else { Outside::Fails },
                    result,
                );
            }
            Exp::FlatUpdate { array, slice, value } => {
                let selection = self.flat_sliced(*array, slice);
                self.update(selection, *value, Outside::Fails, result);
            }
            Exp::Reshape(array, reshape) => self.reshape(*array, reshape, to),
            Exp::Rearrange(array, _) if result.ty.is_prim() => self.assign(&[to], &[self.variable(*array)]),
            Exp::Rearrange(array, Permutation { order, .. }) => {
                let from = self.variable(*array).index();
                self.make(to.index(), ArrayKind::Rearrange { from, order: order.to_vec() });
            }
            Exp::Concat { dimension, arrays, .. } => {
                self.allocate(result);
                let parts = arrays.iter().map(|&array| self.variable(array).index()).collect();
                self.make(to.index(), ArrayKind::Join { dimension: *dimension, parts });
            }
            _ => unreachable!("only array operations come here"),
        }
    }

    fn make(&mut self, to: usize, kind: ArrayKind) {
        self.allocations += usize::from(matches!(kind, ArrayKind::New { .. } | ArrayKind::Detach(_)));
        self.emit(Action::Array(ArrayAction { to, kind }));
    }

    /// Gives the variable, if it is an array, new memory that the steps after this one fill.
    pub(super) fn allocate(&mut self, binding: &Binding) {
        if let (Slot::Object(to), true) = (self.variable(binding.name), binding.ty.is_array()) {
            self.new_array(to, &binding.ty, None);
            self.place_early(binding);
        }
    }

    /// Gives the variable new memory that is not initialised.
    pub(super) fn scratch(&mut self, binding: &Binding) {
        let uninitialised = Word { bits: self.site(binding) as u64, fault: Word::UNINITIALISED };
        match self.variable(binding.name) {
            Slot::Object(to) => self.new_array(to, &binding.ty, Some(uninitialised)),
            Slot::Word(to) => self.other(move |m| {
                m.words[to] = m.fault(|m| m.uninitialised(uninitialised, "this value"))?;
                Ok(())
            }),
            Slot::Nothing => {}
        }
        self.place_early(binding);
    }

    pub(super) fn new_array(&mut self, to: usize, ty: &Type, gap: Option<Word>) {
        let (element, shape) = (ty.element().expect("an array has elements"), self.words(ty.shape()));
        self.make(to, ArrayKind::New { element, shape, gap });
    }

    /// The result lives on in the slot of the array that is consumed.
    fn update(&mut self, selection: Selection, value: Operand, outside: Outside, result: &'a Binding) {
        let value = self.slot(value);
        self.share(result, Slot::Object(selection.array));
        self.place_early(result);
        self.write(selection, value, outside, Purpose::Update);
    }

    /// Gives the variable the memory of an array that is consumed, for many iterations to write to.
    pub(super) fn open_to_contributions(&mut self, consumed: Name, binding: &Binding) {
        let to = self.variable(binding.name);
        self.assign(&[to], &[self.variable(consumed)]);
        self.make(to.index(), ArrayKind::Own);
        self.place_for_contention(binding);
    }

    /// An `iota`, or a row that a strip has not made, cannot be written to as it is.
    pub(super) fn own_if_consumed(&mut self, binding: &Binding) {
        if binding.ty.is_array() && self.consumed.contains(binding.name) {
            self.make(self.variable(binding.name).index(), ArrayKind::Own);
        }
    }

    /// Gives the variable a value in memory of its own.
    pub(super) fn copy(&mut self, value: Slot, binding: &Binding) {
        match value {
            Slot::Object(_) if binding.ty.is_array() => {
                // The value may be in the variable's own slot.
                let saved = self.temporary_like(value);
                self.assign(&[saved], &[value]);
                self.replicate(0, saved, binding);
            }
            _ => self.assign(&[self.variable(binding.name)], &[value]),
        }
    }

    /// The values, with arrays in memory that nothing else can reach.
    pub(super) fn detached(&mut self, values: &[Slot]) -> Vec<Slot> {
        let detach = |&value: &Slot| {
            let Slot::Object(from) = value else { return value };
            let to = self.new_object();
            self.make(to, ArrayKind::Detach(from));
            Slot::Object(to)
        };
        values.iter().map(detach).collect()
    }

    /// Fills the result with the value, which lacks its `outer` dimensions.
    pub(super) fn replicate(&mut self, outer: usize, value: Slot, result: &Binding) {
        let Slot::Object(to) = self.variable(result.name) else {
            return self.assign(&[self.variable(result.name)], &[value]);
        };
        self.allocate(result);
        self.fill_with(to, outer, value);
    }

    /// A copy whose dimensions lie in memory in this order, which only a profile can tell.
    fn lay_out(&mut self, array: Slot, order: &[usize], result: &Binding) {
        let (to, shape) = (self.variable(result.name).index(), result.ty.shape());
        self.new_array(to, &result.ty.with_shape(order.iter().map(|&dim| shape[dim]).collect()), None);
        let inverse = (0..order.len()).sorted_by_key(|&position| order[position]).collect();
        self.make(to, ArrayKind::Rearrange { from: to, order: inverse });
        self.fill_with(to, 0, array);
    }

    pub(super) fn fill_with(&mut self, to: usize, outer: usize, value: Slot) {
        self.make(to, ArrayKind::Fill { outer, value });
    }

    fn literal_array(&mut self, elements: &[Operand], result: &Binding) {
        self.allocate(result);
        if result.ty.rank() == 1 {
            let elements = self.words(elements);
            return self.make(self.variable(result.name).index(), ArrayKind::Elements(elements));
        }
        for (index, &row) in (0..).zip(elements) {
            let (index, row) = (self.literal(index), self.slot(row));
            self.keep(&[row], std::slice::from_ref(result), &[index]);
        }
    }

    fn iota(&mut self, start: Operand, step: Operand, ty: PrimType, result: &Binding) {
        let [count, start, stride] = [result.ty.shape()[0], start, step].map(|operand| self.word(operand));
        if ty == PrimType::I64 && !self.is_placed(result) {
            self.make(self.variable(result.name).index(), ArrayKind::Counting { count, start, stride });
            return self.own_if_consumed(result);
        }
        self.allocate(result);
        self.in_parallel(None, count, Commits::InOrder, |this, index| {
            let narrow = this.new_word();
            let conversion = ConvOp { kind: ConvKind::SExt, from: PrimType::I64, to: ty };
            this.compute(ScalarOp::Convert(conversion), narrow, &[index]);
            let distance = this.binary(BinKind::Mul.at(ty), narrow, stride);
            let element = this.binary(BinKind::Add.at(ty), start, distance);
            this.keep(&[Slot::Word(element)], std::slice::from_ref(result), &[index]);
            this.nothing_to_commit()
        });
    }

    fn reshape(&mut self, name: Name, reshape: &Reshape, to: Slot) {
        let (from, shape) = (self.variable(name).index(), self.words(&reshape.shape));
        let view = if shape.is_empty() { Slot::Object(self.new_object()) } else { to };
        self.make(view.index(), ArrayKind::Reshape { from, name, shape, is_coercion: reshape.is_coercion() });
        if view != to {
            self.read(to, self.within(view, &[]).called(name));
        }
    }
}
