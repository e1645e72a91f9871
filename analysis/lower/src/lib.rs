//! Turns a syntax tree into IR, and a place in that IR back into a range of the text.
//!
//! A name carries its identity and a binding its type, so the IR of a statement depends on its green
//! node alone. Statements and functions that a reparse kept are therefore not lowered again, at any
//! depth, and keep their places.

mod ahead;
mod context;
mod exp;
mod items;
mod op;
mod reuse;
mod source_map;
mod statements;
mod types;

use std::sync::Arc;

use ir::Program;
use syntax::{Node, Parse};

pub use crate::source_map::{Located, Owner};

/// The IR of a file, with the way back to its text.
pub struct Lowered {
    pub program: Program,
    root: Arc<Owner>,
    statements_lowered: usize,
}

impl Lowered {
    /// `previous` only saves work: the result is the same without it, but for the identities of places.
    pub fn new(parse: &Parse, previous: Option<&Lowered>) -> Lowered {
        Lowered::of_root(parse.root(), previous)
    }

    /// As [`Lowered::new`], from the root of a tree.
    pub fn of_root(root: Node<'_>, previous: Option<&Lowered>) -> Lowered {
        let (reusable, lowered_ahead) = match previous {
            Some(previous) => (reuse::unchanged(&previous.root, root), 0),
            None => ahead::lower(root),
        };
        let mut lowering = context::Lowering::new(reusable, Default::default());
        let (program, root) = lowering.file(root);
        Lowered { program, root, statements_lowered: lowered_ahead + lowering.statements_lowered }
    }

    /// The whole file. Its children are the top-level items.
    pub fn root(&self) -> Located<'_> {
        self.root.at(0.into())
    }

    /// How many statements were lowered rather than taken from the previous version.
    pub fn statements_lowered(&self) -> usize {
        self.statements_lowered
    }
}
