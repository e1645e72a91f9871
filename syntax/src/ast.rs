//! Typed views of the tree.
//!
//! The nodes that an editor navigates by have a type each. The fields of an expression are positional,
//! and [`Fields`] reads them in the order in which the grammar's examples show them.

use crate::SyntaxKind::{self, *};
use crate::tree::Children;
use crate::{Element, Node, Token};

macro_rules! typed_nodes {
    ($($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(Node<'a>);

        impl<'a> $name<'a> {
            pub fn cast(node: Node<'a>) -> Option<Self> {
                (node.kind() == $kind).then_some($name(node))
            }

            pub fn syntax(self) -> Node<'a> {
                self.0
            }
        }
    )*};
}

typed_nodes! {
    /// `fun f (x_1 : i32) : {i32} = { {x_1} }`
    FunctionDef: Function,
    /// `let {y_2 : i32} = add32(x_1, 1i32)`
    Statement: Stm,
    /// `x_1 : i32`
    Binder: Binding,
}

impl<'a> FunctionDef<'a> {
    pub fn name(self) -> Option<Token<'a>> {
        self.0.child_token(FunName)
    }

    pub fn entry_header(self) -> Option<Node<'a>> {
        self.0.child_node(EntryHeader)
    }

    /// Whether the function has a syntax error outside its statements.
    pub fn is_broken(self) -> bool {
        self.0.ends_with_error()
    }
}

impl<'a> Statement<'a> {
    pub fn provenance(self) -> Option<Token<'a>> {
        self.0.children().next()?.token().filter(|token| token.kind() == Provenance)
    }

    pub fn pattern(self) -> Option<Node<'a>> {
        self.0.child_node(List)
    }

    pub fn binders(self) -> impl Iterator<Item = Binder<'a>> {
        self.pattern().into_iter().flat_map(Node::child_nodes).filter_map(Binder::cast)
    }

    pub fn expression(self) -> Option<Node<'a>> {
        self.0.child_nodes().find(|child| child.kind().is_expression())
    }

    /// Whether the statement has a syntax error outside the statements nested in it.
    pub fn is_broken(self) -> bool {
        self.0.ends_with_error()
    }
}

impl<'a> Binder<'a> {
    pub fn name(self) -> Option<Token<'a>> {
        self.0.child_token(Var)
    }

    pub fn ty(self) -> Option<Node<'a>> {
        self.0.child_node(Type)
    }
}

/// Reads the children of a node that carry meaning: all but trivia, punctuation and skipped text.
#[derive(Clone)]
pub struct Fields<'a> {
    rest: Children<'a>,
    next: Option<(SyntaxKind, Element<'a>)>,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn of(node: Node<'a>) -> Fields<'a> {
        let mut fields = Fields { rest: node.raw_children(), next: None };
        fields.advance();
        fields
    }

    #[inline]
    pub fn peek(&self) -> Option<SyntaxKind> {
        self.next.map(|(kind, _)| kind)
    }

    #[inline]
    pub fn at(&self, kind: SyntaxKind) -> bool {
        self.peek() == Some(kind)
    }

    /// Takes the next field if it is a node of this kind.
    #[inline]
    pub fn node(&mut self, kind: SyntaxKind) -> Option<Node<'a>> {
        if self.at(kind) { self.next()?.node() } else { None }
    }

    /// Takes the next field if it is a token of this kind.
    #[inline]
    pub fn token(&mut self, kind: SyntaxKind) -> Option<Token<'a>> {
        if self.at(kind) { self.next()?.token() } else { None }
    }

    /// Takes the next field if it is this keyword.
    #[inline]
    pub fn keyword(&mut self, text: &str) -> bool {
        let found = matches!(self.next, Some((_, Element::Token(token))) if token.text() == text);
        if found {
            self.advance();
        }
        found
    }

    fn advance(&mut self) {
        let mut kinded = self.rest.by_ref().map(|child| (child.kind(), child));
        self.next = kinded.find(|&(kind, _)| kind > Comment && kind != Error);
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Element<'a>;

    #[inline]
    fn next(&mut self) -> Option<Element<'a>> {
        let (_, field) = self.next?;
        self.advance();
        Some(field)
    }
}
