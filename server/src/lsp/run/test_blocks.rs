//! Runs test blocks, and marks the cases that fail.

use ide::{TestBlock, TestFailure, TextRange};
use serde::Deserialize;
use serde_json::Value;
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::Url;

use super::{Remarks, Source, answer};
use crate::lsp::convert;
use crate::lsp::monitor::Monitor;
use crate::lsp::progress::{Audience, Jobs};
use crate::lsp::workspace::Workspace;

pub(in crate::lsp) const TEST_COMMAND: &str = "futhark-ir.test";

#[derive(Deserialize)]
struct Arguments {
    uri: Url,
    /// Any line of the block to run. Without it, all are run.
    line: Option<usize>,
}

#[derive(Default)]
struct Tally {
    blocks: Vec<TextRange>,
    passed: usize,
    failures: Vec<TestFailure>,
    skipped: Vec<(TextRange, &'static str)>,
}

pub(in crate::lsp) async fn test(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let Arguments { uri, line } = convert::argument(TEST_COMMAND, r#"{"uri": …, "line": …}"#, arguments)?;
    let buffer = workspace.documents().detach(&uri)?;
    let revision = buffer.revision;
    let running = jobs.run("Testing".to_owned(), audience, move |job| {
        let source = Source::analyse(buffer)?;
        let mut monitor = Monitor::new(job);
        let tally = Tally::of(&source, chosen_blocks(&source, line)?, &mut monitor);
        let answer = answer(tally.summary(&source), Remarks { trace: source.trace(monitor), note: None });
        jsonrpc::Result::Ok((tally, answer))
    });
    let (tally, answer) = running.await??;
    workspace.annotate(uri, revision, |host, file| host.show_tests(file, &tally.blocks, tally.failures));
    answer
}

fn chosen_blocks(source: &Source, line: Option<usize>) -> jsonrpc::Result<Vec<TestBlock>> {
    let mut blocks = source.snapshot.test_blocks(source.file);
    blocks.retain(|block| {
        let lines = source.line_of(block.range)..=source.line_of(TextRange::empty(block.range.end()));
        line.is_none_or(|line| lines.contains(&line))
    });
    if blocks.is_empty() {
        let place =
            line.map_or("in this file".to_owned(), |line| format!("on line {}", line.saturating_add(1)));
        return Err(convert::refusal(format!("there is no test block {place}; one starts with `-- ==`")));
    }
    Ok(blocks)
}

impl Tally {
    fn of(source: &Source, blocks: Vec<TestBlock>, monitor: &mut Monitor) -> Tally {
        let mut tally = Tally::default();
        for block in blocks {
            for case in &block.cases {
                if monitor.is_cancelled() {
                    return tally;
                }
                match case.skip_reason() {
                    Some(reason) => tally.skipped.push((case.range, reason)),
                    None => match source.runnable.test(case, monitor) {
                        Ok(()) => tally.passed += 1,
                        Err(failure) => tally.failures.push(failure),
                    },
                }
            }
            tally.blocks.push(block.range);
            tally.failures.extend(block.error);
        }
        tally
    }

    /// Its first line has the counts and the first failure.
    fn summary(&self, source: &Source) -> Result<String, String> {
        let (passed, failed) = (self.passed, self.failures.len());
        let on_line =
            |range: TextRange, what: &str| format!("on line {}: {what}\n", source.line_of(range) + 1);
        let skipped: String = self
            .skipped
            .iter()
            .map(|(range, reason)| format!("skipped {}", on_line(*range, reason)))
            .collect();
        if failed == 0 {
            return Ok(format!("{passed} of {passed} test cases passed\n{skipped}"));
        }
        let failures: String = self.failures.iter().map(|it| on_line(it.range, &it.message)).collect();
        Err(format!("{failed} of {} test cases failed; {failures}{skipped}", passed + failed)
            .trim_end()
            .to_owned())
    }
}
