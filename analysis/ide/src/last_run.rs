//! What running a file leaves in the editor until the next edit: values, dimmed code and failures.

use std::convert::Infallible;

use eval::{FailureKind, Observation, Recording};
use ir::traverse::{Walk, Walker};
use ir::{Binding, Exp, Part, PrimType, Symbol};
use lower::Located;
use rustc_hash::FxHashSet;
use syntax::ast::Binder;
use syntax::{TextRange, TextSize};

use check::Severity;
use db::{Database, Diagnostic, DiagnosticKind, File};
use driver::{Case, RunFailure, RunOutcome, Runnable, TestFailure, Verdict};
use salsa::Setter;

/// What the runs of the present text of a file have left.
#[salsa::input]
pub(crate) struct Runs {
    #[returns(copy)]
    pub(crate) file: File,
    pub(crate) report: Option<RunReport>,
    pub(crate) test_failures: Vec<TestFailure>,
}

/// Plain data about one run, true of any file with the text that was run.
#[derive(Default)]
pub struct RunReport {
    /// In the order of the text.
    values: Vec<BoundValue>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

pub(crate) struct BoundValue {
    /// From the name to the end of its type.
    pub(crate) binder: TextRange,
    pub(crate) observation: Observation,
}

impl Runs {
    pub(crate) fn show(self, db: &mut Database, report: RunReport) {
        self.set_report(db).to(Some(report));
    }

    /// One line of a test block is a case for each of its entry points, so a failure starts with the title of its own.
    pub(crate) fn show_verdicts(self, db: &mut Database, verdicts: &[(Case, Verdict)]) {
        let lead = |case: &Case| format!("{}: ", case.title());
        let failures = verdicts.iter().filter_map(|(case, verdict)| match verdict {
            Verdict::Failed(failure) => {
                Some(TestFailure { message: lead(case) + &failure.message, ..failure.clone() })
            }
            Verdict::Passed | Verdict::Skipped(_) => None,
        });
        let has_run_again = |old: &TestFailure| {
            verdicts.iter().any(|(case, _)| case.range == old.range && old.message.starts_with(&lead(case)))
        };
        self.replace_failures(db, has_run_again, failures.collect());
    }

    pub(crate) fn replace_failures(
        self,
        db: &mut Database,
        is_outdated: impl Fn(&TestFailure) -> bool,
        mut failures: Vec<TestFailure>,
    ) {
        failures.extend(self.test_failures(db).iter().filter(|it| !is_outdated(it)).cloned());
        self.set_test_failures(db).to(failures);
    }

    pub(crate) fn clear(self, db: &mut Database) {
        self.set_report(db).to(None);
        self.set_test_failures(db).to(Vec::new());
    }
}

impl RunReport {
    pub fn new(runnable: &Runnable, entry: &str, outcome: &RunOutcome) -> RunReport {
        let mut report = RunReport::default();
        report.diagnostics.extend(outcome.result.as_ref().err().and_then(|it| failure(runnable, it)));
        let is_refused = outcome.result.as_ref().is_err_and(|failure| failure.kind == FailureKind::Usage);
        if let Some(recording) = outcome.recording.as_ref().filter(|_| !is_refused) {
            let root = runnable.lowered().root();
            let called = functions_called(root, entry, recording);
            report.visit(root, recording, &called);
            report.values.sort_by_key(|value| value.binder.start());
        }
        report
    }

    /// Those whose binder ends in `range`.
    pub(crate) fn values_in(&self, range: TextRange) -> &[BoundValue] {
        let first = self.values.partition_point(|value| value.binder.end() < range.start());
        let end = self.values.partition_point(|value| value.binder.end() <= range.end());
        &self.values[first..end]
    }

    pub(crate) fn value_of(&self, binder: Binder<'_>) -> Option<&Observation> {
        let end = TextRange::empty(binder.syntax().range().end());
        Some(&self.values_in(end).first()?.observation)
    }

    fn visit(&mut self, parent: Located<'_>, recording: &Recording, called: &FxHashSet<Symbol>) {
        // Editors draw only a few hundred diagnostics, so statements that follow each other share one.
        let mut dimmed_until: Option<TextSize> = None;
        for item in parent.children() {
            let range = item.range();
            if item.function().is_some_and(|function| !called.contains(&function.name())) {
                let message = "this function was not called in the last run".to_owned();
                self.diagnostics.push(never_ran(range, message));
            } else if item.stm().is_none() || recording.runs(item.id()) > 0 {
                self.values.extend(bound_values(item, recording));
                self.visit(item, recording, called);
            } else {
                match self.diagnostics.last_mut() {
                    Some(last) if dimmed_until.is_some_and(|end| is_blank(parent, end, range.start())) => {
                        last.range = last.range.cover(range);
                    }
                    _ => {
                        let message = "the last run did not get here".to_owned();
                        self.diagnostics.push(never_ran(range, message));
                    }
                }
                dimmed_until = Some(range.end());
                continue;
            }
            dimmed_until = None;
        }
    }
}

fn never_ran(range: TextRange, message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::NeverRan, Severity::Hint, range, message)
}

fn failure(runnable: &Runnable, failure: &RunFailure) -> Option<Diagnostic> {
    let range = failure.range.filter(|_| matches!(failure.kind, FailureKind::Assert | FailureKind::Fault))?;
    let mut diagnostic =
        Diagnostic::new(DiagnosticKind::RunFailed, Severity::Error, range, runnable.with_origin(failure));
    diagnostic.related = [failure.related.as_slice(), &failure.backtrace].concat();
    Some(diagnostic)
}

fn functions_called(root: Located<'_>, entry: &str, recording: &Recording) -> FxHashSet<Symbol> {
    let callee = |item: Located<'_>| match item.function() {
        Some(function) => (*function.entry.as_ref()?.name == *entry).then(|| function.name()),
        None => match &item.stm()?.exp {
            Exp::Apply(apply) if recording.runs(item.id()) > 0 => Some(apply.function),
            _ => None,
        },
    };
    root.descendants_in(root.range()).filter_map(callee).collect()
}

fn is_blank(parent: Located<'_>, start: TextSize, end: TextSize) -> bool {
    let gap = TextRange::new(start, end);
    parent.syntax().tokens_in(gap).all(|token| token.kind().is_trivia() || !gap.contains_range(token.range()))
}

/// Of the pattern, parameters and indices of one statement or function. A `unit` has nothing to show.
fn bound_values(item: Located<'_>, recording: &Recording) -> impl Iterator<Item = BoundValue> {
    let mut names = OwnNames(Vec::new());
    let Ok(()) = match (item.stm(), item.function()) {
        (Some(stm), _) => ir::Stm::walk(stm, &mut names),
        (_, Some(function)) => ir::Function::walk(function, &mut names),
        _ => Ok(()),
    };
    names.0.into_iter().filter_map(move |name| {
        let observation =
            recording.observation(item.id().at(name)).filter(|it| it.element != PrimType::Unit)?;
        let binder = item.syntax().path_to(item.part(name)).find_map(Binder::cast)?;
        Some(BoundValue { binder: binder.syntax().range(), observation: observation.clone() })
    })
}

struct OwnNames(Vec<Part>);

impl Walker for OwnNames {
    type Error = Infallible;

    fn binders(&mut self, binders: &[Binding]) -> Result<(), Infallible> {
        self.0.extend(binders.iter().map(|binding| binding.name.part));
        Ok(())
    }
}

#[cfg(test)]
mod tests;
