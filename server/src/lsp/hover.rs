//! Hover, in Markdown or as plain text.

use ide::provenance::SourceLocation;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::provenance::SourceFinder;
use super::workspace::Workspace;

pub(super) async fn hover(workspace: &Workspace, params: HoverParams) -> Result<Option<Hover>> {
    let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
    let client = workspace.client_capabilities.get().and_then(|it| it.text_document.as_ref()?.hover.as_ref());
    let preferred = client.and_then(|it| it.content_format.as_ref()?.first().cloned());
    let answer = workspace.ask(&text_document.uri, move |view| {
        let linker =
            |location: &SourceLocation<'_>| Some(SourceFinder::new(view.uri).link_to(location)?.into());
        let hover = view.analysis.hover_with_links(view.file, view.offset(position), &linker)?;
        let kind = preferred.clone().unwrap_or(MarkupKind::Markdown);
        let value = if kind == MarkupKind::Markdown { hover.markdown } else { plain_text(&hover.markdown) };
        Some(Hover {
            contents: HoverContents::Markup(MarkupContent { kind, value }),
            range: Some(view.range(hover.range)),
        })
    });
    answer.await
}

pub(super) fn plain_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new(markdown) {
        text += match &event {
            Event::Text(words) | Event::Code(words) | Event::InlineHtml(words) | Event::Html(words) => words,
            Event::Start(Tag::Item) => "- ",
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => "\n\n",
            Event::SoftBreak
            | Event::HardBreak
            | Event::End(TagEnd::Item | TagEnd::List(_) | TagEnd::CodeBlock) => "\n",
            _ => "",
        };
    }
    text.trim_end().to_owned()
}
