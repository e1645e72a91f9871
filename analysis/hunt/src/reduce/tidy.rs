//! Removes what an edit has left without a use. The program must be well typed.

use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashSet;

use super::Specimen;

pub(super) fn tidy(Specimen { program, rep, .. }: &mut Specimen) {
    for function in &mut program.functions {
        simplify::remove_dead_code(&mut Arc::make_mut(function).body, *rep);
    }
    // In a dump without entry points, no function is more needed than another.
    if program.entry_points().next().is_some() {
        let called = reachable(program);
        program.functions.retain(|function| called.contains(&function.name()));
    }
    if !program.functions.is_empty() {
        let used = program.functions.iter().flat_map(|function| free_names(&**function));
        let mut constants = Body::new(std::mem::take(&mut program.consts), used.map(Operand::from));
        simplify::remove_dead_code(&mut constants, *rep);
        program.consts = constants.stms;
    }
}

fn reachable(program: &Program) -> FxHashSet<Symbol> {
    let mut pending: Vec<Symbol> = program.entry_points().map(|(_, function)| function.name()).collect();
    let add_calls = |stms: &[Arc<Stm>], pending: &mut Vec<Symbol>| {
        for_each_statement(stms, |stm| {
            pending.extend(if let Exp::Apply(apply) = &stm.exp { Some(apply.function) } else { None })
        });
    };
    add_calls(&program.consts, &mut pending);
    let mut found = FxHashSet::default();
    while let Some(name) = pending.pop() {
        if let Some(function) = program.function(name).filter(|_| found.insert(name)) {
            add_calls(&function.body.stms, &mut pending);
        }
    }
    found
}
