//! Finds that a file lacks `name_source`, and puts it above every tag.

use check::{Code, Severity};
use ir::{Form, Program};
use syntax::{Node, TextRange};

use super::{Fault, Fix};
use crate::refactor::fresh::{self, FreshTags};
use crate::refactor::layout;
use crate::{Diagnostic, TextEdit};

/// Only a whole dump, in the forms of a compiler that reads the header, is said to lack it. The form with aliases
/// never has it, and no compiler reads that.
pub(crate) fn missing(program: &Program, root: Node<'_>) -> Option<Diagnostic> {
    let is_read = program.dialect.shows(Form::SingleEntryResult) && !program.dialect.shows(Form::Aliases);
    if !is_read || program.types.is_none() || program.dialect.shows(Form::NameSource) {
        return None;
    }
    let first = root.tokens().find(|token| !token.kind().is_trivia())?;
    let message = "without `name_source`, the compiler's fresh names will capture those in the file";
    Some(Diagnostic::new(Code::NameSource, Severity::Hint, first.range(), message.to_owned()))
}

impl Fault<'_> {
    pub(super) fn set_name_source(&self) -> Option<Fix> {
        let next = FreshTags::new(self.db, self.file).supply.next_tag();
        if self.lowered.program.name_source.is_some() {
            let edit = fresh::set_name_source(self.parse.root(), next)?;
            return Some(self.fix(format!("Raise `name_source` to {}", next.0), [edit]));
        }
        let (header, line_end) = (format!("name_source {{{}}}", next.0), layout::line_end(self.parse.text()));
        let start = self.diagnostic.range.start();
        let edit =
            TextEdit { range: TextRange::empty(start), new_text: format!("{header}{line_end}{line_end}") };
        Some(self.fix(format!("Add `{header}`"), [edit]))
    }
}
