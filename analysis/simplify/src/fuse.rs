//! Merges SOACs, so that the arrays between them are never made.
//!
//! Two statements become one, and so no work is ever done twice: a result that something else wants
//! stays a result. The lambdas run one after the other for each row, so each operator sees its values
//! in the same order as before.

mod accumulators;
mod aliases;
mod combinator;
mod merge;
mod nests;
mod node;
mod refusal;
mod schedule;
mod views;

use std::sync::Arc;

use ir::traverse::map_bodies;
use ir::*;

pub use self::accumulators::core as soac_of;
use self::aliases::Aliases;
use self::schedule::Direction;
use crate::context::Context;
use crate::extent::{Extent, MAX_DEPTH};

/// Merging neighbours can stand in the way of merging a producer, so it comes last. Histograms and
/// scatters are the exception, since a producer can join them only when they are its one consumer.
const SWEEPS: [Direction; 5] = {
    use Direction::*;
    [Vertical, HorizontalWrites, Vertical, Horizontal, Vertical]
};

pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    // Elsewhere, what runs in parallel has been decided.
    if cx.rep != Rep::Soacs {
        return false;
    }
    // A SOAC that joins a `with_acc` goes one deeper, which may happen at each level.
    if Extent::of(body).nesting > MAX_DEPTH {
        return false;
    }
    let is_constants = cx.signature.is_none();
    fuse_body(cx, &Aliases::new(&cx.aliasing(body)), body, is_constants)
}

/// Goes from the outside in, since merging two lambdas brings their SOACs together.
fn fuse_body(cx: &mut Context<'_>, aliases: &Aliases, body: &mut Body, is_constants: bool) -> bool {
    let mut changed = false;
    if body.stms.iter().filter(|stm| accumulators::core(stm).is_some()).count() > 1 {
        changed |= schedule::run(cx, aliases, body, is_constants, &[Direction::Vertical]);
        changed |= views::move_above_maps(cx, aliases, body, is_constants);
        changed |= schedule::run(cx, aliases, body, is_constants, &SWEEPS);
    }
    for stm in body.stms.iter_mut().filter(|stm| stm.exp.has_bodies()) {
        map_bodies(&mut Arc::make_mut(stm).exp, |_, body| changed |= fuse_body(cx, aliases, body, false));
    }
    changed
}
