//! Reads and writes of elements and slices.

use ir::{Binding, DimIndex, FlatSlice, Name, Slice, Type};

use super::Compiler;
use crate::step::{Action, Outside, Picks, Purpose, Selection, Slot, Write};

impl Compiler<'_> {
    pub(super) fn at(&self, array: Name, indices: &[usize]) -> Selection {
        self.selection(array, Picks::Indices(indices.to_vec()))
    }

    pub(super) fn within(&self, array: Slot, indices: &[usize]) -> Selection {
        Selection { name: None, array: array.index(), picks: Picks::Indices(indices.to_vec()) }
    }

    pub(super) fn sliced(&mut self, array: Name, slice: &Slice) -> Selection {
        if let Some(indices) = slice.indices() {
            let indices = self.words(&indices);
            return self.at(array, &indices);
        }
        let mut span = |dim: &DimIndex| match *dim {
            DimIndex::Fix(index) => (self.word(index), None),
            DimIndex::Range { start, count, stride } => {
                (self.word(start), Some([self.word(count), self.word(stride)]))
            }
        };
        let spans = slice.dims.iter().map(&mut span).collect();
        self.selection(array, Picks::Spans(spans))
    }

    pub(super) fn flat_sliced(&mut self, array: Name, slice: &FlatSlice) -> Selection {
        let picks = Picks::Flat(
            self.word(slice.offset),
            slice.dims.iter().map(|dim| dim.map(|operand| self.word(operand))).collect(),
        );
        self.selection(array, picks)
    }

    fn selection(&self, name: Name, picks: Picks) -> Selection {
        Selection { name: Some(name), array: self.variable(name).index(), picks }
    }

    pub(super) fn read(&mut self, to: Slot, from: Selection) {
        if matches!(to, Slot::Word(_)) {
            self.probe(&from, false);
        }
        self.emit(Action::Read { to, from });
    }

    pub(super) fn element(&mut self, array: Slot, indices: &[usize], ty: &Type) -> Slot {
        let element = self.temporary(ty);
        self.read(element, self.within(array, indices));
        element
    }

    pub(super) fn write(&mut self, to: Selection, value: Slot, outside: Outside, purpose: Purpose) {
        self.probe(&to, true);
        self.emit(Action::Write(Write { to, value, outside, purpose }));
    }

    /// Writes each value into its variable, at the indices.
    pub(super) fn keep(&mut self, values: &[Slot], outputs: &[Binding], indices: &[usize]) {
        for (&value, output) in values.iter().zip(outputs) {
            match self.variable(output.name) {
                Slot::Object(_) => {
                    self.write(self.at(output.name, indices), value, Outside::Fails, Purpose::Result)
                }
                scalar => self.assign(&[scalar], &[value]),
            }
        }
    }

    /// Runs the steps that `f` emits only if the selection is in bounds.
    pub(super) fn if_inside(&mut self, selection: Selection, f: impl FnOnce(&mut Self)) {
        let to = self.new_word();
        self.emit(Action::Inside { to, selection, is_then_read: true });
        self.only_if(to, f);
    }
}
