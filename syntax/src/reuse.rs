//! Finds the statements and functions of an earlier tree that a change of the text left alone.
//!
//! A reparse runs the ordinary grammar from the top of the file and asks here before each statement.
//! Only nodes that parsed without any remark are offered, so errors are always found afresh.

use std::iter::Peekable;

use rowan::{TextRange, TextSize};

use crate::parser::Output;
use crate::tree::Children;
use crate::{Element, MAX_NESTING, Node, SyntaxKind};

#[derive(Clone)]
pub(crate) struct Reuse<'a> {
    old: &'a Output,
    /// The length of the text that is the same at the start of both versions.
    prefix: usize,
    /// Where the text that is the same at the end of both starts, in the old and in the new one.
    old_suffix: usize,
    new_suffix: usize,
    /// The way down to the last offset asked for, each level with the number of bodies around it.
    path: Vec<(Peekable<Children<'a>>, u32)>,
}

/// How many bytes are the same at the start of two texts, and how many at their end.
#[derive(Clone, Copy)]
pub(crate) struct Unchanged {
    pub(crate) prefix: usize,
    pub(crate) suffix: usize,
}

pub(crate) struct Reusable<'a> {
    pub(crate) node: Node<'a>,
    /// The deepest nesting that the node can reach in its new place.
    pub(crate) depth_bound: u32,
}

impl<'a> Reuse<'a> {
    pub(crate) fn new(old: &'a Output, Unchanged { prefix, suffix }: Unchanged, new_len: usize) -> Reuse<'a> {
        let old_len = usize::from(old.green.text_len());
        let suffix = suffix.min(old_len.min(new_len) - prefix);
        let root = Node::new(&old.green, TextSize::new(0));
        Reuse {
            old,
            prefix,
            old_suffix: old_len - suffix,
            new_suffix: new_len - suffix,
            path: vec![(root.raw_children().peekable(), 0)],
        }
    }

    /// An unchanged node that starts at `offset` of the new text, which is `indent` into its line.
    /// Offsets must not decrease from call to call.
    pub(crate) fn find(
        &mut self,
        kind: SyntaxKind,
        offset: usize,
        indent: usize,
        depth: u32,
    ) -> Option<Reusable<'a>> {
        let after_change = offset - indent > self.new_suffix;
        let old_offset = if after_change { offset - self.new_suffix + self.old_suffix } else { offset };
        if !after_change && offset >= self.prefix {
            return None;
        }
        let (node, old_depth) = self.node_at(kind, TextSize::try_from(old_offset).ok()?)?;
        let untouched = after_change || usize::from(node.range().end()) < self.prefix;
        let depth_bound = (self.old.depth_bound + depth).saturating_sub(old_depth);
        // Without indentation, only a constant is fenced, and so only there are remarks on layout made.
        let gains_fence = indent == 0 && depth == 0 && old_depth > 0;
        (untouched && !gains_fence && depth_bound <= MAX_NESTING && self.is_clean(node.range()))
            .then_some(Reusable { node, depth_bound })
    }

    fn is_clean(&self, range: TextRange) -> bool {
        let remarks = &self.old.remarks;
        let first = remarks.partition_point(|&remark| remark < range.start());
        remarks.get(first).is_none_or(|&remark| remark > range.end())
    }

    fn node_at(&mut self, kind: SyntaxKind, offset: TextSize) -> Option<(Node<'a>, u32)> {
        loop {
            let (children, depth) = self.path.last_mut()?;
            match children.peek().copied() {
                None => drop(self.path.pop()),
                Some(child) if child.range().end() <= offset => drop(children.next()),
                Some(Element::Node(node)) if node.range().start() <= offset => {
                    if node.kind() == kind && node.range().start() == offset {
                        return Some((node, *depth));
                    }
                    let depth = *depth + u32::from(node.kind() == SyntaxKind::Body);
                    children.next();
                    self.path.push((node.raw_children().peekable(), depth));
                }
                Some(_) => return None,
            }
        }
    }
}

impl Unchanged {
    pub(crate) fn all_of(text: &str) -> Unchanged {
        Unchanged { prefix: text.len(), suffix: text.len() }
    }

    pub(crate) fn between(old: &str, new: &str) -> Unchanged {
        let (old, new) = (old.as_bytes(), new.as_bytes());
        let prefix = common_prefix(old, new);
        Unchanged { prefix, suffix: common_suffix(&old[prefix..], &new[prefix..]) }
    }
}

/// Whole blocks are compared first, because that compiles to `memcmp`.
const BLOCK: usize = 1024;

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.chunks_exact(BLOCK).zip(b.chunks_exact(BLOCK)).take_while(|(a, b)| a == b).count();
    let len = blocks * BLOCK;
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}

fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.rchunks_exact(BLOCK).zip(b.rchunks_exact(BLOCK)).take_while(|(a, b)| a == b).count();
    let len = blocks * BLOCK;
    len + a.iter().rev().zip(b.iter().rev()).skip(len).take_while(|(a, b)| a == b).count()
}
