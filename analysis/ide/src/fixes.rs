//! Edits that mend a diagnostic.

mod annotation;
mod copy;
mod name_source;
mod nearest;
mod release;
mod retag;
#[cfg(test)]
mod tests;

use check::Code;
use db::{DiagnosticKind, Parsed};
use itertools::Itertools;
use lower::Lowered;
use syntax::Token;

use crate::completion::cursor::Cursor;
use crate::completion::scope::Scope;
use crate::lessons::lesson;
use crate::{Diagnostic, File, Snapshot, TextEdit, TextRange};
use db::Db;

/// A selection may hold a thousand diagnostics, and no menu can show the fixes of them all.
const MAX_DIAGNOSTICS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub diagnostic: Diagnostic,
    /// In the order of the text, and apart from each other.
    pub edits: Vec<TextEdit>,
}

impl Snapshot {
    /// For the diagnostics that touch `range`. The best fix for each comes first.
    pub fn fixes(&self, file: File, range: TextRange) -> Vec<Fix> {
        let db = &self.db;
        let (parse, lowered) = (file.parse(db), db::lowered(db, file));
        let touched = self.diagnostics(file).iter().filter(|it| it.range.intersect(range).is_some());
        let faults =
            touched.take(MAX_DIAGNOSTICS).map(|diagnostic| Fault { db, file, parse, lowered, diagnostic });
        faults.flat_map(|fault| fault.fixes().unwrap_or_default()).collect()
    }
}

/// A diagnostic in its file.
struct Fault<'a> {
    db: &'a dyn Db,
    file: File,
    parse: Parsed<'a>,
    lowered: &'a Lowered,
    diagnostic: &'a Diagnostic,
}

impl<'a> Fault<'a> {
    fn fixes(&self) -> Option<Vec<Fix>> {
        let code = match self.diagnostic.kind() {
            DiagnosticKind::Checked(code) => code,
            DiagnosticKind::Release => return Some(vec![self.convert()?]),
            DiagnosticKind::SmallTags => return Some(vec![self.raise_tags()?]),
            _ => return None,
        };
        let repair = self.parse.repair(self.diagnostic.range).filter(|_| code == Code::Syntax);
        let repair = repair.map(|it| TextEdit { range: it.range, new_text: it.text.clone() });
        if let Some(edit) = repair.or_else(|| lesson(self.db, self.file, self.diagnostic)?.edit) {
            return Some(vec![self.replace(edit.range, edit.new_text)]);
        }
        let fix = match code {
            Code::UnknownVariable => return self.nearest_variables(),
            Code::UnknownFunction => return Some(self.nearest_functions()),
            Code::Syntax => return self.nearest_words(),
            Code::TagSpelling => self.respell(),
            Code::TypeMismatch => self.annotate(),
            Code::BoundTwice => self.retag(),
            Code::UseAfterConsume => self.copy(self.diagnostic.related.first()?.0),
            Code::CannotConsume | Code::ForbiddenAlias => self.copy(self.diagnostic.range),
            Code::NameSource => self.set_name_source(),
            _ => None,
        };
        Some(vec![fix?])
    }

    fn fix(&self, title: String, edits: impl IntoIterator<Item = TextEdit>) -> Fix {
        let mut edits: Vec<TextEdit> = edits.into_iter().collect();
        edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
        Fix { title, diagnostic: self.diagnostic.clone(), edits }
    }

    fn replace(&self, range: TextRange, new_text: String) -> Fix {
        let verb = if range.is_empty() { "Insert" } else { "Change to" };
        let title = format!("{verb} `{}`", new_text.split_whitespace().join(" "));
        self.fix(title, [TextEdit { range, new_text }])
    }

    /// The token that is exactly `range`.
    fn token(&self, range: TextRange) -> Option<Token<'a>> {
        self.parse.root().tokens_in(range).find(|token| token.range() == range)
    }

    fn scope(&self, range: TextRange) -> Option<(Cursor<'a>, Scope<'a>)> {
        Scope::before(self.db, self.file, range)
    }
}
