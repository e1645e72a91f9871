//! Quotes the source around a place, at a cost that does not grow with the length of its line.

use annotate_snippets::{Annotation, AnnotationKind, Group, Renderer, Snippet};
use ide::TextRange;
use ide::line_index::{LineColumn, Unit};

use super::Source;

/// How many bytes of a line the renderer gets on either side of a place. It shortens them to the width of a
/// screen, but first it reads them all.
const MAX_REACH: usize = 400;

pub(super) struct Excerpt<'a> {
    snippet: Snippet<'a, Annotation<'a>>,
    /// How the renderer will end the heading, as it counts columns in what it gets.
    apparent_place: String,
    true_place: String,
}

pub(super) fn render<'a>(heading: Group<'a>, excerpts: &[Excerpt<'a>]) -> String {
    let rendered =
        Renderer::styled().render(&[heading.elements(excerpts.iter().map(|it| it.snippet.clone()))]);
    let (mut corrected, mut rest) = (String::new(), rendered.as_str());
    for Excerpt { apparent_place, true_place, .. } in excerpts {
        if let Some((before, after)) = rest.split_once(apparent_place) {
            corrected.extend([before, true_place]);
            rest = after;
        }
    }
    corrected + rest
}

impl<'a> Excerpt<'a> {
    /// Only the first line of the range is quoted.
    pub(super) fn new(
        source: &Source<'a>,
        range: TextRange,
        kind: AnnotationKind,
        label: Option<&'a str>,
    ) -> Excerpt<'a> {
        let (text, start) = (source.text, usize::from(range.start()));
        let LineColumn { line, column } = source.lines.position(text, start, Unit::Character);
        let bytes = source.lines.line(text, line);
        let first = text.floor_char_boundary(start.saturating_sub(MAX_REACH)).max(bytes.start);
        let last = text.ceil_char_boundary(start + MAX_REACH).min(bytes.end);
        let [from, to] = [start, range.end().into()].map(|at| at.min(last) - first);
        let snippet = Snippet::source(&text[first..last]).path(source.name).line_start(line + 1);
        let place = |column: usize| format!(":{}:{}\n", line + 1, column + 1);
        Excerpt {
            snippet: snippet.annotation(kind.span(from..to).label(label)),
            apparent_place: place(text[first..start].chars().count()),
            true_place: place(column),
        }
    }
}
