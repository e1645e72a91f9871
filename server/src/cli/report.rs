//! Diagnostics for a terminal, or for a program.

mod excerpt;

use annotate_snippets::{AnnotationKind, Group, Level};
use ide::line_index::{LineIndex, Unit};
use ide::{Diagnostic, Severity, TextRange};

use self::excerpt::Excerpt;
use super::input::Input;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// Messages with source lines
    Human,
    /// One object a line
    Json,
}

#[derive(serde::Serialize)]
struct JsonDiagnostic<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    severity: &'static str,
    code: &'static str,
    message: &'a str,
}

pub(super) struct Source<'a> {
    name: &'a str,
    text: &'a str,
    lines: LineIndex,
}

/// The errors and warnings. The human format has colours, which the stream strips unless it is a terminal.
pub(super) fn render(input: &Input, format: Format) -> String {
    let diagnostics = input.snapshot.diagnostics(input.file).iter();
    let mut shown = diagnostics.filter(|diagnostic| diagnostic.severity != Severity::Hint).peekable();
    if shown.peek().is_none() {
        return String::new();
    }
    let source = Source::new(input);
    match format {
        Format::Human => shown.map(|diagnostic| source.human(diagnostic) + "\n\n").collect(),
        Format::Json => shown.map(|diagnostic| source.json(diagnostic) + "\n").collect(),
    }
}

impl<'a> Source<'a> {
    pub(super) fn new(input: &'a Input) -> Source<'a> {
        Source::of_text(&input.name, input.snapshot.text(input.file))
    }

    pub(super) fn of_text(name: &'a str, text: &'a str) -> Source<'a> {
        Source { name, text, lines: LineIndex::new(text) }
    }

    /// `file:line`
    pub(super) fn location(&self, range: TextRange) -> String {
        format!("{}:{}", self.name, self.line(range))
    }

    /// Counts from 1.
    pub(super) fn line(&self, range: TextRange) -> usize {
        self.lines.position(self.text, range.start().into(), Unit::Utf8).line + 1
    }

    /// The source lines for an error whose message is printed apart.
    pub(super) fn excerpts(&self, primary: Option<TextRange>, related: &'a [(TextRange, String)]) -> String {
        self.quoting(Group::with_level(Level::ERROR), primary, related)
    }

    fn json(&self, diagnostic: &Diagnostic) -> String {
        let start = self.lines.position(self.text, diagnostic.range.start().into(), Unit::Character);
        let object = JsonDiagnostic {
            file: self.name,
            line: start.line + 1,
            column: start.column + 1,
            severity: if diagnostic.is_error() { "error" } else { "warning" },
            code: diagnostic.code(),
            message: &diagnostic.message,
        };
        serde_json::to_string(&object).expect("strings and numbers serialise")
    }

    fn human(&self, diagnostic: &'a Diagnostic) -> String {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let title = level.primary_title(&diagnostic.message).id(diagnostic.code());
        self.quoting(Group::with_title(title), Some(diagnostic.range), &diagnostic.related)
    }

    fn quoting(
        &self,
        heading: Group<'a>,
        primary: Option<TextRange>,
        related: &'a [(TextRange, String)],
    ) -> String {
        let primary = primary.map(|range| Excerpt::new(self, range, AnnotationKind::Primary, None));
        let related = related
            .iter()
            .map(|(range, note)| Excerpt::new(self, *range, AnnotationKind::Context, Some(note)));
        excerpt::render(heading, &primary.into_iter().chain(related).collect::<Vec<Excerpt<'_>>>())
    }
}
