//! Released items that nothing here needs any more.

use std::sync::Arc;

use ir::traverse::for_each_body;
use ir::{Attr, Exp, Program, Stm};
use itertools::Itertools;

/// cc's time goes mostly into loops, and a call costs nothing beside so many.
const MANY_LOOPS: usize = 8;

/// Marks the functions with many loops and several calls as `noinline`.
#[deprecated(note = "the optimiser leaves such functions as calls by itself")]
pub fn limit_inlining(program: &mut Program) {
    let mut callees = Vec::new();
    ir::for_each_statement(program, |stm| {
        if let Exp::Apply(apply) = &stm.exp {
            callees.push(apply.function);
        }
    });
    let calls = callees.into_iter().counts();
    for function in &mut program.functions {
        let mut loops = 0;
        ir::for_each_statement(&function.body, |stm| loops += usize::from(repeats(stm)));
        if loops >= MANY_LOOPS && calls.get(&function.name()).is_some_and(|&calls| calls > 1) {
            Arc::make_mut(function).attrs.push(Attr::Name("noinline".into()));
        }
    }
}

/// Whether it is or holds a loop, a SOAC or a kernel.
fn repeats(stm: &Stm) -> bool {
    let mut found = !matches!(stm.exp, Exp::Match(_) | Exp::WithAcc(_)) && stm.exp.has_bodies();
    for_each_body(&stm.exp, |_, body| found = found || body.stms.iter().any(|stm| repeats(stm)));
    found
}
