//! Finds the functions that an executable needs, and refuses what cannot be built.

use ir::traverse::Walk;
use ir::{Exp, Function, Op, Program, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Error;

/// What the entry points and constants may call, in the order of the program.
pub(crate) fn functions(program: &Program) -> Result<Vec<&Function>, Error> {
    let by_name: FxHashMap<Symbol, &Function> =
        program.functions.iter().map(|function| (function.name(), &**function)).collect();
    let mut pending = callees(&program.consts[..])?;
    pending.extend(program.entry_points().map(|(_, function)| function.name()));
    let mut calls: FxHashMap<Symbol, Vec<Symbol>> = FxHashMap::default();
    while let Some(name) = pending.pop() {
        if let Some(function) = by_name.get(&name).filter(|_| !calls.contains_key(&name)) {
            let called = callees(&function.body)?;
            pending.extend(&called);
            calls.insert(name, called);
        }
    }
    let all = program.functions.iter().map(|function| &**function);
    let reached: Vec<&Function> = all.filter(|function| calls.contains_key(&function.name())).collect();
    calls.retain(|name, _| is_inlined(by_name[name]));
    match reached.iter().find(|function| calls_itself(function.name(), &calls)) {
        Some(function) => Err(Error::RecursiveAccumulator { function: function.name() }),
        None => Ok(reached),
    }
}

/// An accumulator exists only at compile time, so a function that takes one is emitted at each call.
pub(crate) fn is_inlined(function: &Function) -> bool {
    function.signature.params.iter().any(|param| param.ty.is_acc())
}

fn callees(code: &(impl Walk + ?Sized)) -> Result<Vec<Symbol>, Error> {
    let (mut callees, mut derivative) = (Vec::new(), None);
    ir::for_each_statement(code, |stm| match &stm.exp {
        Exp::Apply(apply) => callees.push(apply.function),
        Exp::Op(op) if matches!(**op, Op::Derivative(_) | Op::WithVjp { .. }) => {
            derivative.get_or_insert(op.keyword());
        }
        _ => {}
    });
    derivative.map_or(Ok(callees), |keyword| Err(Error::Derivative { keyword }))
}

fn calls_itself(function: Symbol, calls: &FxHashMap<Symbol, Vec<Symbol>>) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![function]);
    while let Some(caller) = pending.pop() {
        pending.extend(calls.get(&caller).into_iter().flatten().filter(|&&callee| seen.insert(callee)));
    }
    seen.contains(&function)
}
