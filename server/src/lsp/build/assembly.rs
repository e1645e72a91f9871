//! Shows the assembly of one function.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use ide::line_index::{LineIndex, Unit};
use ide::{BuildOptions, TextRange, TextSize};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, Command, Position, Range, ShowDocumentParams, Url};

use super::{Build, cached_path, start};
use crate::lsp::convert;
use crate::lsp::documents::View;
use crate::lsp::progress::{Audience, Jobs};
use crate::lsp::workspace::Workspace;
use crate::native::Quoted;
use crate::output;

pub(in crate::lsp) const ASSEMBLY_COMMAND: &str = "futhark-ir.assembly";
/// A source action lights no bulb.
pub(in crate::lsp) const ASSEMBLY_ACTION: CodeActionKind = CodeActionKind::new("source.showAssembly");

const TITLE: &str = "Show Assembly";

#[derive(Deserialize)]
struct Arguments {
    uri: Url,
    line: usize,
    /// Whether to open it through `window/showDocument`.
    #[serde(default)]
    show: bool,
}

#[derive(Serialize)]
struct Listing {
    function: String,
    text: String,
    /// Where in `text` the code of the chosen line starts, or else that of the nearest line above it.
    line: usize,
}

pub(in crate::lsp) async fn assembly(
    workspace: &Workspace,
    jobs: &Jobs,
    audience: Audience,
    arguments: Vec<Value>,
) -> jsonrpc::Result<Value> {
    let Arguments { uri, line, show } =
        convert::argument(ASSEMBLY_COMMAND, r#"{"uri": …, "line": …}"#, arguments)?;
    let listing = start(workspace, jobs, audience, TITLE.to_owned(), uri, move |build| -> Result<_> {
        let listing = listing(&build, line)?;
        Ok((show.then(|| saved(&build.uri, &listing)).transpose()?, listing))
    });
    let (document, listing) = listing.await?.context("cannot show assembly").map_err(convert::refusal)?;
    if let Some(document) = document {
        workspace.show_document(document);
    }
    Ok(json!(listing))
}

/// There is one on each line of a function.
pub(in crate::lsp) fn assembly_action(view: &View<'_>, position: Position) -> Option<CodeAction> {
    let line = Range::new(Position::new(position.line, 0), Position::new(position.line, u32::MAX));
    view.analysis.function_in(view.file, view.text_range(line))?;
    let argument = json!({ "uri": view.uri, "line": position.line, "show": true });
    Some(CodeAction {
        title: TITLE.to_owned(),
        kind: Some(ASSEMBLY_ACTION),
        command: Some(Command::new(TITLE.to_owned(), ASSEMBLY_COMMAND.to_owned(), Some(vec![argument]))),
        ..CodeAction::default()
    })
}

fn listing(build: &Build<'_>, line: usize) -> Result<Listing> {
    let source = build.snapshot.text(build.file);
    let index = LineIndex::new(source);
    let lines_of = |range: &TextRange| -> RangeInclusive<usize> {
        let [first, last] =
            [range.start(), range.end()].map(|at| index.position(source, at.into(), Unit::Utf8).line);
        first..=last
    };
    let bytes = index.line(source, line);
    let chosen = TextRange::new(TextSize::new(bytes.start as u32), TextSize::new(bytes.end as u32));
    let function =
        build.snapshot.function_in(build.file, chosen).context("the cursor is not in a function")?;
    let program = build.translate(BuildOptions { line_directives: true, ..build.options.clone() })?;
    let assembly = program.assembly(&|| build.job.is_cancelled())?;

    let part = |ranges: &[TextRange]| {
        let wanted: Vec<RangeInclusive<usize>> = ranges.iter().map(lines_of).collect();
        assembly.part(|line| wanted.iter().any(|lines| lines.contains(&line)))
    };
    let (name, quoted) = (function.name, Quoted::new(&build.options.path, source));
    let text = match part(&[function.range]) {
        Some(own) => own.render(&quoted),
        None => {
            let calls = build.snapshot.calls_towards(build.file, function.range);
            let inlined = calls.iter().find_map(|calls| part(calls)).with_context(|| {
                format!(
                    "`{name}` has no code: no entry point needs it, or the optimiser computed its results"
                )
            })?;
            format!(
                "# {name} was inlined. This is the code of the calls that lead to it.\n\n{}",
                inlined.render(&quoted)
            )
        }
    };
    let above = (*lines_of(&function.range).start()..=line).rev();
    let found = above.map(|line| quoted.comment(line)).find_map(|comment| text.find(&format!("{comment}\n")));
    let line = text[..found.unwrap_or(0)].lines().count();
    Ok(Listing { function: name, text, line })
}

fn saved(source: &Url, listing: &Listing) -> Result<ShowDocumentParams> {
    let path = cached_path(source, "s")?;
    output::write(&path, &listing.text)?;
    let uri = Url::from_file_path(&path).ok().context("the cache folder has no absolute path")?;
    let position = Position::new(listing.line as u32, 0);
    let selection = Some(Range::new(position, position));
    Ok(ShowDocumentParams { uri, external: None, take_focus: Some(true), selection })
}
