//! Shares the equal pieces of a tree. Provenance repeats so much that this shrinks a large one severalfold.
//!
//! Rowan's own cache also shares statements, whose identity must tell them apart, and it hashes every node.

use std::vec::Drain;

use rowan::{GreenNode, GreenToken, NodeOrToken};
use rustc_hash::FxHashMap;

use crate::SyntaxKind;

#[derive(Default)]
pub(crate) struct Cache<'a> {
    /// Most tokens are these, which need no hashing.
    punctuation: [Option<GreenToken>; SyntaxKind::Symbol as usize],
    space: Option<GreenToken>,
    tokens: FxHashMap<(SyntaxKind, &'a str), GreenToken>,
    /// By the address of their one token, which they keep alive.
    scalar_types: FxHashMap<usize, GreenNode>,
}

impl<'a> Cache<'a> {
    pub(crate) fn token(&mut self, kind: SyntaxKind, text: &'a str) -> GreenToken {
        let new = || GreenToken::new(kind.raw(), text);
        match self.punctuation.get_mut(kind as usize) {
            Some(slot) => slot.get_or_insert_with(new),
            None if kind == SyntaxKind::Whitespace && text == " " => self.space.get_or_insert_with(new),
            None => self.tokens.entry((kind, text)).or_insert_with(new),
        }
        .clone()
    }

    pub(crate) fn node(
        &mut self,
        kind: SyntaxKind,
        children: Drain<'_, NodeOrToken<GreenNode, GreenToken>>,
    ) -> GreenNode {
        match children.as_slice() {
            [NodeOrToken::Token(token)] if kind == SyntaxKind::Type => {
                let shared = self.scalar_types.entry(std::ptr::from_ref(&**token).addr());
                shared.or_insert_with(|| GreenNode::new(kind.raw(), children)).clone()
            }
            _ => GreenNode::new(kind.raw(), children),
        }
    }
}
