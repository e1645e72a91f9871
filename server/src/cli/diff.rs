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
const FOCUSED_CHANGES: usize = 3;
const FOCUSED_LINES: usize = 10;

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
    print(
        AutoStream::auto(std::io::stdout()),
        render(&comparison, [old, new].map(|it| (&*it.name, it.snapshot.text(it.file))), None),
    )?;
    Ok(Status::Failure)
}

/// The name and the text of the old dump, and of the new one.
type Sides<'a> = [(&'a str, &'a str); 2];

/// With a `focus`, which is a line of the new side, long output is cut down to what is nearest to that.
pub(super) fn render(
    comparison: &Comparison,
    [(old_name, old_text), (new_name, new_text)]: Sides<'_>,
    focus: Option<usize>,
) -> String {
    let Comparison { old, new, changes } = comparison;
    let (old_line, new_line) = (line_numbers(old_text, old), line_numbers(new_text, new));
    let mut text = format!("--- {old_name}\n+++ {new_name}\n");
    let (mut shown, mut chosen) = (0, 0..changes.len());
    if let Some(focus) = focus {
        let nearest = changes.partition_point(|change| change.new.end <= focus);
        chosen.end = changes.len().min(nearest.saturating_sub(1) + FOCUSED_CHANGES);
        chosen.start = chosen.end.saturating_sub(FOCUSED_CHANGES);
    }
    for index in chosen.clone() {
        let (Change { old: removed, new: added, item }, style) =
            (&changes[index], AnsiColor::Cyan.on_default());
        _ = writeln!(text, "{style}@@ -{} +{} @@ {item}{style:#}", old_line(removed), new_line(added));
        let next = changes.get(index + 1).map_or(new.len(), |next| next.new.start);
        let before = added.start.saturating_sub(CONTEXT_LINES).max(shown)..added.start;
        shown = next.min(added.end + CONTEXT_LINES);
        let in_added = focus.map(|focus| focus.saturating_sub(added.start));
        for (mark, style, lines, focus) in [
            (' ', Style::new(), &new[before], None),
            ('-', AnsiColor::Red.on_default(), &old[removed.clone()], focus.map(|_| removed.len())),
            ('+', AnsiColor::Green.on_default(), &new[added.clone()], in_added),
            (' ', Style::new(), &new[added.end..shown], None),
        ] {
            let end = focus.map_or(lines.len(), |focus| {
                lines.len().min(focus.max(FOCUSED_LINES / 2) + FOCUSED_LINES / 2)
            });
            let start = focus.map_or(0, |_| end.saturating_sub(FOCUSED_LINES));
            let gap = |count: usize| (count > 0).then(|| format!("  … {count} more"));
            let own = lines[start..end].iter().map(|line| line.text.clone());
            let all = gap(start).into_iter().chain(own).chain(gap(lines.len() - end));
            all.for_each(|line| _ = writeln!(text, "{style}{mark}{line}{style:#}"));
        }
    }
    if chosen.len() < changes.len() {
        _ = writeln!(
            text,
            "These are {} of {} changes. `futhark-ir diff` shows all.",
            chosen.len(),
            changes.len()
        );
    }
    text
}

/// Gives the line of the dump, counted from 1, at which these lines start or would be inserted.
fn line_numbers<'a>(text: &'a str, lines: &'a [Line]) -> impl Fn(&Range<usize>) -> usize + 'a {
    let index = LineIndex::new(text);
    move |range| {
        let offset = lines.get(range.start).map_or(text.len(), |line| line.source.into());
        index.position(text, offset, Unit::Utf8).line + 1
    }
}
