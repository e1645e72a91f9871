//! Shows the assembly of one function.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use ide::line_index::LineIndex;
use ide::{BuildOptions, TextRange, TextSize};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, Command, Position, Range, ShowDocumentParams, Url};

use super::{Build, start};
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
    /// Whether to give the loop IR in place of assembly.
    #[serde(default)]
    loops: bool,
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
    let Arguments { uri, line, show, loops } =
        convert::argument(ASSEMBLY_COMMAND, r#"{"uri": …, "line": …}"#, arguments)?;
    let listing = start(workspace, jobs, audience, TITLE.to_owned(), uri, move |build| -> Result<_> {
        let listing = listing(&build, line, loops)?;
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

fn listing(build: &Build<'_>, line: usize, as_loops: bool) -> Result<Listing> {
    let source = build.snapshot.text(build.file);
    let index = LineIndex::new(source);
    let line_at = |offset: TextSize| index.line_at(offset.into());
    let lines_of = |range: TextRange| line_at(range.start())..=line_at(range.end());
    let bytes = index.line(source, line);
    let chosen = TextRange::new(TextSize::new(bytes.start as u32), TextSize::new(bytes.end as u32));
    let function =
        build.snapshot.function_in(build.file, chosen).context("the cursor is not in a function")?;
    let program = build.translate(BuildOptions { line_directives: true, ..build.options.clone() })?;
    let assembly = if as_loops { program.loops() } else { program.assembly(&|| build.job.is_cancelled())? };

    let footprint = build.snapshot.footprint(build.file, function.range, &build.options.passes)?;
    let own_lines = lines_of(function.range);
    let elsewhere: FxHashSet<usize> = footprint.statements.iter().map(|&(_, code)| line_at(code)).collect();
    let (name, quoted) = (function.name, Quoted::new(&build.options.path, source));
    let is_own = |line: usize| own_lines.contains(&line);
    let is_unrelated = |line: usize| footprint.unrelated.iter().any(|&range| lines_of(range).contains(&line));
    let is_wanted = |line: usize| is_own(line) || elsewhere.contains(&line);
    // Other functions may have inlined the same callees. The C compiler moves code between functions too, so what seems
    // unrelated may be all there is.
    let related = assembly.without_functions(is_unrelated, is_own).part(is_wanted);
    let code = related.or_else(|| assembly.part(is_wanted)).with_context(|| {
        format!("`{name}` has no code: no entry point needs it, or the optimiser computed its results")
    })?;
    let note =
        footprint.inlined_into.map(|hosts| format!("# {name} was inlined into {}.\n\n", hosts.join(", ")));
    let text = note.unwrap_or_default() + &code.render(&quoted);

    let mut above: Vec<(usize, usize)> =
        footprint.statements.iter().map(|&(own, code)| (line_at(own), line_at(code))).collect();
    above.retain(|&(own, _)| own <= line);
    above.sort_by_key(|&(own, code)| (Reverse(own), code != own));
    let mut candidates = above.into_iter().map(|(_, code)| code).chain((*own_lines.start()..=line).rev());
    let found = candidates.find_map(|line| text.find(&format!("{}\n", quoted.comment(line))));
    let line = text[..found.unwrap_or(0)].lines().count();
    Ok(Listing { function: name, text, line })
}

fn saved(source: &Url, listing: &Listing) -> Result<ShowDocumentParams> {
    let path = output::cached_build(source.as_str(), "s")?;
    output::write(&path, &listing.text)?;
    let uri = Url::from_file_path(&path).ok().context("the cache folder has no absolute path")?;
    let position = Position::new(listing.line as u32, 0);
    let selection = Some(Range::new(position, position));
    Ok(ShowDocumentParams { uri, external: None, take_focus: Some(true), selection })
}
