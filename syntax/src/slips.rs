//! Recognises a misspelt word, so that the parser can report it and read on as if it were right.

use crate::SyntaxKind::{self, *};
use crate::lexer::{RESERVED, skip_trivia, token_at};

/// Whether the words are the same but for one letter that is added, dropped, changed or swapped with the next.
pub(crate) fn resembles(written: &str, meant: &str) -> bool {
    let (mut written, mut meant) = (written.as_bytes(), meant.as_bytes());
    while let ([a, written_rest @ ..], [b, meant_rest @ ..]) = (written, meant)
        && a == b
    {
        (written, meant) = (written_rest, meant_rest);
    }
    while let ([written_rest @ .., a], [meant_rest @ .., b]) = (written, meant)
        && a == b
    {
        (written, meant) = (written_rest, meant_rest);
    }
    match (written, meant) {
        ([] | [_], [] | [_]) => true,
        ([a, b], [c, d]) => (a, b) == (d, c),
        _ => false,
    }
}

/// The kind that a word or string would have if the reserved words were spelt right. Statements and functions are
/// delimited by those, so every rule must see through the slip. No valid text has a token whose kind this changes.
pub(crate) fn meant_kind(text: &str, start: usize, (kind, len): (SyntaxKind, usize)) -> SyntaxKind {
    let (word, after) = (&text[start..start + len], skip_trivia(text, start + len));
    if kind == Str {
        let next = token_at(text, after);
        return if next.0 == Word && meant_kind(text, after, next) == LetKw { Provenance } else { Str };
    }
    // `i8` and `if` resemble `in`.
    if !word.bytes().all(|byte| byte.is_ascii_alphabetic()) || word == "if" {
        return kind;
    }
    let Some(&(_, reserved)) = RESERVED.iter().find(|(meant, _)| resembles(word, meant)) else { return kind };
    let (next, next_len) = token_at(text, after);
    let is_in_place = match (reserved, next, token_at(text, skip_trivia(text, after + next_len)).0) {
        (FunKw, Word | Var, LParen) | (EntryKw, LParen, Str) => true,
        (FunKw | EntryKw, ..) => false,
        _ => next == LBrace,
    };
    if is_in_place { reserved } else { kind }
}
