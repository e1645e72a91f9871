//! Kernels. Each thread or block runs to its end before the next starts.

use ir::prim::BinKind;
use ir::*;

use super::Compiler;
use super::indexing::Outside;
use crate::machine::Slot;

impl<'a> Compiler<'a> {
    pub(super) fn kernel(&mut self, kernel: &'a Kernel, pattern: &[Binding]) {
        let sizes = self.words(&kernel.sizes);
        self.step(move |m| {
            sizes.iter().try_for_each(|&size| m.words[size].needed_as("the size of a kernel").map(drop))
        });
        let (all, segments) = (0..kernel.sizes.len(), 0..kernel.segments().len());
        let last = segments.end..all.end;
        match &kernel.kind {
            KernelKind::Map => {
                self.start_results(&kernel.body.results, pattern);
                self.over(kernel, all, &mut |this| {
                    let values = this.thread(kernel);
                    this.store_results(kernel, &values, pattern);
                });
            }
            KernelKind::Reduce(operators) => {
                let (reduced, kept) = pattern.split_at(Operator::total_arity(operators));
                self.allocate_arrays(reduced);
                self.start_results(&kernel.body.results[reduced.len()..], kept);
                self.over(kernel, segments.clone(), &mut |this| {
                    let folds = this.start_folds(operators);
                    this.over(kernel, last.clone(), &mut |this| {
                        let values = this.thread(kernel);
                        let values = this.fold(&folds, &values);
                        this.store_results(kernel, values, kept);
                    });
                    this.keep(&folds.state, reduced, &this.indices(kernel, segments.end));
                });
            }
            KernelKind::Scan(operators, post) => {
                self.allocate_arrays(pattern);
                self.over(kernel, segments, &mut |this| {
                    let folds = this.start_folds(operators);
                    this.over(kernel, last.clone(), &mut |this| {
                        let values = this.thread(kernel);
                        let mut kept = [&folds.state, this.fold(&folds, &values)].concat();
                        if let Some(post) = post {
                            kept = this.call(post, &kept);
                        }
                        this.keep(&kept, pattern, &this.indices(kernel, all.end));
                    });
                });
            }
            KernelKind::Hist(histograms) => {
                self.start_histograms(histograms, pattern);
                self.over(kernel, all, &mut |this| {
                    let values = this.thread(kernel);
                    this.add_to_histograms(histograms, pattern, &this.indices(kernel, segments.end), &values);
                });
            }
        }
    }

    pub(super) fn gpu_body(&mut self, body: &'a Body, pattern: &[Binding]) {
        let results = self.body(body);
        results.into_iter().zip(pattern).for_each(|(result, binding)| self.replicate(1, result, binding));
    }

    /// Repeats for each index of some dimensions of the space.
    fn over(
        &mut self,
        kernel: &'a Kernel,
        mut dimensions: std::ops::Range<usize>,
        f: &mut dyn FnMut(&mut Self),
    ) {
        let Some(dimension) = dimensions.next() else { return f(self) };
        let size = self.word(kernel.sizes[dimension]);
        self.repeat_with(&kernel.indices[dimension], size, |this| this.over(kernel, dimensions, f));
    }

    fn indices(&self, kernel: &Kernel, count: usize) -> Vec<usize> {
        kernel.indices[..count].iter().map(|index| self.variable(index.name).index()).collect()
    }

    /// Emits the body. On a GPU, the flat index is the row-major position in the space. On a multicore
    /// it is the number of the core, which here is always 0.
    fn thread(&mut self, kernel: &'a Kernel) -> Vec<Slot> {
        let mut position = None;
        let rank = if kernel.level.kind == LevelKind::Multicore { 0 } else { kernel.sizes.len() };
        for (index, size) in self.indices(kernel, rank).into_iter().zip(self.words(&kernel.sizes)) {
            position = Some(position.map_or(index, |outer| self.scaled(outer, size, index)));
        }
        let position = position.unwrap_or_else(|| self.literal(0));
        self.variables.insert(kernel.flat_index.name.tag, (Slot::Word(position), &kernel.flat_index.ty));
        self.bound(std::slice::from_ref(&kernel.flat_index));
        self.body(&kernel.body)
    }

    /// `outer * size + inner`
    fn scaled(&mut self, outer: usize, size: usize, inner: usize) -> usize {
        let start = self.arithmetic(BinKind::Mul, outer, size);
        self.arithmetic(BinKind::Add, start, inner)
    }

    fn start_results(&mut self, results: &[BodyResult], outputs: &[Binding]) {
        for (result, output) in results.iter().zip(outputs) {
            match (&result.kind, result.value) {
                (ResultKind::Write(_), Operand::Var(array)) => self.take_over(array, output),
                _ => self.allocate_arrays(std::slice::from_ref(output)),
            }
        }
    }

    /// `values` and `outputs` are those of the last results of the body.
    fn store_results(&mut self, kernel: &Kernel, values: &[Slot], outputs: &[Binding]) {
        let results = &kernel.body.results[kernel.body.results.len() - values.len()..];
        let indices = self.indices(kernel, kernel.sizes.len());
        for ((result, &value), output) in results.iter().zip(values).zip(outputs) {
            let tiles: Vec<Vec<Operand>> = match &result.kind {
                ResultKind::Plain | ResultKind::Returns(_) => {
                    self.keep(&[value], std::slice::from_ref(output), &indices);
                    continue;
                }
                ResultKind::Write(writes) => {
                    for (slice, value) in writes {
                        let (selection, value) = (self.sliced(output.name, slice), self.slot(*value));
                        self.write(selection, value, Outside::IsDropped);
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
            let block =
                if is_flat { vec![self.variable(kernel.flat_index.name).index()] } else { indices.clone() };
            self.store_tile(value, &tiles, block, output);
        }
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
            this.write(this.at(output.name, &at), element, Outside::IsDropped);
        });
    }
}
