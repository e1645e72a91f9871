//! Finds the dump in a text that holds more: what the compiler printed with it, or the Markdown that it was pasted in.

use std::ops::Range;

use crate::SyntaxKind::*;
use crate::lexer::{skip_trivia, token_at};

/// How lines start that the compiler writes to standard error. PowerShell puts the command's name before the first.
const COMPILER_MESSAGES: [&str; 10] = [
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
];
const LOG_LINE: &str = COMPILER_MESSAGES[0];
const HEADERS: [&str; 2] = ["name_source {", "types {"];
const ITEMS: [&str; 3] = ["entry(", "fun ", "let {"];
const FENCES: [&str; 2] = ["```", "~~~"];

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
        return Contents::Dump(0..text.len());
    }
    if let Some(cause) = marks_on_each_line(&text[whole.clone()]) {
        return Contents::Unreadable(cause);
    }
    let fenced = fenced_block(text, whole.clone());
    let block = fenced.clone().unwrap_or(whole);
    let first = |starts: &[&str]| lines(text, block.clone()).find(|(_, line)| starts_with_any(line, starts));
    let dump = first(&HEADERS).or_else(|| first(&ITEMS)).map(|(start, _)| start);
    let has_messages =
        first(&COMPILER_MESSAGES).is_some_and(|(start, _)| dump.is_none_or(|dump| start < dump));
    let end_of_line_before = |start: usize| text[..start].trim_end_matches(['\r', '\n']).len();
    match (dump, fenced) {
        (Some(start), _) if has_messages => {
            let log_below = lines(text, start..block.end).find(|(_, line)| line.starts_with(LOG_LINE));
            Contents::Dump(end_of_line_before(start)..log_below.map_or(block.end, |(start, _)| start))
        }
        (None, _) if has_messages => Contents::Unreadable(
            "this is a message from the compiler, with no dump in it; `futhark dev -vFILE` saves the program that a pass broke",
        ),
        (_, Some(block)) => Contents::Dump(end_of_line_before(block.start)..block.end),
        (_, None) => Contents::Dump(0..text.len()),
    }
}

fn starts_as_dump(text: &str, start: usize) -> bool {
    matches!(token_at(text, start).0, Eof | LetKw | Provenance | InKw | ReturnKw | FunKw | EntryKw)
        || starts_with_any(&text[start..], &HEADERS)
        || text[start..].starts_with("#[")
}

fn marks_on_each_line(text: &str) -> Option<&'static str> {
    const LINES_TO_JUDGE_BY: usize = 3;
    let starts = || text.lines().filter_map(|line| line.trim_start().chars().next()).take(LINES_TO_JUDGE_BY);
    let all =
        |is_mark: fn(char) -> bool| starts().filter(|&start| is_mark(start)).count() == LINES_TO_JUDGE_BY;
    if all(|start| start == '>') {
        Some("the lines start with `>`, as in a quoted message; remove those marks")
    } else if all(|start| start == '+') || text.starts_with("diff --git ") {
        Some("this is a patch, not a dump; remove its header and the marks at the start of each line")
    } else if all(|start| start.is_ascii_digit()) {
        Some("the lines start with numbers, as in a listing; remove those")
    } else {
        None
    }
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
        ] {
            assert_eq!(
                read(&format!("\u{feff}{above}\n{DUMP}{below}")),
                Ok([above, below].map(String::from))
            );
        }
    }

    #[test]
    fn any_other_wrapping_is_one_error() {
        let marked = |mark: &str| DUMP.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
        for (text, cause) in [
            (marked("> "), "quoted message"),
            (marked("+"), "a patch"),
            (marked("  17\t"), "numbers"),
            ("Error at a.fut:1:2-3:\nUnknown name \"x\"\n".to_owned(), "no dump in it"),
            (format!("nonsense\n{DUMP}"), "nonsense"),
        ] {
            assert!(read(&text).is_err_and(|error| error.contains(cause)), "{text}: {:?}", read(&text));
        }
    }
}
