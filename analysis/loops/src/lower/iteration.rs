//! One iteration of a nest: its inputs are bound, its body runs, and its results go where they belong.

use ir::{PrimType, ResultKind};

use super::accumulate::Accumulator;
use super::nest::{Inputs, Nest, Running, is_row};
use super::slot::Slot;
use super::view::View;
use super::{Lowering, Value};
use crate::code::{Expr, Index, Order};

impl Lowering<'_> {
    pub(super) fn iteration(
        &mut self,
        nest: &Nest<'_>,
        at: &[Index],
        running: &Running,
        outputs: &mut [Value],
    ) {
        let row = |(output, source): (&Value, Option<usize>)| {
            output.as_view().filter(|_| is_row(nest.kind_of(source))).map(|output| output.at(at))
        };
        let rows: Vec<Option<View>> = outputs.iter().zip(nest.sources()).map(row).collect();
        let mut destinations = vec![None; nest.body.results.len()];
        for (row, source) in rows.iter().zip(nest.sources()) {
            if let Some(position) = source {
                destinations[position] = row.clone();
            }
        }
        let mut offered = self.offer_destinations(nest.body, &destinations);
        self.enter(nest.body);
        self.bind_inputs(nest, at);
        let mut results = self.run(nest.body).into_iter();

        self.combine_all(nest.scans, &running.scans, &mut results);
        self.combine_all(nest.reductions, &running.reductions, &mut results);
        self.write_all(&nest.writes, &mut results);
        let mut values: Vec<Value> = running.scans.iter().map(Slot::peek).chain(results).collect();
        if let Some(post) = nest.post {
            offered.extend(self.offer_destinations(&post.body, &rows));
            values = self.apply(post, values);
        }
        for ((output, value), source) in outputs.iter_mut().zip(values).zip(nest.sources()) {
            match output {
                Value::Array(array) => self.keep(array, at, nest.kind_of(source), &value.to_view()),
                _ => *output = value,
            }
        }
        self.withdraw_destinations(offered);
        self.leave();
    }

    pub(super) fn bind_inputs(&mut self, nest: &Nest<'_>, at: &[Index]) {
        match nest.inputs {
            Inputs::Rows { params, arrays } => {
                let rows = params
                    .iter()
                    .zip(arrays)
                    .map(|(param, &array)| self.row(param.name, self.value(array), at))
                    .collect();
                self.bind_arguments(params, rows);
            }
            Inputs::Indices { indices, flat } => {
                let position = at
                    .iter()
                    .zip(self.indices(nest.sizes))
                    .fold(Index::from(0), |outer, (i, size)| &outer * &size + i.clone());
                for (binding, index) in indices.iter().zip(at).chain([(flat, &position)]) {
                    let value = self.define(binding.name, PrimType::I64, Expr::Index(index.clone()));
                    self.bind(binding.name, value);
                }
            }
        }
    }

    fn write_all(&mut self, writes: &[(Accumulator, usize)], results: &mut impl Iterator<Item = Value>) {
        let targets = || writes.iter().flat_map(|(target, times)| std::iter::repeat_n(target, *times));
        let bins: Vec<Vec<Index>> = targets()
            .map(|target| results.take(target.shape.len()).map(|index| index.to_index()).collect())
            .collect();
        for (target, bin) in targets().zip(bins) {
            let values = results.take(target.arrays.len()).collect();
            self.if_in_bounds(&bin, &target.shape, |this| this.accumulate(target, &bin, &[], values));
        }
    }

    fn keep(&mut self, output: &View, at: &[Index], kind: &ResultKind, value: &View) {
        match kind {
            ResultKind::Plain | ResultKind::Returns(_) => self.copy(&output.at(at), value),
            ResultKind::Write(writes) => {
                writes.iter().for_each(|(slice, value)| self.write_in_bounds(output, slice, *value))
            }
            ResultKind::Tile(dims) => {
                self.keep_tile(output, at, value, &[dims.iter().map(|dim| self.index(dim[1])).collect()]);
            }
            ResultKind::RegisterTile(dims) => {
                let levels = [1, 2].map(|level| dims.iter().map(|dim| self.index(dim[level])).collect());
                self.keep_tile(output, at, value, &levels);
            }
        }
    }

    /// `levels` are the sizes of a tile, and of the tiles inside it. Those at the edge are cut off.
    fn keep_tile(&mut self, output: &View, at: &[Index], tile: &View, levels: &[Vec<Index>]) {
        self.for_each_index(&levels.concat(), Order::Sequential, |this, within| {
            let mut position = at.to_vec();
            for (sizes, indices) in levels.iter().zip(within.chunks(at.len())) {
                for ((outer, size), index) in position.iter_mut().zip(sizes).zip(indices) {
                    *outer = &*outer * size + index.clone();
                }
            }
            this.if_in_bounds(&position, &output.shape, |this| {
                this.copy(&output.at(&position), &tile.at(within))
            });
        });
    }
}
