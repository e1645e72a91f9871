//! The loop nest behind every map, reduction, scan, histogram and scatter, in SOACs and in kernels.

use ir::{Binding, Body, BodyResult, Lambda, Name, Operator, PrimType, ResultKind};

use super::accumulate::Accumulator;
use super::slot::Slot;
use super::{Emitter, Value};
use crate::index::Index;
use crate::view::View;

/// Runs `body` at every index of a space. Its results are, in order, the values to scan, the values to
/// reduce, the indices and then the values for `writes`, and the values to keep.
pub(super) struct Nest<'a> {
    pub(super) sizes: Vec<Index>,
    pub(super) inputs: Inputs<'a>,
    pub(super) body: &'a Body,
    pub(super) scans: &'a [Operator],
    pub(super) reductions: &'a [Operator],
    /// Each with the number of times that an iteration writes to it.
    pub(super) writes: Vec<(Accumulator, usize)>,
    /// The scanned and the kept values pass through this.
    pub(super) post: Option<&'a Lambda>,
    pub(super) reduced: &'a [Binding],
    /// What the scanned and the kept values become.
    pub(super) kept: &'a [Binding],
}

pub(super) enum Inputs<'a> {
    Rows { params: &'a [Binding], arrays: &'a [Name] },
    Indices { indices: &'a [Binding], flat: &'a Binding },
}

pub(super) struct NestResults {
    pub(super) reduced: Vec<Value>,
    pub(super) written: Vec<Value>,
    pub(super) kept: Vec<Value>,
}

/// The running values of each operator, which start afresh in every segment.
struct Running {
    scans: Vec<Vec<Slot>>,
    reductions: Vec<Vec<Slot>>,
}

impl<'a> Nest<'a> {
    /// A nest that only runs its body.
    pub(super) fn new(sizes: Vec<Index>, inputs: Inputs<'a>, body: &'a Body) -> Nest<'a> {
        Nest {
            sizes,
            inputs,
            body,
            scans: &[],
            reductions: &[],
            writes: Vec::new(),
            post: None,
            reduced: &[],
            kept: &[],
        }
    }

    /// The result of the body that goes straight to this one of `kept`, and its position.
    fn source_of(&self, kept: usize) -> Option<(usize, &'a BodyResult)> {
        let is_direct = self.post.is_none() && kept >= Operator::total_arity(self.scans);
        let position = is_direct.then(|| self.body.results.len() + kept - self.kept.len())?;
        Some((position, &self.body.results[position]))
    }

    fn kind_of(&self, kept: usize) -> &'a ResultKind {
        self.source_of(kept).map_or(&ResultKind::Plain, |(_, result)| &result.kind)
    }
}

impl Emitter<'_> {
    pub(super) fn nest(&mut self, nest: &Nest<'_>) -> NestResults {
        let (segments, last) = nest.sizes.split_at(nest.sizes.len().saturating_sub(1));
        let mut kept: Vec<Value> = (0..nest.kept.len()).map(|index| self.output(nest, index)).collect();
        let mut reduced: Vec<Value> = Vec::new();
        if !segments.is_empty() {
            reduced.extend(nest.reduced.iter().map(|binding| Value::Array(self.allocate_binding(binding))));
        }
        self.for_each_index(segments, |this, segment| {
            let mut start = |operators: &[Operator]| {
                operators.iter().map(|operator| this.start_running(operator)).collect()
            };
            let running = Running { scans: start(nest.scans), reductions: start(nest.reductions) };
            this.for_each_index(last, |this, last| {
                this.iteration(nest, &[segment, last].concat(), &running, &mut kept)
            });
            let totals = running.reductions.iter().flatten().map(Slot::peek);
            if segments.is_empty() {
                reduced.extend(totals);
            } else {
                reduced
                    .iter()
                    .zip(totals)
                    .for_each(|(array, total)| this.copy(&array.to_view().at(segment), &total.to_view()));
            }
        });
        let written =
            nest.writes.iter().flat_map(|(target, _)| target.arrays.iter().cloned().map(Value::Array));
        NestResults { reduced, written: written.collect(), kept }
    }

    fn output(&mut self, nest: &Nest<'_>, index: usize) -> Value {
        match nest.source_of(index) {
            Some((_, BodyResult { kind: ResultKind::Write(_), value, .. })) => {
                Value::Array(self.writable(self.view(*value)))
            }
            _ if nest.kept[index].ty.is_array() => Value::Array(self.allocate_binding(&nest.kept[index])),
            // The body will say which accumulator this is.
            _ => Value::Mem,
        }
    }

    fn iteration(&mut self, nest: &Nest<'_>, at: &[Index], running: &Running, outputs: &mut [Value]) {
        let row = |index: usize| {
            let has_rows = matches!(nest.kind_of(index), ResultKind::Plain | ResultKind::Returns(_));
            outputs[index].as_view().filter(|_| has_rows).map(|output| output.at(at))
        };
        let rows: Vec<Option<View>> = (0..outputs.len()).map(row).collect();
        let mut destinations = vec![None; nest.body.results.len()];
        for (index, row) in rows.iter().enumerate() {
            if let Some((position, _)) = nest.source_of(index) {
                destinations[position] = row.clone();
            }
        }
        let mut offered = self.offer_destinations(nest.body, &destinations);
        self.enter(nest.body);
        self.bind_inputs(nest, at);
        let mut results = self.run(nest.body).into_iter();

        let operators =
            nest.scans.iter().zip(&running.scans).chain(nest.reductions.iter().zip(&running.reductions));
        for (operator, slots) in operators {
            self.combine(operator, slots, &[], results.by_ref().take(slots.len()).collect());
        }
        self.write_all(&nest.writes, &at[..at.len().saturating_sub(1)], &mut results);
        let mut values: Vec<Value> = running.scans.iter().flatten().map(Slot::peek).chain(results).collect();
        if let Some(post) = nest.post {
            offered.extend(self.offer_destinations(&post.body, &rows));
            values = self.apply(post, values);
        }
        for (index, (output, value)) in outputs.iter_mut().zip(values).enumerate() {
            match output {
                Value::Array(array) => self.keep(array, at, nest.kind_of(index), &value.to_view()),
                _ => *output = value,
            }
        }
        self.withdraw_destinations(offered);
        self.leave();
    }

    fn bind_inputs(&mut self, nest: &Nest<'_>, at: &[Index]) {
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
                    .zip(&nest.sizes)
                    .fold(Index::from(0), |outer, (i, size)| &outer * size + i.clone());
                for (binding, index) in indices.iter().zip(at).chain([(flat, &position)]) {
                    let value = self.define(binding.name, PrimType::I64, index);
                    self.bind(binding.name, value);
                }
            }
        }
    }

    fn write_all(
        &mut self,
        writes: &[(Accumulator, usize)],
        segment: &[Index],
        results: &mut impl Iterator<Item = Value>,
    ) {
        let targets = || writes.iter().flat_map(|(target, times)| std::iter::repeat_n(target, *times));
        let bins: Vec<Vec<Index>> = targets()
            .map(|target| results.take(target.shape.len()).map(|index| index.to_index()).collect())
            .collect();
        for (target, bin) in targets().zip(bins) {
            let values = results.take(target.arrays.len()).collect();
            self.if_in_bounds(&bin, &target.shape, |this| {
                this.accumulate(target, &[segment, &bin].concat(), &[], values)
            });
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
        self.for_each_index(&levels.concat(), |this, within| {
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
