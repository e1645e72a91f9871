//! Rules for scalar operations.

use ir::*;

use super::{Rewrite, Rewriter, value};

const FOLDING: &str = "constant folding";

impl Rewriter<'_, '_> {
    pub(super) fn scalar_rule(&mut self, exp: &Exp) -> Option<Rewrite> {
        match exp {
            Exp::Un(op, x) => value(FOLDING, op.fold(x.as_const()?)),
            Exp::Conv(op, x) => value(FOLDING, op.fold(x.as_const()?)),
            Exp::Bin(op, x, y) => value(FOLDING, op.fold(x.as_const()?, y.as_const()?)?),
            Exp::Apply(apply) => {
                let args: Vec<Scalar> =
                    apply.args.iter().map(|arg| arg.value.as_const()).collect::<Option<_>>()?;
                value(FOLDING, Builtin::from_name(apply.function.as_str())?.fold(&args))
            }
            Exp::Assert(assert) if assert.condition == Scalar::bool(true).into() => {
                value("an assert that cannot fail", Scalar::UNIT)
            }
            Exp::Reshape(array, reshape)
                if self.cx.builder.type_of(*array).shape() == reshape.shape && !self.cx.has_memory() =>
            {
                value("a reshape to the same shape", *array)
            }
            _ => None,
        }
    }
}
