//! The command that gives the graph of a function as JSON.

use ide::TextRange;
use ide::graph::{Edge, Group, Node, SourceSoac, Subject};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{Position, Url};

use super::convert;
use super::documents::{View, not_open};
use super::workspace::Workspace;
use crate::compile_error;

pub(super) const COMMAND: &str = "futhark-ir.graph";

#[derive(Deserialize)]
struct Argument {
    uri: Url,
    function: Option<String>,
    position: Option<Position>,
}

pub(super) async fn graph(workspace: &Workspace, arguments: Vec<Value>) -> jsonrpc::Result<Value> {
    let Argument { uri, function, position } =
        convert::argument(COMMAND, r#"{"uri": …, "function": …, "position": …}"#, arguments)?;
    let answer = workspace.ask_latest(&uri, move |view| {
        let at_position = position.map(|position| Subject::At(view.offset(position)));
        let subject = function.as_deref().map(Subject::Named).or(at_position).unwrap_or(Subject::Main);
        let graph = view.analysis.graph(view.file, subject).map_err(|error| {
            convert::refusal(compile_error::of_graph(error, view.analysis.text(view.file)))
        })?;
        Ok(json!({
            "version": view.version,
            "function": graph.function.as_str(),
            "functions": graph.functions.iter().map(|name| name.as_str()).collect::<Value>(),
            "optimised": graph.is_optimised,
            "nodes": graph.nodes.iter().map(|it| node(view, it)).collect::<Value>(),
            "edges": graph.edges.iter().map(|it| edge(view, it)).collect::<Value>(),
            "groups": graph.groups.iter().map(|it| group(view, it)).collect::<Value>(),
        }))
    });
    answer.await.unwrap_or_else(|| Err(not_open(&uri)))
}

fn node(view: &View<'_>, node: &Node) -> Value {
    let origin = |SourceSoac { operation, name, place, provenance, .. }: &SourceSoac| json!({ "operation": operation, "name": name, "line": line(view, *place), "provenance": provenance });
    json!({
        "kind": node.kind.name(),
        "operation": node.operation,
        "name": node.name,
        "detail": node.detail,
        "line": node.place.map(|place| line(view, place)),
        "group": node.group,
        "origins": node.origins.iter().map(origin).collect::<Value>(),
    })
}

fn edge(view: &View<'_>, edge: &Edge) -> Value {
    let place = |place: TextRange| format!("line {}", line(view, place) + 1);
    let obstacles = edge.obstacles.iter().map(|it| it.render(str::to_owned, str::to_owned, place));
    json!({
        "from": edge.from,
        "to": edge.to,
        "variables": edge.variables,
        "scalar": edge.is_scalar,
        "through": edge.through,
        "obstacles": obstacles.collect::<Value>(),
        "remark": edge.remark,
    })
}

fn group(view: &View<'_>, group: &Group) -> Value {
    json!({ "label": group.label, "line": group.place.map(|place| line(view, place)), "parent": group.parent })
}

fn line(view: &View<'_>, place: TextRange) -> u32 {
    view.position(place.start()).line
}
