//! Turns a function or statement into a newly printed one, and leaves alone the text that is still right.
//!
//! Both are cut into *clauses*, which start at each statement and at each `in` or `return`. Clauses are
//! compared by their tokens, so one that survives keeps its layout and its comments.

use itertools::Itertools;
use similar::{Algorithm, DiffTag};
use syntax::{Node, Parse, SyntaxKind as K, TextRange, TextSize, Token};

use crate::TextEdit;
use crate::layout::{self, Layout};

struct Clause<'a> {
    /// From the first token to the last.
    range: TextRange,
    /// How many brackets are open before it, and its tokens.
    key: (usize, Vec<&'a str>),
}

/// What becomes of the comments of a statement that is gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Orphans {
    Kept,
    Dropped,
}

/// `node` is a top-level item of `text`, and prints as `before`.
pub(super) fn patch(
    text: &str,
    node: Node<'_>,
    before: String,
    after: String,
    orphans: Orphans,
) -> Vec<TextEdit> {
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
        let added = &new[added];
        let indentation = match added.first() {
            Some(clause) => layout::indentation(after.text(), clause.range.start()),
            None => layout::indentation(text, written[removed.start].range.start()),
        };
        // The comments that go above each of the added clauses, and at the end of its line.
        let (mut above, mut beside) =
            (vec![Vec::new(); added.len().max(1)], vec![String::new(); added.len()]);
        for index in removed.clone() {
            let (clause, owned) = (&written[index], TextRange::new(start_of(index), start_of(index + 1)));
            let first = comments.partition_point(|it| it.range().start() < owned.start());
            let mut all =
                comments[first..].iter().take_while(|it| it.range().start() < owned.end()).peekable();
            if all.peek().is_none() {
                continue;
            }
            let heir = added.iter().position(|it| it.succeeds(clause));
            let attached = layout::with_own_comments(node, text, clause.range);
            let stays = |it: &&Token<'_>| {
                heir.is_some() || orphans == Orphans::Kept || !attached.contains_range(it.range())
            };
            for comment in all.filter(stays) {
                match heir.filter(|_| comment.range().start() >= clause.range.end()) {
                    Some(heir) => beside[heir].extend([" ", comment.text().trim_end()]),
                    None => above[heir.unwrap_or(0)].push(comment.text().trim_end()),
                }
            }
        }
        let mut lines = String::new();
        for (index, comments) in above.into_iter().enumerate() {
            let code = added.get(index).map(|clause| clause.range);
            let indentation =
                code.map_or(indentation.clone(), |it| layout::indentation(after.text(), it.start()));
            let pieces = comments.into_iter().chain(code.map(|code| &after.text()[code]));
            lines.extend(pieces.map(|piece| format!("\n{indentation}{piece}")));
            lines.extend(beside.get(index).map(String::as_str));
        }
        if beside.last().is_none_or(|comment| !comment.is_empty()) && !layout::ends_line(text, range.end()) {
            lines += &format!("\n{indentation}");
        }
        let lines = if removed.start == 0 { lines.trim_start() } else { &lines };
        TextEdit { range, new_text: margin.fit(lines) }
    };
    changes.iter().map(|it| it.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal).map(edit).collect()
}

impl Clause<'_> {
    /// Whether it binds a name that `old` did, or both end a body.
    fn succeeds(&self, old: &Clause<'_>) -> bool {
        let ends_body = |clause: &Clause<'_>| matches!(clause.key.1[0], "in" | "return");
        (ends_body(self) && ends_body(old) && self.key.0 == old.key.0)
            || self.binders().any(|name| old.binders().contains(&name))
    }

    fn binders(&self) -> impl Iterator<Item = &str> {
        let pattern = self.key.1.iter().copied().take_while(|&token| token != "=");
        pattern.tuple_windows().filter(|&(_, next)| next == ":").map(|(name, _)| name)
    }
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
