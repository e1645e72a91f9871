//! Kernels. Each thread or block runs to its end before the next starts.

use std::ops::Range;

use ir::prim::BinKind;
use ir::*;
use itertools::Itertools;

use super::Compiler;
use super::folds::commits_of;
use super::profile::Executor;
use super::repeat::{Commits, Handover};
use crate::step::{Action, Outside, Purpose, Slot};

impl<'a> Compiler<'a> {
    pub(super) fn kernel(&mut self, kernel: &'a Kernel, pattern: &[Binding]) {
        for word in self.words(&kernel.sizes) {
            self.emit(Action::Need { word, what: "the size of a kernel" });
        }
        let (all, segments) = (0..kernel.sizes.len(), 0..kernel.segments().len());
        let (last, freely) = (segments.end..all.end, Commits::InAnyOrder);
        match &kernel.kind {
            KernelKind::Map => {
                self.start_results(&kernel.body.results, pattern);
                self.launch(kernel, all, &mut |this| {
                    let values = this.thread(kernel);
                    let handover =
                        this.commit_checked(kernel, &values).unwrap_or_else(|| this.nothing_to_commit());
                    this.store_results(kernel, &values, pattern);
                    handover
                });
            }
            KernelKind::Reduce(operators) => {
                let (reduced, kept) = pattern.split_at(Operator::total_arity(operators));
                reduced.iter().for_each(|output| self.allocate(output));
                self.start_results(&kernel.body.results[reduced.len()..], kept);
                self.launch(kernel, segments.clone(), &mut |this| {
                    let folds = this.start_folds(operators);
                    this.over(kernel, last.clone(), commits_of(operators), &mut |this| {
                        let values = this.thread(kernel);
                        let (to_fold, to_keep) = values.split_at(folds.arity());
                        let touches_memory = !to_keep.is_empty() || !this.are_simple(&[&folds]);
                        let checked = touches_memory.then(|| this.commit_checked(kernel, &values)).flatten();
                        this.store_results(kernel, to_keep, kept);
                        let handover = checked.unwrap_or_else(|| this.commit_to(&[&folds], to_fold));
                        this.fold(&folds, to_fold);
                        handover
                    });
                    let totals = this.totals(&folds);
                    this.switch_to_end_of_segment(kernel);
                    this.keep(&totals, reduced, &this.indices(kernel, segments.end));
                    this.nothing_to_commit()
                });
            }
            KernelKind::Scan(operators, post) => {
                pattern.iter().for_each(|output| self.allocate(output));
                self.launch(kernel, segments, &mut |this| {
                    let folds = this.start_folds(operators);
                    this.over(kernel, last.clone(), Commits::InOrder, &mut |this| {
                        let values = this.thread(kernel);
                        let checked = this.commit_checked(kernel, &values);
                        let handover = checked.unwrap_or_else(|| this.commit_to(&[&folds], &values));
                        let others = this.fold(&folds, &values);
                        let kept = [&this.totals(&folds), others].concat();
                        let kept = if let Some(post) = post { this.call(post, &kept) } else { kept };
                        this.keep(&kept, pattern, &this.indices(kernel, all.end));
                        handover
                    });
                    this.nothing_to_commit()
                });
            }
            KernelKind::Hist(histograms) => {
                self.start_histograms(histograms, pattern);
                self.launch(kernel, segments.clone(), &mut |this| {
                    this.over(kernel, last.clone(), freely, &mut |this| {
                        let values = this.thread(kernel);
                        let checked = this.commit_checked(kernel, &values);
                        let segment = this.indices(kernel, segments.end);
                        let unchecked = this.add_to_histograms(histograms, pattern, &segment, &values);
                        checked.unwrap_or(unchecked)
                    });
                    this.nothing_to_commit()
                });
            }
        }
    }

    pub(super) fn gpu_body(&mut self, body: &'a Body, pattern: &[Binding]) {
        self.hand_over_to(Executor::GpuThread);
        self.as_launch(None, |this| {
            let results = this.body(body);
            results.into_iter().zip(pattern).for_each(|(result, binding)| this.replicate(1, result, binding));
        });
    }

    fn launch(
        &mut self,
        kernel: &'a Kernel,
        dimensions: Range<usize>,
        f: &mut dyn FnMut(&mut Self) -> Handover,
    ) {
        // Operators may mention it before any thread has run.
        self.declare(std::slice::from_ref(&kernel.flat_index));
        self.parallel_depth += 1;
        self.as_launch(Some(kernel), |this| this.over(kernel, dimensions, Commits::InAnyOrder, f));
        self.parallel_depth -= 1;
    }

    /// Repeats for each index of some dimensions of the space.
    fn over(
        &mut self,
        kernel: &'a Kernel,
        mut dimensions: Range<usize>,
        commits: Commits,
        f: &mut dyn FnMut(&mut Self) -> Handover,
    ) {
        let Some(dimension) = dimensions.next() else { return drop(f(self)) };
        let size = self.word(kernel.sizes[dimension]);
        self.in_parallel(Some(&kernel.indices[dimension]), size, commits, |this, _| {
            if dimensions.is_empty() {
                return f(this);
            }
            this.over(kernel, dimensions, commits, f);
            this.nothing_to_commit()
        });
    }

    fn indices(&self, kernel: &Kernel, count: usize) -> Vec<usize> {
        kernel.indices[..count].iter().map(|index| self.variable(index.name).index()).collect()
    }

    /// The row-major position in the first dimensions of the space.
    pub(super) fn position(&mut self, kernel: &Kernel, rank: usize) -> usize {
        let mut position = None;
        for (index, size) in self.indices(kernel, rank).into_iter().zip(self.words(&kernel.sizes)) {
            position = Some(position.map_or(index, |outer| self.scaled(outer, size, index)));
        }
        position.unwrap_or_else(|| self.literal(0))
    }

    /// Emits the body. On a GPU the flat index is the position in the space, or the physical thread if memory is
    /// checked. On a multicore it is the number of the core, which here is always 0.
    fn thread(&mut self, kernel: &'a Kernel) -> Vec<Slot> {
        self.switch_to_thread(kernel);
        self.enter_thread(kernel);
        if !self.checks_memory() && kernel.level.kind != LevelKind::Multicore {
            let position = self.position(kernel, kernel.sizes.len());
            self.assign(&[self.variable(kernel.flat_index.name)], &[Slot::Word(position)]);
        }
        self.enter(std::slice::from_ref(&kernel.flat_index), &kernel.body)
    }

    /// When memory is checked, the threads store their values one at a time.
    fn commit_checked(&mut self, kernel: &Kernel, values: &[Slot]) -> Option<Handover> {
        self.checks_memory().then(|| {
            let mut needed = values.to_vec();
            kernel
                .body
                .results
                .iter()
                .for_each(|result| for_each_name(result, |name| needed.push(self.variable(name))));
            let handover = self.commit_serially(&needed.into_iter().unique().collect_vec());
            self.switch_to_thread(kernel);
            handover
        })
    }

    /// `outer * size + inner`
    pub(super) fn scaled(&mut self, outer: usize, size: usize, inner: usize) -> usize {
        let start = self.arithmetic(BinKind::Mul, outer, size);
        self.arithmetic(BinKind::Add, start, inner)
    }

    fn start_results(&mut self, results: &[BodyResult], outputs: &[Binding]) {
        for (result, output) in results.iter().zip(outputs) {
            match (&result.kind, result.value) {
                (ResultKind::Write(_), Operand::Var(array)) => self.open_to_contributions(array, output),
                (ResultKind::Tile(_) | ResultKind::RegisterTile(_), _) if output.ty.is_array() => {
                    self.scratch(output)
                }
                _ => self.allocate(output),
            }
        }
    }

    /// `values` and `outputs` are those of the last results of the body.
    fn store_results(&mut self, kernel: &Kernel, values: &[Slot], outputs: &[Binding]) {
        let results = &kernel.body.results[kernel.body.results.len() - values.len()..];
        let (indices, statement) = (self.indices(kernel, kernel.sizes.len()), self.place);
        for ((result, &value), output) in results.iter().zip(values).zip(outputs) {
            self.place = statement.owner.at(result.value.part());
            let tiles: Vec<Vec<Operand>> = match &result.kind {
                ResultKind::Plain | ResultKind::Returns(_) => {
                    self.keep(&[value], std::slice::from_ref(output), &indices);
                    continue;
                }
                ResultKind::Write(writes) => {
                    for (slice, value) in writes {
                        let (selection, value) = (self.sliced(output.name, slice), self.slot(*value));
                        self.write(selection, value, Outside::IsDropped, Purpose::Contribution(None));
                    }
                    continue;
                }
                ResultKind::Tile(dims) => vec![dims.iter().map(|dim| dim[1]).collect()],
                ResultKind::RegisterTile(dims) => {
                    [1, 2].map(|level| dims.iter().map(|dim| dim[level]).collect()).into()
                }
            };
            // Blocks lie along a single tiled dimension in the order in which they are numbered.
            let is_flat = matches!(&result.kind, ResultKind::Tile(dims) if dims.len() == 1);
            let block = if is_flat { vec![self.position(kernel, indices.len())] } else { indices.clone() };
            self.store_tile(value, &tiles, block, output);
        }
        self.place = statement;
    }

    /// `tiles` has the shape of the block's tile, and of the register tiles in that if there are any.
    /// What sticks out over the edge of the result is dropped.
    fn store_tile(&mut self, tile: Slot, tiles: &[Vec<Operand>], block: Vec<usize>, output: &Binding) {
        let (rank, shape) = (tiles[0].len(), self.words(&tiles.concat()));
        if tile == Slot::Nothing || rank == 0 {
            return self.keep(&[tile], std::slice::from_ref(output), &[]);
        }
        self.repeat_over(&shape, &[], &mut |this, inside| {
            let mut at = block.clone();
            for (position, (&index, &size)) in
                inside.iter().zip(&shape).enumerate().filter(|(position, _)| position % rank < block.len())
            {
                at[position % rank] = this.scaled(at[position % rank], size, index);
            }
            at.truncate(rank);
            let element = this.element(tile, inside, &output.ty.peel(at.len()));
            this.write(this.at(output.name, &at), element, Outside::IsDropped, Purpose::Result);
        });
    }
}
