//! The repetitions that loops, SOACs and kernels are made of.

use ir::Binding;
use ir::prim::BinKind;

use super::Compiler;
use super::profile::Executor;
use crate::step::{Action, Commit, End, Loop, Parallel, Slot, Step};

/// Each dimension of a kernel or an operator is a repetition, so the parser's limit does not bound these.
const DEEPEST_REPETITION: usize = 2000;

/// Where the commit of a parallel loop starts, and what it does.
pub(super) struct Handover(usize, Commit);

/// Whether the language lets the iterations of a parallel loop commit in any order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Commits {
    InAnyOrder,
    InOrder,
}

impl<'a> Compiler<'a> {
    /// Repeats the steps that `f` emits, which gets the slot of the index.
    pub(super) fn repeat(
        &mut self,
        binding: Option<&'a Binding>,
        end: End,
        mut params: Vec<Slot>,
        f: impl FnOnce(&mut Self, usize),
    ) {
        let index = self.new_word();
        let Some((body, ((), depths))) = self.iteration(|this| {
            this.bind_index(binding, index);
            this.with_iteration_depth(end, BinKind::Add, |this| f(this, index))
        }) else {
            return;
        };
        self.deepen_by_iterations(&depths, end, BinKind::Add);
        params.extend(depths.running().map(Slot::Word));
        let name = binding.map(|binding| binding.name);
        let loop_ = Loop { index, shown_index: index, name, end, body, params, parallel: None };
        self.emit(Action::Loop(Box::new(loop_)));
    }

    /// Repeats for each index of a shape. `f` gets `indices` with the new ones added.
    pub(super) fn repeat_over(
        &mut self,
        shape: &[usize],
        indices: &[usize],
        f: &mut dyn FnMut(&mut Self, &[usize]),
    ) {
        let Some((&bound, rest)) = shape.split_first() else { return f(self, indices) };
        self.repeat(None, End::At(bound), Vec::new(), |this, index| {
            this.repeat_over(rest, &[indices, &[index]].concat(), f)
        });
    }

    /// As [`Compiler::repeat`], for iterations that do not depend on one another until they commit.
    pub(super) fn in_parallel(
        &mut self,
        binding: Option<&'a Binding>,
        bound: usize,
        commits: Commits,
        f: impl FnOnce(&mut Self, usize) -> Handover,
    ) {
        let (index, permutation) = (self.new_word(), self.permutation(bound, commits));
        let shown_index = if permutation.is_some() { self.new_word() } else { index };
        let (end, fold) = (End::At(bound), if self.is_sequential() { BinKind::Add } else { BinKind::SMax });
        self.parallel_depth += 1;
        let iteration = self.iteration(|this| {
            if let Some(permutation) = permutation {
                this.read(Slot::Word(shown_index), this.within(permutation, &[index]));
            }
            this.bind_index(binding, shown_index);
            this.hand_over_to(Executor::Task);
            this.with_iteration_depth(end, fold, |this| f(this, shown_index))
        });
        self.parallel_depth -= 1;
        let Some((body, (Handover(commit_start, mut commit), depths))) = iteration else { return };
        self.deepen_by_iterations(&depths, end, fold);
        let is_map = matches!(&commit, Commit::Simple { running } if running.is_empty());
        match &mut commit {
            Commit::Simple { running } => running.extend(depths.running()),
            Commit::Serial { values, .. } => values.extend(
                permutation.map(|_| shown_index).iter().chain(depths.terms()).copied().map(Slot::Word),
            ),
        }
        let parallel = (!self.settings.stops).then(|| {
            self.parallel_loops += 1;
            Parallel { number: self.parallel_loops - 1, commit_start, commit, is_map, retry: self.new_word() }
        });
        let name = binding.map(|binding| binding.name);
        let loop_ = Loop { index, shown_index, name, end, body, params: Vec::new(), parallel };
        self.emit(Action::Loop(Box::new(loop_)));
    }

    /// All that passes between iterations from here on are contributions, and the `running` words.
    pub(super) fn commit_simply(&self, running: Vec<usize>) -> Handover {
        Handover(self.steps.len(), Commit::Simple { running })
    }

    pub(super) fn nothing_to_commit(&self) -> Handover {
        self.commit_simply(Vec::new())
    }

    /// What follows runs for one iteration at a time, and needs only the `values` of what came before.
    pub(super) fn commit_serially(&mut self, values: &[Slot]) -> Handover {
        Handover(self.steps.len(), Commit::Serial { values: values.to_vec(), queue: self.new_object() })
    }

    fn bind_index(&mut self, binding: Option<&'a Binding>, index: usize) {
        if self.is_profiled() {
            self.profiler.context.indices.push(index);
        }
        if let Some(binding) = binding {
            self.share(binding, Slot::Word(index));
            self.observe(binding);
        }
    }

    fn iteration<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> Option<(Vec<Step>, T)> {
        if self.depth == DEEPEST_REPETITION {
            self.refuse(format!("loops and dimensions nest more than {DEEPEST_REPETITION} deep here"));
            return None;
        }
        let context = self.profiler.context.clone();
        self.depth += 1;
        let iteration = self.scoped(|this| this.nested(f));
        self.depth -= 1;
        self.profiler.context = context;
        Some(iteration)
    }
}
