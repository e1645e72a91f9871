//! Turns a function or statement into a newly printed one, and leaves alone the text that is still right.
//!
//! Both are cut into *clauses*, which start at each statement and at each `in` or `return`. Clauses are
//! compared by their tokens, so one that survives keeps its layout and its comments.

use itertools::Itertools;
use similar::{Algorithm, DiffTag};
use syntax::{Node, Parse, SyntaxKind as K, TextRange, TextSize};

use crate::TextEdit;
use crate::layout::{self, Layout};

struct Clause<'a> {
    /// From the first token to the last.
    range: TextRange,
    /// How many brackets are open before it, and its tokens.
    key: (usize, Vec<&'a str>),
}

/// `node` is a top-level item of `text`, and prints as `before`.
pub(super) fn patch(text: &str, node: Node<'_>, before: String, after: String) -> Vec<TextEdit> {
    let (before, after) = (Parse::new(before), Parse::new(after));
    let (written, printed, new) = (clauses(node), clauses(before.root()), clauses(after.root()));
    // The printed clauses do not count `1.50f32` for `1.5f32` as a change.
    let old = if printed.len() == written.len() { &printed } else { &written };
    let [old_keys, new_keys] = [old, &new].map(|clauses| clauses.iter().map(|it| &it.key).collect_vec());
    let comments = node.tokens().filter(|token| token.kind() == K::Comment).collect_vec();
    // A clause owns the comments above it, and the one at the end of its line.
    let start_of = |index: usize| match index.checked_sub(1) {
        Some(previous) => layout::after_trailing_comment(text, written[previous].range.end()),
        None => node.range().start(),
    };
    let margin = Layout::at(text, TextSize::new(0));

    let changes = similar::capture_diff_slices(Algorithm::Patience, &old_keys, &new_keys);
    let edit = |(_, removed, added): (DiffTag, std::ops::Range<usize>, std::ops::Range<usize>)| {
        let end = start_of(removed.end).min(node.range().end());
        let range = TextRange::new(start_of(removed.start).min(end), end);
        let code = new[added].iter().map(|clause| clause.range).reduce(TextRange::cover);
        let indentation = match code {
            Some(code) => layout::indentation(after.text(), code.start()),
            None => layout::indentation(text, written[removed.start].range.start()),
        };
        let first = comments.partition_point(|comment| comment.range().start() < range.start());
        let kept = comments[first..].iter().take_while(|comment| comment.range().start() < range.end());
        let pieces =
            kept.map(|comment| comment.text().trim_end()).chain(code.map(|code| &after.text()[code]));
        let mut lines: String = pieces.map(|piece| format!("\n{indentation}{piece}")).collect();
        if code.is_none() && !layout::ends_line(text, range.end()) {
            lines += &format!("\n{indentation}");
        }
        let lines = if removed.start == 0 { lines.trim_start() } else { &lines };
        TextEdit { range, new_text: margin.fit(lines) }
    };
    changes.iter().map(|it| it.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal).map(edit).collect()
}

fn clauses(node: Node<'_>) -> Vec<Clause<'_>> {
    let mut clauses: Vec<Clause<'_>> = Vec::new();
    let (mut depth, mut previous) = (0_usize, K::Eof);
    for token in node.tokens().filter(|token| !token.kind().is_trivia() && !token.range().is_empty()) {
        let starts_clause = match token.kind() {
            K::Provenance | K::InKw | K::ReturnKw => true,
            kind => kind == K::LetKw && previous != K::Provenance,
        };
        match clauses.last_mut().filter(|_| !starts_clause) {
            Some(clause) => {
                clause.range = clause.range.cover(token.range());
                clause.key.1.push(token.text());
            }
            None => clauses.push(Clause { range: token.range(), key: (depth, vec![token.text()]) }),
        }
        previous = token.kind();
        match previous {
            K::LBrace | K::LParen => depth += 1,
            K::RBrace | K::RParen => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    clauses
}
