//! Lists and runs the cases of test blocks, and marks those that fail.

use std::env::consts::EXE_EXTENSION;
use std::path::PathBuf;

use ide::{BuildOptions, Case, LoopPass, TestFailure, TextRange, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{TextDocumentIdentifier, Url};

use super::{Remarks, Source, Tuning, answer};
use crate::lsp::documents::{self, Revision, path_of};
use crate::lsp::monitor::Monitor;
use crate::lsp::progress::{Audience, Job, Jobs};
use crate::lsp::workspace::Workspace;
use crate::lsp::{convert, session};
use crate::native::Program;
use crate::output;
use crate::process::IsCancelled;
use crate::test_bench::{Bench, Reference};

pub(in crate::lsp) const TEST_COMMAND: &str = "futhark-ir.test";
pub(in crate::lsp) const CASES_COMMAND: &str = "futhark-ir.testCases";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    uri: Url,
    /// Any line of the block to run. Without it, all are run.
    line: Option<usize>,
    /// The cases to run, as positions in the answer to [`CASES_COMMAND`].
    cases: Option<Vec<usize>>,
    /// Asks for a [`CaseResult`] after each case, which will carry this.
    run_id: Option<Value>,
    #[serde(default)]
    check_memory: bool,
    #[serde(flatten)]
    tuning: Tuning,
}

enum CaseResult {}

impl Notification for CaseResult {
    type Params = Value;
    const METHOD: &'static str = "futhark-ir/caseResult";
}

struct TestRun<'a> {
    workspace: &'a Workspace,
    arguments: &'a Arguments,
    source: &'a Source,
    revision: Revision,
    job: Job,
}

pub(in crate::lsp) async fn cases(workspace: &Workspace, arguments: Vec<Value>) -> jsonrpc::Result<Value> {
    let TextDocumentIdentifier { uri } = convert::argument(CASES_COMMAND, r#"{"uri": …}"#, arguments)?;
    let listing = workspace.ask_in_turn(&uri, |view| {
        let blocks = ide::case_blocks(view.analysis.text(view.file));
        let cases = blocks.iter().flat_map(|block| block.cases.iter().map(move |case| (block, case)));
        cases.map(|(block, case)| json!({ "title": case.title(), "range": view.range(case.range), "block": view.range(block.range) })).collect()
    });
    listing.await.ok_or_else(|| documents::not_open(&uri))
}

pub(in crate::lsp) async fn test(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let arguments: Arguments = convert::argument(TEST_COMMAND, r#"{"uri": …, "line": …}"#, arguments)?;
    let (buffer, workspace) = (workspace.documents().detach(&arguments.uri)?, workspace.clone());
    let running = jobs.run("Testing".to_owned(), audience, Some(arguments.uri.clone()), move |job| {
        let revision = buffer.revision;
        TestRun {
            workspace: &workspace,
            arguments: &arguments,
            source: &Source::analyse(buffer)?,
            revision,
            job,
        }
        .run()
    });
    running.await?
}

impl TestRun<'_> {
    fn run(&self) -> jsonrpc::Result<Value> {
        let Arguments { uri, tuning, check_memory, .. } = self.arguments;
        let mut monitor = Monitor::new(self.job.clone());
        let (mut options, note) = self.source.options(uri, tuning, *check_memory, &mut monitor)?;
        let path = path_of(uri);
        if let Some(path) = path.as_ref().filter(|_| tuning.file(uri).is_none()) {
            let inherited = crate::tuning::beside(path, &self.source.runnable).map_err(convert::refusal)?;
            options.params.splice(..0, inherited);
        }
        let mut bench = Bench::new(path.as_deref(), self);
        let mut results: Vec<(Case, Verdict)> = Vec::new();
        for (index, case) in self.chosen_cases()? {
            let verdict = self.source.runnable.judge(&case, &options, &mut bench, &mut monitor);
            if self.job.is_cancelled() {
                break;
            }
            self.announce(index, &verdict);
            results.push((case, verdict));
            if let [.., last @ (_, Verdict::Failed(_))] = &results[..] {
                self.mark_failures(std::slice::from_ref(last));
            }
        }
        self.mark_failures(&results);
        answer(self.summary(&results), Remarks { trace: self.source.trace(monitor), note })
    }

    /// Each with its position among those of the file.
    fn chosen_cases(&self) -> jsonrpc::Result<Vec<(usize, Case)>> {
        let Arguments { line, cases: indices, .. } = self.arguments;
        let blocks = ide::case_blocks(self.source.snapshot.text(self.source.file));
        let has_line = |block: TextRange| {
            let lines = self.source.line_of(block)..=self.source.line_of(TextRange::empty(block.end()));
            line.is_none_or(|line| lines.contains(&line))
        };
        if !blocks.iter().any(|block| has_line(block.range)) {
            let place =
                line.map_or("in this file".to_owned(), |line| format!("on line {}", line.saturating_add(1)));
            return Err(convert::refusal(format!("there is no test block {place}; one starts with `-- ==`")));
        }
        let all = blocks
            .iter()
            .flat_map(|block| block.cases.iter().map(move |case| (block.range, case)))
            .enumerate();
        let chosen = all.filter(|(index, (block, _))| {
            has_line(*block) && indices.as_ref().is_none_or(|it| it.contains(index))
        });
        Ok(chosen.map(|(index, (_, case))| (index, case.clone())).collect())
    }

    fn announce(&self, index: usize, verdict: &Verdict) {
        let Some(run_id) = &self.arguments.run_id else { return };
        let (verdict, message) = match verdict {
            Verdict::Passed => ("passed", None),
            Verdict::Failed(failure) => ("failed", Some(&failure.message)),
            Verdict::Skipped(reason) => ("skipped", Some(reason)),
        };
        session::notify::<CaseResult>(
            json!({ "runId": run_id, "case": index, "verdict": verdict, "message": message }),
        );
    }

    fn mark_failures(&self, results: &[(Case, Verdict)]) {
        self.workspace.annotate(self.arguments.uri.clone(), self.revision, |host, file| {
            host.show_verdicts(file, results)
        });
    }

    /// Its first line has the counts and the first failure.
    fn summary(&self, results: &[(Case, Verdict)]) -> Result<String, String> {
        let on_line = |case: &Case, what: &str| {
            format!("on line {}, {}: {what}\n", self.source.line_of(case.range) + 1, case.title())
        };
        let skipped: String = results
            .iter()
            .filter_map(|(case, verdict)| {
                if let Verdict::Skipped(reason) = verdict {
                    Some(format!("skipped {}", on_line(case, reason)))
                } else {
                    None
                }
            })
            .collect();
        let details: Vec<String> =
            failures(results).map(|(case, failure)| on_line(case, &failure.message)).collect();
        let (passed, failed) =
            (results.iter().filter(|(_, verdict)| *verdict == Verdict::Passed).count(), details.len());
        let failure = match (passed, failed) {
            (0, 0) if skipped.is_empty() => "there are no test cases to run".to_owned(),
            (0, 0) => format!("no test case ran; {skipped}"),
            (_, 0) => return Ok(format!("{passed} of {passed} test cases passed\n{skipped}")),
            _ => format!("{failed} of {} test cases failed; {}{skipped}", passed + failed, details.concat()),
        };
        Err(failure.trim_end().to_owned())
    }
}

impl Reference for &TestRun<'_> {
    fn build(&self) -> anyhow::Result<PathBuf> {
        let executable = output::cached_build(&format!("{}.reference", self.arguments.uri), EXE_EXTENSION)?;
        let program = Program::new(
            &self.source.snapshot,
            self.source.file,
            BuildOptions::new(self.arguments.uri.to_string()),
            &LoopPass::usual(),
        )?;
        self.cancellably(|is_cancelled| program.link(&executable, is_cancelled))?;
        Ok(executable)
    }

    fn cancellably<T>(&self, work: impl FnOnce(IsCancelled<'_>) -> anyhow::Result<T>) -> anyhow::Result<T> {
        work(&|| self.job.is_cancelled())
    }
}

fn failures(results: &[(Case, Verdict)]) -> impl Iterator<Item = (&Case, &TestFailure)> {
    results.iter().filter_map(|(case, verdict)| {
        if let Verdict::Failed(failure) = verdict { Some((case, failure)) } else { None }
    })
}
