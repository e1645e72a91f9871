//! A first tree of a large text, from pieces that are parsed side by side.
//!
//! It is wrong wherever a cut goes through a node, but all other statements and functions are as they should
//! be. A reparse takes those, and has little left to do.

use memchr::memmem;
use rowan::{GreenNode, TextSize};

use crate::cache::Provenances;
use crate::parser::{Layout, Output, Parser};
use crate::{SyntaxKind, grammar, parallel};

pub(crate) fn tree(text: &str, pieces: usize) -> Output {
    let provenances = Provenances::default();
    let outputs = parallel::map(pieces, &cut(text, pieces), |piece| {
        let mut parser = Parser::new(piece, Layout::Ignore, None, &provenances);
        grammar::excerpt(&mut parser);
        parser.into_output("")
    });
    let (mut remarks, mut offset) = (Vec::new(), TextSize::new(0));
    for output in &outputs {
        remarks.extend(output.remarks.iter().map(|remark| remark + offset));
        offset += output.green.text_len();
    }
    Output {
        errors: Vec::new(),
        repairs: Vec::new(),
        remarks,
        wrapping: Default::default(),
        depth_bound: outputs.iter().map(|output| output.depth_bound).max().unwrap_or(0),
        has_open_brackets: false,
        tokens_lexed: outputs.iter().map(|output| output.tokens_lexed).sum(),
        green: GreenNode::new(SyntaxKind::Root.raw(), outputs.into_iter().map(|output| output.green.into())),
    }
}

/// At most so many pieces, of about the same length.
fn cut(mut text: &str, pieces: usize) -> Vec<&str> {
    let mut done = Vec::new();
    for left in (2..=pieces).rev() {
        let Some(at) = statement_line(text, text.len() / left) else { break };
        done.push(&text[..at]);
        text = &text[at..];
    }
    done.push(text);
    done
}

/// The line break before the next line that opens with `let {`. Only after a line break does the statement have its
/// indentation. A cut through boxed source text leaves an error in its statement, which is therefore parsed again.
fn statement_line(text: &str, from: usize) -> Option<usize> {
    memmem::find_iter(&text.as_bytes()[from..], "let {").find_map(|found| {
        let before = text[..from + found].trim_end_matches([' ', '\t']);
        before.strip_suffix('\n').map(str::len)
    })
}
