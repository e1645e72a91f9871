//! Runs parallel code in another order than the written one, as far as the language allows, and compares the two.

use std::sync::Arc;

use ir::*;

use super::Compiler;
use super::folds::commits_of;
use super::repeat::Commits;
use crate::buffer::Word;
use crate::failure::Flow;
use crate::step::Slot;
use crate::{OrderDependent, Settings, Shuffle};

/// Of the code that is being compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Written,
    Shuffled,
    /// As written, and each statement for which the order could matter has a trial.
    Compared,
    /// A second, shuffled run of one statement. What is nested in it has trials of its own.
    Trial {
        is_shuffled: bool,
    },
}

impl Order {
    pub(super) fn of(settings: &Settings) -> Order {
        match settings.shuffle {
            None | Some(Shuffle::Only(..)) => Order::Written,
            Some(Shuffle::Run(_)) => Order::Shuffled,
            Some(Shuffle::Compare(_)) => Order::Compared,
        }
    }

    pub(super) fn regroups(self) -> bool {
        matches!(self, Order::Shuffled | Order::Trial { is_shuffled: true })
    }

    pub(super) fn is_trial(self) -> bool {
        matches!(self, Order::Trial { .. })
    }
}

impl<'a> Compiler<'a> {
    /// The array of the indices below `bound` in the order in which they are to run, unless that is the written one.
    pub(super) fn permutation(&mut self, bound: usize, commits: Commits) -> Option<Slot> {
        if !self.order.regroups() || commits == Commits::InOrder {
            return None;
        }
        let (to, is_reversed) = (self.new_object(), self.settings.seed() == 0);
        self.other(move |m| {
            let count = (m.words[bound].bits as i64).max(0);
            let order = m.allocate(PrimType::I64, &[count], None)?;
            for index in 0..count {
                // Each index changes places with an earlier one, so none stays where it was.
                let other = if is_reversed || index == 0 { index } else { m.random.i64(0..index) };
                order.buffer.set_bits(index, order.buffer.bits(other));
                order.buffer.set_bits(other, (if is_reversed { count - 1 - index } else { index }) as u64);
            }
            m.set_array(to, order);
            Ok(())
        });
        Some(Slot::Object(to))
    }

    /// Runs the steps that `f` emits at random.
    pub(super) fn now_and_then(&mut self, f: impl FnOnce(&mut Self)) {
        let coin = self.new_word();
        self.infallible(move |m| m.words[coin] = Word::new(m.random.bool().into()));
        self.only_if(coin, f);
    }

    /// For a further copy of an operator, in which there must be no more copies.
    pub(super) fn in_order(&mut self, f: impl FnOnce(&mut Self)) {
        self.with_order(Order::Trial { is_shuffled: false }, f);
    }

    fn with_order(&mut self, order: Order, f: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.order, order);
        f(self);
        self.order = outer;
    }

    /// Emits the expression of a statement.
    pub(super) fn in_its_order(&mut self, stm: &'a Arc<Stm>) {
        match self.order {
            Order::Written if matches!(self.settings.shuffle, Some(Shuffle::Only(_, chosen)) if chosen == stm.id) => {
                self.with_order(Order::Trial { is_shuffled: true }, |this| this.exp(stm))
            }
            Order::Compared
                if let Some(suspects) = suspects(&stm.exp)
                    && !self.updates_an_accumulator(stm) =>
            {
                self.compare_orders(stm, suspects)
            }
            // What adds to an accumulator is tried with the `with_acc`, as it cannot be run twice.
            Order::Trial { is_shuffled: true }
                if stm.exp.has_bodies() && !self.updates_an_accumulator(stm) =>
            {
                self.in_order(|this| this.exp(stm))
            }
            _ => self.exp(stm),
        }
    }

    fn updates_an_accumulator(&self, stm: &Stm) -> bool {
        free_names(&stm.exp).into_iter().any(|name| self.lookup(name).1.is_acc())
    }

    /// Runs the statement as written, and then shuffled on copies of what it consumes.
    fn compare_orders(&mut self, stm: &'a Arc<Stm>, suspects: &'static str) {
        let consumed = Aliasing::of_statements(std::slice::from_ref(stm), &self.signatures).consumption();
        let inputs = free_names(&stm.exp).into_iter().filter(|&name| consumed.contains(name));
        let inputs: Vec<(Name, (Slot, &Type))> = inputs.map(|name| (name, self.lookup(name))).collect();
        let copies = self.detached(&inputs.iter().map(|(_, (slot, _))| *slot).collect::<Vec<_>>());
        let (rounding, zero) = (self.new_word(), self.literal(0));
        self.assign(&[Slot::Word(rounding)], &[Slot::Word(zero)]);
        let outer_rounding = self.rounding.replace(rounding);
        self.exp(stm);
        let written = self.slots_of(&stm.pattern);
        for ((name, (_, ty)), copy) in inputs.iter().zip(copies) {
            self.variables.insert(name.tag, (copy, ty));
        }
        self.with_order(Order::Trial { is_shuffled: true }, |this| this.exp(stm));
        self.rounding = outer_rounding;
        self.variables.extend(inputs.iter().map(|(name, original)| (name.tag, *original)));
        for (result, written) in stm.pattern.iter().zip(written) {
            let (name, shuffled, place) = (result.name, self.variable(result.name), self.place);
            self.share(result, written);
            let Some(element) = result.ty.element() else { continue };
            let ty = ValueType { element, unsigned: false, rank: result.ty.rank() };
            self.other(move |m| {
                let [written, shuffled] = [written, shuffled].map(|slot| m.with_zeros_for_gaps(slot, ty));
                if let Some(change) =
                    written?.difference_beyond(&shuffled?, f64::from_bits(m.words[rounding].bits))
                    && m.is_first_note(place)
                {
                    let (at, was, is) = (change.at(), change.expected, change.found);
                    let message = format!(
                        "`{name}`{at} is {was} in the written order, but {is} in another: {suspects}"
                    );
                    m.tell(|monitor, _| monitor.order_dependent(&OrderDependent { place, message }));
                }
                Ok(())
            });
        }
    }

    /// Each application of an operator may be off by the last digit of its results. In a long sum, or one whose
    /// terms cancel, that comes to far more than a fixed share of the total.
    pub(super) fn allow_for_rounding(&mut self, results: &[Slot], types: &[Type]) {
        let Some(rounding) = self.rounding else { return };
        for (&result, ty) in results.iter().zip(types) {
            let (element, precision) = match ty.element() {
                Some(PrimType::F16) => (PrimType::F16, 2f64.powi(-10)),
                Some(PrimType::F32) => (PrimType::F32, f32::EPSILON.into()),
                Some(PrimType::F64) => (PrimType::F64, f64::EPSILON),
                _ => continue,
            };
            self.other(move |m| {
                let mut sum = f64::from_bits(m.words[rounding].bits);
                let mut add = |word: Word| -> Flow {
                    sum += Some(element.widen(word.bits).abs()).filter(|it| it.is_finite()).unwrap_or(0.0)
                        * precision;
                    Ok(())
                };
                if let Slot::Object(array) = result {
                    m.array(array).for_each(add)?
                } else {
                    add(m.words[result.index()])?
                }
                m.words[rounding] = Word::new(sum.to_bits());
                Ok(())
            });
        }
    }
}

/// What must be wrong if the order changes the results. `None` if it cannot.
fn suspects(exp: &Exp) -> Option<&'static str> {
    const COLLISION: &str = "writes with different values collide";
    const UNGROUPABLE: &str = "the operator is not associative, or its neutral element is wrong";
    const UNORDERABLE: &str =
        "the operator is not commutative or not associative, or its neutral element is wrong";
    let of_folds = |operators: &[Operator], commits: Commits| {
        let suspects = if commits == Commits::InOrder { UNGROUPABLE } else { UNORDERABLE };
        (!operators.is_empty()).then_some(suspects)
    };
    let of_bins = |operator: &Operator| of_folds(std::slice::from_ref(operator), Commits::InAnyOrder);
    let of_soac = |soac: &Soac| match &soac.kind {
        SoacKind::Screma { scans, reductions, .. } => {
            of_folds(scans, Commits::InOrder).or_else(|| of_folds(reductions, commits_of(reductions)))
        }
        SoacKind::Hist(histograms) => histograms.iter().find_map(|it| of_bins(&it.operator)),
        SoacKind::Scatter(_) => Some(COLLISION),
        SoacKind::Stream { .. } | SoacKind::FlatMap => None,
    };
    let of_kernel = |kernel: &Kernel| match &kernel.kind {
        KernelKind::Map => kernel
            .body
            .results
            .iter()
            .any(|result| matches!(result.kind, ResultKind::Write(_)))
            .then_some(COLLISION),
        KernelKind::Reduce(operators) => of_folds(operators, commits_of(operators)),
        KernelKind::Scan(operators, _) => of_folds(operators, Commits::InOrder),
        KernelKind::Hist(histograms) => histograms.iter().find_map(|it| of_bins(&it.operator)),
    };
    match exp {
        Exp::WithAcc(with_acc) => {
            with_acc.inputs.iter().find_map(|input| input.operator.as_ref().map_or(Some(COLLISION), of_bins))
        }
        Exp::Op(op) => match &**op {
            Op::Soac(soac) => of_soac(soac),
            Op::Kernel(kernel) => of_kernel(kernel),
            Op::Par { parallel, .. } => of_kernel(parallel),
            _ => None,
        },
        _ => None,
    }
}
