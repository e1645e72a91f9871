//! Profiles an entry point.

use ide::profile::Profile;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::Url;

use super::entry_point::explain;
use super::{Invocation, Remarks, Source, answer};
use crate::lsp::convert;
use crate::lsp::documents::path_of;
use crate::lsp::monitor::Monitor;
use crate::lsp::progress::{Audience, Jobs};
use crate::lsp::provenance::SourceFinder;
use crate::lsp::workspace::Workspace;
use crate::profile::{json, text};

pub(in crate::lsp) const PROFILE_COMMAND: &str = "futhark-ir.profile";

pub(in crate::lsp) async fn profile(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let invocation: Invocation =
        convert::argument(PROFILE_COMMAND, r#"{"uri": …, "entry": …, "input": …}"#, arguments)?;
    let buffer = workspace.documents().detach(&invocation.uri)?;
    let title = format!("Profiling {}", invocation.entry);
    let counting = jobs.run(title, audience, Some(invocation.uri.clone()), move |job| {
        count(&Source::analyse(buffer)?, &invocation, Monitor::new(job))
    });
    counting.await?
}

fn count(source: &Source, invocation: &Invocation, mut monitor: Monitor) -> jsonrpc::Result<Value> {
    let Invocation { uri, entry, tuning, .. } = invocation;
    let (options, _) = source.options(uri, tuning, false, &mut monitor)?;
    let (dump, input) = (source.snapshot.text(source.file), invocation.values().map_err(convert::refusal)?);
    let outcome = source.runnable.profile(dump, entry, &input, &options.params, &mut monitor);
    let remarks = Remarks { trace: source.trace(monitor), note: None };
    let profile = match outcome {
        Ok(profile) => profile,
        Err(failure) => return answer(Err(explain(source, entry, &failure)), remarks),
    };
    let name = path_of(uri).map_or(uri.to_string(), |path| path.display().to_string());
    let mut result = answer(Ok(text::report(&name, &profile)), remarks)?;
    result["profile"] = json::report(&profile);
    result["marks"] = profile.marks.iter().map(json::finding).collect();
    result["sources"] = json!(source_files(uri, &profile));
    Ok(result)
}

/// The address of each source file that can be found, by its path in the provenance.
fn source_files<'a>(dump: &Url, profile: &'a Profile) -> FxHashMap<&'a str, Url> {
    let mut finder = SourceFinder::new(dump);
    let paths = profile.source_lines.iter().map(|(line, _)| &*line.path);
    paths.filter_map(|path| Some((path, finder.file(path)?.clone()))).collect()
}
