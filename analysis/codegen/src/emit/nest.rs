//! The loop nest behind every map, reduction, scan, histogram and scatter, in SOACs and in kernels.

use std::slice;

use ir::{
    Binding, Body, BodyResult, Lambda, LevelKind, Name, Operand, Operator, PrimType, ResultKind, Soac, Type,
};

use super::accumulate::Accumulator;
use super::counted::{Counted, Span};
use super::slot::Slot;
use super::{Emitter, Value};
use crate::index::Index;
use crate::statement_kinds::is_scalar;
use crate::view::View;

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

    /// Whether each iteration writes only its own elements of the outputs.
    fn is_independent(&self) -> bool {
        let is_on_scalars = |operator: &Operator| {
            operator.shape.is_empty() && operator.lambda.returns.iter().all(Type::is_prim)
        };
        self.writes.is_empty()
            && self.scans.is_empty()
            && self.reductions.iter().all(is_on_scalars)
            && self.kept.iter().all(|kept| kept.ty.shape().len() == self.sizes.len())
            && self.body.results.iter().all(|result| is_row(&result.kind))
            && self.bodies().flat_map(|body| &body.stms).all(|stm| is_scalar(stm))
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

impl Emitter<'_> {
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
        let iteration =
            |this: &mut Self, nest: &Nest<'_>, at: &[Index]| this.iteration(nest, at, running, kept);
        match self.plan_interchange(nest) {
            Some(plan) => self.interchange(&plan, nest, segment, span, iteration),
            None => self.dimension(nest, segment, span, iteration),
        }
    }

    /// The variables that equal the index in this dimension.
    pub(super) fn counters(&self, nest: &Nest<'_>, dimension: usize) -> Vec<Name> {
        match nest.inputs {
            Inputs::Indices { indices, .. } => vec![indices[dimension].name],
            Inputs::Rows { params, arrays } => {
                let counts = |view: &View| view.element == PrimType::I64 && view.counts_from_zero();
                let rows = params.iter().zip(self.values(arrays));
                rows.filter(|(_, array)| array.as_view().is_some_and(counts))
                    .map(|(param, _)| param.name)
                    .collect()
            }
        }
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
        let chunks = self.split(nest, outer, outputs, &[]);
        let mut run = |this: &mut Self, span: &Span| {
            this.dimension(nest, outer, span, |this, nest, at| this.segments(nest, at, outputs));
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

    /// Emits the loop for the dimension that follows `outer`.
    fn dimension(
        &mut self,
        nest: &Nest<'_>,
        outer: &[Index],
        span: &Span,
        mut inside: impl FnMut(&mut Self, &Nest<'_>, &[Index]),
    ) {
        let counter = self.names.temporary("i");
        let at = [outer, &[Index::variable(counter.clone())]].concat();
        // A scan does not vectorise, so it gains little from having its edges apart.
        let names = &if nest.scans.is_empty() { self.counters(nest, outer.len()) } else { Vec::new() };
        let size = nest.sizes[outer.len()];
        let is_independent = at.len() == nest.sizes.len() && nest.is_independent();
        self.counted(
            &Counted { counter, span, size, names, body: nest.body, is_independent },
            |this, body| {
                inside(this, &Nest { body, ..nest.clone() }, &at);
            },
        );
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
