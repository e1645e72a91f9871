//! Follows what each node uses back to the nodes that made it.

use std::collections::VecDeque;

use ir::Name;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::flow::{Flow, Source, Step};
use super::fusion::Fusion;
use super::{Edge, GraphError, MAX_EDGES};

/// The way from a variable that a node uses back to an earlier variable.
#[derive(Clone)]
pub(super) struct Path {
    pub(super) used: Name,
    reached: Name,
    /// Whether some variable on it is a scalar.
    pub(super) is_scalar: bool,
    /// Each operation once, the last in the program first.
    pub(super) through: Vec<&'static str>,
}

pub(super) fn all(
    flow: &Flow,
    fusion: Option<&Fusion<'_>>,
    cancel: &dyn Fn(),
) -> Result<Vec<Edge>, GraphError> {
    let mut edges = Vec::new();
    for (to, consumer) in flow.steps.iter().enumerate() {
        cancel();
        let by_producer = paths_to_producers(flow, consumer).into_iter().into_group_map();
        for (from, mut paths) in by_producer.into_iter().sorted_by_key(|&(from, _)| from) {
            let obstacles = fusion.map(|it| it.obstacles(consumer, &paths)).unwrap_or_default();
            // Beside an array, its size or one of its elements is not worth a mention.
            let is_scalar = paths.iter().all(|path| path.is_scalar);
            paths.retain(|path| path.is_scalar == is_scalar);
            let is_open = fusion.is_some() && obstacles.is_empty();
            edges.push(Edge {
                from,
                to,
                variables: paths.iter().map(|path| path.reached.to_string()).unique().collect(),
                is_scalar,
                through: paths.iter().flat_map(|path| path.through.iter().rev().copied()).unique().collect(),
                obstacles,
                remark: is_open.then(|| super::fusion::remark(flow, from, to, &paths)).flatten(),
            });
        }
        if edges.len() > MAX_EDGES {
            return Err(GraphError::TooLarge);
        }
    }
    Ok(edges)
}

/// The shortest path to each variable that a node binds, with that node.
fn paths_to_producers(flow: &Flow, consumer: &Step) -> Vec<(usize, Path)> {
    let start = |&used: &Name| Path { used, reached: used, is_scalar: false, through: Vec::new() };
    let mut pending: VecDeque<Path> = consumer.uses.iter().map(start).collect();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(mut path) = pending.pop_front() {
        let Some(value) = flow.values.get(&path.reached.tag) else { continue };
        path.is_scalar |= value.is_scalar;
        if !seen.insert((value.name.tag, path.is_scalar)) {
            continue;
        }
        if path.is_scalar {
            path.through.clear();
        }
        match &value.source {
            &Source::Step(producer) => found.push((producer, Path { reached: value.name, ..path })),
            Source::Variables { names, through } => {
                path.through.extend(through.filter(|word| !path.is_scalar && !path.through.contains(word)));
                pending.extend(names.iter().map(|&reached| Path { reached, ..path.clone() }));
            }
        }
    }
    found
}
