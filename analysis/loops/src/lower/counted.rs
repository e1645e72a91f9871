//! Counted loops.

use ir::PrimType;

use super::Lowering;
use crate::code::{Hint, Index, Order, Var};

/// The indices from `start` up to `end`.
#[derive(Clone)]
pub(super) struct Span {
    pub(super) start: Index,
    pub(super) end: Index,
}

impl Span {
    pub(super) fn up_to(end: Index) -> Span {
        Span { start: 0.into(), end }
    }
}

impl Lowering<'_> {
    /// A loop for each dimension.
    pub(super) fn for_each_index(
        &mut self,
        shape: &[Index],
        order: Order,
        inside: impl FnOnce(&mut Self, &[Index]),
    ) {
        let counter = |size: &Index| (!size.is(1)).then(|| self.out.supply.var("i", PrimType::I64));
        let counters: Vec<Option<Var>> = shape.iter().map(counter).collect();
        let at: Vec<Index> = counters.iter().map(|counter| counter.map_or(0.into(), Index::from)).collect();
        let mut loops =
            counters.into_iter().zip(shape).filter_map(|(counter, size)| Some((counter?, size))).rev();
        let Some((counter, size)) = loops.next() else { return inside(self, &at) };
        let first = self.out.block.len();
        self.count(counter, &Span::up_to(size.clone()), order.clone(), |this| inside(this, &at));
        for (counter, size) in loops {
            let body = self.out.block.split_off(first);
            self.out.push_loop(counter, [0.into(), size.clone()], order.clone(), Hint::None, body);
        }
    }

    pub(super) fn for_each_in(&mut self, span: &Span, order: Order, inside: impl FnOnce(&mut Self, Index)) {
        let counter = self.out.supply.var("i", PrimType::I64);
        self.count(counter, span, order, |this| inside(this, counter.into()));
    }

    pub(super) fn count(&mut self, counter: Var, span: &Span, order: Order, inside: impl FnOnce(&mut Self)) {
        let body = self.repeated(inside);
        self.out.push_loop(counter, [span.start.clone(), span.end.clone()], order, Hint::None, body);
    }
}
