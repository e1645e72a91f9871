//! The values of slots in a strip. One that all lanes share stays in the machine's slot, and any other is a column.

use std::cell::{Cell, OnceCell};

use super::lanes::{Column, LANES};
use super::{Attempt, Strip, require};
use crate::array::Array;
use crate::buffer::Word;
use crate::machine::Object;
use crate::step::{Code, Slot};

pub(super) struct Registers {
    pub(super) words: Vec<Register>,
    /// For an array, the column has what each lane adds to the offset of its layout.
    objects: Vec<Register>,
    pub(super) zeros: Column,
    pub(super) lane_numbers: Column,
    /// The offsets of the latest selection.
    pub(super) selected: Column,
    /// Elements between a read and a write.
    pub(super) in_transit: Column,
}

#[derive(Default)]
pub(super) struct Register {
    /// The strip in which the column holds the value.
    varies_in: Cell<u64>,
    /// The strip that has made the array, and so may write to it. Each lane has elements of its own there.
    private_in: Cell<u64>,
    column: OnceCell<Box<Column>>,
    /// A shared value in every lane, for when it meets one that varies.
    repeated: OnceCell<Box<Column>>,
}

/// An array in each lane. They differ only in their offsets.
#[derive(Clone)]
pub(super) struct Arrays<'r> {
    pub(super) array: Array,
    pub(super) offsets: Option<&'r Column>,
    pub(super) is_private: bool,
}

pub(super) fn new_column() -> Column {
    [const { Cell::new(0) }; LANES]
}

impl Registers {
    pub(super) fn new(code: &Code) -> Registers {
        let registers = |count: usize| std::iter::repeat_with(Register::default).take(count).collect();
        Registers {
            words: registers(code.words.len()),
            objects: registers(code.objects),
            zeros: new_column(),
            lane_numbers: std::array::from_fn(|lane| Cell::new(lane as u64)),
            selected: new_column(),
            in_transit: new_column(),
        }
    }
}

impl Register {
    #[inline]
    pub(super) fn column(&self) -> &Column {
        self.column.get_or_init(|| Box::new(new_column()))
    }

    #[inline]
    fn repeat(&self, bits: u64) -> &Column {
        let column = self.repeated.get_or_init(|| Box::new(new_column()));
        if column[0].get() != bits {
            column.iter().for_each(|lane| lane.set(bits));
        }
        column
    }
}

impl Arrays<'_> {
    #[inline(always)]
    pub(super) fn offset(&self, lane: usize) -> i64 {
        self.offsets.map_or(0, |offsets| offsets[lane].get() as i64)
    }

    pub(super) fn in_lane(&self, lane: usize) -> Array {
        let mut array = self.array.clone();
        for layout in array.placement.iter_mut().map(|it| &mut it.layout).chain([&mut array.layout]) {
            layout.offset = layout.offset.wrapping_add(self.offset(lane));
        }
        array
    }
}

impl<'m> Strip<'m, '_> {
    /// The value, unless it has a column.
    #[inline]
    pub(super) fn same(&self, word: usize) -> Attempt<Option<u64>> {
        if self.registers.words[word].varies_in.get() == self.number {
            return Ok(None);
        }
        let Word { bits, fault } = self.machine.words[word];
        require(fault == 0).map(|()| Some(bits))
    }

    pub(super) fn in_lane(&self, word: usize, lane: usize) -> u64 {
        let register = &self.registers.words[word];
        if register.varies_in.get() == self.number {
            register.column()[lane].get()
        } else {
            self.machine.words[word].bits
        }
    }

    /// A value that the lanes must agree on.
    pub(super) fn agreed(&self, word: usize) -> Attempt<i64> {
        if let Some(bits) = self.same(word)? {
            return Ok(bits as i64);
        }
        let column = self.column(word)?;
        let first = column[self.lanes.span().start].get();
        require(self.lanes.all(|lane| column[lane].get() == first)).map(|()| first as i64)
    }

    pub(super) fn size(&self, word: usize) -> Attempt<i64> {
        let size = self.agreed(word)?;
        require(size >= 0).map(|()| size)
    }

    #[inline]
    pub(super) fn column(&self, word: usize) -> Attempt<&'m Column> {
        let register = &self.registers.words[word];
        Ok(self.same(word)?.map_or_else(|| register.column(), |bits| register.repeat(bits)))
    }

    /// The column that the value is in from now on.
    #[inline]
    pub(super) fn vary(&self, word: usize) -> &'m Column {
        let register = &self.registers.words[word];
        register.varies_in.set(self.number);
        register.column()
    }

    #[inline]
    pub(super) fn set_same(&mut self, word: usize, bits: u64) {
        self.registers.words[word].varies_in.set(0);
        self.machine.words[word] = Word::new(bits);
    }

    #[inline]
    pub(super) fn offsets(&self, slot: usize) -> Option<&'m Column> {
        let register = &self.registers.objects[slot];
        (register.varies_in.get() == self.number).then(|| register.column())
    }

    #[inline]
    pub(super) fn is_private(&self, slot: usize) -> bool {
        self.registers.objects[slot].private_in.get() == self.number
    }

    pub(super) fn array(&self, slot: usize) -> Arrays<'m> {
        let array = self.machine.array(slot).clone();
        Arrays { array, offsets: self.offsets(slot), is_private: self.is_private(slot) }
    }

    /// The same for a slot that may hold a block, which a strip cannot move.
    pub(super) fn moved(&self, slot: usize) -> Attempt<Arrays<'m>> {
        require(matches!(self.machine.objects[slot], Object::Array(_))).map(|()| self.array(slot))
    }

    /// Other lanes keep their offsets.
    pub(super) fn set_array(&mut self, slot: usize, Arrays { array, offsets, is_private }: Arrays<'_>) {
        let register = &self.registers.objects[slot];
        if is_private && !self.is_private(slot) {
            self.arrays_made.push(slot);
        }
        register.private_in.set(if is_private { self.number } else { 0 });
        register.varies_in.set(if offsets.is_some() { self.number } else { 0 });
        if let Some(offsets) = offsets {
            self.copy_column(register.column(), offsets);
        }
        self.machine.set_array(slot, array);
    }

    /// Other lanes keep what the column has for them.
    pub(super) fn assign(&mut self, to: Slot, from: Slot) -> Attempt {
        match (to, from) {
            (Slot::Word(to), Slot::Word(from)) => match self.same(from)? {
                Some(bits) => self.set_same(to, bits),
                None => self.copy_column(self.vary(to), self.registers.words[from].column()),
            },
            (Slot::Object(to), Slot::Object(from)) => self.set_array(to, self.moved(from)?),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn copy_column(&self, to: &Column, from: &Column) {
        if !std::ptr::eq(to, from) {
            self.lanes.for_each(|lane| to[lane].set(from[lane].get()));
        }
    }
}
