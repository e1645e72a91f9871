//! Shares the equal pieces of a tree. Provenance and types repeat so much that this shrinks a large one severalfold.
//!
//! Rowan's own cache also shares statements, whose identity must tell them apart. And it forgets nothing, so that
//! a look-up in it misses the processor's cache.

use std::hash::{BuildHasher, Hasher};
use std::sync::{Mutex, PoisonError};
use std::vec::Drain;

use rowan::{GreenNode, GreenNodeData, GreenToken, GreenTokenData, NodeOrToken};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::SyntaxKind::{self, *};

type Child = NodeOrToken<GreenNode, GreenToken>;

pub(crate) struct Cache<'a> {
    /// Most tokens are these two, which need no hashing.
    punctuation: [Option<GreenToken>; Symbol as usize],
    space: GreenToken,
    provenances: &'a Provenances,
    tokens: Recent<GreenToken>,
    nodes: Recent<GreenNode>,
}

/// By their hash. They are long and repeat from afar, so all the parsers of one text share them.
pub(crate) type Provenances = Mutex<FxHashMap<u64, GreenToken>>;

/// Each value takes the slot of its hash from the one before it. Most names are used soon after they are bound.
struct Recent<T>(Box<[Option<(u64, T)>]>);

impl<'a> Cache<'a> {
    pub(crate) fn new(provenances: &'a Provenances) -> Cache<'a> {
        Cache {
            punctuation: Default::default(),
            space: GreenToken::new(Whitespace.raw(), " "),
            provenances,
            tokens: Recent::new(),
            nodes: Recent::new(),
        }
    }

    pub(crate) fn space(&self) -> GreenToken {
        self.space.clone()
    }

    #[inline]
    pub(crate) fn token(&mut self, kind: SyntaxKind, text: impl FnOnce() -> &'a str) -> GreenToken {
        match self.punctuation.get(kind as usize) {
            Some(Some(token)) => token.clone(),
            _ => self.token_by_text(kind, text()),
        }
    }

    #[inline(never)]
    fn token_by_text(&mut self, kind: SyntaxKind, text: &str) -> GreenToken {
        let new = || GreenToken::new(kind.raw(), text);
        if let Some(slot) = self.punctuation.get_mut(kind as usize) {
            return slot.insert(new()).clone();
        }
        let hash = FxBuildHasher.hash_one((kind, text));
        let is_same = |known: &GreenToken| known.kind() == kind.raw() && known.text() == text;
        if kind == Provenance {
            let all = self.provenances.lock();
            let known = all.unwrap_or_else(PoisonError::into_inner).entry(hash).or_insert_with(new).clone();
            return if is_same(&known) { known } else { new() };
        }
        let known = self.tokens.get(hash).filter(|known| is_same(known));
        known.cloned().unwrap_or_else(|| self.tokens.insert(hash, new()))
    }

    pub(crate) fn node(&mut self, kind: SyntaxKind, children: Drain<'_, Child>) -> GreenNode {
        if !repeats(kind, children.as_slice()) {
            return GreenNode::new(kind.raw(), children);
        }
        // Equal children are nearly always shared themselves.
        let addresses = || children.as_slice().iter().map(borrow).map(address);
        let mut hasher = FxHasher::with_seed(kind as usize);
        addresses().for_each(|address| hasher.write_usize(address));
        let hash = hasher.finish();
        let is_same =
            |known: &&GreenNode| known.kind() == kind.raw() && known.children().map(address).eq(addresses());
        let known = self.nodes.get(hash).filter(is_same);
        known.cloned().unwrap_or_else(|| self.nodes.insert(hash, GreenNode::new(kind.raw(), children)))
    }
}

impl<T: Clone> Recent<T> {
    const SLOTS: usize = 2048;

    fn new() -> Recent<T> {
        Recent(vec![None; Self::SLOTS].into())
    }

    fn get(&self, hash: u64) -> Option<&T> {
        let (known, value) = self.0[hash as usize % Self::SLOTS].as_ref()?;
        (*known == hash).then_some(value)
    }

    fn insert(&mut self, hash: u64, value: T) -> T {
        self.0[hash as usize % Self::SLOTS] = Some((hash, value.clone()));
        value
    }
}

/// Whether the node is of a sort that a dump has many copies of.
fn repeats(kind: SyntaxKind, children: &[Child]) -> bool {
    match kind {
        Type | Shape | Ext | Space | Memory | IndexFunction | IndexExp | Group => true,
        List => children
            .get(1)
            .is_none_or(|first| !matches!(SyntaxKind::from_raw(first.kind()), Binding | BodyResult | Var)),
        _ => false,
    }
}

fn address(child: NodeOrToken<&GreenNodeData, &GreenTokenData>) -> usize {
    match child {
        NodeOrToken::Node(node) => std::ptr::from_ref(node).addr(),
        NodeOrToken::Token(token) => std::ptr::from_ref(token).addr(),
    }
}

fn borrow(child: &Child) -> NodeOrToken<&GreenNodeData, &GreenTokenData> {
    match child {
        NodeOrToken::Node(node) => NodeOrToken::Node(node),
        NodeOrToken::Token(token) => NodeOrToken::Token(token),
    }
}
