//! Applies a client's changes to a text and its lines.

use std::ops::Range;

use ide::Draft;
use ide::line_index::{LineColumn, LineIndex, Unit};
use tower_lsp::lsp_types::{self, Position, TextDocumentContentChangeEvent};

/// Each change sees the text as the one before it left it.
pub(super) fn apply(
    draft: &mut Draft,
    lines: &mut LineIndex,
    changes: &[TextDocumentContentChangeEvent],
    unit: Unit,
) {
    let mut pending = changes.iter().peekable();
    while let Some(first) = pending.next() {
        let locate = |change: &TextDocumentContentChangeEvent| {
            change.range.map_or(0..draft.text().len(), |range| byte_range(lines, draft.text(), range, unit))
        };
        // A rename comes as thousands of changes from the bottom up, which do not move each other. Joining
        // them moves the rest of the text once, and not once for each.
        let (mut range, mut pieces) = (locate(first), vec![first.text.as_str()]);
        while let Some(earlier) = pending.peek().map(|next| locate(next)).filter(|it| it.end < range.start)
            && let Some(change) = pending.next()
        {
            pieces.extend([&draft.text()[earlier.end..range.start], &change.text]);
            range.start = earlier.start;
        }
        let inserted: String = pieces.into_iter().rev().collect();
        draft.replace(range.clone(), &inserted);
        lines.update(draft.text(), range, inserted.len());
    }
}

/// A range that runs backwards is turned round.
pub(super) fn byte_range(lines: &LineIndex, text: &str, range: lsp_types::Range, unit: Unit) -> Range<usize> {
    let [start, end] = [range.start, range.end].map(|Position { line, character }| {
        lines.offset(text, LineColumn { line: line as usize, column: character as usize }, unit)
    });
    start.min(end)..start.max(end)
}

#[cfg(test)]
mod tests {
    use ide::Host;

    use super::*;

    fn applied(text: &str, batches: &[&[TextDocumentContentChangeEvent]]) -> String {
        let mut host = Host::default();
        let (file, mut lines) = (host.open(text.to_owned(), None), LineIndex::new(text));
        for changes in batches {
            host.edit(file, |draft| apply(draft, &mut lines, changes, Unit::Utf16));
        }
        assert_eq!(lines, LineIndex::new(host.text(file)));
        host.text(file).to_owned()
    }

    #[test]
    fn changes_in_one_message_do_what_they_would_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            |len| -> String { (0..len).map(|_| ['a', '𝕏', '\r', '\n', 'b'][random.usize(..5)]).collect() };
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let change = |line| {
                let start = Position::new(line, random.u32(..4));
                let range =
                    lsp_types::Range::new(start, Position::new(line + random.u32(..2), random.u32(..4)));
                TextDocumentContentChangeEvent {
                    range: Some(range),
                    range_length: None,
                    text: text(random.usize(..3)),
                }
            };
            let changes = [7, 5, 5, 3, 0, 4, 1].map(change);
            let (start, singly) = (text(30), changes.chunks(1).collect::<Vec<_>>());
            assert_eq!(applied(&start, &[&changes]), applied(&start, &singly));
        }
    }
}
