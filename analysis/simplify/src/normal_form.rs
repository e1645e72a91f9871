//! The form that the passes work in, which is a little freer than what the compiler reads.
//!
//! - The last lambda of `map` and its relatives is nearly always the identity, and older versions have
//!   none. Here it is there only if it does something.
//! - Substitution may leave a constant after `while` or in `copy`, where the grammar wants a variable.

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

pub(crate) fn enter(body: &mut Body) {
    for stm in body.stms.iter_mut().filter(|stm| stm.exp.has_bodies()) {
        let Stm { pattern, exp, .. } = Arc::make_mut(stm);
        map_bodies(exp, |_, body| enter(body));
        if let Some(soac) = exp.as_soac_mut() {
            remove_identity_post(pattern, soac);
        }
    }
}

pub(crate) fn leave(builder: &mut Builder, body: &mut Body) {
    let mut stms = Vec::with_capacity(body.stms.len());
    for mut stm in std::mem::take(&mut body.stms) {
        if let Exp::Replicate(shape, value @ Operand::Const(..)) = &stm.exp
            && shape.is_empty()
        {
            Arc::make_mut(&mut stm).exp = Exp::Operand(*value);
        }
        if stm.exp.has_bodies() {
            builder.attribute_to(&stm);
            let Stm { pattern, exp, .. } = Arc::make_mut(&mut stm);
            map_bodies(exp, |_, body| leave(builder, body));
            if let Exp::Loop(loop_) = exp
                && let LoopForm::While(condition @ Operand::Const(..)) = &mut loop_.form
            {
                let variable = builder.binding("condition", Type::BOOL);
                let value = std::mem::replace(condition, variable.name.into());
                stms.push(Arc::new(builder.stm(vec![variable], Exp::Operand(value))));
            }
            if let Some(soac) = exp.as_soac_mut().filter(|_| builder.dialect.has(Form::PostLambda)) {
                add_post(builder, pattern, soac);
            }
        }
        stms.push(stm);
    }
    body.stms = stms;
}

/// Without a last lambda the scans come first among the results, and with one the reductions do.
pub(crate) fn remove_identity_post(pattern: &mut [Binding], soac: &mut Soac) {
    let does_nothing = |post: &mut Lambda| {
        post.is_identity() && post.body.results.iter().all(|result| result.certs.is_empty())
    };
    if let SoacKind::Screma { scans, reductions, post } = &mut soac.kind
        && post.take_if(does_nothing).is_some()
    {
        let reduced = Operator::total_arity(reductions);
        pattern[..reduced + Operator::total_arity(scans)].rotate_left(reduced);
    }
}

/// Gives a screma without a last lambda the identity.
pub(crate) fn add_post(builder: &mut Builder, pattern: &mut [Binding], soac: &mut Soac) {
    if let SoacKind::Screma { scans, reductions, post: post @ None } = &mut soac.kind {
        let (scanned, reduced) = (Operator::total_arity(scans), Operator::total_arity(reductions));
        let returns = &soac.lambda.returns;
        *post = Some(builder.identity_lambda([&returns[..scanned], &returns[scanned + reduced..]].concat()));
        pattern[..scanned + reduced].rotate_left(scanned);
    }
}
