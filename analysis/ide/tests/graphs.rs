//! Holds the graph of each function against the text that it is a picture of: the optimised view, or else the dump.
//!
//! | Variable | Sets | Without it |
//! |---|---|---|
//! | `FUTHARK_IR_CORPUS` | the folder of the corpus, whose dumps are read | the project's examples |
//! | `FUTHARK_IR_EVERY` | that one dump in so many is read | 1 |

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use futhark_ir_ide::graph::{Graph, NodeKind, Subject};
use futhark_ir_ide::{Host, LinkedText, Rep, STACK_SIZE};
use ir::{Stm, Symbol};
use itertools::Itertools;
use lower::{Located, Lowered};
use rayon::prelude::*;
use syntax::Parse;
use walkdir::WalkDir;

#[derive(Default)]
struct Findings {
    nodes: usize,
    fused: usize,
    obstacles: usize,
    /// Edges between two SOACs, and those of them that say why they were not fused.
    unfused: usize,
    explained: usize,
    false_claims: Vec<String>,
}

#[test]
fn a_graph_is_true_of_its_program() {
    let every = std::env::var("FUTHARK_IR_EVERY").map_or(1, |it| it.parse().unwrap());
    let examples = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let folder = std::env::var_os("FUTHARK_IR_CORPUS").map_or_else(examples, PathBuf::from);
    let paths = WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let dumps = paths.filter_map(|path| Some((Rep::from_extension(path.extension()?.to_str()?)?, path)));
    let dumps = dumps.step_by(every).collect_vec();
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().unwrap();
    let all: Vec<Findings> =
        pool.install(|| dumps.par_iter().filter_map(|(rep, path)| examine(path, *rep)).collect());

    let sum = |count: fn(&Findings) -> usize| all.iter().map(count).sum::<usize>();
    let (nodes, fused, obstacles) = (sum(|it| it.nodes), sum(|it| it.fused), sum(|it| it.obstacles));
    let (unfused, explained) = (sum(|it| it.unfused), sum(|it| it.explained));
    println!("{} dumps, {nodes} nodes, {fused} of them fused", all.len());
    println!("{unfused} edges between SOACs, {explained} with a reason, {obstacles} of those a refusal");
    assert!(fused > 0 && obstacles > 0, "it was hardly tested");
    let false_claims = all.iter().flat_map(|it| &it.false_claims).join("\n");
    assert!(false_claims.is_empty(), "\n{false_claims}");
}

/// `None` for a dump that has errors, or no function.
fn examine(path: &Path, rep: Rep) -> Option<Findings> {
    let (mut host, text) = (Host::default(), std::fs::read_to_string(path).unwrap());
    let file = host.open(text.clone(), Some(rep));
    let snapshot = host.snapshot();
    let main = snapshot.graph(file, Subject::Main).ok()?;
    let view = main.is_optimised.then(|| snapshot.linked_text(file, None).unwrap().unwrap());
    let drawn = Lowered::new(&Parse::new(view.as_ref().map_or(text, |view| view.text.clone())), None);
    let mut findings = Findings::default();
    for &function in &main.functions {
        let graph = snapshot.graph(file, Subject::Named(function.as_str())).unwrap();
        let statements = statements_of_nodes(&graph, drawn.root(), function);
        let mut wrong = missing_nodes(&graph, &drawn, &statements);
        wrong.extend(wrong_edges(&graph, &statements));
        wrong.extend(view.iter().flat_map(|view| wrong_origins(&graph, &statements, view)));
        findings.false_claims.extend(wrong.iter().map(|it| format!("{}: {function}: {it}", path.display())));

        let is_soac = |node: usize| statements.get(&node).is_some_and(|it| stm(*it).exp.as_soac().is_some());
        // The last node of a group gathers the results of the others, and nothing could fuse them with it.
        let is_gathering = |node: usize| {
            graph.nodes[node]
                .group
                .is_some_and(|group| graph.groups[group].label.ends_with(&graph.nodes[node].name))
        };
        let unfused =
            graph.edges.iter().filter(|it| graph.is_optimised && is_soac(it.from) && is_soac(it.to));
        for edge in unfused.filter(|it| !is_gathering(it.to) || !it.obstacles.is_empty()) {
            findings.unfused += 1;
            findings.obstacles += usize::from(!edge.obstacles.is_empty());
            findings.explained += usize::from(!edge.obstacles.is_empty() || edge.remark.is_some());
        }
        findings.nodes += graph.nodes.len();
        findings.fused += graph.nodes.iter().filter(|node| node.origins.len() > 1).count();
    }
    Some(findings)
}

/// The statement of the function or the constants that binds the name of each node.
fn statements_of_nodes<'a>(
    graph: &Graph,
    root: Located<'a>,
    function: Symbol,
) -> HashMap<usize, Located<'a>> {
    let items = root.children().filter(|item| item.function().is_none_or(|it| it.name() == function));
    let statements = items.flat_map(|item| item.descendants_in(item.range()));
    let by_name: HashMap<String, Located<'_>> =
        statements.filter_map(|it| Some((it.stm()?.pattern.first()?.name.to_string(), it))).collect();
    graph.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, *by_name.get(&node.name)?))).collect()
}

fn missing_nodes(graph: &Graph, drawn: &Lowered, statements: &HashMap<usize, Located<'_>>) -> Vec<String> {
    let mut wrong = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.kind == NodeKind::Parallel) {
        let keyword = statements.get(&id).and_then(|it| Some(stm(*it).exp.as_op()?.keyword()));
        if keyword != Some(node.operation) && !node.name.is_empty() {
            wrong.push(format!("there is no {} {}", node.operation, node.name));
        }
    }
    for outermost in &drawn.program.function(graph.function).unwrap().body.stms {
        let is_parallel = outermost.exp.as_op().is_some() && outermost.exp.has_bodies();
        if let Some(result) = outermost.pattern.first().filter(|_| is_parallel)
            && !statements.values().any(|it| it.id() == outermost.id)
        {
            wrong.push(format!("{} is not drawn", result.name));
        }
    }
    wrong
}

fn wrong_edges(graph: &Graph, statements: &HashMap<usize, Located<'_>>) -> Vec<String> {
    let mut wrong = Vec::new();
    let results =
        statements.iter().flat_map(|(&id, &it)| stm(it).pattern.iter().map(move |result| (result, id)));
    let producers: HashMap<ir::Tag, usize> = results
        .filter(|(result, _)| result.ty.is_array())
        .map(|(result, id)| (result.name.tag, id))
        .collect();
    for (&to, &consumer) in statements {
        for name in ir::free_names(&stm(consumer).exp) {
            // The edge may lead to a node within the consumer.
            let is_in_consumer = |node: usize| {
                statements.get(&node).is_some_and(|it| consumer.range().contains_range(it.range()))
            };
            if let Some(&from) = producers.get(&name.tag)
                && !graph.edges.iter().any(|edge| edge.from == from && is_in_consumer(edge.to))
            {
                wrong.push(format!("{name} does not lead to {}", graph.nodes[to].name));
            }
        }
    }
    for edge in &graph.edges {
        let Some(&producer) = statements.get(&edge.from) else { continue };
        let results = stm(producer).pattern.iter().map(|result| result.name.to_string()).collect_vec();
        if !edge.variables.iter().all(|variable| results.contains(variable)) {
            wrong.push(format!("{:?} are not results of {}", edge.variables, results[0]));
        }
        let says_not_fused = !edge.obstacles.is_empty() || edge.remark.is_some();
        let are_soacs = [edge.from, edge.to]
            .iter()
            .all(|end| statements.get(end).is_some_and(|it| stm(*it).exp.as_soac().is_some()));
        if says_not_fused && !(graph.is_optimised && are_soacs) {
            wrong.push(format!("the edge from {} speaks of fusion", results[0]));
        }
    }
    wrong
}

/// The optimised view must link each origin to the node's statement, or to the `with_acc` around that.
fn wrong_origins(graph: &Graph, statements: &HashMap<usize, Located<'_>>, view: &LinkedText) -> Vec<String> {
    let mut wrong = Vec::new();
    for (&id, statement) in statements {
        for origin in &graph.nodes[id].origins {
            let links = view.links.iter().filter(|link| link.source.contains_range(origin.place));
            let mut outputs = links.rev().take(2).flat_map(|link| &link.output);
            if !outputs.any(|output| output.contains_range(statement.range())) {
                wrong.push(format!("{} did not go into {}", origin.name, graph.nodes[id].name));
            }
        }
    }
    wrong
}

fn stm(statement: Located<'_>) -> &Stm {
    statement.stm().unwrap()
}
