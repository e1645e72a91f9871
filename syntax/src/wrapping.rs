//! Finds the dump in a text that holds more: what the compiler printed with it, or the Markdown that it was pasted in.

use std::ops::Range;

use crate::SyntaxKind::*;
use crate::lexer::{skip_trivia, token_at};
use crate::slips;

/// How the lines start that the compiler writes to standard error, in colour or not, and those of a shell that runs it.
/// PowerShell puts the command's name before the first message.
const TERMINAL_LINES: [&str; 14] = [
    "[  +",
    "Warning at ",
    "Warning:",
    "Error at ",
    "Internal compiler error",
    "Known compiler limitation",
    "Type error after pass",
    "futhark:",
    "futhark :",
    "futhark.exe :",
    "\x1b[",
    "$ ",
    "% ",
    "PS ",
];
const HEADERS: [&str; 2] = ["name_source {", "types {"];
const ITEMS: [&str; 4] = ["entry(", "fun ", "let {", "#["];
const SOURCE_ITEMS: [&str; 3] = ["def ", "import \"", "module "];
const FENCES: [&str; 2] = ["```", "~~~"];

/// Messages below a dump are looked for on every key.
const MAX_LINES_BELOW: usize = 200;

pub(crate) enum Contents {
    /// The text before it ends without its line break.
    Dump(Range<usize>),
    /// Why nothing can be read.
    Unreadable(&'static str),
}

/// Text that is not known for a wrapping counts as part of the dump, so that a slip in the first line is still an error.
pub(crate) fn contents(text: &str) -> Contents {
    let whole = skip_trivia(text, 0)..text.len();
    if starts_as_dump(text, whole.start) {
        return Contents::Dump(without_messages_below(text, 0..text.len()));
    }
    let fenced = fenced_block(text, whole.clone());
    let block = fenced.clone().unwrap_or(whole);
    let code = start_of_code(text, block.clone());
    if let Some(cause) = foreign_form(&text[block.clone()], code.is_some()) {
        return Contents::Unreadable(cause);
    }
    let has_messages = lines(text, block.start..code.unwrap_or(block.end))
        .any(|(_, line)| starts_with_any(line, &TERMINAL_LINES));
    let start = match (code, fenced) {
        (Some(start), _) if has_messages => start,
        (None, _) if has_messages => {
            return Contents::Unreadable(
                "this is a message from the compiler, with no dump in it; `futhark dev -vFILE` saves the program that a pass broke",
            );
        }
        (_, fenced) => fenced.map_or(0, |block| block.start),
    };
    Contents::Dump(without_messages_below(
        text,
        text[..start].trim_end_matches(['\r', '\n']).len()..block.end,
    ))
}

/// It is asked on every key, so it reads no further than two tokens.
fn starts_as_dump(text: &str, start: usize) -> bool {
    let (first, len) = token_at(text, start);
    match (first, token_at(text, skip_trivia(text, start + len)).0) {
        (Eof | Provenance | FunKw, _)
        | (LetKw | InKw | ReturnKw, LBrace)
        | (EntryKw, LParen)
        | (Hash, LBracket) => true,
        _ => starts_with_any(&text[start..], &HEADERS),
    }
}

/// The first line that is IR, even if it is a misspelt header. The compiler's messages indent the IR that they quote.
fn start_of_code(text: &str, range: Range<usize>) -> Option<usize> {
    let is_code = |&(start, line): &(usize, &str)| {
        let opening = line.find(" {").map_or(line.trim_end(), |at| &line[..at + 2]);
        starts_with_any(line, &ITEMS)
            || opening == "fun"
            || HEADERS.iter().any(|header| slips::resembles(opening, header))
            || token_at(text, start).0 == Provenance
    };
    lines(text, range).find(is_code).map(|(start, _)| start)
}

/// A dump ends in a brace that starts its line, or in a function of one line.
fn without_messages_below(text: &str, dump: Range<usize>) -> Range<usize> {
    let tail = text[dump.clone()].rsplit_terminator('\n').take(MAX_LINES_BELOW);
    let below = tail.take_while(|line| {
        !line.starts_with('}') && !starts_with_any(line, &ITEMS) && !line.trim_end().ends_with('}')
    });
    let first = below.filter(|line| starts_with_any(line, &TERMINAL_LINES)).last();
    dump.start..first.map_or(dump.end, |line| line.as_ptr().addr() - text.as_ptr().addr())
}

/// Why `text` is no dump, if it is plainly something else.
fn foreign_form(text: &str, has_code: bool) -> Option<&'static str> {
    const LINES_TO_JUDGE_BY: usize = 3;
    let starts = || text.lines().filter_map(|line| line.trim_start().chars().next()).take(LINES_TO_JUDGE_BY);
    let all =
        |is_mark: fn(char) -> bool| starts().filter(|&start| is_mark(start)).count() == LINES_TO_JUDGE_BY;
    Some(if text.bytes().take(2).any(|byte| byte == 0) {
        "this looks like UTF-16 without a byte-order mark; save it as UTF-8"
    } else if all(|start| start == '>') {
        "the lines start with `>`, as in a quoted message; remove those marks"
    } else if all(|start| start == '|') {
        "the lines start with `|`; remove those marks"
    } else if all(|start| start == '+') || starts_with_any(text, &["diff -", "+++ ", "@@ "]) {
        "this is a patch, not a dump; remove its header and the marks at the start of each line"
    } else if all(|start| start.is_ascii_digit()) {
        "the lines start with numbers, as in a listing; remove those"
    } else if !has_code && text.lines().any(|line| starts_with_any(line, &SOURCE_ITEMS)) {
        "this looks like Futhark source, not IR; `futhark dev` makes a dump of it"
    } else {
        return None;
    })
}

/// The lines inside the first code fence that holds a dump's header, or else any IR, or else inside the first fence.
fn fenced_block(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let mut fences = lines(text, range).filter(|(_, line)| starts_with_any(line.trim_start(), &FENCES));
    let blocks: Vec<Range<usize>> = std::iter::from_fn(|| {
        let (start, opening) = fences.next()?;
        Some(start + opening.len()..fences.next().map_or(text.len(), |(end, _)| end))
    })
    .collect();
    let holding = |starts: &[&str]| {
        blocks.iter().find(|&block| {
            lines(text, block.clone()).any(|(_, line)| starts_with_any(line.trim_start(), starts))
        })
    };
    holding(&HEADERS).or_else(|| holding(&ITEMS)).or(blocks.first()).cloned()
}

/// Each with its offset and its line end.
fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    text[range.clone()]
        .split_inclusive('\n')
        .scan(range.start, |start, line| Some((std::mem::replace(start, *start + line.len()), line)))
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start))
}

#[cfg(test)]
mod tests {
    use crate::Parse;

    const DUMP: &str = "types {\n}\nfun f () : {i32} = { {1i32} }\n";

    /// The text that is skipped above and below, or else the only error.
    fn read(text: &str) -> Result<[String; 2], String> {
        let parse = Parse::new(DUMP.to_owned()).reparse(text.to_owned());
        assert_eq!(parse.root().to_string(), text);
        match parse.errors() {
            [] => Ok(parse.tree.wrapping().map(|range| text[range].to_owned())),
            [error] => Err(error.message.clone()),
            errors => panic!("{errors:?}"),
        }
    }

    #[test]
    fn what_stands_around_a_dump_is_skipped() {
        for (above, below) in [
            ("Warning at a.fut:1:2-3:\n  Unused name \"x\".", ""),
            ("$ futhark dev -v a.fut\r\n[  +  0.000] Reading", "[  +  0.000] Done.\n$ "),
            (
                "Internal compiler error.  Please report this:\nIn expression of statement\n  let {x_1 : i32} =",
                "",
            ),
            ("```futhark", "```\n"),
            ("# It crashes\n```\ndef main = 1\n```\nThe dump:\n~~~\nWarning at a.fut:1:2-3:", "~~~\nThanks"),
            ("```", ""),
            ("$ futhark dev a.fut", ""),
            ("\x1b[33mWarning at a.fut:1:2-3\x1b[0m", ""),
            ("in short:\n```", "```"),
            ("1. a\n2. b\n3. c\n```", "```"),
        ] {
            assert_eq!(
                read(&format!("\u{feff}{above}\n{DUMP}{below}")),
                Ok([above, below].map(String::from))
            );
        }
    }

    #[test]
    fn no_code_is_taken_for_a_message() {
        const WARNING: &str = "Warning at a.fut:1:2-3:\n  Unused.";
        for code in ["#[noinline]\nfun g () : {} = { {} }\n", "\"a.fut:1:2-3\"\nlet {x_1 : i8} = 1i8\n"] {
            assert_eq!(read(&format!("{WARNING}\n{code}")), Ok([WARNING, ""].map(String::from)));
        }
        assert_eq!(read(&format!("{DUMP}{WARNING}")), Ok(["", WARNING].map(String::from)));
        assert!(read(&format!("{WARNING}\n{}", DUMP.replace("types", "tyeps"))).is_err());
        assert!(read(&format!("{WARNING}\n{DUMP}[  +  0.001] x\nfun g () : {{}} = {{ {{}} }}")).is_err());
    }

    #[test]
    fn any_other_wrapping_is_one_error() {
        let marked = |mark: &str| DUMP.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
        for (text, cause) in [
            (marked("> "), "quoted message"),
            (marked("+"), "a patch"),
            (format!("--- a\n+++ b\n@@ -1 +1 @@\n{}", marked(" ")), "a patch"),
            (marked("| "), "`|`"),
            (DUMP.chars().flat_map(|c| [c, '\0']).collect(), "UTF-16"),
            ("entry main (x: i32) = f x\ndef f x = x\n".to_owned(), "Futhark source"),
            (marked("  17\t"), "numbers"),
            ("Error at a.fut:1:2-3:\nUnknown name \"x\"\n".to_owned(), "no dump in it"),
            (format!("nonsense\n{DUMP}"), "nonsense"),
        ] {
            assert!(read(&text).is_err_and(|error| error.contains(cause)), "{text}: {:?}", read(&text));
        }
    }
}
