//! Follows arrays through in-place updates, back to the variable that first named their memory.
//!
//! The answers only guide where arrays are put. The emitter compares the views that it really gets, and
//! copies if they differ.

use ir::traverse::for_each_body;
use ir::{Body, Exp, Kernel, KernelKind, Op, Operand, ResultKind, Soac, SoacKind, Stm, Tag, TagMap};
use itertools::Itertools;

#[derive(Default)]
pub(crate) struct Origins(TagMap<Tag>);

impl Origins {
    pub(crate) fn add(&mut self, body: &Body) {
        for stm in &body.stms {
            for_each_body(&stm.exp, |_, nested| self.add(nested));
            for (binding, origin) in stm.pattern.iter().zip(self.of_results(stm)) {
                self.0.extend(
                    origin.filter(|_| binding.ty.is_array()).map(|origin| (binding.name.tag, origin)),
                );
            }
        }
    }

    pub(crate) fn of(&self, operand: Operand) -> Option<Tag> {
        let tag = operand.as_var()?.tag;
        Some(self.0.get(&tag).copied().unwrap_or(tag))
    }

    /// Whether each iteration leaves this parameter in the memory that it came in.
    pub(crate) fn stays_in_place(&self, loop_: &ir::Loop, index: usize) -> bool {
        let param = &loop_.params[index];
        param.ty.unique && self.of(loop_.body.results[index].value) == Some(param.name.tag)
    }

    /// Results past the end of the list are their own origins.
    fn of_results(&self, stm: &Stm) -> Vec<Option<Tag>> {
        let consumed =
            || ir::consumed_operands(&stm.exp).into_iter().map(|name| self.of(name.into())).collect();
        let indices = 0..stm.pattern.len();
        match &stm.exp {
            Exp::Operand(value) => vec![self.of(*value)],
            Exp::Update { .. } | Exp::FlatUpdate { .. } | Exp::WithAcc(_) => consumed(),
            Exp::Loop(loop_) => indices
                .map(|index| self.of(loop_.inits[index]).filter(|_| self.stays_in_place(loop_, index)))
                .collect(),
            Exp::Match(match_) => indices
                .map(|index| {
                    match_.bodies().map(|body| self.of(body.results[index].value)).all_equal_value().ok()?
                })
                .collect(),
            Exp::Op(op) => match &**op {
                Op::Soac(Soac { kind: SoacKind::Hist(_) | SoacKind::Scatter(_), .. })
                | Op::Kernel(Kernel { kind: KernelKind::Hist(_), .. }) => consumed(),
                Op::Kernel(Kernel { kind: KernelKind::Map, body, .. }) => body
                    .results
                    .iter()
                    .map(|result| {
                        self.of(result.value).filter(|_| matches!(result.kind, ResultKind::Write(_)))
                    })
                    .collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}
