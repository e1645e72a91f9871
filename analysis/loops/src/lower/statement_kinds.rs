//! What a statement does, as far as that limits how the loops around it may run.

use ir::traverse::for_each_body;
use ir::{Aliasing, Body, Builtin, ByStars, Exp, Name, Stm};

/// Whether it is or holds a SOAC or a kernel.
pub(super) fn has_nest(stm: &Stm) -> bool {
    stm.exp.as_op().is_some() && stm.exp.has_bodies() || any_nested(stm, has_nest)
}

/// Whether running it twice shows no more than running it once.
pub(super) fn can_run_twice(body: &Body) -> bool {
    let mut has_effect = false;
    ir::for_each_statement(body, |stm| {
        has_effect |= match &stm.exp {
            Exp::Apply(apply) => Builtin::from_name(apply.function.as_str()).is_none(),
            exp => matches!(exp, Exp::Trace(..) | Exp::UpdateAcc { .. }),
        };
    });
    !has_effect && consumed_from_outside(body).is_empty()
}

pub(super) fn consumed_from_outside(body: &Body) -> Vec<Name> {
    let consumption = Aliasing::of(body, &ByStars).consumption();
    ir::free_names(body).into_iter().filter(|&name| consumption.contains(name)).collect()
}

fn any_nested(stm: &Stm, test: impl Fn(&Stm) -> bool) -> bool {
    let mut found = false;
    for_each_body(&stm.exp, |_, body| found = found || body.stms.iter().any(|stm| test(stm)));
    found
}
