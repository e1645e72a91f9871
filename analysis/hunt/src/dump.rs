//! A program as text, and what it means if it has no errors.

use std::sync::Arc;

use db::{Database, Diagnostic};
use driver::{CompileError, Runnable};
use ir::{Program, Rep};

use crate::Snapshot;

#[derive(Clone)]
pub(crate) struct Dump {
    pub(crate) text: Arc<str>,
    pub(crate) rep: Rep,
    pub(crate) runnable: Result<Runnable, Option<Diagnostic>>,
}

impl Dump {
    /// Without `rep`, its constructs give the representation.
    pub(crate) fn new(text: &str, rep: Option<Rep>) -> Dump {
        if text.len() > syntax::MAX_TEXT_LEN {
            return Dump { text: "".into(), rep: rep.unwrap_or(Rep::Soacs), runnable: Err(None) };
        }
        let db = Database::default();
        let file = db.open(text.to_owned(), rep);
        let runnable = Runnable::new(&db, file).map_err(|error| match error {
            CompileError::HasErrors(first) | CompileError::Meaningless(first) => Some(first),
            CompileError::Codegen(_) => None,
        });
        Dump { text: text.into(), rep: db::rep(&db, file), runnable }
    }

    pub(crate) fn of_output(stdout: &[u8]) -> Dump {
        Dump::new(&String::from_utf8_lossy(stdout), None)
    }

    pub(crate) fn program(&self) -> Option<&Program> {
        Some(&self.runnable.as_ref().ok()?.lowered().program)
    }

    /// Why it cannot be run.
    pub(crate) fn obstacle(&self) -> Option<String> {
        let Some(first) = self.runnable.as_ref().err()? else { return Some("it is too large".to_owned()) };
        let line = self.text[..first.range.start().into()].matches('\n').count() + 1;
        Some(format!("on line {line}: {}", first.message))
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        Snapshot { text: self.text.clone(), rep: self.rep }
    }
}
