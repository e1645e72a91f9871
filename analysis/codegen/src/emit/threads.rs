//! Shares a loop among threads: its body becomes a C function that runs one *chunk* of the iterations.
//!
//! The function borrows every array that it gets, so no reference count is ever shared between threads.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

use ir::{LevelKind, Name, Operand, Symbol};
use itertools::Itertools;

use super::accumulate::Accumulator;
use super::counted::Span;
use super::nest::Nest;
use super::{Emitter, Value};
use crate::c::{self, Atom, Ident};
use crate::index::Index;
use crate::traits::has_nest;
use crate::view::{Home, Source, View};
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

/// The C variables that the function needs, each with the start of its declaration.
#[derive(Clone, Default)]
pub(super) struct Captures(BTreeMap<Ident, String>);

impl Captures {
    pub(super) fn view(&mut self, view: &View) {
        view.indices().for_each(|index| self.index(index));
        match &view.source {
            Source::Memory(memory) => {
                let constant = if memory.home == Home::Static { "const " } else { "" };
                self.0.insert(memory.pointer.clone(), format!("{constant}{} *", c::type_name(view.element)));
            }
            Source::Iota { start, step } => [start, step].into_iter().for_each(|atom| self.atom(atom)),
            Source::Fill(value) => self.atom(value),
        }
    }

    fn index(&mut self, index: &Index) {
        self.0.extend(index.variables().map(|ident| (ident.clone(), "i64 ".to_owned())));
    }

    fn atom(&mut self, atom: &Atom) {
        if let Atom::Var(ident, ty) = atom {
            self.0.insert(ident.clone(), format!("{} ", c::type_name(*ty)));
        }
    }
}

impl Chunks {
    pub(super) fn capture<'a>(&mut self, views: impl IntoIterator<Item = &'a View>) {
        views.into_iter().for_each(|view| self.captures.view(view));
    }
}

impl Emitter<'_> {
    /// C for the least work that is shared.
    pub(super) fn min_work(&mut self) -> String {
        self.tuning.param(Symbol::from("threads.min_work"), MIN_WORK) + ".value"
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
        if !self.options.threads || self.depth_of_sharing == DEEPEST || nest.level == Some(LevelKind::InBlock)
        {
            return None;
        }
        let sizes = &nest.sizes[outer.len()..];
        let size = |size: Operand| self.known_size(size);
        let work: Work = nest.bodies().map(|body| Work::of(body, &size)).sum();
        let work = work.times(sizes.iter().copied().map(size));
        let width = self.index(sizes[0]);
        if work.is_surely_below(TINY_WORK) || width.is(1) {
            return None;
        }
        let (mut captures, mut handles) = (Captures::default(), Vec::new());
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
        let originals = self.accumulators.clone();
        self.share_first(&chunks.count, chunks, |this, chunk, span| {
            for (handle, copies) in &chunks.accumulators {
                this.accumulators[*handle] = Rc::new(this.copy_for_chunk(&originals[*handle], copies, chunk));
            }
            inside(this, chunk, span);
        });
        for (handle, copies) in &chunks.accumulators {
            self.merge_copies(&originals[*handle], copies);
        }
        self.accumulators = originals;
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
        let params = captures.0.iter().map(|(ident, ty)| format!("{ty}{ident}"));
        let head = format!("RT_CHUNK {function}(i64 {chunk}, {})", params.format(", "));

        let top_level = self.code.top_level();
        let caller = mem::replace(&mut self.code, top_level);
        let borrowed = self.borrowed.clone();
        self.borrowed.extend(captures.0.keys().cloned());
        self.depth_of_sharing += 1;
        self.code.blank_line();
        self.block(head, |this| {
            let start = this.define_index("start", format_args!("rt_chunk_start({chunk}, {all}, {width})"));
            let end = this.define_index("end", format_args!("rt_chunk_start({chunk} + 1, {all}, {width})"));
            inside(this, &Index::variable(chunk), &Span { start, end });
        });
        self.depth_of_sharing -= 1;
        self.borrowed = borrowed;
        self.file.append(mem::replace(&mut self.code, caller));
        self.code.line(format_args!("RT_SHARE({count}, {function}, {});", captures.0.keys().format(", ")));
    }

    fn capture_names(&self, names: Vec<Name>, captures: &mut Captures, handles: &mut Vec<usize>) {
        // An index may be computed again from the variable that it is an offset of.
        let bases = names.iter().filter_map(|&name| Some(self.offsets.as_sum(name.into())?.0));
        for value in names.iter().map(|name| name.tag).chain(bases).filter_map(|tag| self.values.get(&tag)) {
            match value {
                Value::Scalar(atom) => captures.atom(atom),
                Value::Array(view) => captures.view(view),
                Value::Acc(handle) if !handles.contains(handle) => {
                    handles.push(*handle);
                    self.capture_accumulator(&self.accumulators[*handle], captures, handles);
                }
                Value::Acc(_) | Value::Mem => {}
            }
        }
    }

    fn capture_accumulator(
        &self,
        accumulator: &Accumulator,
        captures: &mut Captures,
        handles: &mut Vec<usize>,
    ) {
        accumulator.shape.iter().for_each(|size| captures.index(size));
        accumulator.arrays.iter().for_each(|array| captures.view(array));
        self.capture_names(accumulator.operator.iter().flat_map(ir::free_names).collect(), captures, handles);
    }
}
