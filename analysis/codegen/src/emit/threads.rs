//! Shares a loop among threads: its body becomes a C function that runs one *chunk* of the iterations.
//!
//! The function borrows every array that it gets, so no reference count is ever shared between threads.

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use ir::{LevelKind, Name, Operand, Symbol};
use itertools::Itertools;

use super::accumulate::Accumulator;
use super::captures::Captures;
use super::counted::Span;
use super::nest::Nest;
use super::{Emitter, Value};
use crate::index::Index;
use crate::statement_kinds::has_nest;
use crate::view::View;
use crate::work::Work;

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
    captures: Captures,
}

impl Chunks {
    pub(super) fn capture<'a>(&mut self, views: impl IntoIterator<Item = &'a View>) {
        views.into_iter().for_each(|view| self.captures.view(view));
    }
}

impl Emitter<'_> {
    /// C for the least work that is shared.
    pub(super) fn min_work(&mut self) -> String {
        self.tuning.param(ir::TuningParam::user(Symbol::from("threads.min_work")), MIN_WORK) + ".value"
    }

    pub(super) fn may_share(&self, nest: &Nest<'_>) -> bool {
        self.options.threads && self.depth_of_sharing < DEEPEST && nest.level != Some(LevelKind::InBlock)
    }

    /// Starts to share the dimension of the nest that follows `outer`, unless that cannot pay. `outputs` are
    /// what the nest writes to, and `private` those of its histograms that each chunk needs a copy of.
    pub(super) fn split(
        &mut self,
        nest: &Nest<'_>,
        outer: &[Index],
        outputs: &[Value],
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
        let (mut captures, mut handles) = (Captures::default(), BTreeSet::new());
        self.capture_names(nest.free_names(), &mut captures, &mut handles);
        nest.writes
            .iter()
            .for_each(|(target, _)| self.capture_accumulator(target, &mut captures, &mut handles));
        outputs.iter().filter_map(Value::as_view).for_each(|view| captures.view(view));
        outer.iter().for_each(|index| captures.index(index));

        handles.retain(|&handle| self.accumulators[handle].operator.is_some());
        let copied = handles.iter().map(|&handle| &*self.accumulators[handle]).chain(private.iter().copied());
        let per_copy = copied.flat_map(|target| &target.arrays);
        let per_copy: Work =
            per_copy.map(|array| Work::from(1.0).times(array.shape.iter().cloned().map(Some))).sum();
        let has_inner = self.depth_of_sharing + 1 < DEEPEST
            && (sizes.len() > 1 || nest.body.stms.iter().any(|stm| has_nest(stm)));
        let (min_work, has_inner) = (self.min_work(), u8::from(has_inner));
        let count = self.define_index(
            "chunks",
            format_args!("rt_chunks({width}, {work}, {min_work}, {per_copy}, {has_inner})"),
        );
        captures.index(&count);

        let mut chunks = Chunks { count, width, accumulators: Vec::new(), captures };
        for handle in handles {
            let copies = self.allocate_copies(&self.accumulators[handle].clone(), &mut chunks);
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

    /// Emits a chunk, or what combines the results of chunks. Each is another copy of the operators, so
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
        let Chunks { count: all, width, captures, .. } = chunks;
        let (function, chunk) =
            (self.names.temporary(&format!("{}_chunk", self.function)), self.names.temporary("chunk"));
        let params = captures.declarations();
        let head =
            format!("RT_APART {function}({}, {})", self.locals.declare("i64 ", &chunk), params.format(", "));

        let top_level = self.code.top_level();
        let caller = mem::replace(&mut self.code, top_level);
        let borrowed = mem::replace(&mut self.borrowed_by_chunk, captures.idents().cloned().collect());
        self.code.blank_line();
        self.block(head, |this| {
            let start = this.define_index("start", format_args!("rt_chunk_start({chunk}, {all}, {width})"));
            let end = this.define_index("end", format_args!("rt_chunk_start({chunk} + 1, {all}, {width})"));
            this.deeper(|this| inside(this, &Index::variable(chunk), &Span { start, end }));
        });
        self.borrowed_by_chunk = borrowed;
        self.file.append(mem::replace(&mut self.code, caller));
        self.code.line(format_args!("RT_SHARE({count}, {function}, {});", captures.idents().format(", ")));
    }

    fn capture_names(&self, names: Vec<Name>, captures: &mut Captures, handles: &mut BTreeSet<usize>) {
        // An index may be computed again from the variable that it is an offset of.
        let bases = names.iter().filter_map(|&name| Some(self.offsets.as_sum(name.into())?.0));
        for value in names.iter().map(|name| name.tag).chain(bases).filter_map(|tag| self.values.get(&tag)) {
            captures.value(value);
            if let &Value::Acc(handle) = value
                && handles.insert(handle)
            {
                self.capture_accumulator(&self.accumulators[handle], captures, handles);
            }
        }
    }

    fn capture_accumulator(
        &self,
        accumulator: &Accumulator,
        captures: &mut Captures,
        handles: &mut BTreeSet<usize>,
    ) {
        accumulator.shape.iter().for_each(|size| captures.index(size));
        accumulator.arrays.iter().for_each(|array| captures.view(array));
        self.capture_names(accumulator.operator.iter().flat_map(ir::free_names).collect(), captures, handles);
    }
}
