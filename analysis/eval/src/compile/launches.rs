//! Tells the memory check which thread runs, and which blocks threads may write to. All of this emits nothing unless
//! memory is checked.

use std::rc::Rc;

use ir::*;

use super::Compiler;
use crate::machine::Object;
use crate::memory::Launch;
use crate::step::{Action, Slot};

impl Compiler<'_> {
    /// What `f` emits is run by the threads of a kernel, or else by a single one.
    pub(super) fn as_launch(&mut self, kernel: Option<&Kernel>, f: impl FnOnce(&mut Self)) {
        if !self.checks_memory() {
            return f(self);
        }
        let level = kernel.map_or(LevelKind::Thread, |kernel| kernel.level.kind);
        let indices: Rc<[Name]> =
            kernel.iter().flat_map(|kernel| &kernel.indices).map(|index| index.name).collect();
        let sizes = self.words(kernel.map_or(&[], |kernel| &kernel.sizes));
        let grid = kernel.and_then(|kernel| kernel.level.grid).map(|grid| grid.map(|size| self.word(size)));
        self.cores.extend(
            kernel.filter(|_| level == LevelKind::Multicore).map(|kernel| kernel.flat_index.name.tag),
        );
        self.other(move |m| {
            let value = |&word: &usize| m.words[word].bits as i64;
            let (shape, grid) =
                (sizes.iter().map(value).collect(), grid.map(|grid| grid.each_ref().map(value)));
            let launch = Launch::new(level, indices.clone(), shape, grid);
            m.threads
                .begin(&m.heap, launch)
                .map_err(|refusal| refusal.of("the record of the kernels inside a kernel"))
        });
        f(self);
        self.infallible(|m| m.threads.end());
    }

    pub(super) fn switch_to_thread(&mut self, kernel: &Kernel) {
        if self.checks_memory() {
            let position = self.position(kernel, kernel.sizes.len());
            self.emit(Action::Switch { position, worker: self.variable(kernel.flat_index.name).index() });
        }
    }

    /// The result of a reduction is stored after all the threads of its segment are done.
    pub(super) fn switch_to_end_of_segment(&mut self, kernel: &Kernel) {
        if self.checks_memory() {
            let (segment, ones) = (self.position(kernel, kernel.segments().len()), self.literal(u64::MAX));
            let (position, worker) = (self.arithmetic(prim::BinKind::Xor, segment, ones), self.new_word());
            self.emit(Action::Switch { position, worker });
        }
    }

    /// `f` emits the statement. Reads need to be remembered only in blocks that some thread may write to meanwhile.
    pub(super) fn with_writers(&mut self, stm: &Stm, f: impl FnOnce(&mut Self)) {
        let blocks: Rc<[usize]> = self.blocks_that_threads_write(stm).into();
        let count = |this: &mut Self, change: i32| {
            let blocks = blocks.clone();
            this.infallible(move |m| {
                for &block in &*blocks {
                    if let Object::Block(block) = &m.objects[block] {
                        block.writers.update(|writers| writers.wrapping_add_signed(change));
                    }
                }
            });
        };
        if blocks.is_empty() {
            return f(self);
        }
        count(self, 1);
        f(self);
        count(self, -1);
    }

    /// The blocks from outside that a kernel mentions for anything but a view, or those of the arrays of accumulators.
    fn blocks_that_threads_write(&self, stm: &Stm) -> Vec<usize> {
        let is_kernel = |op: &Op| matches!(op, Op::Kernel(_) | Op::Par { .. });
        let mut mentions: TagMap<i32> = TagMap::default();
        let mut count = |name: Name, by: i32| *mentions.entry(name.tag).or_default() += by;
        match &stm.exp {
            _ if !self.checks_memory() || self.parallel_depth > 0 => return Vec::new(),
            Exp::WithAcc(_) => stm.pattern.iter().for_each(|it| for_each_name(&it.ty, |name| count(name, 1))),
            Exp::Op(op) if is_kernel(op) => {
                for_each_name(stm, |name| count(name, 1));
                for_each_statement(&stm.exp, |inner| {
                    if matches!(
                        inner.exp,
                        Exp::Index(..) | Exp::FlatIndex(..) | Exp::Rearrange(..) | Exp::Reshape(..)
                    ) {
                        for_each_name(&inner.pattern[0].ty, |name| count(name, -1));
                    }
                });
            }
            _ => return Vec::new(),
        }
        let written =
            free_names(stm).into_iter().filter(|name| mentions.get(&name.tag).is_some_and(|&it| it > 0));
        let as_block = |(slot, ty): (Slot, &Type)| ty.is_mem().then(|| slot.index());
        written.filter_map(|name| as_block(self.lookup(name))).collect()
    }
}
