//! Works out the depth of a run.
//!
//! It is computed like any other value: branches and functions yield theirs as one more result, loops add up those of
//! their iterations, and parallel loops take the greatest. Most of it is known before the run, and costs no step.

use ir::prim::{BinKind, BuiltinKind};
use ir::{Match, PrimType, Rep};

use super::{Compiler, Executor};
use crate::step::{End, ScalarOp, Slot};

/// A depth, as the sum of a constant and some words.
#[derive(Default)]
pub(in crate::compile) struct Chain {
    constant: u64,
    words: Vec<usize>,
}

/// The depth of a repetition's iterations.
pub(in crate::compile) enum Iterations {
    Each(u64),
    /// Each iteration ends by folding its depth into the word `running`. It computes that from the `terms`.
    Folded {
        running: usize,
        terms: Vec<usize>,
    },
}

impl Iterations {
    pub(in crate::compile) fn running(&self) -> Option<usize> {
        if let Iterations::Folded { running, .. } = *self { Some(running) } else { None }
    }

    pub(in crate::compile) fn terms(&self) -> &[usize] {
        if let Iterations::Folded { terms, .. } = self { terms } else { &[] }
    }
}

impl Compiler<'_> {
    /// Whether SOACs and operations on whole arrays do one element after the other here.
    pub(in crate::compile) fn is_sequential(&self) -> bool {
        self.profiler.context.executor == Executor::GpuThread
            || matches!(self.profiler.rep, Some(Rep::Seq | Rep::SeqMem))
    }

    pub(super) fn deepen_by(&mut self, depth: u64) {
        self.profiler.chain.constant += depth;
    }

    pub(super) fn deepen_by_word(&mut self, depth: usize) {
        self.profiler.chain.words.push(depth);
    }

    /// By the levels of a tree that combines so many values.
    pub(super) fn deepen_by_tree(&mut self, width: usize) {
        if self.is_sequential() {
            return;
        }
        let [one, bits, zeros] = [self.literal(1), self.literal(64), self.new_word()];
        let some = self.arithmetic(BinKind::SMax, width, one);
        let last = self.arithmetic(BinKind::Sub, some, one);
        self.compute(ScalarOp::Builtin(BuiltinKind::Clz.at(PrimType::I64)), zeros, &[last]);
        let levels = self.arithmetic(BinKind::Sub, bits, zeros);
        self.deepen_by_word(levels);
    }

    /// The slot for the depth of a call, which follows its other results.
    pub(in crate::compile) fn depth_result(&mut self) -> Option<Slot> {
        self.is_profiled().then(|| {
            let depth = self.new_word();
            self.deepen_by_word(depth);
            Slot::Word(depth)
        })
    }

    /// The same for a branch.
    pub(in crate::compile) fn depth_result_of(&mut self, match_: &Match) -> Option<Slot> {
        if match_.bodies().all(|body| body.stms.is_empty()) { None } else { self.depth_result() }
    }

    /// The results that `f` yields, and then their depth if it is `wanted`.
    pub(in crate::compile) fn with_depth(
        &mut self,
        wanted: bool,
        f: impl FnOnce(&mut Self) -> Vec<Slot>,
    ) -> Vec<Slot> {
        let (mut results, chain) = self.chain_of(f);
        results.extend(wanted.then(|| Slot::Word(self.total(&chain))));
        results
    }

    /// `f` emits an iteration. The depths of the iterations are combined by `fold`.
    pub(in crate::compile) fn with_iteration_depth<T>(
        &mut self,
        end: End,
        fold: BinKind,
        f: impl FnOnce(&mut Self) -> T,
    ) -> (T, Iterations) {
        let (value, chain) = self.chain_of(f);
        if chain.words.is_empty() && (chain.constant == 0 || matches!(end, End::At(_))) {
            return (value, Iterations::Each(chain.constant));
        }
        let (running, depth) = (self.new_word(), self.total(&chain));
        self.compute(ScalarOp::Binary(fold.at(PrimType::I64)), running, &[running, depth]);
        (value, Iterations::Folded { running, terms: chain.words })
    }

    /// Comes right before the repetition.
    pub(in crate::compile) fn deepen_by_iterations(
        &mut self,
        iterations: &Iterations,
        end: End,
        fold: BinKind,
    ) {
        let depth = match (iterations, end) {
            (Iterations::Each(0), _) | (Iterations::Each(_), End::Unless(_)) => return,
            (&Iterations::Each(each), End::At(bound)) => {
                let [zero, one, each] = [0, 1, each].map(|bits| self.literal(bits));
                let all = self.arithmetic(BinKind::SMax, bound, zero);
                let chained =
                    if fold == BinKind::Add { all } else { self.arithmetic(BinKind::SMin, all, one) };
                self.arithmetic(BinKind::Mul, chained, each)
            }
            (&Iterations::Folded { running, .. }, _) => {
                let zero = self.literal(0);
                self.assign(&[Slot::Word(running)], &[Slot::Word(zero)]);
                running
            }
        };
        self.deepen_by_word(depth);
    }

    pub(super) fn chain_of<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> (T, Chain) {
        let outer = std::mem::take(&mut self.profiler.chain);
        let value = f(self);
        (value, std::mem::replace(&mut self.profiler.chain, outer))
    }

    fn total(&mut self, chain: &Chain) -> usize {
        let constant = self.literal(chain.constant);
        chain.words.iter().fold(constant, |sum, &word| self.arithmetic(BinKind::Add, sum, word))
    }
}
