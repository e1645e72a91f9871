//! The inner loop of the interpreter. It does jumps, and the usual case of the usual steps. For anything else it stops,
//! and the machine does that one step in full.

use ir::prim::BinKind;
use ir::{BinOp, PrimType};

use crate::array::Array;
use crate::buffer::Word;
use crate::debug::Clock;
use crate::machine::{Machine, Object};
use crate::profile::Meter;
use crate::step::{Action, Picks, Purpose, ScalarOp, Selection, Slot, Write};
use crate::strip::FEWEST_LANES;

/// Declares the instructions and the loop, with one instruction for each of the listed operations. So a single jump
/// leads to the code for such an operation at its type.
macro_rules! instructions {
    ($($name:ident: $kind:ident $ty:ident,)*) => {
        /// A `u32` is a slot, or a position on the tape.
        #[derive(Clone, Copy)]
        pub(crate) enum Instruction<'a> {
            $($name([u32; 3]),)*
            Scalar { op: ScalarOp, to: u32, operands: [u32; 3] },
            Move { to: u32, from: u32 },
            Select { to: u32, condition: u32, values: [u32; 2] },
            Assert(u32),
            /// Its step has something to do only if this word is undefined.
            IfUndefined(u32),
            Load { to: u32, array: u32, index: u32 },
            Store { value: u32, array: u32, index: u32 },
            LoadAt { to: u32, from: &'a Selection },
            StoreAt { value: u32, to: &'a Selection },
            Count(u32),
            Meter(Meter),
            /// Counts a visit in this counter, unless the next counter says that a sample is due.
            Probe(u32),
            Tick { stop: u32, started: u32 },
            Jump(u32),
            Unless { condition: u32, target: u32 },
            First { index: u32, bound: u32, end: u32 },
            Next { index: u32, bound: u32, head: u32, work: u32 },
            FirstWhile { index: u32, condition: u32, end: u32 },
            NextWhile { index: u32, condition: u32, head: u32, work: u32 },
            /// Starts an iteration of a parallel loop, which may be the first of a strip.
            Strip { index: u32, bound: u32, retry: u32, commit_at: u32, next_at: u32 },
            /// Comes before that, and goes straight to the commit if a strip has left scalars for it.
            Dequeue { index: u32, queue: u32, commit_at: u32 },
            Return,
            /// The machine must do the step.
            Step,
        }

        fn binary(op: BinOp, slots: [u32; 3]) -> Option<Instruction<'static>> {
            match (op.kind, op.ty) {
                $((BinKind::$kind, PrimType::$ty) => Some(Instruction::$name(slots)),)*
                _ => None,
            }
        }

        impl<const CAREFUL: bool> Slots<'_, CAREFUL> {
            /// Moves `position` on. `None` leaves the instruction to the machine.
            #[inline(always)]
            fn execute(&mut self, instruction: &Instruction<'_>, position: &mut usize) -> Option<()> {
                match *instruction {
                    $(Instruction::$name([to, x, y]) => {
                        self.scalar(ScalarOp::Binary(BinKind::$kind.at(PrimType::$ty)), to, [x, y, x])?
                    })*
                    _ => return self.execute_other(instruction, position),
                }
                *position += 1;
                Some(())
            }
        }
    };
}

instructions! {
    Add32: Add I32, Sub32: Sub I32, Mul32: Mul I32, Div32: SDiv I32, Mod32: SMod I32, Min32: SMin I32, Max32: SMax I32,
    And32: And I32, Or32: Or I32, Xor32: Xor I32, Shl32: Shl I32, LShr32: LShr I32, AShr32: AShr I32,
    Eq32: Eq I32, Lt32: SLt I32, Le32: SLe I32,
    Add64: Add I64, Sub64: Sub I64, Mul64: Mul I64, Div64: SDiv I64, Mod64: SMod I64, Min64: SMin I64, Max64: SMax I64,
    And64: And I64, Or64: Or I64, Xor64: Xor I64, Shl64: Shl I64, LShr64: LShr I64, AShr64: AShr I64,
    Eq64: Eq I64, Lt64: SLt I64, Le64: SLe I64,
    AddNw: AddNw I64, SubNw: SubNw I64, MulNw: MulNw I64, Quot64: SQuot I64, Rem64: SRem I64,
    FAdd32: FAdd F32, FSub32: FSub F32, FMul32: FMul F32, FDiv32: FDiv F32, FLt32: FLt F32, FLe32: FLe F32,
    FAdd64: FAdd F64, FSub64: FSub F64, FMul64: FMul F64, FDiv64: FDiv F64, FLt64: FLt F64, FLe64: FLe F64,
    LogAnd: LogAnd Bool, LogOr: LogOr Bool,
}

/// What instructions work on. Until a run has its first fault, no word is undefined and nothing need be `CAREFUL`.
struct Slots<'m, const CAREFUL: bool> {
    words: &'m mut [Word],
    objects: &'m [Object],
    runs: &'m mut [u64],
    counters: &'m mut [u64],
    clock: &'m mut Clock,
    /// The work that may be done before the next poll.
    fuel: i64,
}

impl<'a> Instruction<'a> {
    /// For a step without steps in it.
    pub(crate) fn of(action: &'a Action) -> Instruction<'a> {
        let only_index = |selection: &Selection| match &selection.picks {
            Picks::Indices(indices) if indices.len() == 1 => {
                Some((selection.array as u32, indices[0] as u32))
            }
            _ => None,
        };
        match *action {
            Action::Scalar { op, to, operands } => {
                let (to, operands) = (to as u32, operands.map(|slot| slot as u32));
                let own = if let ScalarOp::Binary(op) = op {
                    binary(op, [to, operands[0], operands[1]])
                } else {
                    None
                };
                own.unwrap_or(Instruction::Scalar { op, to, operands })
            }
            Action::Move { to: Slot::Word(to), from: Slot::Word(from) } => {
                Instruction::Move { to: to as u32, from: from as u32 }
            }
            Action::Assert { condition, .. } => Instruction::Assert(condition as u32),
            Action::Need { word, .. } | Action::Undefine { control: word, .. } => {
                Instruction::IfUndefined(word as u32)
            }
            Action::Read { to: Slot::Word(to), ref from } => match only_index(from) {
                Some((array, index)) => Instruction::Load { to: to as u32, array, index },
                None => Instruction::LoadAt { to: to as u32, from },
            },
            Action::Write(Write { purpose: Purpose::Contribution(Some(_)), .. }) => Instruction::Step,
            Action::Write(Write { ref to, value: Slot::Word(value), .. }) => match only_index(to) {
                Some((array, index)) => Instruction::Store { value: value as u32, array, index },
                None => Instruction::StoreAt { value: value as u32, to },
            },
            Action::Count(statement) => Instruction::Count(statement as u32),
            Action::Meter(meter) => Instruction::Meter(meter),
            Action::Probe(ref probe) => Instruction::Probe(probe.visits as u32),
            Action::Tick { stop, started } => {
                Instruction::Tick { stop: stop as u32, started: started as u32 }
            }
            _ => Instruction::Step,
        }
    }
}

impl Machine<'_> {
    /// Runs until an instruction needs the machine, or a poll is due.
    #[inline(never)]
    pub(crate) fn run_quickly<const CAREFUL: bool>(&mut self) {
        let (instructions, mut position) = (&self.tape.instructions[..], self.position);
        let (words, objects, runs) = (&mut self.words[..], &self.objects[..], &mut self.recording.runs[..]);
        let mut slots = Slots::<CAREFUL> {
            words,
            objects,
            runs,
            counters: &mut self.meters.counters,
            clock: &mut self.clock,
            fuel: self.fuel,
        };
        while slots.execute(&instructions[position], &mut position).is_some() {}
        (self.position, self.fuel) = (position, slots.fuel);
    }
}

impl<'m, const CAREFUL: bool> Slots<'m, CAREFUL> {
    #[inline(always)]
    fn execute_other(&mut self, instruction: &Instruction<'_>, position: &mut usize) -> Option<()> {
        let mut next = *position + 1;
        match *instruction {
            Instruction::Scalar { op, to, operands } => self.scalar(op, to, operands)?,
            Instruction::Move { to, from } => self.copy(to, from),
            Instruction::Select { to, condition, values } => {
                self.copy(to, values[usize::from(self.words[condition as usize].bits != 0)])
            }
            Instruction::Assert(condition) => drop(self.get(condition).filter(|&bits| bits != 0)?),
            Instruction::IfUndefined(word) => drop(self.get(word)?),
            Instruction::Load { to, array, index } => self.load(to, array as usize, &[index as usize])?,
            Instruction::Store { value, array, index } => {
                self.store(value, array as usize, &[index as usize])?
            }
            Instruction::LoadAt { to, from } => self.load(to, from.array, indices(from)?)?,
            Instruction::StoreAt { value, to } => self.store(value, to.array, indices(to)?)?,
            Instruction::Count(statement) => self.runs[statement as usize] += 1,
            Instruction::Meter(meter) => {
                meter.apply(self.counters, Meter::amount_of(self.words[meter.amount as usize].bits))
            }
            Instruction::Probe(visits) => {
                let due = self.counters[visits as usize + 1];
                *Some(&mut self.counters[visits as usize]).filter(|visits| **visits < due)? += 1;
            }
            Instruction::Tick { stop, started } => {
                (self.clock.allows(1) && !self.clock.is_armed(stop as usize)).then_some(())?;
                self.words[started as usize].bits = self.clock.now;
                self.clock.now += 1;
            }
            Instruction::Jump(target) => next = target as usize,
            Instruction::Unless { condition, target } if self.words[condition as usize].bits == 0 => {
                next = target as usize
            }
            Instruction::Unless { .. } => {}
            Instruction::First { index, bound, end } => {
                self.set(index, 0);
                if self.get(bound).is_none_or(|bound| bound as i64 <= 0) {
                    next = end as usize;
                }
            }
            Instruction::FirstWhile { index, condition, end } => {
                self.set(index, 0);
                if self.get(condition) != Some(1) {
                    next = end as usize;
                }
            }
            Instruction::Next { index, bound, head, work } => {
                if self.advance(index, work)? < self.words[bound as usize].bits {
                    next = head as usize;
                }
            }
            Instruction::NextWhile { index, condition, head, work } => {
                self.advance(index, work)?;
                if self.get(condition) == Some(1) {
                    next = head as usize;
                }
            }
            Instruction::Dequeue { index, queue, commit_at } => {
                if let Object::Queue(rest) = &self.objects[queue as usize]
                    && self.words[index as usize].bits > 0
                    && rest.has_only_scalars()
                    && rest.next_words(self.words, self.clock)
                {
                    next = commit_at as usize;
                }
            }
            Instruction::Strip { index, bound, retry, .. } => {
                let [index, bound, retry] = [index, bound, retry].map(|slot| self.words[slot as usize].bits);
                if bound >= FEWEST_LANES && (index == 0 || index >= retry) {
                    return None;
                }
            }
            _ => return None,
        }
        *position = next;
        Some(())
    }

    #[inline(always)]
    fn get(&self, slot: u32) -> Option<u64> {
        let word = &self.words[slot as usize];
        (!CAREFUL || word.fault == 0).then_some(word.bits)
    }

    #[inline(always)]
    fn set(&mut self, slot: u32, bits: u64) {
        let word = &mut self.words[slot as usize];
        word.bits = bits;
        if CAREFUL {
            word.fault = 0;
        }
    }

    #[inline(always)]
    fn copy(&mut self, to: u32, from: u32) {
        if CAREFUL {
            self.words[to as usize] = self.words[from as usize];
        } else {
            self.words[to as usize].bits = self.words[from as usize].bits;
        }
    }

    #[inline(always)]
    fn scalar(&mut self, op: ScalarOp, to: u32, [x, y, z]: [u32; 3]) -> Option<()> {
        self.set(to, op.plainly([self.get(x)?, self.get(y)?, self.get(z)?])?);
        Some(())
    }

    /// Ends an iteration, unless a poll is due, and yields the next index.
    #[inline(always)]
    fn advance(&mut self, index: u32, work: u32) -> Option<u64> {
        if self.fuel <= 0 {
            return None;
        }
        self.fuel -= i64::from(work);
        let word = &mut self.words[index as usize];
        word.bits += 1;
        Some(word.bits)
    }

    #[inline(always)]
    fn load(&mut self, to: u32, array: usize, indices: &[usize]) -> Option<()> {
        let (array, position) = self.element(array, indices)?;
        (!array.buffer.is_gap(position)).then(|| self.set(to, array.buffer.bits(position)))
    }

    #[inline(always)]
    fn store(&mut self, value: u32, array: usize, indices: &[usize]) -> Option<()> {
        let ((array, position), bits) = (self.element(array, indices)?, self.get(value)?);
        array.buffer.is_writable().then(|| array.buffer.set_bits(position, bits))
    }

    #[inline(always)]
    fn element(&self, array: usize, indices: &[usize]) -> Option<(&'m Array, i64)> {
        let Object::Array(array @ Array { placement: None, .. }) = &self.objects[array] else { return None };
        let position = array.layout.position(indices.iter().map(|&index| self.get(index as u32)))?;
        (array.layout.dims.len() == indices.len()).then_some((array, position))
    }
}

#[inline(always)]
fn indices(selection: &Selection) -> Option<&[usize]> {
    if let Picks::Indices(indices) = &selection.picks { Some(indices) } else { None }
}
