//! Who calls whom.

use ir::traverse::Walk;
use ir::{Exp, Program, Symbol};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

pub(crate) struct CallGraph {
    positions: FxHashMap<Symbol, usize>,
    /// For each function, that of each of its calls.
    called_by: Vec<Vec<usize>>,
    call_sites: Vec<usize>,
    recursive: Vec<bool>,
}

impl CallGraph {
    pub(crate) fn new(program: &Program) -> CallGraph {
        let count = program.functions.len();
        let positions =
            program.functions.iter().enumerate().map(|(index, function)| (function.name(), index)).collect();
        let mut calls = CallGraph {
            positions,
            called_by: Vec::new(),
            call_sites: vec![0; count],
            recursive: vec![false; count],
        };
        let mut graph = DiGraph::<(), ()>::with_capacity(count, count);
        let nodes: Vec<NodeIndex> = (0..count).map(|_| graph.add_node(())).collect();
        for (caller, function) in program.functions.iter().enumerate() {
            calls.called_by.push(calls.callees(&function.body));
            for &callee in &calls.called_by[caller] {
                calls.call_sites[callee] += 1;
                calls.recursive[callee] |= callee == caller;
                graph.add_edge(nodes[caller], nodes[callee], ());
            }
        }
        calls.callees(&program.consts[..]).into_iter().for_each(|callee| calls.call_sites[callee] += 1);
        for cycle in petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|component| component.len() > 1)
        {
            cycle.into_iter().for_each(|node| calls.recursive[node.index()] = true);
        }
        calls
    }

    /// The index of the function in the program.
    pub(crate) fn position(&self, name: Symbol) -> Option<usize> {
        self.positions.get(&name).copied()
    }

    /// The function of each call in `node`, built-in ones aside.
    pub(crate) fn callees(&self, node: &(impl Walk + ?Sized)) -> Vec<usize> {
        let mut callees = Vec::new();
        ir::for_each_statement(node, |stm| {
            if let Exp::Apply(apply) = &stm.exp {
                callees.extend(self.position(apply.function));
            }
        });
        callees
    }

    pub(crate) fn called_by(&self, function: usize) -> &[usize] {
        &self.called_by[function]
    }

    pub(crate) fn is_called_once(&self, function: usize) -> bool {
        self.call_sites[function] == 1
    }

    pub(crate) fn is_recursive(&self, function: usize) -> bool {
        self.recursive[function]
    }
}
