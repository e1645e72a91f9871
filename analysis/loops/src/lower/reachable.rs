//! Finds the functions that an executable needs, and refuses what cannot be built.

use ir::traverse::Walk;
use ir::{Exp, Function, Op, Program, Symbol};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::entry::Entry;
use super::expansion;
use crate::Error;

/// The entry points, each with what keeps it from being built, and the functions that the others need.
pub(super) fn buildable(program: &Program) -> Result<(Vec<Entry<'_>>, Vec<&Function>), Error> {
    let mut entries = Vec::new();
    for (entry, function) in program.entry_points() {
        let interface = entry
            .interface(function, program)
            .map_err(|mismatch| Error::Header { entry: entry.name.clone(), mismatch })?;
        entries.push(Entry { name: entry.name.clone(), function, interface, obstacle: None });
    }
    if entries.is_empty() {
        return Err(Error::NoEntryPoint);
    }
    let needed = functions(program, &entries).or_else(|error| {
        for entry in &mut entries {
            entry.obstacle = functions(program, std::slice::from_ref(entry)).err();
        }
        let has_hope = entries.iter().any(|entry| entry.obstacle.is_none());
        if has_hope { functions(program, &entries) } else { Err(error) }
    })?;
    Ok((entries, needed))
}

/// What the constants, and the entry points without an obstacle, may call, in the order of the program.
fn functions<'a>(program: &'a Program, entries: &[Entry<'_>]) -> Result<Vec<&'a Function>, Error> {
    let by_name: FxHashMap<Symbol, &Function> =
        program.functions.iter().map(|function| (function.name(), &**function)).collect();
    let mut pending = callees(&program.consts[..])?;
    pending
        .extend(entries.iter().filter(|entry| entry.obstacle.is_none()).map(|entry| entry.function.name()));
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
    expansion::check(&program.consts, &reached, &inlined_after_callees(&reached, &calls)?)?;
    Ok(reached)
}

/// An accumulator exists only at compile time, so a function that takes one is lowered at each call.
pub(super) fn is_inlined(function: &Function) -> bool {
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

fn inlined_after_callees<'a>(
    functions: &[&'a Function],
    calls: &FxHashMap<Symbol, Vec<Symbol>>,
) -> Result<Vec<&'a Function>, Error> {
    let mut graph: DiGraph<&Function, ()> = DiGraph::new();
    let inlined = functions.iter().filter(|function| is_inlined(function));
    let nodes: FxHashMap<Symbol, NodeIndex> =
        inlined.map(|&function| (function.name(), graph.add_node(function))).collect();
    for caller in graph.node_indices() {
        for &callee in calls[&graph[caller].name()].iter().filter_map(|callee| nodes.get(callee)) {
            graph.add_edge(callee, caller, ());
        }
    }
    match petgraph::algo::toposort(&graph, None) {
        Ok(order) => Ok(order.into_iter().map(|node| graph[node]).collect()),
        Err(cycle) => Err(Error::RecursiveAccumulator { function: graph[cycle.node_id()].name() }),
    }
}
