//! Takes values into a run, and out of it.

use ir::ValueType;

use super::Machine;
use crate::buffer::Word;
use crate::failure::{Flow, Halt};
use crate::layout::{Shape, element_count, show_shape, unflatten};
use crate::step::Slot;
use crate::value::{Packed, width};

impl Machine<'_> {
    pub(crate) fn unpack(&mut self, slot: Slot, value: &Packed<'_>) -> Flow {
        let mut words = value.elements().map(Word::new);
        let mut next = || words.next().unwrap_or_default();
        if let Slot::Word(word) = slot {
            self.words[word] = next();
            return Ok(());
        }
        let shape: Shape = value.shape().iter().map(|&size| size as i64).collect();
        let array = self.allocate(value.ty().element, &shape, None)?;
        array.fill_with(next);
        self.set_array(slot.index(), array);
        Ok(())
    }

    /// All of the value must be defined, as it is `what`.
    pub(crate) fn packed(&self, slot: Slot, ty: ValueType, what: &str) -> Flow<Packed<'static>> {
        if let Slot::Object(array) = slot {
            self.about_to_read(self.array(array))?;
        }
        self.pack(slot, ty, |gap, indices| {
            let what =
                if indices.is_empty() { what.to_owned() } else { format!("element {indices:?} of {what}") };
            Err(match gap.fault {
                Word::UNINITIALISED => self.uninitialised(gap, &what),
                fault => Halt::undefined(fault, &what),
            })
        })
    }

    pub(crate) fn with_zeros_for_gaps(&self, slot: Slot, ty: ValueType) -> Flow<Packed<'static>> {
        self.pack(slot, ty, |_, _| Ok(0))
    }

    fn pack(
        &self,
        slot: Slot,
        ty: ValueType,
        fill_gap: impl Fn(Word, &[i64]) -> Flow<u64>,
    ) -> Flow<Packed<'static>> {
        let shape =
            if let Slot::Object(array) = slot { self.array(array).layout.shape() } else { Shape::new() };
        let count = element_count(&shape).map_or(u64::MAX, |count| count as u64);
        let (room, _) = (self.heap.reserve(count.saturating_mul(width(ty.element) as u64)))
            .map_err(|refusal| refusal.of(&format!("a value of shape {}", show_shape(&shape))))?;
        let mut value = Packed::with_room(ty, shape.iter().map(|&size| size as usize).collect(), room);
        let mut push = |word: Word| {
            let indices = || unflatten(value.elements().len() as i64, &shape);
            let bits = if word.fault == 0 { word.bits } else { fill_gap(word, &indices())? };
            value.push(bits);
            Ok(())
        };
        match slot {
            Slot::Object(array) => self.array(array).for_each(push)?,
            word => push(self.words[word.index()])?,
        }
        Ok(value)
    }
}
