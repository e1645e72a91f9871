//! Finds the variables that feed a result of an entry point. It shares nothing with the optimiser.

use std::collections::{HashMap, HashSet};

use ir::traverse::{Scope, Walk, Walker};
use ir::*;

/// A variable of a function or of the constants, or without a tag all the results of a function.
type Node = (Option<Symbol>, Option<Tag>);

pub(crate) fn feeding_variables(program: &Program) -> HashSet<Node> {
    let constants: TagSet =
        program.consts.iter().flat_map(|stm| &stm.pattern).map(|it| it.name.tag).collect();
    let node =
        |part: Option<Symbol>, name: &Name| (part.filter(|_| !constants.contains(&name.tag)), Some(name.tag));
    let mut edges: HashMap<Node, Vec<Node>> = HashMap::new();
    let functions = program.functions.iter().map(|it| (Some(it.name()), &it.body.stms));
    for (part, stms) in functions.chain([(None, &program.consts)]) {
        for_each_statement(&stms[..], |stm| {
            let mut operands = Operands(Vec::new());
            let Ok(()) = Stm::walk(stm, &mut operands);
            let mut inputs: Vec<Node> = operands.0.iter().map(|name| node(part, name)).collect();
            if let Exp::Apply(apply) = &stm.exp {
                inputs.push((Some(apply.function), None));
            }
            stm.pattern.iter().for_each(|it| _ = edges.insert(node(part, &it.name), inputs.clone()));
        });
    }
    for function in &program.functions {
        let results = edges.entry((Some(function.name()), None)).or_default();
        for_each_name(&function.body.results[..], |name| results.push(node(Some(function.name()), &name)));
    }
    let mut pending: Vec<Node> = program.entry_points().map(|(_, it)| (Some(it.name()), None)).collect();
    let mut feeding = HashSet::new();
    while let Some(node) = pending.pop() {
        if feeding.insert(node) {
            pending.extend(edges.get(&node).into_iter().flatten());
        }
    }
    feeding
}

/// What a statement names itself, and what its bodies return.
struct Operands(Vec<Name>);

impl Walker for Operands {
    type Error = std::convert::Infallible;

    fn variable(&mut self, name: &Name) -> Result<(), Self::Error> {
        self.0.push(*name);
        Ok(())
    }

    fn body(&mut self, _: Scope<'_>, body: &Body) -> Result<(), Self::Error> {
        body.results.walk(self)
    }
}
