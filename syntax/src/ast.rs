//! Typed views of the tree.
//!
//! The nodes that an editor navigates by, and all that bind names, have a type each. Any piece of one may be
//! missing in broken code. The fields of other expressions are positional, and [`Fields`] reads them in the
//! order in which the grammar's examples show them.

use crate::tree::Children;
use crate::{Element, Node, SyntaxKind, SyntaxKind as K, Token};

macro_rules! typed_nodes {
    ($($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(Node<'a>);

        impl<'a> $name<'a> {
            pub fn cast(node: Node<'a>) -> Option<Self> {
                (node.kind() == K::$kind).then_some($name(node))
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
    /// `let … in {y_2}`, or `{y_2}` alone. The braces around statements belong to the parent.
    Body: Body,
    /// `\ {x_1 : i32} : {i32} -> {x_1}`, or `nilFn`.
    Lambda: Lambda,
    /// `loop {x_1 : i32} = {0i32} for i_2:i64 < n_3 do { … }`, or with `while go_4`.
    Loop: LoopExp,
    /// `segmap(thread; ; ) (i_1 < n_2) (~flat_3) : {i32} { … }`, and likewise `segred`, `segscan` and `seghist`.
    Kernel: SegExp,
}

impl<'a> FunctionDef<'a> {
    pub fn name(self) -> Option<Token<'a>> {
        self.0.child_token(K::FunName)
    }

    pub fn entry_header(self) -> Option<Node<'a>> {
        self.0.child_node(K::EntryHeader)
    }

    pub fn params(self) -> impl Iterator<Item = Binder<'a>> {
        binders_in(self.0.child_node(K::List))
    }

    /// The `{` before the body.
    pub fn open_brace(self) -> Option<Token<'a>> {
        self.0.child_token(K::LBrace)
    }

    pub fn body(self) -> Option<Body<'a>> {
        self.0.child_nodes().find_map(Body::cast)
    }

    /// Whether the function has a syntax error outside its statements.
    pub fn is_broken(self) -> bool {
        self.0.ends_with_error()
    }
}

impl<'a> Statement<'a> {
    pub fn provenance(self) -> Option<Token<'a>> {
        self.0.children().next()?.token().filter(|token| token.kind() == K::Provenance)
    }

    pub fn pattern(self) -> Option<Node<'a>> {
        self.0.child_node(K::List)
    }

    pub fn binders(self) -> impl Iterator<Item = Binder<'a>> {
        binders_in(self.pattern())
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
        self.0.child_token(K::Var)
    }

    pub fn ty(self) -> Option<Node<'a>> {
        self.0.child_node(K::Type)
    }
}

impl<'a> Body<'a> {
    pub fn statements(self) -> impl Iterator<Item = Statement<'a>> {
        self.0.child_nodes().filter_map(Statement::cast)
    }

    /// The `in` before the results.
    pub fn in_keyword(self) -> Option<Token<'a>> {
        self.0.child_token(K::InKw)
    }
}

impl<'a> Lambda<'a> {
    pub fn params(self) -> impl Iterator<Item = Binder<'a>> {
        binders_in(self.0.child_node(K::List))
    }

    /// The `->` before the body.
    pub fn arrow(self) -> Option<Token<'a>> {
        self.0.child_token(K::Symbol)
    }

    pub fn body(self) -> Option<Body<'a>> {
        self.0.child_nodes().find_map(Body::cast)
    }
}

impl<'a> Loop<'a> {
    /// `{x_1 : i32}`
    pub fn param_list(self) -> Option<Node<'a>> {
        self.0.child_node(K::List)
    }

    pub fn params(self) -> impl Iterator<Item = Binder<'a>> {
        binders_in(self.param_list())
    }

    /// The pieces of `for i_2:i64 < n_3` or `while go_4`, with the trivia after each.
    pub fn form(self) -> impl Iterator<Item = Element<'a>> {
        let from_keyword =
            self.0.children().skip_while(|it| !is_keyword(*it, "for") && !is_keyword(*it, "while"));
        from_keyword.take_while(|it| !is_keyword(*it, "do") && !matches!(it.kind(), K::LBrace | K::Body))
    }

    /// The `i_2:i64` after `for`.
    pub fn index(self) -> Option<Binder<'a>> {
        self.0.child_nodes().find_map(Binder::cast)
    }

    pub fn while_keyword(self) -> Option<Token<'a>> {
        self.0.children().find(|it| is_keyword(*it, "while"))?.token()
    }

    /// The variable after `while`.
    pub fn condition(self) -> Option<Token<'a>> {
        self.while_keyword().and(self.0.child_token(K::Var))
    }

    /// The `{` before the body.
    pub fn open_brace(self) -> Option<Token<'a>> {
        self.0.child_token(K::LBrace)
    }

    pub fn body(self) -> Option<Body<'a>> {
        self.0.child_nodes().find_map(Body::cast)
    }
}

impl<'a> Kernel<'a> {
    /// `(i_1 < n_2)`
    pub fn index_space(self) -> Option<Node<'a>> {
        self.0.child_node(K::List)
    }

    /// The indices of the index space, without the flat one.
    pub fn indices(self) -> impl Iterator<Item = Binder<'a>> {
        binders_in(self.index_space())
    }

    /// The `flat_3` after `~`.
    pub fn flat_index(self) -> Option<Binder<'a>> {
        self.0.child_nodes().find_map(Binder::cast)
    }

    /// The `{` before the body.
    pub fn open_brace(self) -> Option<Token<'a>> {
        self.0.child_token(K::LBrace)
    }

    pub fn body(self) -> Option<Body<'a>> {
        self.0.child_nodes().find_map(Body::cast)
    }
}

fn binders_in(list: Option<Node<'_>>) -> impl Iterator<Item = Binder<'_>> {
    list.into_iter().flat_map(Node::child_nodes).filter_map(Binder::cast)
}

fn is_keyword(element: Element<'_>, text: &str) -> bool {
    element.token().is_some_and(|token| token.kind() == K::Keyword && stands_for(token, text))
}

/// The parser reads on after a misspelt keyword as if it were right, and so must whatever reads the tree. Any two short words
/// resemble each other.
fn stands_for(token: Token<'_>, text: &str) -> bool {
    token.text() == text
        || (token.kind() == K::Keyword && text.len() > 2 && crate::slips::resembles(token.text(), text))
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
        let found = matches!(self.next, Some((_, Element::Token(token))) if stands_for(token, text));
        if found {
            self.advance();
        }
        found
    }

    fn advance(&mut self) {
        let mut kinded = self.rest.by_ref().map(|child| (child.kind(), child));
        self.next = kinded.find(|&(kind, _)| kind > K::Comment && kind != K::Error);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Parse;

    fn parse(expression: &str) -> Parse {
        Parse::new(format!("let {{r_9 : i8}} = {expression}"))
    }

    fn expression(parse: &Parse) -> Node<'_> {
        parse.root().child_nodes().find_map(Statement::cast).and_then(Statement::expression).unwrap()
    }

    fn names<'a>(binders: impl IntoIterator<Item = Binder<'a>>) -> Vec<&'a str> {
        binders.into_iter().filter_map(Binder::name).map(Token::text).collect()
    }

    #[test]
    fn a_loop_has_an_index_or_a_condition() {
        let counted = parse("loop {a_1 : i8, b_2 : i8} = {x_3, y_4} for i_5:i64 < n_6 do { {b_2, a_1} }");
        let loop_ = Loop::cast(expression(&counted)).unwrap();
        assert_eq!((names(loop_.params()), names(loop_.index())), (vec!["a_1", "b_2"], vec!["i_5"]));
        assert_eq!(
            loop_.form().map(|it| &counted.text()[it.range()]).collect::<String>(),
            "for i_5:i64 < n_6 "
        );
        assert_eq!(loop_.body().unwrap().syntax().to_string(), "{b_2, a_1}");
        assert!(loop_.condition().is_none());

        let unfinished = parse("loop {go_1 : bool} = {x_3} while go_1");
        let loop_ = Loop::cast(expression(&unfinished)).unwrap();
        assert_eq!(loop_.condition().map(Token::text), Some("go_1"));
        assert!(loop_.index().is_none() && loop_.open_brace().is_none());
    }

    #[test]
    fn the_operators_of_a_kernel_are_not_taken_for_its_own_pieces() {
        let parse = parse(
            "segred() (i_1 < n_2, j_3 < n_2) (~flat_4) ({0i8}, , \\ {a_5 : i8, b_6 : i8} : {i8} -> {a_5})
             : {i8} { return {returns 1i8} }",
        );
        let kernel = Kernel::cast(expression(&parse)).unwrap();
        assert_eq!(
            (names(kernel.indices()), names(kernel.flat_index())),
            (vec!["i_1", "j_3"], vec!["flat_4"])
        );
        assert_eq!(kernel.body().unwrap().syntax().to_string(), "return {returns 1i8}");
    }

    #[test]
    fn a_lambda_may_be_nil() {
        let parse = parse("map(n_1, {xs_2}, \\ {x_3 : i8} : {i8} -> let {y_4 : i8} = x_3 in {y_4}, nilFn)");
        let lambdas: Vec<_> = expression(&parse).child_nodes().filter_map(Lambda::cast).collect();
        let [lambda, nil] = lambdas[..] else { panic!("{:?}", parse.root()) };
        assert_eq!(names(lambda.params()), ["x_3"]);
        assert_eq!(names(lambda.body().unwrap().statements().flat_map(Statement::binders)), ["y_4"]);
        assert!(names(nil.params()).is_empty() && nil.arrow().is_none() && nil.body().is_none());
    }
}
