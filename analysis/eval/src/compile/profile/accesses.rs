//! Puts a probe before each access whose stride is of interest.

use ir::*;

use super::{Compiler, Executor};
use crate::profile::{Access, Address, Probe, Stride};
use crate::step::{Action, Picks, Selection, Slot};

impl Compiler<'_> {
    /// Comes at the start of an iteration of a SOAC or a loop. On a GPU only threads have neighbours.
    pub(in crate::compile) fn enter_iteration(&mut self, index: usize) {
        if self.is_profiled() && !self.is_profiled_for_gpu() {
            self.profiler.context.thread = Some(index);
        }
    }

    /// Comes at the start of the body of a kernel.
    pub(in crate::compile) fn enter_thread(&mut self, kernel: &Kernel) {
        if !self.is_profiled() || kernel.level.kind == LevelKind::Block {
            return;
        }
        if kernel.level.kind != LevelKind::Multicore {
            self.hand_over_to(Executor::GpuThread);
        }
        self.profiler.context.thread = kernel.neighbour_index().map(|index| self.variable(index).index());
    }

    /// What a call from parallel code passes after its arguments: the index of its thread, and a digest of all others.
    pub(in crate::compile) fn neighbour_arguments(&mut self) -> Vec<Slot> {
        if self.profiler.context.executor == Executor::Host {
            return Vec::new();
        }
        let [zero, prime] = [0, 1_000_003].map(|bits| self.literal(bits));
        let thread = self.profiler.context.thread.unwrap_or(zero);
        let digest = self.other_indices(thread).into_iter().reduce(|all, next| self.scaled(all, prime, next));
        vec![Slot::Word(thread), Slot::Word(digest.unwrap_or(zero))]
    }

    /// Starts a function that this executor calls, and yields the slots for the [`Compiler::neighbour_arguments`].
    pub(in crate::compile) fn enter_function(&mut self, executor: Executor) -> Vec<Slot> {
        self.profiler.context = super::Context { executor, ..Default::default() };
        if executor == Executor::Host {
            return Vec::new();
        }
        let (index, digest) = (self.new_word(), self.new_word());
        self.profiler.context.indices.push(digest);
        self.profiler.context.thread = Some(index);
        vec![Slot::Word(index), Slot::Word(digest)]
    }

    /// Comes before the expression. A copy counts as one read, of the first element of its source.
    pub(super) fn probe_copied_arrays(&mut self, exp: &Exp) {
        let sources = match exp {
            Exp::Replicate(_, Operand::Var(source))
            | Exp::Manifest(source, _)
            | Exp::Update { value: Operand::Var(source), .. }
            | Exp::FlatUpdate { value: Operand::Var(source), .. } => std::slice::from_ref(source),
            Exp::Concat { arrays, .. } => arrays,
            _ => &[],
        };
        for &source in sources {
            if self.lookup(source).1.is_array() {
                self.probe(&self.at(source, &[]), false);
            }
        }
    }

    /// Comes before the first element of the selection is touched.
    pub(in crate::compile) fn probe(&mut self, selection: &Selection, is_write: bool) {
        let Some((thread, array)) = self.profiler.context.thread.zip(selection.name) else {
            return;
        };
        let memory = self.lookup(array).1.memory();
        let space =
            match memory.and_then(|memory| memory.block.as_var()).map(|block| &self.lookup(block).1.kind) {
                Some(TypeKind::Mem(space)) if space.is_registers() => return,
                Some(&TypeKind::Mem(Space::Named(space))) => Some(space),
                _ => None,
            };
        let address = memory.map_or(Address::InBufferOf(selection.array), |Memory { index, .. }| {
            let mut words = TagMap::default();
            for_each_name(self.lookup(array).1, |name| {
                if let Slot::Word(word) = self.variable(name) {
                    words.insert(name.tag, word);
                }
            });
            Address::InBlock(index.clone(), words)
        });
        let starts = match &selection.picks {
            Picks::Indices(indices) => indices.clone(),
            Picks::Spans(spans) => spans.iter().map(|&(start, _)| start).collect(),
            Picks::Flat(offset, _) => vec![*offset],
        };
        let (place, stride) = (self.place, Stride::Unmeasured);
        let access = Access { place, array, is_write, space, count: 0, stride };
        let ((number, visits), other_indices) =
            (self.profiler.plan.add_access(access), self.other_indices(thread));
        self.emit(Action::Probe(Box::new(Probe { number, visits, thread, other_indices, starts, address })));
    }

    fn other_indices(&self, thread: usize) -> Vec<usize> {
        self.profiler.context.indices.iter().copied().filter(|&index| index != thread).collect()
    }
}
