//! Refuses a program whose C would be far larger or deeper than its text.
//!
//! An accumulator exists only at compile time. So its operator is lowered at each update, and a function
//! that takes one at each call, and such copies of copies can grow exponentially.

use std::sync::Arc;

use ir::traverse::for_each_body;
use ir::{Binding, Exp, Function, Op, Stm, Symbol};
use rustc_hash::FxHashMap;

use super::reachable::is_inlined;
use crate::Error;

/// The statements that copies may add, beyond doubling the program.
pub(crate) const MOST_COPIED: u64 = 1_000_000;
/// Bodies, inlined calls and dimensions all count, since lowering recurses on each.
pub(crate) const DEEPEST: u64 = 2000;

/// Upper bounds on what is lowered for some code.
#[derive(Clone, Copy, Default)]
struct Size {
    statements: u64,
    updates: u64,
    depth: u64,
}

/// Those of the functions that are inlined.
struct Sizes(FxHashMap<Symbol, Size>);

/// `inlined` has those of `functions` that are, each after its callees.
pub(super) fn check(
    consts: &[Arc<Stm>],
    functions: &[&Function],
    inlined: &[&Function],
) -> Result<(), Error> {
    let mut sizes = Sizes(FxHashMap::default());
    for function in inlined {
        sizes.0.insert(function.name(), sizes.of_function(function));
    }
    let separate = functions.iter().filter(|function| !is_inlined(function));
    let total =
        separate.map(|function| sizes.of_function(function)).fold(sizes.of_statements(consts), Size::and);
    let written: usize = functions.iter().map(|function| ir::count_statements(&function.body)).sum();
    if total.depth > DEEPEST {
        Err(Error::TooDeep)
    } else if total.statements > 2 * (written + ir::count_statements(consts)) as u64 + MOST_COPIED {
        Err(Error::TooManyCopies)
    } else {
        Ok(())
    }
}

impl Sizes {
    fn of_function(&self, function: &Function) -> Size {
        self.of_statements(&function.body.stms).with_ranks(&function.signature.params)
    }

    fn of_statements(&self, stms: &[Arc<Stm>]) -> Size {
        stms.iter()
            .map(|stm| self.of_statement(stm).with_ranks(&stm.pattern))
            .fold(Size::default(), Size::and)
    }

    fn of_statement(&self, stm: &Stm) -> Size {
        let inside = match &stm.exp {
            Exp::UpdateAcc { .. } => return Size { statements: 1, updates: 1, depth: 0 },
            Exp::Apply(apply) => self.0.get(&apply.function).copied(),
            Exp::WithAcc(with_acc) => {
                let operators = with_acc.inputs.iter().filter_map(|input| input.operator.as_ref());
                let sizes = operators.map(|operator| self.of_statements(&operator.lambda.body.stms));
                Some(
                    self.of_statements(&with_acc.lambda.body.stms)
                        .at_each_update(sizes.fold(Size::default(), Size::or)),
                )
            }
            exp => {
                let mut sum: Option<Size> = None;
                for_each_body(exp, |_, body| {
                    sum = Some(self.of_statements(&body.stms).and(sum.unwrap_or_default()))
                });
                sum
            }
        };
        let levels = match stm.exp.as_op() {
            Some(Op::Kernel(kernel)) => kernel.sizes.len(),
            Some(Op::Par { parallel, sequential }) => parallel.sizes.len().max(sequential.sizes.len()),
            _ => 1,
        };
        let own = Size { statements: 1, ..Size::default() };
        inside.map_or(own, |inside| {
            own.and(Size { depth: inside.depth.saturating_add(levels.max(1) as u64), ..inside })
        })
    }
}

impl Size {
    fn and(self, other: Size) -> Size {
        Size {
            statements: self.statements.saturating_add(other.statements),
            updates: self.updates.saturating_add(other.updates),
            depth: self.depth.max(other.depth),
        }
    }

    fn or(self, other: Size) -> Size {
        Size {
            statements: self.statements.max(other.statements),
            updates: self.updates.max(other.updates),
            depth: self.depth.max(other.depth),
        }
    }

    fn at_each_update(self, operator: Size) -> Size {
        self.and(Size {
            statements: self.updates.saturating_mul(operator.statements),
            updates: 0,
            depth: self.depth.saturating_add(operator.depth),
        })
    }

    fn with_ranks(self, bindings: &[Binding]) -> Size {
        Size {
            depth: bindings.iter().map(|binding| binding.ty.rank() as u64).fold(self.depth, u64::max),
            ..self
        }
    }
}
