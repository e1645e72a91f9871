//! Calls of routines and of accumulators, and the way back.

use ir::Name;

use super::{Machine, Object};
use crate::buffer::Word;
use crate::failure::{Flow, Halt};
use crate::heap::{Heap, Lease, Refusal};
use crate::step::{Action, Routine, Slot};

const DEEPEST_CALL: usize = 1 << 21;

pub(crate) struct Call {
    /// Of the instruction that made it.
    pub(crate) position: usize,
    /// The slots of an earlier call of the same routine.
    pub(crate) saved: Option<Box<Saved>>,
}

pub(crate) struct Saved {
    pub(crate) words: Vec<Word>,
    pub(crate) objects: Vec<Object>,
    _lease: Lease,
}

impl Saved {
    pub(crate) fn new(heap: &Heap, words: Vec<Word>, objects: Vec<Object>) -> Result<Box<Saved>, Refusal> {
        let lease = heap.lease((size_of_val(&words[..]) + size_of_val(&objects[..])) as u64)?;
        Ok(Box::new(Saved { words, objects, _lease: lease }))
    }
}

impl Machine<'_> {
    /// Yields the position at which the routine starts.
    pub(super) fn call(&mut self, number: usize, args: &[Slot]) -> Flow<usize> {
        let routine = &self.code.routines[number];
        if self.calls.len() >= DEEPEST_CALL {
            return Err(Halt::fault(format!(
                "the recursion is too deep: {} calls of `{}` are under way",
                self.active_calls[number], routine.name
            )));
        }
        let saved = if self.active_calls[number] == 0 {
            routine.params.iter().zip(args).for_each(|(&param, &arg)| self.assign(param, arg));
            None
        } else {
            // The arguments may be in the routine's own slots.
            let saved = self.save(routine)?;
            self.put(&routine.params, self.take(args));
            Some(saved)
        };
        self.active_calls[number] += 1;
        self.fuel -= routine.steps.len() as i64 + 1;
        self.calls.push(Call { position: self.position, saved });
        Ok(self.tape.routines[number])
    }

    pub(super) fn accumulate(&mut self, name: Name, certificate: usize, args: &[Slot]) -> Flow<usize> {
        let number = self.words[certificate].bits as usize;
        let Some(accumulator) = self.code.accumulators.get(number) else {
            return Err(Halt::fault(format!("`{name}` comes from no `with_acc`")));
        };
        accumulator.params.iter().zip(args).for_each(|(&param, &arg)| self.assign(param, arg));
        self.calls.push(Call { position: self.position, saved: None });
        Ok(self.tape.accumulators[number])
    }

    /// Yields the position after the latest call, if there is one.
    pub(super) fn return_to_caller(&mut self) -> Option<usize> {
        let Call { position, saved } = self.calls.pop()?;
        if let Action::Call { routine: number, to, .. } = &self.tape.step(position)?.action {
            let routine = &self.code.routines[*number];
            self.active_calls[*number] -= 1;
            if let Some(saved) = saved {
                let results = self.take(&routine.results);
                self.words[routine.words.clone()].copy_from_slice(&saved.words);
                self.objects[routine.objects.clone()].clone_from_slice(&saved.objects);
                self.put(to, results);
            } else {
                to.iter().zip(&routine.results).for_each(|(&to, &result)| self.assign(to, result));
                self.objects[routine.objects.clone()].fill_with(Object::default);
            }
        }
        Some(position + 1)
    }

    fn save(&self, routine: &Routine) -> Flow<Box<Saved>> {
        let refused = |refusal: Refusal| refusal.of(&format!("the recursion of `{}`", routine.name));
        let (mut words, _) = self.heap.reserve(routine.words.len() as u64).map_err(refused)?;
        let (mut objects, _) = self.heap.reserve(routine.objects.len() as u64).map_err(refused)?;
        words.extend_from_slice(&self.words[routine.words.clone()]);
        objects.extend_from_slice(&self.objects[routine.objects.clone()]);
        Saved::new(&self.heap, words, objects).map_err(refused)
    }

    fn take(&self, slots: &[Slot]) -> Vec<(Word, Object)> {
        let value = |slot: &Slot| match *slot {
            Slot::Word(slot) => (self.words[slot], Object::Unset),
            Slot::Object(slot) => (Word::default(), self.objects[slot].clone()),
            Slot::Nothing => Default::default(),
        };
        slots.iter().map(value).collect()
    }

    fn put(&mut self, slots: &[Slot], values: Vec<(Word, Object)>) {
        for (slot, (word, object)) in slots.iter().zip(values) {
            match *slot {
                Slot::Word(slot) => self.words[slot] = word,
                Slot::Object(slot) => self.objects[slot] = object,
                Slot::Nothing => {}
            }
        }
    }
}
