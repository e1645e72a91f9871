//! Refuses a refactoring if the checker finds more faults in its result than in the text before it.

use check::{Code, Severity};
use ir::Program;
use itertools::Itertools;
use lower::Lowered;

use super::{Refusal, Site};
use crate::{TextEdit, text_edit};

/// These say what a run would do, which a constant in place of a variable only makes plain, or how a name
/// is spelled.
const HARMLESS: [Code; 4] = [Code::OutOfBounds, Code::AssertFails, Code::DivisionByZero, Code::TagSpelling];

/// The edits are in order. Gives the program that they make.
pub(super) fn check(site: &Site<'_>, edits: &[TextEdit]) -> Result<Program, Refusal> {
    let parse = site.file.parse(site.db).reparse(&text_edit::apply(site.text, edits));
    let lowered = Lowered::of_root(parse.root(), Some(site.lowered));
    let errors = parse.errors().iter().map(|error| error.message.clone());
    let problems = lowered.root().problems().into_iter().map(|(_, message)| message.to_owned());
    let syntax = errors.chain(problems).map(|message| (Code::Syntax, Severity::Error, message));
    let checked = check::check_program(&lowered.program, db::rep(site.db, site.file));
    let faults = syntax
        .chain(checked.into_iter().map(|it| (it.code, it.severity, it.message)))
        .filter(|(code, severity, _)| *severity != Severity::Hint && !HARMLESS.contains(code))
        .collect_vec();

    let old = &db::faults(site.db, site.file).diagnostics;
    let allowed = old.iter().counts_by(|it| (it.code(), it.severity));
    let found = faults.iter().counts_by(|(code, severity, _)| (code.name(), *severity));
    let has_grown = |kind: (&str, Severity)| found.get(&kind) > allowed.get(&kind);
    let suspects = faults.iter().filter(|(code, severity, _)| has_grown((code.name(), *severity)));
    let old_messages = old.iter().counts_by(|it| it.message.as_str());
    match suspects.min_by_key(|(.., message)| old_messages.get(message.as_str())) {
        Some((.., message)) => Err(Refusal::WouldBreak(message.clone())),
        None => Ok(lowered.program),
    }
}
