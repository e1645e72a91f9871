//! `futhark-ir diff`

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use anstream::AutoStream;
use anyhow::anyhow;
use clap::builder::styling::{AnsiColor, Style};
use ide::diff::{Change, Comparison, Line};
use ide::line_index::{LineIndex, Unit};

use super::input::Input;
use super::{Failure, Reading, Status, print};
use crate::files::is_stdin;

const CONTEXT_LINES: usize = 2;

pub(super) fn run(old: &Path, new: &Path) -> Result<Status, Failure> {
    if is_stdin(old) && is_stdin(new) {
        return Err(Failure::of_call(anyhow!("only one dump can come from standard input")));
    }
    let (old, new) =
        (Input::read(old, Reading::default())?.leak(), Input::read(new, Reading::default())?.leak());
    let comparison = old.snapshot.compare(old.file, &new.snapshot, new.file);
    if comparison.changes.is_empty() {
        return Ok(Status::Success);
    }
    print(AutoStream::auto(std::io::stdout()), render(&comparison, old, new))?;
    Ok(Status::Failure)
}

fn render(Comparison { old, new, changes }: &Comparison, old_input: &Input, new_input: &Input) -> String {
    let (old_line, new_line) = (line_numbers(old_input, old), line_numbers(new_input, new));
    let mut text = format!("--- {}\n+++ {}\n", old_input.name, new_input.name);
    let mut shown = 0;
    for (index, Change { old: removed, new: added, item }) in changes.iter().enumerate() {
        let style = AnsiColor::Cyan.on_default();
        _ = writeln!(text, "{style}@@ -{} +{} @@ {item}{style:#}", old_line(removed), new_line(added));
        let next = changes.get(index + 1).map_or(new.len(), |next| next.new.start);
        let before = added.start.saturating_sub(CONTEXT_LINES).max(shown)..added.start;
        shown = next.min(added.end + CONTEXT_LINES);
        for (mark, style, lines) in [
            (' ', Style::new(), &new[before]),
            ('-', AnsiColor::Red.on_default(), &old[removed.clone()]),
            ('+', AnsiColor::Green.on_default(), &new[added.clone()]),
            (' ', Style::new(), &new[added.end..shown]),
        ] {
            lines.iter().for_each(|line| _ = writeln!(text, "{style}{mark}{}{style:#}", line.text));
        }
    }
    text
}

/// Gives the line of the dump, counted from 1, at which these lines start or would be inserted.
fn line_numbers<'a>(input: &'a Input, lines: &'a [Line]) -> impl Fn(&Range<usize>) -> usize + 'a {
    let text = input.snapshot.text(input.file);
    let index = LineIndex::new(text);
    move |range| {
        let offset = lines.get(range.start).map_or(text.len(), |line| line.source.into());
        index.position(text, offset, Unit::Utf8).line + 1
    }
}
