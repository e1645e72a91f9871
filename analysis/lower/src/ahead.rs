//! Lowers most of a large file on all cores, so that the walk from the top has only to reuse it.

use syntax::ast::FunctionDef;
use syntax::{Node, parallel};

use crate::context::{Lowering, Provenances};
use crate::reuse::{Reusable, collect_nested};

/// The finer the grain, the more even the shares, but the more is left to the walk from the top.
const GRAINS_IN_A_PIECE: usize = 4;

/// Also says how many statements that was.
pub(crate) fn lower(root: Node<'_>) -> (Reusable, usize) {
    let pieces = parallel::pieces(len(root));
    if pieces == 1 {
        return Default::default();
    }
    let mut grains = Vec::new();
    collect_grains(root, len(root) / pieces / GRAINS_IN_A_PIECE, &mut grains);
    let provenances = Provenances::default();
    let lower_share = |share: &[Node<'_>]| {
        let mut lowering = Lowering::new(Reusable::default(), provenances.clone());
        for &grain in share {
            match FunctionDef::cast(grain) {
                Some(function) => drop(lowering.function(function)),
                None => drop(lowering.stm(grain)),
            }
        }
        lowering
    };
    let lowerings = parallel::map_by_position(len(root), &grains, |grain| grain.range().start(), lower_share);
    let statements = lowerings.iter().map(|lowering| lowering.statements_lowered).sum();
    let mut reusable = Reusable::default();
    reusable.reserve(grains.len());
    reusable.extend(lowerings.into_iter().flat_map(Lowering::into_reusable));
    (reusable, statements)
}

/// The outermost statements and functions that are no longer than this, in the order of the text.
fn collect_grains<'a>(node: Node<'a>, max_len: usize, grains: &mut Vec<Node<'a>>) {
    let mut nested = Vec::new();
    collect_nested(node, &mut nested);
    for child in nested {
        if len(child) <= max_len { grains.push(child) } else { collect_grains(child, max_len, grains) }
    }
}

fn len(node: Node<'_>) -> usize {
    node.range().len().into()
}
