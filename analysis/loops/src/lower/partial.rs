//! Reductions, scans and histograms in chunks: each chunk has partial results, which are then combined in order.

use std::slice;

use ir::prim::BinKind;
use ir::{Operator, PrimType};

use super::accumulate::Accumulator;
use super::counted::Span;
use super::nest::{Inputs, Nest, Running};
use super::slot::Slot;
use super::statement_kinds::can_run_twice;
use super::threads::Chunks;
use super::view::View;
use super::{Lowering, Value};
use crate::code::{Expr, Home, Index, Kind, Order, Reference};
use crate::writer::Writes;

impl Lowering<'_> {
    /// Runs the last dimension of the nest on all threads, if it can. Gives the results of the reductions.
    pub(super) fn share_segment(
        &mut self,
        nest: &Nest<'_>,
        segment: &[Index],
        kept: &mut [Value],
    ) -> Option<Vec<Value>> {
        let mut neutral = nest.scans.iter().chain(nest.reductions).flat_map(|operator| &operator.neutral);
        if !self.may_share(nest)
            || neutral.any(|&neutral| matches!(self.value(neutral), Value::Acc(_)))
            || !(nest.scans.is_empty() || can_run_twice(nest.body))
        {
            return None;
        }
        let targets = || nest.writes.iter().map(|(target, _)| target);
        let histograms: Vec<&Accumulator> = targets().filter(|target| target.operator.is_some()).collect();
        let chunks = self.split(nest, segment, &histograms)?;
        let copies: Vec<Vec<View>> =
            histograms.iter().map(|target| self.allocate_copies(target, &chunks)).collect();
        let carries = self.carries(nest, segment, &chunks);
        let partials = self.allocate_partials(nest.reductions, &chunks);

        self.share(&chunks, |this, chunk, span| {
            let mut nest = nest.clone();
            let histograms = nest.writes.iter_mut().filter(|(target, _)| target.operator.is_some());
            for ((target, _), copies) in histograms.zip(&copies) {
                *target = this.copy_for_chunk(target, copies, chunk);
            }
            let running = this.start(&nest);
            for (slot, carry) in running.scans.iter().zip(this.partial_values(&carries, chunk)) {
                this.store(slot, &carry);
            }
            this.sweep(&nest, segment, span, &running, kept);
            this.save(&running.reductions, &partials, chunk);
        });
        for (target, copies) in histograms.iter().zip(&copies) {
            self.in_segment(nest, segment, |this| this.merge_copies(target, copies));
        }
        let totals = self.start_running(nest.reductions);
        if !totals.is_empty() {
            // One chunk gives exactly the sequential result, as its partial one is not combined with anything.
            for (slot, first) in totals.iter().zip(self.partial_values(&partials, &0.into())) {
                self.store(slot, &first);
            }
            self.for_each_in(
                &Span { start: 1.into(), end: chunks.count.clone() },
                Order::Sequential,
                |this, chunk| {
                    let values = this.partial_values(&partials, &chunk);
                    this.in_segment(nest, segment, |this| {
                        this.deeper(|this| {
                            this.combine_all(nest.reductions, &totals, &mut values.into_iter())
                        })
                    });
                },
            );
        }
        Some(totals.iter().map(Slot::peek).collect())
    }

    /// The operators of a kernel may use its indices, mostly to place their arrays. Between chunks, the last is 0.
    fn in_segment(&mut self, nest: &Nest<'_>, segment: &[Index], combine: impl FnOnce(&mut Self)) {
        let mut block = self.scoped(|this| {
            if matches!(nest.inputs, Inputs::Indices { .. }) {
                this.bind_inputs(nest, &[segment, &[0.into()]].concat());
            }
            combine(this);
        });
        self.out.block.append(&mut block);
    }

    /// Room for a copy of the accumulator's arrays for each chunk but the first.
    pub(super) fn allocate_copies(&mut self, accumulator: &Accumulator, chunks: &Chunks) -> Vec<View> {
        let count = chunks.count.clone() + (-1).into();
        accumulator.arrays.iter().map(|array| self.allocate_like(&count, array)).collect()
    }

    /// The first chunk updates the accumulator itself, and each other one a copy that starts out neutral.
    pub(super) fn copy_for_chunk(
        &mut self,
        accumulator: &Accumulator,
        copies: &[View],
        chunk: &Index,
    ) -> Accumulator {
        let operator = accumulator.operator.as_ref().expect("only an accumulator that combines is copied");
        let mut arrays = Vec::new();
        for ((array, copies), &neutral) in accumulator.arrays.iter().zip(copies).zip(&operator.neutral) {
            let (copy, neutral) = (copies.at(&[chunk.clone() + (-1).into()]), self.view(neutral));
            let bins = self.out.supply.var("bins", array.element).mutable().pointing_to(Home::Shared);
            let point_to =
                |view: &View| Kind::Point(bins, Reference { first: view.place(), is_counted: false });
            let own = self.nested(|this| this.out.push(point_to(array)));
            let other = self.scoped(|this| {
                this.out.push(point_to(&copy));
                this.copy(&copy, &neutral.replicate(&copy.shape[..copy.shape.len() - neutral.shape.len()]));
            });
            let number = self.out.index("chunk", chunk);
            let is_first = self.out.binary(BinKind::Eq, number, 0);
            self.out.push(Kind::Declare(bins));
            self.out.push(Kind::If(is_first, own, other));
            arrays.push(View::of_memory(bins, array.shape.clone()));
        }
        Accumulator { arrays, ..accumulator.clone() }
    }

    pub(super) fn merge_copies(&mut self, accumulator: &Accumulator, copies: &[View]) {
        let (Some(operator), Some(first)) = (&accumulator.operator, copies.first()) else { return };
        let takes_indices = operator.lambda.params.len() > 2 * copies.len();
        self.for_each_index(&first.shape[..=accumulator.shape.len()], Order::Sequential, |this, at| {
            let bin = &at[1..];
            let leading: Vec<Value> = if takes_indices {
                let params = operator.lambda.params.iter().zip(bin);
                params
                    .map(|(param, index)| this.define(param.name, PrimType::I64, Expr::Index(index.clone())))
                    .collect()
            } else {
                Vec::new()
            };
            let values = copies.iter().map(|copy| this.partial_value(copy.at(at))).collect();
            this.deeper(|this| this.accumulate(accumulator, bin, &leading, values));
        });
    }

    /// What the scans have come to at the start of each chunk. That takes a first pass, which only reduces.
    fn carries(&mut self, nest: &Nest<'_>, segment: &[Index], chunks: &Chunks) -> Vec<View> {
        if nest.scans.is_empty() {
            return Vec::new();
        }
        let (totals, carries) =
            (self.allocate_partials(nest.scans, chunks), self.allocate_partials(nest.scans, chunks));
        let first_pass = Nest { scans: &[], reductions: nest.scans, post: None, kept: &[], ..nest.clone() };
        let all_but_last = chunks.count.clone() + (-1).into();
        self.share_first(&all_but_last, chunks, |this, chunk, span| {
            let running: Running = this.start(&first_pass);
            this.sweep(&first_pass, segment, span, &running, &mut []);
            this.save(&running.reductions, &totals, chunk);
        });
        let running = self.start_running(nest.scans);
        self.save(&running, &carries, &0.into());
        self.for_each_in(&Span::up_to(all_but_last), Order::Sequential, |this, chunk| {
            let values = this.partial_values(&totals, &chunk);
            this.in_segment(nest, segment, |this| {
                this.deeper(|this| this.combine_all(nest.scans, &running, &mut values.into_iter()))
            });
            this.save(&running, &carries, &(chunk + 1.into()));
        });
        carries
    }

    /// Room for each chunk's running values.
    fn allocate_partials(&mut self, operators: &[Operator], chunks: &Chunks) -> Vec<View> {
        let mut partials = Vec::new();
        for operator in operators {
            for &neutral in &operator.neutral {
                let running = self.view(neutral).replicate(&self.indices(&operator.shape));
                partials.push(self.allocate_like(&chunks.count, &running));
            }
        }
        partials
    }

    fn allocate_like(&mut self, count: &Index, row: &View) -> View {
        self.allocate_on_heap("partial", row.element, [slice::from_ref(count), &row.shape].concat())
    }

    fn save(&mut self, slots: &[Slot], partials: &[View], chunk: &Index) {
        for (slot, partial) in slots.iter().zip(partials) {
            self.copy(&partial.at(slice::from_ref(chunk)), &slot.peek().to_view());
        }
    }

    fn partial_values(&mut self, partials: &[View], chunk: &Index) -> Vec<Value> {
        partials.iter().map(|partial| self.partial_value(partial.at(slice::from_ref(chunk)))).collect()
    }

    fn partial_value(&mut self, view: View) -> Value {
        if !view.shape.is_empty() {
            return Value::Array(view);
        }
        let first = view.first(&mut self.out);
        Value::Scalar(self.out.define("part", view.element, first))
    }
}
