//! The commands that look into the passes of the user's compiler.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use hunt::{Fusion, PassList, Snapshot, Watcher};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::Url;

use super::documents::{path_of, rep_of};
use super::progress::{Audience, Job, Jobs};
use super::workspace::Workspace;
use super::{compare, convert};
use crate::files;
use crate::futhark::{Futhark, Pipeline};
use crate::hunting::{self, Blame, Request};

pub(super) const BLAME_COMMAND: &str = "futhark-ir.blame";
pub(super) const LIST_COMMAND: &str = "futhark-ir.compilerPasses";

#[derive(Deserialize)]
struct Argument {
    uri: Url,
    pipeline: Pipeline,
    #[serde(default)]
    reduce: bool,
}

pub(super) async fn blame(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let argument: Argument = convert::argument(BLAME_COMMAND, r#"{"uri": …, "pipeline": …}"#, arguments)?;
    let reduces = argument.reduce;
    with_request(
        workspace,
        jobs,
        audience,
        argument,
        "Finding the faulty pass",
        move |request, folder, job| {
            let outcome =
                request.blame(Blame { reduce_to: reduces.then_some(folder), ..Blame::default() }, job)?;
            let (finding, mut object) = (&outcome.finding, outcome.json());
            (object["headline"], object["reducible"]) =
                (finding.headline().into(), finding.can_be_reduced().into());
            if let Some(shown) = finding.after.as_ref().or(finding.before.as_ref()) {
                let comparison = hunting::compare(finding.before.as_ref().unwrap_or(shown), shown);
                object["diff"] = compare::json(&comparison);
                object["diff"]["line"] = json!(hunting::line_of_pinpoint(finding, &comparison));
            }
            if let Some(reduced) = &outcome.reduced {
                (object["reduced"]["file"], object["reduced"]["report"]) =
                    (uri(&reduced.file)?, uri(&reduced.report)?);
            }
            Ok(object)
        },
    )
    .await
}

pub(super) async fn list(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let argument = convert::argument(LIST_COMMAND, r#"{"uri": …, "pipeline": …}"#, arguments)?;
    with_request(
        workspace,
        jobs,
        audience,
        argument,
        "Running the compiler's passes",
        |request, folder, job| match request.with_hunt(job, |hunt| Ok(hunt.passes()?))? {
            Ok(list) => passes(&list, folder),
            Err(finding) => bail!("{}", finding.message),
        },
    )
    .await
}

/// `work` also gets the folder for what it saves.
async fn with_request(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    Argument { uri, pipeline, .. }: Argument,
    title: &str,
    work: impl FnOnce(Request<'_>, &Path, &Job) -> Result<Value> + Send + 'static,
) -> jsonrpc::Result<Value> {
    let (compiler, rep) = (workspace.settings().futhark_path, workspace.documents().overridden_rep(&uri));
    let file: PathBuf = path_of(&uri)
        .ok_or_else(|| convert::refusal(format!("{uri} is not a file on disk: save it first")))?;
    let buffer = workspace.documents().text_at(&file).map(str::to_owned);
    let working = jobs.run(title.to_owned(), audience, None, move |job| {
        let saved = || {
            files::read_text(&file)
                .map(|(text, _)| text)
                .with_context(|| format!("cannot read {}", file.display()))
        };
        let (text, is_cancelled) = (buffer.map_or_else(saved, Ok)?, &|| job.is_cancelled());
        let futhark =
            Futhark { program: compiler.as_ref(), chosen_by: "futhark-ir.futharkPath", is_cancelled };
        let request =
            Request { futhark, file: &file, text: &text, rep: rep.or(rep_of(&uri)), pipeline, limit: None };
        work(request, &hunting::folder_for(&file, pipeline)?, &job)
    });
    working.await?.map_err(|error| convert::refusal(format!("{error:#}")))
}

fn passes(list: &PassList, folder: &Path) -> Result<Value> {
    let save = |title: &str, dump: &Snapshot| uri(&hunting::save_snapshot(folder, title, dump)?);
    let (mut before, mut before_uri) = (&list.source, save("source", &list.source)?);
    let (mut passes, mut missed) = (Vec::new(), json!([]));
    for (index, run) in list.runs.iter().enumerate() {
        let fused = fusions(&run.fusions, before, &before_uri);
        let mut pass =
            json!({ "names": run.names, "number": run.number, "before": before_uri, "fused": fused });
        match &run.output {
            Err(message) => pass["error"] = json!(message),
            Ok(after) if after.text == before.text => {
                (pass["changes"], pass["after"]) = (json!(0), before_uri.clone())
            }
            Ok(after) => {
                pass["changes"] = json!(hunting::compare(before, after).changes.len());
                (before, before_uri) = (after, save(&format!("{:02} {}", run.number, run.names[0]), after)?);
                pass["after"] = before_uri.clone();
            }
        }
        if list.last_with_soacs == Some(index) {
            missed = fusions(&list.missed, before, &before_uri);
        }
        passes.push(pass);
    }
    Ok(json!({ "passes": passes, "missed": missed }))
}

fn fusions(all: &[Fusion], dump: &Snapshot, uri: &Value) -> Value {
    let line = |fusion: &Fusion| dump.text[..fusion.range.start().into()].matches('\n').count();
    all.iter().map(|fusion| json!({ "soacs": fusion.soacs, "uri": uri, "line": line(fusion) })).collect()
}

fn uri(path: &Path) -> Result<Value> {
    Ok(json!(Url::from_file_path(path).map_err(|()| anyhow!("{} has no URI", path.display()))?))
}

impl Watcher for Job {
    fn report(&self, status: &str) {
        Job::report(self, status.to_owned());
    }

    fn is_cancelled(&self) -> bool {
        Job::is_cancelled(self)
    }
}
