//! How arrays flow between the SOACs or kernels of a function.
//!
//! A SOACS dump is drawn after the optimiser, since as it is written each SOAC may stand behind a call of its own. Other
//! dumps are drawn as they are written.

mod edges;
mod flow;
mod fusion;
mod nodes;
mod subject;
#[cfg(test)]
mod tests;

use db::{Db, Diagnostic, File};
use ir::{Rep, Symbol};
use syntax::{TextRange, TextSize};

use self::flow::Flow;
use self::fusion::Fusion;
use crate::compile::{self, CompileError};
use crate::wording::{Phrase, Statements};

/// Each node may use all that are before it, so a short dump could fill the memory with edges.
const MAX_EDGES: usize = 100_000;

/// Nodes, edges and groups refer to each other by their positions here.
#[non_exhaustive]
pub struct Graph {
    pub function: Symbol,
    /// All that have a graph.
    pub functions: Vec<Symbol>,
    pub is_optimised: bool,
    /// In the order of the program.
    pub nodes: Vec<Node>,
    /// At most one leads from one node to another.
    pub edges: Vec<Edge>,
    /// Each comes after its parent.
    pub groups: Vec<Group>,
}

#[non_exhaustive]
pub struct Node {
    pub kind: NodeKind,
    /// Such as `redomap`, `manifest` or `parameter`.
    pub operation: &'static str,
    /// The first variable that it binds.
    pub name: String,
    /// Such as the level and the sizes of a kernel, or the type of a parameter.
    pub detail: String,
    /// `None` if the optimiser made the statement up.
    pub place: Option<TextRange>,
    pub group: Option<usize>,
    /// The SOACs of the dump that the optimiser made into this one.
    pub origins: Vec<SourceSoac>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NodeKind {
    Parameter,
    /// A SOAC, a kernel or a derivative.
    Parallel,
    /// Fills a new array between kernels, as `manifest` and `copy` do.
    Copy,
    Call,
    /// All that the function returns.
    Results,
}

#[non_exhaustive]
pub struct SourceSoac {
    pub operation: &'static str,
    pub name: String,
    pub place: TextRange,
    /// Such as `a.fut:3`.
    pub provenance: Option<String>,
}

#[non_exhaustive]
pub struct Edge {
    pub from: usize,
    /// Unless this is greater than `from`, the edge leads to the next iteration of a loop.
    pub to: usize,
    /// The variables that `from` binds, and `to` needs.
    pub variables: Vec<String>,
    /// Whether `to` needs only scalars, such as the result of a reduction or one element of an array.
    pub is_scalar: bool,
    /// The operations that arrays pass through on the way, such as `rearrange` and `loop`.
    pub through: Vec<&'static str>,
    /// Why the optimiser refused to fuse the two SOACs.
    pub obstacles: Vec<Phrase>,
    /// Why the optimiser had no occasion to fuse them.
    pub remark: Option<&'static str>,
}

/// The body of a loop, a branch, a SOAC or a kernel, or the constants that the function needs. It holds some node.
#[non_exhaustive]
pub struct Group {
    pub label: String,
    pub place: Option<TextRange>,
    pub parent: Option<usize>,
}

/// Which function to draw.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// The entry point `main`, or else the first entry point, or else the last function.
    Main,
    /// A function or an entry point.
    Named(&'a str),
    /// The function at this offset, or one that it was inlined into, or else as `Main`.
    At(TextSize),
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error("the file has no function to draw")]
    NoFunction,
    #[error("the graph has more than {MAX_EDGES} edges")]
    TooLarge,
    #[error("there is no function `{name}`; choose from {others}")]
    UnknownFunction { name: String, others: String },
    #[error("`{name}` is inlined or unused, so the optimised program lacks it; choose from {others}")]
    RemovedFunction { name: String, others: String },
}

impl NodeKind {
    pub fn name(self) -> &'static str {
        match self {
            NodeKind::Parameter => "parameter",
            NodeKind::Parallel => "parallel",
            NodeKind::Copy => "copy",
            NodeKind::Call => "call",
            NodeKind::Results => "results",
        }
    }
}

pub fn graph(db: &dyn Db, file: File, subject: Subject<'_>) -> Result<Graph, GraphError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    let (lowered, rep, parts) = (db::lowered(db, file), db::rep(db, file), db::parts(db, file));
    let optimised = (rep == Rep::Soacs).then(|| simplify::assemble(&parts));
    let program = optimised.as_ref().map_or(&lowered.program, |(program, _)| program);
    let function = subject::choose(db, file, program, subject)?;

    let cancel = || db.unwind_if_revision_cancelled();
    let flow = Flow::of(program, function, rep, &cancel);
    let statements = Statements::all(lowered.root());
    let fusion = optimised.as_ref().map(|(_, origins)| Fusion::new(&parts, origins, &statements, function));
    let group = |scope: &flow::Scope| Group {
        label: scope.label.clone(),
        place: statements.range(scope.statement),
        parent: scope.parent,
    };
    Ok(Graph {
        function: function.name(),
        functions: program.functions.iter().map(|function| function.name()).collect(),
        is_optimised: optimised.is_some(),
        nodes: flow.steps.iter().map(|it| nodes::node(it, function, &statements, fusion.as_ref())).collect(),
        edges: edges::all(&flow, fusion.as_ref(), &cancel)?,
        groups: flow.scopes.iter().map(group).collect(),
    })
}
