//! The ranges that a selection grows through.

use itertools::Itertools;
use syntax::{Node, TextRange, TextSize, Token};

/// LSP nests each range in the one before it, and clients refuse JSON that nests without end.
const MAX_RANGES: usize = 100;

pub(super) fn selection_ranges(root: Node<'_>, offset: TextSize) -> Vec<TextRange> {
    let cursor = TextRange::empty(offset);
    // Between two tokens, a word is meant sooner than a bracket, and that sooner than a space.
    let interest = |token: &Token<'_>| (!token.kind().is_trivia(), !token.kind().is_punctuation());
    let token = root.tokens_in(cursor).max_by_key(interest);
    let mut ranges: Vec<TextRange> =
        root.path_to(token.map_or(cursor, Token::range)).map(Node::range).collect();
    ranges.extend(token.filter(|it| !it.text().trim().is_empty()).map(Token::range));
    ranges.into_iter().rev().dedup().take(MAX_RANGES - 1).chain([root.range()]).dedup().collect()
}

#[cfg(test)]
mod tests {
    use crate::fixture;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let (snapshot, file, offset) = fixture::position(text);
        let text = snapshot.text(file);
        let mut selected: Vec<_> =
            snapshot.selection_ranges(file, offset).iter().map(|&it| &text[it]).collect();
        assert_eq!(selected.pop(), Some(text));
        assert_eq!(selected, expected);
    }

    #[test]
    fn a_selection_grows_from_the_word() {
        let statement = "let {y_2 : i8} = xs_1[i_3]";
        check("let {y_2 : i8} = xs_1[i_3$0]\n", &["i_3", "[i_3]", "xs_1[i_3]", statement]);
        check("let {y_2 : i8} = $0 x_1\n", &["let {y_2 : i8} =  x_1"]);
        check("$0", &[]);
    }
}
