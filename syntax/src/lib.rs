//! A lossless, error-tolerant parser for the textual core IR of the Futhark compiler.
//!
//! Parsing always yields a tree whose tokens spell the input exactly, and a list of errors. One
//! grammar reads every representation and version. This crate knows nothing of what the text means:
//! `add33(x_1, y_2)` is a well-formed binary operation here.

pub mod ast;
mod cache;
mod draft;
mod grammar;
mod kind;
mod lexer;
pub mod parallel;
mod parser;
mod reuse;
mod rough;
mod slips;
#[cfg(test)]
mod tests;
mod tree;
mod wrapping;

use std::sync::Arc;

pub use rowan::{GreenNode, TextRange, TextSize};

pub use crate::draft::Draft;
pub use crate::kind::SyntaxKind;
pub use crate::lexer::{is_function_name, split_variable, token_kind};
pub use crate::tree::{Element, Node, NodeId, Token};

use crate::cache::Provenances;
use crate::parser::{Layout, Parser};
use crate::reuse::{Reuse, Unchanged};
use crate::wrapping::Contents;

/// How deep bodies, index expressions and attributes may nest. Real dumps reach about 22.
pub const MAX_NESTING: u32 = 500;

/// The longest text that may be parsed, in bytes. Whoever reads the text refuses longer ones.
pub const MAX_TEXT_LEN: usize = 256 << 20;

/// A text with its tree and its syntax errors. Cheap to clone.
#[derive(Clone)]
pub struct Parse {
    text: Arc<String>,
    tree: Tree,
}

/// A tree with its syntax errors. It does not hold the text, which can therefore be edited in place. Cheap to clone.
#[derive(Clone)]
pub struct Tree {
    output: Arc<parser::Output>,
    tokens_lexed: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub range: TextRange,
    pub message: String,
}

/// An edit that mends a syntax error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// A misspelt word, or the empty place where something is missing.
    pub range: TextRange,
    pub text: String,
}

impl Parse {
    pub fn new(text: String) -> Parse {
        Parse { tree: Tree::new(&text), text: Arc::new(text) }
    }

    /// Parses a new version of the text. The result equals that of [`Parse::new`], but shares with
    /// this tree the statements and functions that the change left alone, at every depth.
    pub fn reparse(&self, text: String) -> Parse {
        Parse { tree: self.tree.reparse(&self.text, &text), text: Arc::new(text) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root()
    }

    pub fn errors(&self) -> &[SyntaxError] {
        self.tree.errors()
    }

    /// See [`Tree::tokens_lexed`].
    pub fn tokens_lexed(&self) -> usize {
        self.tree.tokens_lexed
    }

    /// For tests, as the result is the same for any number of pieces.
    #[doc(hidden)]
    pub fn in_pieces(text: String, pieces: usize) -> Parse {
        Parse { tree: Tree::in_pieces(&text, pieces), text: Arc::new(text) }
    }
}

impl Tree {
    pub fn root(&self) -> Node<'_> {
        Node::new(&self.output.green, TextSize::new(0))
    }

    pub fn errors(&self) -> &[SyntaxError] {
        &self.output.errors
    }

    /// For the error at `range`, if the parser could tell what was meant.
    pub fn repair(&self, range: TextRange) -> Option<&Repair> {
        self.output.repairs.iter().find(|(error, _)| *error == range).map(|(_, repair)| repair)
    }

    /// The text above and below the dump that is not read, such as the compiler's log or a code fence. Mostly both are empty.
    pub fn wrapping(&self) -> [TextRange; 2] {
        self.output.wrapping
    }

    /// How many tokens were lexed rather than taken from an earlier tree.
    pub fn tokens_lexed(&self) -> usize {
        self.tokens_lexed
    }

    /// As [`Parse::reparse`], given the text that this tree was made from.
    pub fn reparse(&self, old_text: &str, new_text: &str) -> Tree {
        Tree::reusing(new_text, Some((&self.output, Unchanged::between(old_text, new_text))))
    }

    fn new(text: &str) -> Tree {
        Tree::in_pieces(text, parallel::pieces(text.len()))
    }

    fn in_pieces(text: &str, pieces: usize) -> Tree {
        if pieces == 1 {
            return Tree::reusing(text, None);
        }
        let rough = rough::tree(text, pieces);
        let tree = Tree::reusing(text, Some((&rough, Unchanged::all_of(text))));
        Tree { tokens_lexed: tree.tokens_lexed + rough.tokens_lexed, ..tree }
    }

    fn reusing(text: &str, previous: Option<(&parser::Output, Unchanged)>) -> Tree {
        let reuse = previous.map(|(tree, unchanged)| Reuse::new(tree, unchanged, text.len()));
        let provenances = Provenances::default();
        let contents = wrapping::contents(text);
        let parse = |layout: Layout| {
            let end = if let Contents::Dump(dump) = &contents { dump.end } else { text.len() };
            let mut parser = Parser::new(&text[..end], layout, reuse.clone(), &provenances);
            match &contents {
                Contents::Dump(dump) => parser.skip_wrapping(dump.start),
                Contents::Unreadable(cause) => parser.give_up((*cause).to_owned()),
            }
            grammar::file(&mut parser);
            parser.into_output(&text[end..])
        };
        // Indentation means nothing in a valid file, but it is the only clue to where a bracket that
        // was left open should have been closed.
        let mut output = parse(Layout::Ignore);
        if output.has_open_brackets {
            output = parse(Layout::Trust);
        }
        Tree { tokens_lexed: output.tokens_lexed, output: Arc::new(output) }
    }
}
