//! Finds that a file lacks `name_source`, and puts it above every tag.

use check::{Code, Severity};
use ir::{Form, Program, Tag};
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

/// Writes the header where it was found [`missing`].
pub(crate) fn addition(text: &str, missing: &Diagnostic, next: Tag) -> TextEdit {
    let new_text = format!("name_source {{{}}}{}", next.0, layout::line_end(text).repeat(2));
    TextEdit { range: TextRange::empty(missing.range.start()), new_text }
}

impl Fault<'_> {
    pub(super) fn set_name_source(&self) -> Option<Fix> {
        let next = FreshTags::new(self.db, self.file).supply.next_tag();
        if self.lowered.program.name_source.is_some() {
            let edit = fresh::set_name_source(self.parse.root(), next)?;
            return Some(self.fix(format!("Raise `name_source` to {}", next.0), [edit]));
        }
        let edit = addition(self.parse.text(), self.diagnostic, next);
        Some(self.fix(format!("Add `{}`", edit.new_text.trim_end()), [edit]))
    }
}
