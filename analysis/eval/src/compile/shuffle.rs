//! Runs parallel code in another order than the written one, as far as the language allows, and compares the two.

use std::sync::Arc;

use ir::prim::BinKind;
use ir::*;

use super::Compiler;
use super::folds::commits_of;
use super::lambdas::combiners;
use super::repeat::Commits;
use crate::buffer::Word;
use crate::failure::Flow;
use crate::machine::Machine;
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
            None => Order::Written,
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
        self.exp(stm);
        let written = self.slots_of(&stm.pattern);
        for ((name, (_, ty)), copy) in inputs.iter().zip(copies) {
            self.variables.insert(name.tag, (copy, ty));
        }
        self.with_order(Order::Trial { is_shuffled: true }, |this| this.exp(stm));
        self.variables.extend(inputs.iter().map(|(name, original)| (name.tag, *original)));
        for (result, written) in stm.pattern.iter().zip(written) {
            let (name, shuffled, place) = (result.name, self.variable(result.name), self.place);
            self.share(result, written);
            let Some(element) = result.ty.element() else { continue };
            let ty = ValueType { element, unsigned: false, rank: result.ty.rank() };
            self.other(move |m| {
                compare(m, [written, shuffled], ty, place, |change| format!("`{name}`{change}: {suspects}"))
            });
        }
    }
}

fn compare(
    m: &mut Machine<'_>,
    slots: [Slot; 2],
    ty: ValueType,
    place: Place,
    say: impl Fn(&str) -> String,
) -> Flow {
    let [written, shuffled] = slots.map(|slot| m.with_zeros_for_gaps(slot, ty));
    if let Some(difference) = written?.difference(&shuffled?)
        && m.is_first_note(place)
    {
        let (at, expected, found) = (difference.at(), difference.expected, difference.found);
        let message = say(&format!("{at} is {expected} in the written order, but {found} in another"));
        m.tell(|monitor, _| monitor.order_dependent(&OrderDependent { place, message }));
    }
    Ok(())
}

/// What must be wrong if the order changes the results. `None` if it can change no more than their rounding.
fn suspects(exp: &Exp) -> Option<&'static str> {
    const COLLISION: &str = "writes with different values collide";
    const UNGROUPABLE: &str = "the operator is not associative, or its neutral element is wrong";
    const UNORDERABLE: &str =
        "the operator is not commutative or not associative, or its neutral element is wrong";
    let of_folds = |operators: &[Operator], commits: Commits| {
        let suspects = if commits == Commits::InOrder { UNGROUPABLE } else { UNORDERABLE };
        (!operators.iter().all(is_sum_or_product)).then_some(suspects)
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

/// Whatever changes in one of these is rounding, however much that is.
fn is_sum_or_product(operator: &Operator) -> bool {
    let is_lawful = |(combiner, neutral): (crate::step::Combiner, &Operand)| {
        let Some(neutral) = neutral.as_const() else { return false };
        match combiner.op.kind {
            BinKind::Add => neutral.to_i64() == 0,
            BinKind::Mul => neutral.to_i64() == 1,
            BinKind::FAdd => neutral.to_f64() == 0.0,
            BinKind::FMul => neutral.to_f64() == 1.0,
            _ => false,
        }
    };
    combiners(operator).is_some_and(|combiners| combiners.into_iter().zip(&operator.neutral).all(is_lawful))
}
