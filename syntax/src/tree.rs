//! A view of rowan's green tree that knows its offsets.
//!
//! Rowan's own cursor allocates for every node that it visits and cannot cross threads. All our walks
//! go down from the root, so a reference and an offset are enough.

use std::fmt;

use rowan::{GreenNode, GreenNodeData, GreenTokenData, NodeOrToken, TextRange, TextSize};

use crate::SyntaxKind;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    green: &'a GreenNodeData,
    offset: TextSize,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    green: &'a GreenTokenData,
    offset: TextSize,
}

#[derive(Clone, Copy)]
pub enum Element<'a> {
    Node(Node<'a>),
    Token(Token<'a>),
}

/// The identity of a green node or token. It means nothing once that has been dropped. Each statement and
/// item has its own, but smaller nodes may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

/// All the children of a node, trivia included.
#[derive(Clone)]
pub(crate) struct Children<'a> {
    greens: rowan::Children<'a>,
    offset: TextSize,
}

impl<'a> Node<'a> {
    pub fn new(green: &'a GreenNodeData, offset: TextSize) -> Node<'a> {
        Node { green, offset }
    }

    pub fn kind(self) -> SyntaxKind {
        SyntaxKind::from_raw(self.green.kind())
    }

    pub fn range(self) -> TextRange {
        TextRange::at(self.offset, self.green.text_len())
    }

    pub fn id(self) -> NodeId {
        NodeId(std::ptr::from_ref(self.green).addr())
    }

    pub fn green(self) -> GreenNode {
        self.green.to_owned()
    }

    pub fn children(self) -> impl Iterator<Item = Element<'a>> + Clone {
        self.raw_children()
    }

    pub fn child_nodes(self) -> impl Iterator<Item = Node<'a>> {
        self.children().filter_map(Element::node)
    }

    pub fn child_node(self, kind: SyntaxKind) -> Option<Node<'a>> {
        self.child_nodes().find(|child| child.kind() == kind)
    }

    pub fn child_token(self, kind: SyntaxKind) -> Option<Token<'a>> {
        self.children().filter_map(Element::token).find(|child| child.kind() == kind)
    }

    /// Every token below this node, in order.
    pub fn tokens(self) -> impl Iterator<Item = Token<'a>> {
        self.tokens_in(self.range())
    }

    /// Calls `f` with each token of this kind below this node, and its parent. It is several times as fast
    /// as [`Node::tokens`].
    pub fn for_each_token(self, kind: SyntaxKind, f: &mut impl FnMut(Token<'a>, Node<'a>)) {
        for child in self.raw_children() {
            match child {
                Element::Node(node) => node.for_each_token(kind, f),
                Element::Token(token) if token.green.kind() == kind.raw() => f(token, self),
                Element::Token(_) => {}
            }
        }
    }

    /// The tokens below this node that overlap or touch `range`, in order.
    pub fn tokens_in(self, range: TextRange) -> impl Iterator<Item = Token<'a>> {
        let mut stack = vec![self.raw_children()];
        std::iter::from_fn(move || {
            loop {
                match stack.last_mut()?.next() {
                    None => drop(stack.pop()),
                    Some(child) if child.range().start() > range.end() => return None,
                    Some(child) if child.range().end() < range.start() => {}
                    Some(Element::Node(node)) => stack.push(node.raw_children()),
                    Some(Element::Token(token)) => return Some(token),
                }
            }
        })
    }

    /// The nodes that hold all of `range`, from this one inwards.
    pub fn path_to(self, range: TextRange) -> impl Iterator<Item = Node<'a>> {
        std::iter::successors(Some(self), move |node| {
            node.child_nodes()
                .take_while(|child| child.range().start() <= range.start())
                .find(|child| child.range().contains_range(range) && !child.range().is_empty())
        })
    }

    pub(crate) fn raw_children(self) -> Children<'a> {
        Children { greens: self.green.children(), offset: self.offset }
    }

    pub(crate) fn last_token_len(self) -> usize {
        let mut green = self.green;
        loop {
            match green.children().rfind(|child| child.text_len() > TextSize::new(0)) {
                Some(NodeOrToken::Node(node)) => green = node,
                last => return last.map_or(0, |token| token.text_len().into()),
            }
        }
    }

    /// Whether this is a statement or item with a syntax error of its own.
    pub fn ends_with_error(self) -> bool {
        self.green.children().next_back().is_some_and(|last| last.kind() == SyntaxKind::Error.raw())
    }
}

impl<'a> Token<'a> {
    pub fn kind(self) -> SyntaxKind {
        SyntaxKind::from_raw(self.green.kind())
    }

    pub fn range(self) -> TextRange {
        TextRange::at(self.offset, self.green.text_len())
    }

    pub fn text(self) -> &'a str {
        self.green.text()
    }

    /// Equal tokens often have the same identity, and different ones never.
    pub fn id(self) -> NodeId {
        NodeId(std::ptr::from_ref(self.green).addr())
    }
}

impl<'a> Element<'a> {
    #[inline]
    pub fn kind(self) -> SyntaxKind {
        match self {
            Element::Node(node) => node.kind(),
            Element::Token(token) => token.kind(),
        }
    }

    #[inline]
    pub fn range(self) -> TextRange {
        match self {
            Element::Node(node) => node.range(),
            Element::Token(token) => token.range(),
        }
    }

    pub fn node(self) -> Option<Node<'a>> {
        match self {
            Element::Node(node) => Some(node),
            Element::Token(_) => None,
        }
    }

    pub fn token(self) -> Option<Token<'a>> {
        match self {
            Element::Node(_) => None,
            Element::Token(token) => Some(token),
        }
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Element<'a>;

    #[inline]
    fn next(&mut self) -> Option<Element<'a>> {
        let offset = self.offset;
        let element = match self.greens.next()? {
            NodeOrToken::Node(green) => Element::Node(Node { green, offset }),
            NodeOrToken::Token(green) => Element::Token(Token { green, offset }),
        };
        self.offset = element.range().end();
        Some(element)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.greens.size_hint()
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tokens().try_for_each(|token| f.write_str(token.text()))
    }
}

/// An S-expression without trivia.
impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}<", self.kind())?;
        for (index, child) in self.children().filter(|child| !child.kind().is_trivia()).enumerate() {
            f.write_str(if index > 0 { " " } else { "" })?;
            match child {
                Element::Node(node) => write!(f, "{node:?}")?,
                Element::Token(token) => f.write_str(token.text())?,
            }
        }
        f.write_str(">")
    }
}
