//! Turns a nest and the reduction or loop in its body inside out.
//!
//! Each step of the inner loop waits for the one before, and its order must not change. But the nest's
//! iterations are independent, so a strip of them, the *lanes*, takes each step together. That vectorises,
//! reads a transposed matrix along its rows, and lets cc hoist what all lanes share.

use std::slice;
use std::sync::Arc;

use ir::{
    Binding, Body, DimIndex, Exp, Loop, LoopForm, Name, Operand, Operator, PrimType, Soac, SoacKind, Stm,
    TagSet,
};

use super::counted::Span;
use super::nest::{Inputs, Nest, Running};
use super::slot::Slot;
use super::{Emitter, Value};
use crate::c::Atom;
use crate::index::Index;
use crate::statement_kinds::is_arithmetic;
use crate::view::View;

const LANES: i64 = 256;
/// cc does better to unroll a loop with fewer iterations.
const FEWEST_ITERATIONS: i64 = 8;
/// The values of the lanes are on the stack.
const MOST_VALUES: usize = 128;

pub(super) struct Interchange<'a> {
    /// The statements before the inner loop. Its results are the initial values, and then `shared`.
    before: Body,
    /// What the inner loop needs of those statements.
    shared: Vec<Binding>,
    stm: &'a Stm,
    inner: Inner<'a>,
    /// The body without the inner loop.
    rest: Body,
}

#[derive(Clone, Copy)]
enum Inner<'a> {
    Reduction(&'a Soac, &'a [Operator]),
    For(&'a Loop, Operand),
}

impl<'a> Inner<'a> {
    fn of(stm: &'a Stm) -> Option<Inner<'a>> {
        if let Exp::Loop(loop_) = &stm.exp {
            let LoopForm::For { bound, .. } = loop_.form else { return None };
            return Some(Inner::For(loop_, bound));
        }
        let soac = stm.exp.as_soac()?;
        let SoacKind::Screma { scans, reductions, .. } = &soac.kind else { return None };
        let only_reduces = scans.is_empty() && Operator::total_arity(reductions) == stm.pattern.len();
        only_reduces.then_some(Inner::Reduction(soac, reductions))
    }

    fn count(self) -> Operand {
        match self {
            Inner::Reduction(soac, _) => soac.width,
            Inner::For(_, bound) => bound,
        }
    }

    /// cc may regroup such a reduction, so it vectorises as it is.
    fn sums_integers(self, stm: &Stm) -> bool {
        let is_float = |binding: &Binding| binding.ty.as_prim().is_some_and(PrimType::is_float);
        matches!(self, Inner::Reduction(..)) && !stm.pattern.iter().any(is_float)
    }

    fn initial_values(self) -> Vec<Operand> {
        match self {
            Inner::Reduction(_, operators) => {
                operators.iter().flat_map(|operator| operator.neutral.clone()).collect()
            }
            Inner::For(loop_, _) => loop_.inits.clone(),
        }
    }
}

impl Emitter<'_> {
    /// For the last dimension of the nest, if the order of failures stays and memory is read no worse.
    pub(super) fn plan_interchange<'a>(&self, nest: &Nest<'a>) -> Option<Interchange<'a>> {
        let position = nest.body.stms.iter().position(|stm| !is_arithmetic(stm))?;
        let (before, stm) = (&nest.body.stms[..position], &*nest.body.stms[position]);
        let inner = Inner::of(stm)?;
        let is_long = |count: Operand| {
            self.known_size(count)
                .is_some_and(|count| count.as_const().is_none_or(|n| n >= FEWEST_ITERATIONS))
        };
        let mut is_simple = stm.pattern.iter().all(|binding| binding.ty.is_prim());
        ir::for_each_statement(&stm.exp, |stm| is_simple &= is_arithmetic(stm));
        if !(is_simple && is_long(*nest.sizes.last()?) && is_long(inner.count())) {
            return None;
        }
        let used: TagSet = ir::free_names(&stm.exp).iter().map(|name| name.tag).collect();
        let rows = self.rows(nest);
        let matrices: Vec<&View> = (rows.iter().filter(|(row, _)| used.contains(&row.tag)))
            .filter_map(|(_, array)| array.as_view().filter(|view| view.shape.len() > 1))
            .collect();
        let counters = self.counters(nest, nest.sizes.len() - 1).iter().map(|name| name.tag).collect();
        let varying = varying(&rows, &counters, before, stm, inner);
        let reads_along_lanes = matrices.iter().all(|view| view.is_dense(0))
            && self.indexes_along_lanes(stm, &counters, &varying);
        if !reads_along_lanes
            || rows.iter().any(|&(row, _)| self.is_consumed(row))
            || (matrices.is_empty() && inner.sums_integers(stm))
        {
            return None;
        }
        let bound = before.iter().flat_map(|stm| &stm.pattern);
        let shared: Vec<Binding> =
            bound.filter(|binding| used.contains(&binding.name.tag)).cloned().collect();
        if stm.pattern.len() + shared.len() > MOST_VALUES {
            return None;
        }
        let results =
            inner.initial_values().into_iter().chain(shared.iter().map(|binding| binding.name.into()));
        let mut rest = nest.body.clone();
        rest.stms.remove(position);
        Some(Interchange { before: Body::new(before.to_vec(), results), shared, stm, inner, rest })
    }

    pub(super) fn interchange(
        &mut self,
        plan: &Interchange<'_>,
        nest: &Nest<'_>,
        segment: &[Index],
        span: &Span,
        mut finish: impl FnMut(&mut Self, &Nest<'_>, &[Index]),
    ) {
        let at = |index: Index| [segment, &[index]].concat();
        self.for_each_strip(span, LANES, |this, strip| {
            let pattern = &plan.stm.pattern;
            let buffers: Vec<View> =
                pattern.iter().chain(&plan.shared).map(|binding| this.lanes(binding)).collect();
            let lane = |index: &Index| -> Vec<View> {
                let lane = [index.clone() + &strip.start * &Index::from(-1)];
                buffers.iter().map(|buffer| buffer.at(&lane)).collect()
            };
            this.for_each_in(strip, |this, index| {
                this.enter(&plan.before);
                this.bind_inputs(nest, &at(index.clone()));
                let values = this.run(&plan.before);
                lane(&index).iter().zip(values).for_each(|(place, value)| this.copy(place, &value.to_view()));
                this.leave();
            });
            let (count, step) = (this.atom(plan.inner.count()), this.names.temporary("step"));
            this.count_up(&step.clone(), &count, |this| {
                this.for_each_in(strip, |this, index| {
                    let mut places = lane(&index);
                    this.bind_inputs(nest, &at(index));
                    this.bind_loaded(&plan.shared, places.split_off(pattern.len()));
                    this.step(
                        plan,
                        Atom::Var(step, count.ty()),
                        places.into_iter().map(Slot::Buffer).collect(),
                    );
                });
            });
            this.for_each_in(strip, |this, index| {
                this.bind_loaded(pattern, lane(&index));
                finish(this, &Nest { body: &plan.rest, ..nest.clone() }, &at(index));
            });
        });
    }

    /// Each parameter of a SOAC, with the array that it is a row of.
    fn rows(&self, nest: &Nest<'_>) -> Vec<(Name, Value)> {
        let Inputs::Rows { params, arrays } = nest.inputs else { return Vec::new() };
        params.iter().map(|param| param.name).zip(self.values(arrays)).collect()
    }

    /// Whether neighbouring lanes index neighbouring elements, or the same one.
    fn indexes_along_lanes(&self, stm: &Stm, counters: &TagSet, varying: &TagSet) -> bool {
        let mut all_do = true;
        ir::for_each_statement(&stm.exp, |stm| {
            let Exp::Index(array, slice) = &stm.exp else { return };
            let view = self.values.get(&array.tag).and_then(Value::as_view);
            for (dimension, dim) in slice.dims.iter().enumerate() {
                if let DimIndex::Fix(Operand::Var(index)) = dim
                    && varying.contains(&index.tag)
                {
                    all_do &=
                        counters.contains(&index.tag) && view.is_some_and(|view| view.is_dense(dimension));
                }
            }
        });
        all_do
    }

    fn lanes(&mut self, binding: &Binding) -> View {
        let pointer = self.names.temporary("lanes");
        self.allocate_on_stack(
            pointer,
            binding.ty.as_prim().expect("a lane holds a scalar"),
            vec![LANES.into()],
        )
    }

    fn bind_loaded(&mut self, bindings: &[Binding], places: Vec<View>) {
        for (binding, place) in bindings.iter().zip(places) {
            let value = self.load(binding.name, place);
            self.bind(binding.name, value);
        }
    }

    fn step(&mut self, plan: &Interchange<'_>, step: Atom, slots: Vec<Slot>) {
        match plan.inner {
            Inner::For(loop_, _) => self.loop_iteration(loop_, &loop_.body, Some(step), &slots),
            Inner::Reduction(soac, reductions) => {
                let running = Running { scans: Vec::new(), reductions: slots };
                let nest = Nest { reductions, ..Nest::of_soac(soac) };
                self.iteration(&nest, slice::from_ref(&(&step).into()), &running, &mut []);
            }
        }
    }
}

/// The variables that differ between lanes: the rows, the counters, the running values of a loop, and what
/// is computed from those.
fn varying(
    rows: &[(Name, Value)],
    counters: &TagSet,
    before: &[Arc<Stm>],
    stm: &Stm,
    inner: Inner<'_>,
) -> TagSet {
    let mut varying: TagSet = rows.iter().map(|(row, _)| row.tag).chain(counters.iter().copied()).collect();
    match inner {
        Inner::For(loop_, _) => varying.extend(loop_.params.iter().map(|param| param.name.tag)),
        Inner::Reduction(soac, _) => {
            let pairs = soac.lambda.params.iter().zip(&soac.arrays);
            let params: Vec<_> = pairs.filter(|(_, array)| varying.contains(&array.tag)).collect();
            varying.extend(params.iter().map(|(param, _)| param.name.tag));
        }
    }
    let mut spread = |stm: &Arc<Stm>| {
        if ir::free_names(stm).iter().any(|name| varying.contains(&name.tag)) {
            varying.extend(stm.pattern.iter().map(|binding| binding.name.tag));
        }
    };
    ir::for_each_statement(before, &mut spread);
    ir::for_each_statement(&stm.exp, &mut spread);
    varying
}
