//! A message about a range of the text.

use check::{Code, Severity};
use syntax::TextRange;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    kind: DiagnosticKind,
    pub severity: Severity,
    pub range: TextRange,
    pub message: String,
    pub related: Vec<(TextRange, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    Checked(Code),
    /// A form that the file's compiler does not read.
    Release,
    SmallTags,
    /// Text around the dump, which is not read.
    Wrapping,
    /// Stands for the diagnostics that are too many to show.
    Omission,
    RunFailed,
    TestFailed,
    NeverRan,
}

impl Diagnostic {
    pub fn code(&self) -> &'static str {
        match self.kind {
            DiagnosticKind::Checked(code) => code.name(),
            DiagnosticKind::Release => "release",
            DiagnosticKind::SmallTags => "small-tags",
            DiagnosticKind::Wrapping => "wrapping",
            DiagnosticKind::Omission => "too-many-diagnostics",
            DiagnosticKind::RunFailed => "run-failed",
            DiagnosticKind::TestFailed => "test-failed",
            DiagnosticKind::NeverRan => "never-ran",
        }
    }

    pub fn kind(&self) -> DiagnosticKind {
        self.kind
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether the text is not needed, and should be faded.
    pub fn is_unused(&self) -> bool {
        matches!(
            self.kind,
            DiagnosticKind::Checked(Code::Unused) | DiagnosticKind::NeverRan | DiagnosticKind::Wrapping
        )
    }

    /// `None` if it comes from a run, or stands for others.
    pub fn checked_code(&self) -> Option<Code> {
        if let DiagnosticKind::Checked(code) = self.kind { Some(code) } else { None }
    }

    /// Whether it is an error in any release.
    pub fn prevents_printing(&self) -> bool {
        self.is_error() && self.kind != DiagnosticKind::Release
    }

    /// Some code that the compiler lets through has no meaning either.
    pub fn prevents_optimising(&self) -> bool {
        self.prevents_printing() || self.checked_code().is_some_and(Code::is_meaningless)
    }

    pub fn prevents_running(&self) -> bool {
        self.prevents_optimising() || self.kind == DiagnosticKind::Checked(Code::EntryHeader)
    }

    pub fn new(kind: DiagnosticKind, severity: Severity, range: TextRange, message: String) -> Diagnostic {
        Diagnostic { kind, severity, range, message, related: Vec::new() }
    }

    pub(crate) fn of_check(code: Code, severity: Severity, range: TextRange, message: String) -> Diagnostic {
        Diagnostic::new(DiagnosticKind::Checked(code), severity, range, message)
    }
}
