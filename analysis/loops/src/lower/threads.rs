//! Shares a loop among threads, each of which runs *chunks* of its iterations. That is no pass on loops, since the partial
//! results of chunks are combined by operators that only the core IR has.
//!
//! A chunk borrows every array from outside, so no reference count is ever shared between threads.

use std::collections::BTreeSet;
use std::rc::Rc;

use ir::{LevelKind, Name, Operand, PrimType, Scalar, Symbol};
use itertools::Itertools;

use super::accumulate::Accumulator;
use super::counted::Span;
use super::nest::Nest;
use super::statement_kinds::has_nest;
use super::view::View;
use super::work::Work;
use super::{Lowering, Value};
use crate::code::{Expr, Index, Kind, Op, Share};

/// A loop whose outer one turns out too short to share can be shared instead, but no deeper one.
const DEEPEST: usize = 2;
/// A loop that is known to do less is not worth a function of its own.
const TINY_WORK: f64 = 1000.0;
/// The default for `threads.min_work`. Starting and joining threads costs about a tenth of this.
const MIN_WORK: i64 = 100_000;

/// A loop that is being shared.
pub(super) struct Chunks {
    /// It is 1 if the loop turns out too small, or if all threads are busy.
    pub(super) count: Index,
    width: Index,
    /// The accumulators of `with_acc` that the loop uses, and the copies for chunks other than the first.
    accumulators: Vec<(usize, Vec<View>)>,
}

impl Lowering<'_> {
    /// The number of the parameter for the least work that is shared.
    pub(super) fn min_work(&mut self) -> usize {
        self.params.number(ir::TuningParam::user(Symbol::from("threads.min_work")), MIN_WORK)
    }

    pub(super) fn may_share(&self, nest: &Nest<'_>) -> bool {
        self.threads && self.depth_of_sharing < DEEPEST && nest.level != Some(LevelKind::InBlock)
    }

    /// Starts to share the dimension of the nest that follows `outer`, unless that cannot pay. `private` are
    /// the histograms that each chunk needs a copy of.
    pub(super) fn split(
        &mut self,
        nest: &Nest<'_>,
        outer: &[Index],
        private: &[&Accumulator],
    ) -> Option<Chunks> {
        if !self.may_share(nest) {
            return None;
        }
        let sizes = &nest.sizes[outer.len()..];
        let width = Some(self.index(sizes[0])).filter(|width| !width.is(1))?;
        let size = |size: Operand| self.known_size(size);
        let work: Work = nest.bodies().map(|body| Work::of(body, &size)).sum();
        let work = work.times(sizes.iter().copied().map(size));
        if work.is_surely_below(TINY_WORK) {
            return None;
        }
        let mut handles = BTreeSet::new();
        let operators = nest.writes.iter().flat_map(|(target, _)| &target.operator).flat_map(ir::free_names);
        self.find_accumulators(nest.free_names().into_iter().chain(operators).collect(), &mut handles);
        handles.retain(|&handle| self.accumulators[handle].operator.is_some());
        let copied = handles.iter().map(|&handle| &*self.accumulators[handle]).chain(private.iter().copied());
        let per_copy = copied.flat_map(|target| &target.arrays);
        let per_copy: Work =
            per_copy.map(|array| Work::from(1.0).times(array.shape.iter().cloned().map(Some))).sum();
        let has_inner = self.depth_of_sharing + 1 < DEEPEST
            && (sizes.len() > 1 || nest.body.stms.iter().any(|stm| has_nest(stm)));
        let (min_work, out) = (self.min_work(), &mut self.out);
        let args = vec![
            out.index("width", &width),
            work.compute(out),
            out.op(Op::Param(min_work), PrimType::I64, &[]),
            per_copy.compute(out),
            Scalar::bool(has_inner).into(),
        ];
        let count = out.define("chunks", PrimType::I64, Expr::Op(Op::Chunks, args)).into();

        let mut chunks = Chunks { count, width, accumulators: Vec::new() };
        for handle in handles {
            let copies = self.allocate_copies(&self.accumulators[handle].clone(), &chunks);
            chunks.accumulators.push((handle, copies));
        }
        Some(chunks)
    }

    /// Runs every chunk, and then merges their accumulators. `inside` gets the number and span of a chunk.
    pub(super) fn share(&mut self, chunks: &Chunks, inside: impl FnOnce(&mut Self, &Index, &Span)) {
        let originals =
            chunks.accumulators.iter().map(|&(handle, _)| self.accumulators[handle].clone()).collect_vec();
        let shared = || chunks.accumulators.iter().zip(&originals);
        self.share_first(&chunks.count, chunks, |this, chunk, span| {
            for ((handle, copies), original) in shared() {
                this.accumulators[*handle] = Rc::new(this.copy_for_chunk(original, copies, chunk));
            }
            inside(this, chunk, span);
        });
        shared().for_each(|((handle, _), original)| self.accumulators[*handle] = original.clone());
        shared().for_each(|((_, copies), original)| self.merge_copies(original, copies));
    }

    /// Lowers a chunk, or what combines the results of chunks. Each is another copy of the operators, so
    /// both count towards [`DEEPEST`].
    pub(super) fn deeper(&mut self, inside: impl FnOnce(&mut Self)) {
        self.depth_of_sharing += 1;
        inside(self);
        self.depth_of_sharing -= 1;
    }

    /// Runs only the first `count` chunks, which must not update an accumulator.
    pub(super) fn share_first(
        &mut self,
        count: &Index,
        chunks: &Chunks,
        inside: impl FnOnce(&mut Self, &Index, &Span),
    ) {
        let [count, all, width] = [count, &chunks.count, &chunks.width].map(|it| self.out.index("count", it));
        let chunk = self.out.supply.var("chunk", PrimType::I64);
        let outer = self.chunk.replace(chunk);
        let body = self.scoped(|this| {
            let [start, end] = [("start", 0), ("end", 1)].map(|(label, further)| {
                let chunk = this.out.index("next", &(Index::from(chunk) + further.into()));
                this.out
                    .define(label, PrimType::I64, Expr::Op(Op::ChunkStart, vec![chunk, all, width]))
                    .into()
            });
            this.deeper(|this| inside(this, &chunk.into(), &Span { start, end }));
        });
        self.chunk = outer;
        self.out.push(Kind::Share(Box::new(Share { count, chunk, captures: Vec::new(), body })));
    }

    /// Those that the names stand for, and those that their operators use.
    fn find_accumulators(&self, names: Vec<Name>, handles: &mut BTreeSet<usize>) {
        for value in names.iter().filter_map(|name| self.values.get(&name.tag)) {
            if let &Value::Acc(handle) = value
                && handles.insert(handle)
            {
                let operator = &self.accumulators[handle].operator;
                self.find_accumulators(operator.iter().flat_map(ir::free_names).collect(), handles);
            }
        }
    }
}
