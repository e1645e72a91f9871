//! What kind of code a statement becomes, for choosing the shape of the loops around it.

use ir::traverse::for_each_body;
use ir::{Aliasing, Body, Builtin, ByStars, Exp, Stm};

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
    holds_throughout(stm, |exp| matches!(exp, Exp::Loop(_) | Exp::Bin(..) | Exp::Assert(_)) || is_total(exp))
}

/// Whether it is scalar, takes constant time, and cannot fail.
pub(crate) fn is_arithmetic(stm: &Stm) -> bool {
    holds_throughout(stm, is_total)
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
    let consumption = Aliasing::of(body, &ByStars).consumption();
    !has_effect && !ir::free_names(body).into_iter().any(|name| consumption.contains(name))
}

fn is_total(exp: &Exp) -> bool {
    matches!(exp, Exp::Match(_) | Exp::Index(..)) || ir::can_speculate(exp)
}

/// Whether the statement and all inside it bind scalars, with expressions that pass the test.
fn holds_throughout(stm: &Stm, test: fn(&Exp) -> bool) -> bool {
    test(&stm.exp)
        && stm.pattern.iter().all(|binding| binding.ty.is_prim())
        && !any_nested(stm, |stm| !holds_throughout(stm, test))
}

fn any_nested(stm: &Stm, test: impl Fn(&Stm) -> bool) -> bool {
    let mut found = false;
    for_each_body(&stm.exp, |_, body| found = found || body.stms.iter().any(|stm| test(stm)));
    found
}
