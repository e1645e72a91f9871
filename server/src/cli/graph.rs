//! `futhark-ir graph`, which prints Graphviz's DOT.

use std::path::PathBuf;

use ide::graph::{Edge, Graph, Node, NodeKind, Subject};

use super::from_source::FromSource;
use super::report::Source;
use super::{Failure, Reading, Status, compile, print};
use crate::compile_error;

/// Graphviz does not wrap a label.
const LABEL_WIDTH: usize = 40;

/// A label lists so many variables or origins, and counts the rest.
const MAX_LISTED: usize = 12;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A dump, `-` for standard input, or a `.fut` file with --pipeline
    file: PathBuf,
    /// The function or entry point to draw [default: main, or else the first entry point]
    #[arg(long, value_name = "NAME", value_hint = clap::ValueHint::Other)]
    function: Option<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    from_source: FromSource,
}

pub(super) fn run(Arguments { file, function, reading, from_source }: Arguments) -> Result<Status, Failure> {
    let input = compile::read_dump(&from_source.dump_of(&file)?, reading)?;
    let subject = function.as_deref().map_or(Subject::Main, Subject::Named);
    let graph = input.snapshot.graph(input.file, subject).map_err(|error| {
        let cause = compile_error::of_graph(error, input.snapshot.text(input.file));
        Failure::of_work(cause.context(input.name.clone()))
    })?;
    print(std::io::stdout(), dot(&graph, &Source::new(input)))?;
    Ok(Status::Success)
}

fn dot(graph: &Graph, source: &Source<'_>) -> String {
    let mut lines = vec![format!("digraph {} {{", quoted([graph.function.to_string()]))];
    lines.push("  graph [fontname=monospace, fontsize=10];".to_owned());
    lines.push("  node [shape=box, fontname=monospace, fontsize=10];".to_owned());
    lines.push("  edge [fontname=monospace, fontsize=9];".to_owned());
    // The nodes of a group are next to each other.
    let mut open: Vec<usize> = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate() {
        let mut groups: Vec<usize> =
            std::iter::successors(node.group, |&it| graph.groups[it].parent).collect();
        groups.reverse();
        while !groups.starts_with(&open) {
            lines.push(indented(open.len(), "}"));
            open.pop();
        }
        for &group in &groups[open.len()..] {
            open.push(group);
            let label = quoted([graph.groups[group].label.clone()]);
            lines.push(indented(open.len(), &format!("subgraph cluster_{group} {{")));
            lines.push(indented(open.len() + 1, &format!("label={label}; labeljust=l; style=dashed;")));
        }
        lines.push(indented(open.len() + 1, &format!("n{id} [{}];", node_attributes(node, source))));
    }
    lines.extend((1..=open.len()).rev().map(|depth| indented(depth, "}")));
    let edge = |edge: &Edge| format!("  n{} -> n{} [{}];", edge.from, edge.to, edge_attributes(edge, source));
    lines.extend(graph.edges.iter().map(edge));
    lines.join("\n") + "\n}\n"
}

fn node_attributes(node: &Node, source: &Source<'_>) -> String {
    let line = node.place.map(|place| format!("line {}", source.line(place)));
    let origins = node.origins.iter().map(|origin| {
        let provenance = origin.provenance.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        format!("from {} at line {}{provenance}", origin.operation, source.line(origin.place))
    });
    let places = if node.origins.is_empty() { Vec::from_iter(line) } else { listed(origins) };
    let heading = [format!("{} {}", node.operation, node.name), node.detail.clone()];
    let style = match node.kind {
        NodeKind::Parallel => "",
        NodeKind::Parameter | NodeKind::Results => ", style=rounded",
        _ => ", style=filled",
    };
    format!("label={}{style}", quoted(heading.into_iter().chain(places)))
}

fn edge_attributes(edge: &Edge, source: &Source<'_>) -> String {
    let mut label = listed(edge.variables.iter().cloned());
    label.extend((!edge.through.is_empty()).then(|| format!("through {}", edge.through.join(", "))));
    label.extend((edge.to <= edge.from).then(|| "to the next iteration".to_owned()));
    let obstacles = edge.obstacles.iter().map(|obstacle| {
        obstacle.render(str::to_owned, str::to_owned, |place| format!("line {}", source.line(place)))
    });
    label.extend(obstacles.chain(edge.remark.map(str::to_owned)).flat_map(|reason| wrapped(&reason)));
    let style = if edge.is_scalar { ", style=dashed" } else { "" };
    let colour = if edge.obstacles.is_empty() { "" } else { ", color=red3, fontcolor=red3" };
    format!("label={}{style}{colour}", quoted(label))
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let omitted = items.len().saturating_sub(MAX_LISTED);
    items.take(MAX_LISTED).chain((omitted > 0).then(|| format!("and {omitted} more"))).collect()
}

fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LABEL_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// A string of these lines. In a label, Graphviz reads `\N` as an escape and `&lt;` as an entity.
fn quoted(lines: impl IntoIterator<Item = String>) -> String {
    let escaped = |line: String| {
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, "")
    };
    let lines: Vec<String> = lines.into_iter().map(escaped).filter(|line| !line.is_empty()).collect();
    format!("\"{}\"", lines.join(r"\n"))
}

fn indented(depth: usize, text: &str) -> String {
    "  ".repeat(depth) + text
}
