//! The steps laid out in a line, with jumps for branches and loops. So where a run is, is just a position and a list
//! of calls, which can be looked at and copied.

use crate::quick::Instruction;
use crate::step::{Action, Code, Commit, End, Loop, Slot, Step};

pub(crate) struct Tape<'a> {
    pub(crate) instructions: Vec<Instruction<'a>>,
    /// One for each instruction.
    sources: Vec<Source<'a>>,
    pub(crate) constants: usize,
    pub(crate) place_inputs: usize,
    /// Where each starts. They are in order.
    pub(crate) routines: Vec<usize>,
    pub(crate) accumulators: Vec<usize>,
    is_step_by_step: bool,
}

#[derive(Clone, Copy)]
struct Source<'a> {
    /// `None` for the end of a routine.
    step: Option<&'a Step>,
    /// The position of the branch or loop around it.
    parent: Option<u32>,
}

impl<'a> Tape<'a> {
    pub(crate) fn new(code: &'a Code) -> Tape<'a> {
        Tape::lay_out(code, false)
    }

    /// Leaves each step that moves a value to the machine, and has no strips.
    pub(crate) fn step_by_step(code: &'a Code) -> Tape<'a> {
        Tape::lay_out(code, true)
    }

    fn lay_out(code: &'a Code, is_step_by_step: bool) -> Tape<'a> {
        let (instructions, sources, constants, place_inputs, routines, accumulators) = Default::default();
        let mut tape =
            Tape { instructions, sources, constants, place_inputs, routines, accumulators, is_step_by_step };
        tape.constants = tape.routine(&code.constants);
        tape.place_inputs = tape.routine(&code.place_inputs);
        tape.accumulators = code.accumulators.iter().map(|it| tape.routine(&it.steps)).collect();
        tape.routines = code.routines.iter().map(|it| tape.routine(&it.steps)).collect();
        tape
    }

    #[inline]
    pub(crate) fn step(&self, position: usize) -> Option<&'a Step> {
        self.sources[position].step
    }

    /// The branches and loops around an instruction, innermost first.
    pub(crate) fn around(&self, position: usize) -> impl Iterator<Item = &'a Step> {
        let parent = |&position: &usize| self.sources[position].parent.map(|it| it as usize);
        std::iter::successors(parent(&position), parent).filter_map(|position| self.step(position))
    }

    /// `None` for the code of constants and of accumulators.
    pub(crate) fn routine_at(&self, position: usize) -> Option<usize> {
        self.routines.partition_point(|&start| start <= position).checked_sub(1)
    }

    fn routine(&mut self, steps: &'a [Step]) -> usize {
        let start = self.instructions.len();
        self.steps(steps, None);
        self.push(Instruction::Return, Source { step: None, parent: None });
        start
    }

    fn steps(&mut self, steps: &'a [Step], parent: Option<u32>) {
        for step in steps {
            let source = Source { step: Some(step), parent };
            match &step.action {
                Action::If { condition, arms, .. } => self.branch(*condition as u32, arms, source),
                Action::Loop(loop_) => self.loop_(loop_, source),
                Action::ShortCut(short_cut) => self.steps(&short_cut.full, parent),
                Action::Scalar { .. } | Action::Move { .. } | Action::Read { .. } | Action::Write(_)
                    if self.is_step_by_step =>
                {
                    self.push(Instruction::Step, source);
                }
                action => drop(self.push(Instruction::of(action), source)),
            }
        }
    }

    fn branch(&mut self, condition: u32, [then, otherwise]: &'a [Vec<Step>; 2], source: Source<'a>) {
        if let Some(([to, then], [same, otherwise])) = only_move(then).zip(only_move(otherwise))
            && to == same
            && !self.is_step_by_step
        {
            self.push(Instruction::Select { to, condition, values: [otherwise, then] }, source);
            return;
        }
        let test = self.push(Instruction::Step, source);
        self.steps(then, Some(test));
        let skip = self.push(Instruction::Step, source);
        self.steps(otherwise, Some(test));
        self.instructions[test as usize] = Instruction::Unless { condition, target: skip + 1 };
        self.instructions[skip as usize] = Instruction::Jump(self.end());
    }

    fn loop_(&mut self, loop_: &'a Loop, source: Source<'a>) {
        let (index, entry) = (loop_.index as u32, self.push(Instruction::Step, source));
        if let (Some(parallel), End::At(bound), false) = (&loop_.parallel, loop_.end, self.is_step_by_step) {
            let (work, commit) = loop_.body.split_at(parallel.commit_start);
            let inside = Source { parent: Some(entry), ..source };
            let queue =
                if let Commit::Serial { queue, .. } = parallel.commit { Some(queue as u32) } else { None };
            let dequeue = queue.map(|queue| (queue, self.push(Instruction::Step, inside)));
            let offer = self.push(Instruction::Step, inside);
            self.steps(work, Some(entry));
            let commit_at = self.end();
            self.steps(commit, Some(entry));
            if let Some((queue, position)) = dequeue {
                self.instructions[position as usize] = Instruction::Dequeue { index, queue, commit_at };
            }
            let (bound, retry) = (bound as u32, parallel.retry as u32);
            self.instructions[offer as usize] =
                Instruction::Strip { index, bound, retry, commit_at, next_at: self.end() };
        } else {
            self.steps(&loop_.body, Some(entry));
        }
        let (head, end, work) = (entry + 1, self.end() + 1, loop_.body.len() as u32 + 1);
        let (first, next) = match loop_.end {
            End::At(bound) => {
                let bound = bound as u32;
                (Instruction::First { index, bound, end }, Instruction::Next { index, bound, head, work })
            }
            End::Unless(condition) => {
                let condition = condition as u32;
                let next = Instruction::NextWhile { index, condition, head, work };
                (Instruction::FirstWhile { index, condition, end }, next)
            }
        };
        self.instructions[entry as usize] = first;
        self.push(next, Source { parent: Some(entry), ..source });
    }

    fn push(&mut self, instruction: Instruction<'a>, source: Source<'a>) -> u32 {
        self.instructions.push(instruction);
        self.sources.push(source);
        self.end() - 1
    }

    fn end(&self) -> u32 {
        self.instructions.len() as u32
    }
}

/// The target and the source, if the steps just move one scalar.
fn only_move(steps: &[Step]) -> Option<[u32; 2]> {
    let [Step { action: Action::Move { to: Slot::Word(to), from: Slot::Word(from) }, .. }] = steps else {
        return None;
    };
    Some([*to as u32, *from as u32])
}
