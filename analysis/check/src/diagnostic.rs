//! What the checker reports.

use ir::Place;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub place: Place,
    pub message: String,
    pub related: Vec<(Place, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Error,
    Warning,
    Hint,
}

macro_rules! codes {
    ($($code:ident $name:literal,)*) => {
        /// The kind of a diagnostic. `docs/diagnostics.md` has an example of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $($code,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$code,)*];

            /// Users' scripts match on these names, so they never change.
            pub fn name(self) -> &'static str {
                match self { $(Code::$code => $name,)* }
            }
        }
    };
}

codes! {
    Syntax "syntax",
    UnknownVariable "unknown-variable",
    UnknownFunction "unknown-function",
    UnknownOpaqueType "unknown-opaque-type",
    BoundTwice "bound-twice",
    DuplicateFunction "duplicate-function",
    TypeMismatch "type-mismatch",
    CountMismatch "count-mismatch",
    BadDimensions "bad-dimensions",
    BadExistential "bad-existential",
    CertificateType "certificate-type",
    UseAfterConsume "use-after-consume",
    CannotConsume "cannot-consume",
    ForbiddenAlias "forbidden-alias",
    KernelLevel "kernel-level",
    MemoryBlock "memory-block",
    IndexFunction "index-function",
    NotInRepresentation "not-in-representation",
    Misplaced "misplaced",
    TagSpelling "tag-spelling",
    NameSource "name-source",
    EntryHeader "entry-header",
    OutOfBounds "out-of-bounds",
    AssertFails "assert-fails",
    DivisionByZero "division-by-zero",
    Unused "unused",
    FreeName "free-name",
}

impl Code {
    /// Whether the code that this is reported on has no meaning, even where the compiler lets it
    /// through. Such code is not optimised, run or built.
    pub fn is_meaningless(self) -> bool {
        matches!(
            self,
            Code::UnknownVariable
                | Code::BoundTwice
                | Code::TypeMismatch
                | Code::CountMismatch
                | Code::BadDimensions
                | Code::FreeName
        )
    }

    /// Whether the code writes to memory that is still in use. What it computes then depends on which arrays are copied,
    /// so the optimiser leaves it alone.
    pub fn is_unsafe_write(self) -> bool {
        matches!(self, Code::UseAfterConsume | Code::CannotConsume)
    }
}

impl Diagnostic {
    pub(crate) fn new(code: Code, severity: Severity, place: Place, message: String) -> Diagnostic {
        Diagnostic { code, severity, place, message, related: Vec::new() }
    }

    pub(crate) fn with_related(mut self, place: Place, message: impl Into<String>) -> Diagnostic {
        self.related.push((place, message.into()));
        self
    }
}

/// `1 value`, `2 values`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    match (count, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "index") => format!("{count} indices"),
        _ => format!("{count} {noun}s"),
    }
}
