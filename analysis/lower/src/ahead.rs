//! Lowers most of a large file on all cores, so that the walk from the top has only to reuse it.

use syntax::ast::FunctionDef;
use syntax::{Node, parallel};

use crate::context::Lowering;
use crate::reuse::{Reusable, collect_nested};

/// The finer the grain, the more even the shares, but the more is left to the walk from the top.
const GRAINS_IN_A_PIECE: usize = 4;

/// Also says how many statements that was.
pub(crate) fn lower(root: Node<'_>, pieces: usize) -> (Reusable, usize) {
    if pieces == 1 {
        return Default::default();
    }
    let piece_len = len(root).div_ceil(pieces);
    let mut shares = vec![Vec::new(); pieces];
    for grain in grains(root, piece_len / GRAINS_IN_A_PIECE) {
        shares[usize::from(grain.range().start()) / (piece_len + 1)].push(grain);
    }
    let lowerings = parallel::map(&shares, |share| {
        let mut lowering = Lowering::new(Reusable::default());
        for &grain in share {
            match FunctionDef::cast(grain) {
                Some(function) => drop(lowering.function(function)),
                None => drop(lowering.stm(grain)),
            }
        }
        lowering
    });
    let statements = lowerings.iter().map(|lowering| lowering.statements_lowered).sum();
    let mut reusable = Reusable::default();
    reusable.reserve(shares.iter().map(Vec::len).sum());
    reusable.extend(lowerings.into_iter().flat_map(Lowering::into_reusable));
    (reusable, statements)
}

/// The outermost statements and functions that are no longer than this, in the order of the text.
fn grains(node: Node<'_>, max_len: usize) -> Vec<Node<'_>> {
    let (mut nested, mut found) = (Vec::new(), Vec::new());
    collect_nested(node, &mut nested);
    for child in nested {
        if len(child) <= max_len { found.push(child) } else { found.extend(grains(child, max_len)) }
    }
    found
}

fn len(node: Node<'_>) -> usize {
    node.range().len().into()
}
