//! Splits text into tokens, one at a time and without state.
//!
//! Nearly any character can be part of a name, so the lexer takes the longest run of name characters
//! and then decides what the word is.

use crate::SyntaxKind::{self, *};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The words that delimit statements and functions. Any other keyword is one only where it stands.
pub(crate) const RESERVED: [(&str, SyntaxKind); 5] =
    [("let", LetKw), ("in", InKw), ("return", ReturnKw), ("fun", FunKw), ("entry", EntryKw)];

/// The kind of `text` if it is exactly one token.
pub fn token_kind(text: &str) -> Option<SyntaxKind> {
    let (kind, len) = token_at(text, 0);
    (len == text.len() && len > 0).then_some(kind)
}

/// Splits `x_12` into `x` and `12`.
pub fn split_variable(word: &str) -> Option<(&str, &str)> {
    let digits = word.bytes().rev().take_while(u8::is_ascii_digit).count();
    let (stem, tag) = word.split_at(word.len() - digits);
    Some((stem.strip_suffix('_')?, tag)).filter(|_| digits > 0)
}

/// Whether `text` can stand where the name of a function does.
pub fn is_function_name(text: &str) -> bool {
    matches!(token_kind(text), Some(Word | Var))
        && !text.starts_with(|c: char| c.is_numeric() || c == '\'')
        && !text.contains('{')
}

/// The kind and length of the token that starts at `offset`. All but punctuation stays out of line, so that this is
/// small enough to inline.
#[inline]
pub(crate) fn token_at(text: &str, offset: usize) -> (SyntaxKind, usize) {
    let bytes = &text.as_bytes()[offset..];
    let Some(&first) = bytes.first() else { return (Eof, 0) };
    let kind = match (first, bytes.get(1)) {
        (b'{', _) => LBrace,
        (b'}', _) => RBrace,
        (b'(', _) => LParen,
        (b')', _) => RParen,
        (b'[', _) => LBracket,
        (b']', _) => RBracket,
        (b',', _) => Comma,
        (b';', _) => Semicolon,
        (b':', Some(b':')) => return (ColonColon, 2),
        (b':', Some(b'+')) => return (ColonPlus, 2),
        (b':', _) => Colon,
        (b'#', _) => Hash,
        (b'@', _) => At,
        (b'?', _) => Question,
        (b'\\', _) => Backslash,
        (b'~', _) => Tilde,
        _ => return longer_token(&text[offset..]),
    };
    (kind, 1)
}

#[inline(never)]
fn longer_token(text: &str) -> (SyntaxKind, usize) {
    match text.as_bytes() {
        [b'"', ..] => string(text),
        [b'-', b'-', ..] => (Comment, line_len(text.as_bytes())),
        _ => space_or_word(text),
    }
}

/// The offset after the white space and comments that start at `offset`.
#[inline]
pub(crate) fn skip_trivia(text: &str, offset: usize) -> usize {
    let starts_token = |byte: u8| byte.is_ascii_graphic() && byte != b'-';
    match text.as_bytes()[offset..] {
        [first, ..] if starts_token(first) => offset,
        [b' ', second, ..] if starts_token(second) => offset + 1,
        _ => offset + trivia_len(&text[offset..]),
    }
}

#[inline(never)]
fn trivia_len(text: &str) -> usize {
    let mut len = 0;
    loop {
        len += space_len(&text[len..]);
        if !text[len..].starts_with("--") {
            return len;
        }
        len += line_len(&text.as_bytes()[len..]);
    }
}

fn line_len(bytes: &[u8]) -> usize {
    memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == BYTE_ORDER_MARK
}

fn space_len(text: &str) -> usize {
    let mut len = 0;
    while let Some(c) = text[len..].chars().next().filter(|&c| is_space(c)) {
        len += c.len_utf8();
        len += indentation_len(&text.as_bytes()[len..]);
    }
    len
}

/// Deeply nested dumps are mostly indentation, so this takes 16 bytes at a time. It may stop short at the
/// end of the text.
fn indentation_len(bytes: &[u8]) -> usize {
    let mut len = 0;
    for &block in bytes.as_chunks().0 {
        let others = u128::from_le_bytes(block) ^ u128::from_le_bytes([b' '; 16]);
        len += others.trailing_zeros() as usize / 8;
        if others != 0 {
            break;
        }
    }
    len
}

/// A string ends on its line. A quote that is not closed there is a token by itself, so that it
/// swallows nothing.
#[inline(never)]
fn string(text: &str) -> (SyntaxKind, usize) {
    let bytes = text.as_bytes();
    let mut len = 1;
    while let Some(found) = memchr::memchr3(b'"', b'\\', b'\n', &bytes[len..]) {
        len += found + 1;
        match bytes[len - 1] {
            b'"' => {
                let next = &text[len + trivia_len(&text[len..])..];
                let precedes_let = next.starts_with("let") && word_len(next) == 3;
                return (if precedes_let { Provenance } else { Str }, len);
            }
            b'\\' => len += usize::from(matches!(bytes.get(len), Some(b'"' | b'\\'))),
            _ => break,
        }
    }
    (Unknown, 1)
}

fn space_or_word(text: &str) -> (SyntaxKind, usize) {
    match (word_len(text), text) {
        (0, _) if text.starts_with(is_space) => (Whitespace, space_len(text)),
        (0, _) => (Unknown, text.chars().next().map_or(0, char::len_utf8)),
        (len, _) => (word_kind(&text[..len]), len),
    }
}

/// The ASCII characters of names, but for `<`, which may open a box.
const IS_PLAIN: [bool; 256] = {
    let plain = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/'+-=!&^.>*|%";
    let (mut table, mut index) = ([false; 256], 0);
    while index < plain.len() {
        table[plain[index] as usize] = true;
        index += 1;
    }
    table
};

#[inline]
fn word_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut len = 0;
    loop {
        len += bytes[len..].iter().take_while(|&&byte| IS_PLAIN[usize::from(byte)]).count();
        len += match bytes.get(len) {
            Some(b'<') => box_len(&text[len..]).unwrap_or(1),
            Some(0x80..) => match text[len..].chars().next() {
                Some(c) if !is_space(c) => c.len_utf8(),
                _ => return len,
            },
            _ => return len,
        };
    }
}

/// The length of source text boxed into a name, as in `d<{n + 1}>_5`. It ends at the first `}>`, on any line. It counts as
/// not closed if another box or a statement starts before that, which keeps the error local.
#[cold]
fn box_len(text: &str) -> Option<usize> {
    let bytes = text.strip_prefix("<{")?.as_bytes();
    let mut is_quoted = false;
    for at in memchr::memchr3_iter(b'{', b'}', b'"', bytes) {
        match (&bytes[..at], &bytes[at..]) {
            (_, [b'}', b'>', ..]) => return Some(at + "<{}>".len()),
            (_, [b'"', ..]) => is_quoted = !is_quoted,
            ([.., b'<'], [b'{', ..]) if !is_quoted => break,
            (before, [b'{', pattern @ ..]) if before.ends_with(b"let ") && starts_with_binder(pattern) => {
                break;
            }
            _ => {}
        }
    }
    None
}

/// Tells `let {x_1 : i32}` from the `let {a=x}` of source text, which the compiler prints with no space before a colon.
fn starts_with_binder(pattern: &[u8]) -> bool {
    let name_len =
        pattern.iter().take_while(|&&byte| IS_PLAIN[usize::from(byte)] || !byte.is_ascii()).count();
    matches!(pattern.split_at(name_len), ([.., b'0'..=b'9'], [b' ', b':', ..]))
}

fn word_kind(word: &str) -> SyntaxKind {
    if split_variable(word).is_some() {
        return Var;
    }
    if let Some(&(_, kind)) = RESERVED.iter().find(|(reserved, _)| *reserved == word) {
        return kind;
    }
    match word {
        "true" | "false" => Literal,
        _ if word.bytes().all(|byte| byte.is_ascii_digit()) => Int,
        _ if is_number(word.strip_prefix(['-', '+']).unwrap_or(word)) => Literal,
        _ => Word,
    }
}

fn is_number(unsigned: &str) -> bool {
    unsigned.starts_with(|c: char| c.is_ascii_digit())
        || matches!(unsigned.split_at_checked(3), Some(("f16" | "f32" | "f64", ".nan" | ".inf")))
}
