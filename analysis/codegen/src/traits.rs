//! What kind of code a statement becomes, for choosing the shape of the loops around it.

use ir::traverse::for_each_body;
use ir::{Body, Builtin, Consumption, Exp, Stm};

/// Whether it is or holds a loop, a SOAC or a kernel.
pub(crate) fn repeats(stm: &Stm) -> bool {
    match &stm.exp {
        Exp::Match(_) | Exp::WithAcc(_) => any_nested(stm, repeats),
        exp => exp.has_bodies(),
    }
}

/// Whether it is or holds a SOAC or a kernel.
pub(crate) fn has_nest(stm: &Stm) -> bool {
    stm.exp.as_op().is_some() && stm.exp.has_bodies() || any_nested(stm, has_nest)
}

/// Whether it only computes and reads scalars, and so neither allocates nor writes to memory.
pub(crate) fn is_scalar(stm: &Stm) -> bool {
    let is_simple = match &stm.exp {
        Exp::Match(_) | Exp::Loop(_) => !any_nested(stm, |stm| !is_scalar(stm)),
        exp => ir::can_speculate(exp) || matches!(exp, Exp::Bin(..) | Exp::Index(..) | Exp::Assert(_)),
    };
    is_simple && stm.pattern.iter().all(|binding| binding.ty.is_prim())
}

/// Whether it is scalar, takes constant time, and cannot fail.
pub(crate) fn is_arithmetic(stm: &Stm) -> bool {
    let is_simple = match &stm.exp {
        Exp::Match(_) => !any_nested(stm, |stm| !is_arithmetic(stm)),
        exp => ir::can_speculate(exp) || matches!(exp, Exp::Index(..)),
    };
    is_simple && stm.pattern.iter().all(|binding| binding.ty.is_prim())
}

/// Whether running it twice shows no more than running it once.
pub(crate) fn can_run_twice(body: &Body) -> bool {
    let mut has_effect = false;
    ir::for_each_statement(body, |stm| {
        has_effect |= match &stm.exp {
            Exp::Apply(apply) => Builtin::from_name(apply.function.as_str()).is_none(),
            exp => matches!(exp, Exp::Trace(..) | Exp::UpdateAcc { .. }),
        };
    });
    let consumption = Consumption::of(body);
    !has_effect && !ir::free_names(body).into_iter().any(|name| consumption.contains(name))
}

fn any_nested(stm: &Stm, test: fn(&Stm) -> bool) -> bool {
    let mut found = false;
    for_each_body(&stm.exp, |_, body| found = found || body.stms.iter().any(|stm| test(stm)));
    found
}
