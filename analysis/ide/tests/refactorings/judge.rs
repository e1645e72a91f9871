//! What must hold of a dump after an edit.

use std::path::Path;
use std::process::{Command, Stdio};

use futhark_ir_ide::refactor::Refactoring;
use futhark_ir_ide::{Diagnostic, Runnable, Severity};
use itertools::Itertools;
use syntax::{Parse, SyntaxKind};

use crate::dump::{self, Budget, Case, Dump};
use crate::edit::Kind;

pub(crate) fn judge(dump: &Dump, kind: Kind, text: String, compiler: Option<&Path>) -> Result<(), String> {
    let (old, new) = (comments(dump.text()), comments(&text));
    // Dead code takes its comments with it, but no test block.
    let are_kept = if kind == Kind::Refactor(Refactoring::RemoveDeadCode) {
        let tests = |comments: &[String]| comments.iter().filter(|it| it.contains("input {")).count();
        new.iter().all(|comment| old.contains(comment)) && tests(&new) == tests(&old)
    } else {
        new == old
    };
    if !are_kept {
        return Err("the comments have changed".to_owned());
    }
    if dump.text().contains("\r\n") && text.matches('\n').count() != text.matches("\r\n").count() {
        return Err("the line ends are mixed".to_owned());
    }
    let (snapshot, file) = dump::open(text, dump.rep);
    // A dump may have come without `name_source`, and with the hint that says so.
    let was_there = |it: &Diagnostic| {
        let (before, file) = dump::open(dump.text().to_owned(), dump.rep);
        it.severity == Severity::Hint && before.diagnostics(file).iter().any(|old| old.message == it.message)
    };
    let is_fault = |it: &&Diagnostic| it.is_error() || it.code() == "name-source" && !was_there(it);
    if let Some(fault) = snapshot.diagnostics(file).iter().find(is_fault) {
        return Err(fault.message.clone());
    }
    let runnable = snapshot.runnable(file).map_err(|error| error.to_string())?;
    dump.cases.iter().try_for_each(|case| same_answer(&runnable, case, kind))?;
    compiler.map_or(Ok(()), |compiler| is_accepted(compiler, dump, snapshot.text(file)))
}

fn comments(text: &str) -> Vec<String> {
    let parse = Parse::new(text.to_owned());
    let comments = parse.root().tokens().filter(|token| token.kind() == SyntaxKind::Comment);
    comments.map(|comment| comment.text().trim_end().to_owned()).sorted().collect()
}

/// Results are the same bit for bit, except that the optimiser may round floats in another way.
fn same_answer(runnable: &Runnable, case: &Case, kind: Kind) -> Result<(), String> {
    if case.results.is_some() && case.run(runnable) == case.results {
        return Ok(());
    }
    runnable.test(&case.recorded, &mut Budget::ample()).map_err(|failure| failure.message)?;
    let may_differ = case.results.is_none() || kind == Kind::Refactor(Refactoring::ApplyOptimiser);
    if may_differ { Ok(()) } else { Err(format!("`{}` gives other results", case.recorded.entry)) }
}

fn is_accepted(compiler: &Path, dump: &Dump, text: &str) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(dump.path.file_name().unwrap());
    std::fs::write(&path, text).unwrap();
    let output = Command::new(compiler).arg("dev").arg(&path).stdout(Stdio::null()).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    output.status.success().then_some(()).ok_or_else(|| format!("the compiler says: {complaint}"))
}
