//! The loop nest behind every map, reduction, scan, histogram and scatter, in SOACs and in kernels.

use std::slice;

use ir::{Binding, Body, BodyResult, Lambda, LevelKind, Name, Operand, Operator, ResultKind, Soac};

use super::accumulate::Accumulator;
use super::counted::Span;
use super::slot::Slot;
use super::statement_kinds::consumed_from_outside;
use super::view::View;
use super::{Lowering, Value};
use crate::code::{Index, Order};

/// Runs `body` at every index of a space. Its results are, in order, the values to scan, the values to
/// reduce, the indices and then the values for `writes`, and the values to keep.
#[derive(Clone)]
pub(super) struct Nest<'a> {
    pub(super) level: Option<LevelKind>,
    pub(super) sizes: &'a [Operand],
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

#[derive(Clone, Copy)]
pub(super) enum Inputs<'a> {
    Rows { params: &'a [Binding], arrays: &'a [Name] },
    Indices { indices: &'a [Binding], flat: &'a Binding },
}

pub(super) struct NestResults {
    pub(super) reduced: Vec<Value>,
    pub(super) written: Vec<Value>,
    pub(super) kept: Vec<Value>,
}

/// The running values of the operators, which start afresh in every segment.
pub(super) struct Running {
    pub(super) scans: Vec<Slot>,
    pub(super) reductions: Vec<Slot>,
}

impl<'a> Nest<'a> {
    /// A nest that only runs its body.
    pub(super) fn new(sizes: &'a [Operand], inputs: Inputs<'a>, body: &'a Body) -> Nest<'a> {
        Nest {
            level: None,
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

    /// A nest that only applies the SOAC's lambda.
    pub(super) fn of_soac(soac: &'a Soac) -> Nest<'a> {
        let inputs = Inputs::Rows { params: &soac.lambda.params, arrays: &soac.arrays };
        Nest::new(slice::from_ref(&soac.width), inputs, &soac.lambda.body)
    }

    /// All that runs in an iteration.
    pub(super) fn bodies(&self) -> impl Iterator<Item = &Body> {
        let histograms = self.writes.iter().filter_map(|(target, _)| target.operator.as_ref());
        let operators = self.scans.iter().chain(self.reductions).chain(histograms);
        let lambdas = operators.map(|operator| &operator.lambda).chain(self.post);
        lambdas.map(|lambda| &lambda.body).chain([self.body])
    }

    /// What the iterations use from outside, apart from `writes`. Names that they bind may be among them.
    pub(super) fn free_names(&self) -> Vec<Name> {
        let inputs = match self.inputs {
            Inputs::Rows { params, arrays } => [ir::free_names(params), arrays.to_vec()].concat(),
            Inputs::Indices { .. } => Vec::new(),
        };
        let operators = [self.scans, self.reductions].map(ir::free_names).concat();
        let post = self.post.map(ir::free_names).unwrap_or_default();
        [ir::free_names(self.sizes), inputs, ir::free_names(self.body), operators, post].concat()
    }

    /// For each of `kept`, the position of the result of the body that goes straight to it.
    pub(super) fn sources(&self) -> impl Iterator<Item = Option<usize>> {
        let first_direct =
            if self.post.is_some() { self.kept.len() } else { Operator::total_arity(self.scans) };
        (0..self.kept.len())
            .map(move |kept| (kept >= first_direct).then(|| self.body.results.len() + kept - self.kept.len()))
    }

    pub(super) fn kind_of(&self, source: Option<usize>) -> &'a ResultKind {
        source.map_or(&ResultKind::Plain, |position| &self.body.results[position].kind)
    }
}

/// Whether an iteration gives one row of the output.
pub(super) fn is_row(kind: &ResultKind) -> bool {
    matches!(kind, ResultKind::Plain | ResultKind::Returns(_))
}

impl Lowering<'_> {
    pub(super) fn nest(&mut self, nest: &Nest<'_>) -> NestResults {
        let mut outputs: Vec<Value> = nest
            .kept
            .iter()
            .zip(nest.sources())
            .map(|(kept, source)| self.output(nest, kept, source))
            .collect();
        let reduced = if nest.sizes.len() > 1 {
            outputs.extend(nest.reduced.iter().map(|binding| Value::Array(self.allocate_binding(binding))));
            self.segments(nest, &[], &mut outputs);
            outputs.split_off(nest.kept.len())
        } else {
            self.segment(nest, &[], &mut outputs)
        };
        let written =
            nest.writes.iter().flat_map(|(target, _)| target.arrays.iter().cloned().map(Value::Array));
        NestResults { reduced, written: written.collect(), kept: outputs }
    }

    pub(super) fn start(&mut self, nest: &Nest<'_>) -> Running {
        Running { scans: self.start_running(nest.scans), reductions: self.start_running(nest.reductions) }
    }

    /// Runs these iterations of the last dimension.
    pub(super) fn sweep(
        &mut self,
        nest: &Nest<'_>,
        segment: &[Index],
        span: &Span,
        running: &Running,
        kept: &mut [Value],
    ) {
        let order = self.order(nest, kept, &[&running.scans[..], &running.reductions].concat());
        self.for_each_in(span, order, |this, index| {
            this.iteration(nest, &[segment, &[index]].concat(), running, kept)
        });
    }

    /// Runs the dimensions that follow `outer`. `outputs` are the kept arrays and then the reduced ones.
    fn segments(&mut self, nest: &Nest<'_>, outer: &[Index], outputs: &mut [Value]) {
        if outer.len() + 1 == nest.sizes.len() {
            let (kept, reduced) = outputs.split_at_mut(nest.kept.len());
            for (array, total) in reduced.iter().zip(self.segment(nest, outer, kept)) {
                self.copy(&array.to_view().at(outer), &total.to_view());
            }
            return;
        }
        let chunks = self.split(nest, outer, &[]);
        let mut run = |this: &mut Self, span: &Span| {
            let order = this.order(nest, outputs, &[]);
            this.for_each_in(span, order, |this, index| {
                this.segments(nest, &[outer, &[index]].concat(), outputs)
            });
        };
        match chunks {
            Some(chunks) => self.share(&chunks, |this, _, span| run(this, span)),
            None => run(self, &Span::up_to(self.index(nest.sizes[outer.len()]))),
        }
    }

    /// Runs the last dimension, and gives the results of the reductions.
    fn segment(&mut self, nest: &Nest<'_>, segment: &[Index], kept: &mut [Value]) -> Vec<Value> {
        let mut nest = nest.clone();
        let arrays = nest.writes.iter_mut().flat_map(|(target, _)| &mut target.arrays);
        arrays.for_each(|array| *array = array.at(segment));
        let width = nest.sizes.last().map(|&width| self.index(width));
        if let Some(totals) = width.as_ref().and_then(|_| self.share_segment(&nest, segment, kept)) {
            return totals;
        }
        let running = self.start(&nest);
        match width {
            Some(width) => self.sweep(&nest, segment, &Span::up_to(width), &running, kept),
            None => self.iteration(&nest, &[], &running, kept),
        }
        running.reductions.iter().map(Slot::peek).collect()
    }

    /// That of the iterations of any dimension.
    fn order(&self, nest: &Nest<'_>, outputs: &[Value], running: &[Slot]) -> Order {
        // Unlike a lambda, a kernel may update an array from outside.
        let is_array =
            |name: &Name| self.values.get(&name.tag).is_some_and(|value| value.as_view().is_some());
        if nest.level.is_some() && consumed_from_outside(nest.body).iter().any(is_array) {
            return Order::Sequential;
        }
        let accumulators =
            self.accumulators.iter().map(|it| &**it).chain(nest.writes.iter().map(|(it, _)| it));
        let scattered =
            outputs.iter().zip(nest.sources()).filter(|&(_, source)| !is_row(nest.kind_of(source)));
        let arrays = (accumulators.flat_map(|accumulator| &accumulator.arrays))
            .chain(scattered.filter_map(|(output, _)| output.as_view()))
            .chain(running.iter().filter_map(Slot::as_buffer));
        Order::Parallel { except: arrays.filter_map(View::memory).collect() }
    }

    fn output(&mut self, nest: &Nest<'_>, kept: &Binding, source: Option<usize>) -> Value {
        match source.map(|position| &nest.body.results[position]) {
            Some(BodyResult { kind: ResultKind::Write(_), value, .. }) => {
                Value::Array(self.writable(self.view(*value)))
            }
            _ if kept.ty.is_array() => Value::Array(self.allocate_binding(kept)),
            // The body will say which accumulator this is.
            _ => Value::Mem,
        }
    }
}
