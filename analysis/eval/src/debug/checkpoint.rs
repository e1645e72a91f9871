//! Copies of the whole state of a run, and which of them are worth their memory.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::shadow::Shadow;
use crate::array::Array;
use crate::buffer::{Buffer, Word};
use crate::heap::{Heap, Lease, Refusal};
use crate::machine::{Call, Machine, Object, Saved};
use crate::memory::{Block, Threads};

/// The first and the latest checkpoint stay whatever they take.
const MOST_BYTES: u64 = 512 << 20;
const MOST_CHECKPOINTS: usize = 256;

/// In the order of their times.
#[derive(Default)]
pub(super) struct Checkpoints {
    all: Vec<Checkpoint>,
    heap: Heap,
}

pub(super) struct Checkpoint {
    pub(super) time: u64,
    pub(super) faults: u64,
    position: usize,
    active_calls: Vec<u32>,
    words: Vec<Word>,
    objects: Vec<Object>,
    calls: Vec<Call>,
    threads: Threads,
    shadow: Option<Shadow>,
    /// By their serial numbers. The next checkpoint shares those that have not changed.
    buffers: FxHashMap<u64, Rc<Buffer>>,
    _lease: Lease,
}

/// Copies objects, so that those that shared a buffer or a block still do.
struct Copier<'a> {
    heap: &'a Heap,
    earlier: Option<&'a Checkpoint>,
    buffers: FxHashMap<u64, Rc<Buffer>>,
    blocks: FxHashMap<*const Block, Rc<Block>>,
}

impl Checkpoints {
    /// Does nothing if there is no room.
    pub(super) fn take(&mut self, machine: &Machine<'_>, shadow: Option<&Shadow>) {
        let time = machine.clock.now;
        let position = self.all.partition_point(|it| it.time <= time);
        let earlier = self.all[..position].last();
        if earlier.is_none_or(|it| it.time < time)
            && let Ok(checkpoint) = Checkpoint::of(machine, shadow, Copier::new(&self.heap, earlier))
        {
            self.all.insert(position, checkpoint);
            self.thin_out(time);
        }
    }

    /// The latest one of those up to which `is_early_enough` holds, or else the first.
    pub(super) fn latest(&self, is_early_enough: impl FnMut(&Checkpoint) -> bool) -> &Checkpoint {
        &self.all[self.all.partition_point(is_early_enough).saturating_sub(1)]
    }

    /// Keeps them dense near the present, and lets the gaps grow with the distance from it.
    fn thin_out(&mut self, present: u64) {
        while self.heap.used() > MOST_BYTES || self.all.len() > MOST_CHECKPOINTS {
            let loss = |position: usize| {
                let (before, time) = (self.all[position - 1].time, self.all[position].time);
                let after = self.all.get(position + 1).map_or(time + (time - before), |it| it.time);
                (after - before) as f64 / (present.abs_diff(time) as f64).sqrt()
            };
            let candidates = (1..self.all.len()).filter(|&position| self.all[position].time != present);
            let Some(least) = candidates.min_by(|&a, &b| loss(a).total_cmp(&loss(b))) else { return };
            self.all.remove(least);
        }
    }
}

impl Checkpoint {
    fn of(
        machine: &Machine<'_>,
        shadow: Option<&Shadow>,
        mut copier: Copier<'_>,
    ) -> Result<Checkpoint, Refusal> {
        let slots = size_of_val(&machine.words[..])
            + size_of_val(&machine.objects[..])
            + size_of_val(&machine.calls[..]);
        Ok(Checkpoint {
            time: machine.clock.now,
            faults: machine.faults,
            position: machine.position,
            active_calls: machine.active_calls.clone(),
            words: machine.words.clone(),
            objects: copier.objects(&machine.objects)?,
            calls: copier.calls(&machine.calls)?,
            threads: machine.threads.duplicate(),
            shadow: shadow.cloned(),
            _lease: copier.heap.lease(slots as u64)?,
            buffers: copier.buffers,
        })
    }

    pub(super) fn restore(
        &self,
        machine: &mut Machine<'_>,
        shadow: &mut Option<Shadow>,
    ) -> Result<(), Refusal> {
        // What the run holds goes first, so that it never needs room for two states.
        (machine.objects, machine.calls) = Default::default();
        let mut copier = Copier::new(&machine.heap, None);
        (machine.objects, machine.calls) = (copier.objects(&self.objects)?, copier.calls(&self.calls)?);
        (machine.clock.now, machine.faults, machine.position) = (self.time, self.faults, self.position);
        machine.active_calls.clone_from(&self.active_calls);
        machine.words.clone_from(&self.words);
        machine.threads = self.threads.duplicate();
        shadow.clone_from(&self.shadow);
        Ok(())
    }
}

impl<'a> Copier<'a> {
    fn new(heap: &'a Heap, earlier: Option<&'a Checkpoint>) -> Copier<'a> {
        Copier { heap, earlier, buffers: FxHashMap::default(), blocks: FxHashMap::default() }
    }

    fn calls(&mut self, calls: &[Call]) -> Result<Vec<Call>, Refusal> {
        let mut copy = |Call { position, saved }: &Call| {
            let saved =
                saved.as_ref().map(|it| Saved::new(self.heap, it.words.clone(), self.objects(&it.objects)?));
            Ok(Call { position: *position, saved: saved.transpose()? })
        };
        calls.iter().map(&mut copy).collect()
    }

    fn objects(&mut self, objects: &[Object]) -> Result<Vec<Object>, Refusal> {
        let copy = |object: &Object| {
            Ok(match object {
                Object::Array(array) => Object::Array(self.array(array)?),
                Object::Block(block) => Object::Block(self.block(block)?),
                Object::Pieces(pieces) => {
                    Object::Pieces(pieces.iter().map(|it| self.array(it)).collect::<Result<_, _>>()?)
                }
                // The machine does again what a strip had done ahead of it.
                Object::Queue(_) | Object::Unset | Object::Allocation(_) => Object::Unset,
            })
        };
        objects.iter().map(copy).collect()
    }

    fn array(&mut self, array: &Array) -> Result<Array, Refusal> {
        let mut copy = Array { buffer: self.buffer(&array.buffer)?, ..array.clone() };
        if let Some(placement) = &mut copy.placement {
            placement.block = self.block(&placement.block)?;
        }
        Ok(copy)
    }

    fn buffer(&mut self, buffer: &Rc<Buffer>) -> Result<Rc<Buffer>, Refusal> {
        if !buffer.is_writable() {
            return Ok(buffer.clone());
        }
        if let Some(copy) = self.buffers.get(&buffer.serial) {
            return Ok(copy.clone());
        }
        let copy = match self.earlier.and_then(|earlier| earlier.buffers.get(&buffer.serial)) {
            Some(earlier) if earlier.holds_the_same_as(buffer) => earlier.clone(),
            _ => Rc::new(buffer.duplicate(self.heap)?),
        };
        self.buffers.insert(buffer.serial, copy.clone());
        Ok(copy)
    }

    fn block(&mut self, block: &Rc<Block>) -> Result<Rc<Block>, Refusal> {
        if let Some(copy) = self.blocks.get(&Rc::as_ptr(block)) {
            return Ok(copy.clone());
        }
        let copy = Rc::new(block.duplicate(self.heap)?);
        self.blocks.insert(Rc::as_ptr(block), copy.clone());
        Ok(copy)
    }
}
