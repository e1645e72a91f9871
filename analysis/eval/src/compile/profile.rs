//! Adds the steps that count what a run does. All of this emits nothing unless the run is profiled.

mod accesses;
mod bytes;
mod depth;

use std::sync::Arc;

use ir::prim::BinKind;
use ir::*;

use self::depth::Chain;
use super::Compiler;
use crate::profile::{Meter, MeterKind, Plan, Quantity};
use crate::step::Action;

#[derive(Default)]
pub(super) struct Profiler {
    /// `None` unless the run is profiled.
    pub(super) rep: Option<Rep>,
    pub(super) plan: Plan,
    pub(super) context: Context,
    /// Of the steps that are being emitted, since the start of their iteration, branch or function.
    chain: Chain,
}

/// What surrounds the steps that are being emitted.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub(super) executor: Executor,
    /// The words with the indices of the repetitions.
    pub(super) indices: Vec<usize>,
    /// The one of those between whose neighbouring values strides are measured.
    thread: Option<usize>,
}

/// A function is compiled once for each of these that calls it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Executor {
    #[default]
    Host,
    /// An iteration that may have parallel work of its own: of a SOAC, a multicore kernel or a thread block.
    Task,
    GpuThread,
}

impl<'a> Compiler<'a> {
    pub(super) fn is_profiled(&self) -> bool {
        self.profiler.rep.is_some()
    }

    pub(super) fn is_profiled_on_host(&self) -> bool {
        self.is_profiled() && self.profiler.context.executor == Executor::Host
    }

    fn is_profiled_for_gpu(&self) -> bool {
        self.profiler.rep.is_some_and(Rep::is_gpu)
    }

    /// Until the current iteration or statement ends.
    pub(super) fn hand_over_to(&mut self, executor: Executor) {
        if self.is_profiled() && self.profiler.context.executor != Executor::GpuThread {
            self.profiler.context.executor = executor;
        }
    }

    /// For steps that run elsewhere than where they are emitted. They have no neighbours, and add no depth.
    pub(super) fn apart(&mut self, f: impl FnOnce(&mut Self)) {
        let context = self.profiler.context.clone();
        self.profiler.context.thread = None;
        self.hand_over_to(Executor::Task);
        self.chain_of(f);
        self.profiler.context = context;
    }

    /// Comes before the statements, or before a short cut that does their work.
    pub(super) fn count_statements(&mut self, stms: &[Arc<Stm>]) {
        if self.is_profiled() && !stms.is_empty() {
            let counter = self.profiler.plan.add_body(stms.iter().map(|stm| stm.id).collect());
            let amount = self.literal(stms.len() as u64);
            self.meter(MeterKind::Work, counter, amount);
            self.deepen_by(stms.len() as u64);
        }
    }

    /// `f` emits the statement.
    pub(super) fn counting(&mut self, stm: &'a Stm, f: impl FnOnce(&mut Self)) {
        if !self.is_profiled() {
            return f(self);
        }
        let (context, is_kernel) = (self.profiler.context.clone(), self.counts_as_kernel(&stm.exp));
        let nothing = self.literal(0);
        if is_kernel {
            self.count(MeterKind::Open, Quantity::KernelWork, nothing);
        }
        self.probe_copied_arrays(&stm.exp);
        f(self);
        self.profiler.context = context;
        self.count_iterations(&stm.exp, is_kernel);
        if is_kernel {
            self.count_launch(&stm.exp);
            self.count(MeterKind::Close, Quantity::KernelWork, nothing);
        }
        self.count_bytes(stm);
        // A `unit` has no value to fetch.
        if let (Exp::Index(..), [Binding { ty, .. }]) = (&stm.exp, &stm.pattern[..])
            && ty.is_prim()
            && ty.element() != Some(PrimType::Unit)
        {
            self.count_host_read();
        }
    }

    fn counts_as_kernel(&self, exp: &Exp) -> bool {
        match exp.as_op() {
            Some(Op::Kernel(_) | Op::Gpu { .. }) if self.is_profiled_for_gpu() => self.is_profiled_on_host(),
            _ if self.is_profiled_for_gpu() => false,
            Some(op) => matches!(op, Op::Soac(_) | Op::Kernel(_) | Op::Par { .. }),
            None => matches!(exp, Exp::Loop(_)),
        }
    }

    /// The compiler's executables skip a kernel whose grid is empty, and a scan of nothing.
    fn count_launch(&mut self, exp: &Exp) {
        let factors = match exp.as_op() {
            Some(Op::Kernel(kernel)) if self.is_profiled_for_gpu() => {
                match (&kernel.kind, &kernel.level.grid) {
                    (KernelKind::Scan(..), _) | (_, None) => &kernel.sizes[..],
                    (_, Some(grid)) => grid,
                }
            }
            _ => &[],
        };
        let (extent, one) = (self.product(factors), self.literal(1));
        let launches = self.arithmetic(BinKind::SMin, extent, one);
        self.count(MeterKind::Add, Quantity::Launches, launches);
    }

    fn count_iterations(&mut self, exp: &Exp, is_kernel: bool) {
        let threads = match (exp, exp.as_op()) {
            (_, Some(Op::Soac(soac))) => self.count_soac(soac),
            (_, Some(Op::Kernel(kernel))) => self.count_kernel(kernel),
            (_, Some(Op::Par { parallel, .. })) => self.count_kernel(parallel),
            (_, Some(Op::Gpu { .. })) => self.literal(1),
            (Exp::Loop(loop_), _) if let LoopForm::For { bound, .. } = loop_.form => self.word(bound),
            _ => return,
        };
        if is_kernel {
            self.count(MeterKind::Add, Quantity::Threads, threads);
        }
    }

    /// Comes at the start of each iteration of a `while` loop, whose length nothing else gives.
    pub(super) fn count_while_iteration(&mut self) {
        if self.is_profiled() && !self.is_profiled_for_gpu() {
            let one = self.literal(1);
            self.count(MeterKind::Add, Quantity::Threads, one);
        }
    }

    /// Yields the word with its number of iterations.
    fn count_soac(&mut self, soac: &Soac) -> usize {
        let width = self.word(soac.width);
        self.count(MeterKind::Work, Quantity::Elements, width);
        match &soac.kind {
            SoacKind::Screma { scans, reductions, .. } if scans.is_empty() && reductions.is_empty() => {}
            SoacKind::Screma { .. } | SoacKind::Hist(_) => self.deepen_by_tree(width),
            SoacKind::Scatter(_) | SoacKind::Stream { .. } | SoacKind::FlatMap => {}
        }
        width
    }

    /// Yields the word with its number of threads.
    fn count_kernel(&mut self, kernel: &Kernel) -> usize {
        let iterations = self.product(&kernel.sizes);
        self.count(MeterKind::Work, Quantity::Elements, iterations);
        if let Some(&last) = kernel.sizes.last().filter(|_| kernel.kind != KernelKind::Map) {
            let width = self.word(last);
            self.deepen_by_tree(width);
        }
        match kernel.level.grid.filter(|_| kernel.level.kind == LevelKind::Block) {
            Some([_, block_size]) => self.product(&[&kernel.sizes[..], &[block_size]].concat()),
            None => iterations,
        }
    }

    fn count_host_read(&mut self) {
        if self.is_profiled_for_gpu() && self.is_profiled_on_host() {
            let one = self.literal(1);
            self.count(MeterKind::Add, Quantity::HostReads, one);
        }
    }

    pub(super) fn count_comparison(&mut self, param: TuningParam, setting: i64, value: Operand) {
        if self.is_profiled() {
            let (statement, value) = (self.place.owner, self.word(value));
            self.infallible(move |m| m.meters.compare(statement, param, setting, m.words[value].bits as i64));
        }
    }

    /// For the current statement.
    fn count(&mut self, kind: MeterKind, quantity: Quantity, amount: usize) {
        let counter = self.profiler.plan.counter_of(self.place.owner, quantity);
        self.meter(kind, counter, amount);
    }

    fn meter(&mut self, kind: MeterKind, counter: usize, amount: usize) {
        self.emit(Action::Meter(Meter { kind, counter: counter as u32, amount: amount as u32 }));
    }

    fn product(&mut self, factors: &[Operand]) -> usize {
        let product = self.words(factors).into_iter().reduce(|x, y| self.arithmetic(BinKind::Mul, x, y));
        product.unwrap_or_else(|| self.literal(1))
    }
}
