//! Reductions and scans: operators with running values.

use ir::*;

use super::Compiler;
use super::repeat::{Commits, Handover};
use crate::step::{ScalarOp, Slot};

pub(super) struct Folds<'a> {
    operators: &'a [Operator],
    running: Vec<Slot>,
    /// When the values are regrouped, `running` has those of the latest group alone, and this has all before.
    earlier: Option<Vec<Slot>>,
}

impl Folds<'_> {
    pub(super) fn arity(&self) -> usize {
        self.running.len()
    }
}

pub(super) fn commits_of(reductions: &[Operator]) -> Commits {
    if reductions.iter().all(|operator| operator.commutative) {
        Commits::InAnyOrder
    } else {
        Commits::InOrder
    }
}

impl<'a> Compiler<'a> {
    /// Starts the operators at their neutral elements.
    pub(super) fn start_folds(&mut self, operators: &'a [Operator]) -> Folds<'a> {
        let running = self.neutral_values(operators);
        let earlier = (self.order.regroups() && !running.is_empty()).then(|| self.neutral_values(operators));
        Folds { operators, running, earlier }
    }

    pub(super) fn are_simple(&self, all: &[&Folds<'_>]) -> bool {
        all.iter()
            .all(|it| it.earlier.is_none() && it.operators.iter().all(|it| self.short_cut(it).is_some()))
    }

    /// Starts the commit of an iteration that has computed the `values`.
    pub(super) fn commit_to(&mut self, all: &[&Folds<'_>], values: &[Slot]) -> Handover {
        if self.are_simple(all) {
            self.commit_simply(all.iter().flat_map(|folds| &folds.running).map(|slot| slot.index()).collect())
        } else {
            self.commit_serially(values)
        }
    }

    /// Folds the first of the values in, and yields the others.
    pub(super) fn fold<'v>(&mut self, folds: &Folds<'a>, values: &'v [Slot]) -> &'v [Slot] {
        let Folds { operators, running, earlier } = folds;
        if let Some(earlier) = earlier {
            self.now_and_then(|this| {
                this.in_order(|this| this.fold_into(operators, earlier, running));
                let neutral = this.neutral_values(operators);
                this.assign(running, &neutral);
            });
        }
        self.fold_into(operators, running, values);
        &values[running.len()..]
    }

    /// What all the values so far come to.
    pub(super) fn totals(&mut self, folds: &Folds<'a>) -> Vec<Slot> {
        let Some(earlier) = &folds.earlier else { return folds.running.clone() };
        let totals: Vec<Slot> = earlier.iter().map(|&slot| self.temporary_like(slot)).collect();
        let copies = self.detached(earlier);
        self.assign(&totals, &copies);
        // A thread that gets no values still hands in the neutral element.
        let empty_group = self.neutral_values(folds.operators);
        self.in_order(|this| {
            [&folds.running, &empty_group]
                .into_iter()
                .for_each(|it| this.fold_into(folds.operators, &totals, it))
        });
        totals
    }

    /// New slots with the neutral elements, repeated over the shapes of the operators.
    pub(super) fn neutral_values(&mut self, operators: &[Operator]) -> Vec<Slot> {
        let mut values = Vec::new();
        for Operator { neutral, shape, lambda, .. } in operators {
            for (&neutral, ty) in neutral.iter().zip(&lambda.returns) {
                let (neutral, ty) = (self.slot(neutral), ty.array_of(shape));
                let value = self.temporary(&ty);
                if shape.is_empty() {
                    self.assign(&[value], &[neutral]);
                } else {
                    self.new_array(value.index(), &ty, None);
                    self.fill_with(value.index(), shape.len(), neutral);
                }
                values.push(value);
            }
        }
        values
    }

    pub(super) fn fold_into(&mut self, operators: &'a [Operator], mut running: &[Slot], mut values: &[Slot]) {
        for operator in operators {
            let arity = operator.neutral.len();
            let (own, next) = (&running[..arity], &values[..arity]);
            if let Some(combiners) = self.short_cut(operator) {
                self.count_statements(&operator.lambda.body.stms);
                let quickly = |this: &mut Self| {
                    for (combiner, own, next) in itertools::izip!(combiners, own, next) {
                        let operands = combiner.operands(own.index(), next.index());
                        this.compute(ScalarOp::Binary(combiner.op), own.index(), &operands);
                    }
                };
                self.with_short_cut(quickly, |this| {
                    let results = this.apply_operator(operator, &[own, next].concat());
                    this.assign(own, &results);
                });
            } else if operator.shape.is_empty() {
                let mut results = self.apply_operator(operator, &[own, next].concat());
                if self.checks_memory() {
                    // Compiled code copies them out, as the next application uses the same memory.
                    results = self.detached(&results);
                }
                self.assign(own, &results);
            } else {
                self.combine(operator, own, &[], &[], next);
            }
            (running, values) = (&running[arity..], &values[arity..]);
        }
    }
}
