//! The faults of a file and the failures of its runs, in the order and number in which they are shown.

use check::Severity;
use db::{Db, Diagnostic, DiagnosticKind};
use driver::TestFailure;

use crate::last_run::Runs;
use crate::lessons::lesson;

/// More than this would help nobody, and would slow the editor down on every key.
const MAX_DIAGNOSTICS: usize = 1000;

/// Looking for a lesson walks down the tree, which costs too much to do a thousand times on every key.
const MAX_LESSONS: usize = 50;

#[salsa::tracked(returns(deref))]
pub(crate) fn diagnostics(db: &dyn Db, runs: Runs) -> Vec<Diagnostic> {
    let of_run = runs.report(db).iter().flat_map(|run| &run.diagnostics);
    let of_tests: Vec<Diagnostic> = runs.test_failures(db).iter().map(failed_test).collect();
    let mut sorted: Vec<&Diagnostic> =
        db::faults(db, runs.file(db)).diagnostics.iter().chain(of_run).chain(&of_tests).collect();
    sorted.sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.range.start()));
    let (shown, omitted) = sorted.split_at(sorted.len().min(MAX_DIAGNOSTICS));
    let mut shown: Vec<Diagnostic> = shown.iter().copied().cloned().chain(omission(omitted)).collect();
    for diagnostic in shown.iter_mut().take(MAX_LESSONS) {
        if let Some(lesson) = lesson(db, runs.file(db), diagnostic) {
            (diagnostic.range, diagnostic.message) = (lesson.range, lesson.message);
        }
    }
    shown
}

fn failed_test(failure: &TestFailure) -> Diagnostic {
    let mut diagnostic =
        Diagnostic::new(DiagnosticKind::TestFailed, Severity::Error, failure.range, failure.message.clone());
    diagnostic.related.extend(failure.cause.map(|range| (range, "the run failed here".to_owned())));
    diagnostic
}

/// Stands in place of the first of the omitted diagnostics, and is as severe.
fn omission(omitted: &[&Diagnostic]) -> Option<Diagnostic> {
    let &&Diagnostic { severity, range, .. } = omitted.first()?;
    let count = omitted.iter().take_while(|diagnostic| diagnostic.severity == severity).count();
    let kind = match severity {
        Severity::Error => "errors",
        Severity::Warning => "warnings",
        Severity::Hint => "hints",
    };
    let message =
        format!("only {MAX_DIAGNOSTICS} diagnostics are shown; {kind} left out from here on: {count}");
    Some(Diagnostic::new(DiagnosticKind::Omission, severity, range, message))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::{TextRange, fixture};

    /// The wording is the checker's business. The order and the ranges are ours.
    fn check(text: &str, expected: Expect) {
        let (snapshot, file) = fixture::file(text);
        let show =
            |range: TextRange| format!("{}:{}", text[..range.end().into()].lines().count(), &text[range]);
        let lines = snapshot.diagnostics(file).iter().map(|it| {
            let related: String =
                it.related.iter().map(|(range, _)| format!(" see {}", show(*range))).collect();
            format!("{:?} {}{related}\n", it.severity, show(it.range))
        });
        expected.assert_eq(&lines.collect::<String>());
    }

    #[test]
    fn errors_of_every_phase_come_in_order_before_hints() {
        check(
            "fun f (x_1 : i32) : {i32} = {
  let {idle_2 : i32} = add32(x_1, x_1)
  let {a_3 : i32} = add32(x_1, nowhere_9)
  let {b_4 : i32} = add32(a_3 x_1)
  let {c_5 : i32} = add33(b_4, x_1)
  in {c_5}
}
fun g (x_1 : i32) : {i32} = {
  let {idle_2 : i32} = add32(x_1, x_1)
  in {x_1}
}",
            expect![[r#"
                Error 3:nowhere_9
                Error 4:x_1
                Error 5:add33
                Hint 2:idle_2
                Hint 9:idle_2
            "#]],
        );
    }

    #[test]
    fn a_related_place_may_lie_in_a_constant() {
        check(
            "let {k_1 : i32} = 1i32
fun f () : {i32} = {
  let {k_1 : i32} = 2i32
  in {k_1}
}",
            expect![[r#"
                Error 3:k_1 see 1:k_1
            "#]],
        );
    }

    #[test]
    fn the_last_diagnostic_says_that_there_are_more() {
        let statements: String = (1..=MAX_DIAGNOSTICS + 5)
            .map(|tag| format!("  let {{x_{tag} : i32}} = missing_9{tag:05}\n"))
            .collect();
        let (snapshot, file) =
            fixture::file(&format!("fun f () : {{i32}} = {{\n{statements}  in {{x_1}}\n}}"));
        let diagnostics = snapshot.diagnostics(file);
        assert_eq!(diagnostics.len(), MAX_DIAGNOSTICS + 1);
        assert!(diagnostics.iter().all(Diagnostic::is_error));
        expect!["only 1000 diagnostics are shown; errors left out from here on: 5"]
            .assert_eq(&diagnostics[MAX_DIAGNOSTICS].message);
    }
}
