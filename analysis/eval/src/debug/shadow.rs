//! Keeps, beside each scalar and each element, the time of the statement that made it.
//!
//! A statement that computes a value, reads it by an index or writes it at one puts its own stamp on it. Whatever only
//! hands a value on keeps the stamp: branches, loops, calls, copies, and the inputs and results of SOACs and kernels.

use ir::Exp;

use crate::array::Array;
use crate::buffer::Buffer;
use crate::failure::Flow;
use crate::machine::{Machine, Object};
use crate::step::{Action, ArrayAction, ArrayKind, ENTRY_ROUTINE, Outside, Purpose, Slot, Step, Write};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// 0 for no stamp, such as constants and indices have. A time is stored plus one, and a parameter of the entry point as
    /// minus one minus its position.
    maker: i64,
    /// The value's position, in row-major order, among all that its maker made at once.
    pub(super) element: i64,
}

pub(super) enum Maker {
    StopAt(u64),
    Parameter(usize),
}

impl Stamp {
    pub(super) fn at(time: u64) -> Stamp {
        Stamp { maker: time as i64 + 1, element: 0 }
    }

    pub(super) fn maker(self) -> Option<Maker> {
        match self.maker {
            0 => None,
            1.. => Some(Maker::StopAt(self.maker as u64 - 1)),
            _ => Some(Maker::Parameter(!self.maker as usize)),
        }
    }

    pub(super) fn or(self, other: Stamp) -> Stamp {
        if self.maker == 0 { other } else { self }
    }
}

/// The stamps of words. Those of elements are in their buffers.
#[derive(Clone)]
pub(super) struct Shadow {
    pub(super) words: Vec<Stamp>,
    /// What recursive calls have displaced.
    saved: Vec<Stamp>,
}

impl Shadow {
    pub(super) fn of(machine: &mut Machine<'_>) -> Shadow {
        machine.heap.keep_stamps();
        Shadow { words: vec![Stamp::default(); machine.words.len()], saved: Vec::new() }
    }

    pub(super) fn stamp_inputs(&mut self, m: &Machine<'_>) {
        for (position, &slot) in m.code.routines[ENTRY_ROUTINE].params.iter().enumerate() {
            let stamp = Stamp { maker: !(position as i64), element: 0 };
            match slot {
                Slot::Word(word) => self.words[word] = stamp,
                Slot::Object(slot) if let Object::Array(array) = &m.objects[slot] => stamp_all(array, stamp),
                _ => {}
            }
        }
    }

    /// As [`Machine::advance`].
    pub(super) fn advance(&mut self, m: &mut Machine<'_>) -> Flow<bool> {
        let Some(step) = m.tape.step(m.position) else {
            self.return_to_caller(m);
            return m.advance();
        };
        // A call may overwrite the start of its own statement, if it is recursive.
        let here = stamp_of(m, step);
        m.advance()?;
        self.follow(m, step, here).map(|()| true)
    }

    fn follow(&mut self, m: &mut Machine<'_>, step: &Step, here: Stamp) -> Flow {
        let statement = || step.stop.and_then(|stop| m.code.stops.all[stop].statement()).map(|stm| &stm.exp);
        match &step.action {
            Action::Scalar { to, .. } => self.words[*to] = here,
            Action::Move { to: Slot::Word(to), from } => self.words[*to] = self.words[from.index()].or(here),
            Action::Read { to: Slot::Word(to), .. } if matches!(statement(), Some(Exp::Index(..))) => {
                self.words[*to] = here
            }
            Action::Read { to: Slot::Word(to), from } => {
                let element = m.target(from, Outside::IsDropped).ok().flatten();
                self.words[*to] = element.map_or(here, |it| it.buffer.stamp(it.layout.offset).or(here));
            }
            Action::Write(Write { to, value, purpose, .. }) => {
                let Some(target) = m.target(to, Outside::IsDropped)? else { return Ok(()) };
                match (purpose, value) {
                    // The latest stop has the index and the value: it is an `update_acc`, or the results of an iteration.
                    (Purpose::Contribution(_), _) => {
                        stamp_all(&target, Stamp::at(m.clock.now.saturating_sub(1)))
                    }
                    _ if matches!(statement(), Some(Exp::Update { .. } | Exp::FlatUpdate { .. })) => {
                        stamp_all(&target, here)
                    }
                    (_, Slot::Word(value)) => stamp_all(&target, self.words[*value].or(here)),
                    _ => {}
                }
            }
            Action::Array(ArrayAction { to, kind }) => match kind {
                ArrayKind::New { .. }
                | ArrayKind::Elements(_)
                | ArrayKind::Fill { value: Slot::Word(_), .. } => stamp_all(m.array(*to), here),
                ArrayKind::Counting { .. } if !m.array(*to).buffer.is_writable() => {
                    let buffer =
                        Buffer::counting_with(&m.heap, here).map_err(|refusal| refusal.of("an `iota`"))?;
                    m.array_mut(*to).buffer = buffer.into();
                }
                _ => {}
            },
            Action::Call { routine, args, .. } => {
                let routine = &m.code.routines[*routine];
                if m.calls.last().is_some_and(|call| call.saved.is_some()) {
                    self.saved.extend_from_slice(&self.words[routine.words.clone()]);
                }
                self.put(&routine.params, self.take(args), here);
            }
            Action::Accumulate { certificate, args, .. } => self.put(
                &m.code.accumulators[m.words[*certificate].bits as usize].params,
                self.take(args),
                here,
            ),
            _ => {}
        }
        Ok(())
    }

    fn return_to_caller(&mut self, m: &Machine<'_>) {
        let Some((call, step)) = m.calls.last().and_then(|call| Some((call, m.tape.step(call.position)?)))
        else {
            return;
        };
        let Action::Call { routine, to, .. } = &step.action else { return };
        let routine = &m.code.routines[*routine];
        let results = self.take(&routine.results);
        if call.saved.is_some() {
            let kept = self.saved.len() - routine.words.len();
            self.words[routine.words.clone()].copy_from_slice(&self.saved[kept..]);
            self.saved.truncate(kept);
        }
        self.put(to, results, Stamp::at(m.clock.now.saturating_sub(1)));
    }

    fn take(&self, slots: &[Slot]) -> Vec<Stamp> {
        slots
            .iter()
            .map(|slot| if let Slot::Word(word) = slot { self.words[*word] } else { Stamp::default() })
            .collect()
    }

    fn put(&mut self, slots: &[Slot], stamps: Vec<Stamp>, otherwise: Stamp) {
        for (slot, stamp) in slots.iter().zip(stamps) {
            if let Slot::Word(word) = slot {
                self.words[*word] = stamp.or(otherwise);
            }
        }
    }
}

/// That of the statement to which the step belongs.
fn stamp_of(m: &Machine<'_>, step: &Step) -> Stamp {
    step.stop.map_or(Stamp::default(), |stop| Stamp::at(m.words[m.code.stops.all[stop].started].bits))
}

/// The elements count on from that of the stamp.
fn stamp_all(array: &Array, mut stamp: Stamp) {
    let Ok(()) = array.layout.zip::<std::convert::Infallible>(&array.layout, &mut |position, _| {
        array.buffer.set_stamp(position, stamp);
        stamp.element += 1;
        Ok(())
    });
}
