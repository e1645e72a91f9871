//! The text that leads up to the cursor.
//!
//! A half-written statement has no tree to speak of, so this goes by its tokens and open brackets.

use db::Parsed;
use syntax::ast::Statement;
use syntax::{Element, Node, SyntaxKind as K, TextRange, TextSize, Token};

pub(crate) struct Cursor<'a> {
    /// The word that is being typed, which may be empty.
    pub(crate) word: TextRange,
    /// The last token before the word.
    pub(super) anchor: Option<Token<'a>>,
    /// The nodes that hold the anchor, from the root inwards. It stops at a statement that has ended.
    pub(super) path: Vec<Node<'a>>,
    /// Whether the path ends in a statement that lies wholly before the cursor.
    pub(super) follows_statement: bool,
    pub(super) starts_line: bool,
    /// The tokens of the innermost statement or item that are outside brackets.
    pub(super) outermost: Level<'a>,
    /// The open brackets of that statement or item, from the outside in.
    pub(super) brackets: Vec<Level<'a>>,
}

/// The tokens so far between a pair of brackets. Of a nested pair it has only the brackets.
#[derive(Default)]
pub(super) struct Level<'a> {
    pub(super) open: Option<Token<'a>>,
    /// The token before the opening bracket.
    pub(super) head: &'a str,
    pub(super) commas: usize,
    /// The tokens after the last comma.
    pub(super) tokens: Vec<Token<'a>>,
}

impl<'a> Cursor<'a> {
    /// `None` in a comment or a string.
    pub(crate) fn at(parse: Parsed<'a>, offset: TextSize) -> Option<Cursor<'a>> {
        let (root, text) = (parse.root(), parse.text());
        let word = word_at(root, offset)?;
        let anchor = code_before(root, word.start());
        let gap = TextRange::new(anchor.map_or(0.into(), |it| it.range().end()), word.start());
        let mut cursor = Cursor {
            word,
            anchor,
            path: anchor.map_or(vec![root], |it| root.path_to(it.range()).collect()),
            follows_statement: false,
            starts_line: anchor.is_none() || text[gap].contains('\n'),
            outermost: Level::default(),
            brackets: Vec::new(),
        };
        let statement = cursor.path.iter().rposition(|node| node.kind() == K::Stm);
        if let Some(&owner) = cursor.path.get(statement.unwrap_or(1)) {
            cursor.read(owner);
        }
        if let Some(index) = statement.filter(|&index| cursor.has_left(cursor.path[index], text)) {
            cursor.path.truncate(index + 1);
            cursor.follows_statement = true;
        }
        Some(cursor)
    }

    /// The word at the cursor, or else the symbol that it touches.
    pub(super) fn just_typed(&self, text: &'a str) -> &'a str {
        let touched = self.anchor.filter(|it| self.word.is_empty() && it.range().end() == self.word.start());
        touched.map_or(&text[self.word], Token::text)
    }

    /// The path without a statement that has ended.
    pub(super) fn enclosing_nodes(&self) -> &[Node<'a>] {
        &self.path[..self.path.len() - usize::from(self.follows_statement)]
    }

    pub(crate) fn ended_statement(&self) -> Option<Node<'a>> {
        self.path.last().copied().filter(|_| self.follows_statement)
    }

    pub(super) fn innermost(&self) -> &Level<'a> {
        self.brackets.last().unwrap_or(&self.outermost)
    }

    /// The statement's expression so far, without its attributes and certificates. `None` before the `=`.
    pub(super) fn expression(&self) -> Option<&[Token<'a>]> {
        self.path.iter().find(|node| node.kind() == K::Stm)?;
        let tokens = &self.outermost.tokens;
        let mut rest = &tokens[tokens.iter().position(|token| token.text() == "=")? + 1..];
        while rest.first().is_some_and(|token| token.kind() == K::Hash) {
            rest = rest.get(3..)?;
        }
        Some(rest)
    }

    /// The open parentheses of the statement's operation, with the name that they belong to.
    pub(super) fn arguments(&self) -> Option<(&'a str, &Level<'a>)> {
        let level = self.brackets.first().filter(|level| level.is(K::LParen))?;
        let word = self.expression()?.first()?.text();
        Some((if word == "apply" { level.head } else { word }, level))
    }

    pub(super) fn is_call(&self) -> bool {
        self.expression().and_then(<[_]>::first).is_some_and(|word| word.text() == "apply")
    }

    fn read(&mut self, node: Node<'a>) {
        let end = self.word.start();
        for child in node.children().take_while(|child| child.range().start() < end) {
            match child {
                Element::Node(node) if node.kind() != K::Stm => self.read(node),
                Element::Token(token) if !token.kind().is_trivia() => self.push(token),
                _ => {}
            }
        }
    }

    fn push(&mut self, token: Token<'a>) {
        if matches!(token.kind(), K::RBrace | K::RParen | K::RBracket) {
            self.brackets.pop();
        }
        let level = self.brackets.last_mut().unwrap_or(&mut self.outermost);
        let head = level.last();
        level.tokens.push(token);
        match token.kind() {
            K::LBrace | K::LParen | K::LBracket => {
                self.brackets.push(Level { open: Some(token), head, ..Level::default() });
            }
            K::Comma if level.open.is_some() => {
                level.commas += 1;
                level.tokens.clear();
            }
            _ => {}
        }
    }

    /// A new line leaves a statement that is complete, or one that it is not indented under.
    fn has_left(&self, statement: Node<'_>, text: &str) -> bool {
        let Some(anchor) = self.anchor.filter(|_| self.starts_line) else { return false };
        let column =
            |offset: TextSize| text[..offset.into()].chars().rev().take_while(|&c| c != '\n').count();
        let is_complete = self.brackets.is_empty()
            && Statement::cast(statement)
                .and_then(Statement::expression)
                .is_some_and(|expression| expression.range().end() == anchor.range().end());
        let wants_more = matches!(anchor.text(), "=" | "," | "->" | "{" | "(" | "[" | "in" | "return")
            || anchor.kind() == K::Provenance;
        let is_outdented = || column(self.word.start()) <= column(statement.range().start());
        !wants_more && (is_complete || is_outdented())
    }
}

impl<'a> Level<'a> {
    pub(super) fn is(&self, bracket: K) -> bool {
        self.open.is_some_and(|open| open.kind() == bracket)
    }

    pub(super) fn last(&self) -> &'a str {
        self.tokens.last().map_or("", |token| token.text())
    }
}

/// The last token before `offset` that is not trivia.
pub(crate) fn code_before(root: Node<'_>, offset: TextSize) -> Option<Token<'_>> {
    let earlier = |token: &Token<'_>| token_before(root, token.range().start());
    std::iter::successors(token_before(root, offset), earlier).find(|token| !token.kind().is_trivia())
}

fn token_before(root: Node<'_>, offset: TextSize) -> Option<Token<'_>> {
    root.tokens_in(TextRange::empty(offset)).find(|token| token.range().start() < offset)
}

fn word_at(root: Node<'_>, offset: TextSize) -> Option<TextRange> {
    let Some(token) = token_before(root, offset) else { return Some(TextRange::empty(offset)) };
    let is_inside = offset < token.range().end();
    match token.kind() {
        K::Comment => None,
        K::Whitespace => Some(TextRange::empty(offset)),
        // Where the parser has lost its way, it takes these symbols for words.
        kind if kind.is_punctuation()
            || matches!(kind, K::Str | K::Provenance | K::Unknown)
            || matches!(token.text(), "=" | "->" | "*" | "?" | "grid=" | "blocksize=") =>
        {
            (!is_inside).then_some(TextRange::empty(offset))
        }
        _ => (!token.text().contains(['\n', '\r'])).then_some(token.range()),
    }
}
