//! Semantic tokens, in LSP's relative encoding.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use ide::line_index::Unit;
use ide::structure::{Modifier, TokenKind};
use ide::{TextRange, TextSize};
use rustc_hash::FxHashMap;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::View;
use crate::lsp::workspace::{Workspace, lock};

/// An edit counts in integers, not in tokens.
const INTEGERS_PER_TOKEN: usize = 5;

/// The last tokens of each buffer, with their result's id, for the next delta to refer to.
#[derive(Default)]
pub(in crate::lsp) struct SentTokens {
    last: Mutex<FxHashMap<Url, Arc<SemanticTokens>>>,
    next_id: AtomicU64,
}

/// How a client wants its tokens.
#[derive(Clone, Copy)]
struct Style {
    unit: Unit,
    /// A client's own grammar tells more kinds of keyword apart than LSP can.
    has_keywords: bool,
}

impl Style {
    fn of(workspace: &Workspace) -> Style {
        let client = workspace.client_capabilities.get().and_then(|it| it.text_document.as_ref());
        let has_grammar = client.and_then(|it| it.semantic_tokens.as_ref()?.augments_syntax_tokens);
        Style { unit: workspace.documents().unit, has_keywords: has_grammar != Some(true) }
    }
}

impl SentTokens {
    pub(in crate::lsp) fn forget(&self, uri: &Url) {
        lock(&self.last).remove(uri);
    }

    async fn renew(&self, workspace: &Workspace, uri: &Url) -> Option<Arc<SemanticTokens>> {
        let style = Style::of(workspace);
        let whole = |view: &View<'_>| TextRange::up_to(TextSize::of(view.analysis.text(view.file)));
        let data = workspace.ask_in_turn(uri, move |view| encode(view, whole(view), style)).await?;
        let result_id = Some(self.next_id.fetch_add(1, Ordering::Relaxed).to_string());
        let tokens = Arc::new(SemanticTokens { result_id, data });
        lock(&self.last).insert(uri.clone(), tokens.clone());
        // The buffer may have been closed on another thread just now.
        if workspace.documents().version(uri).is_none() {
            self.forget(uri);
        }
        Some(tokens)
    }
}

pub(super) fn options() -> SemanticTokensOptions {
    SemanticTokensOptions {
        legend: SemanticTokensLegend {
            token_types: TokenKind::ALL.map(token_type).into(),
            token_modifiers: Modifier::ALL.map(token_modifier).into(),
        },
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Delta { delta: Some(true) }),
        ..SemanticTokensOptions::default()
    }
}

pub(in crate::lsp) async fn semantic_tokens_full(
    workspace: &Workspace,
    sent: &SentTokens,
    params: SemanticTokensParams,
) -> Result<Option<SemanticTokensResult>> {
    Ok(sent.renew(workspace, &params.text_document.uri).await.map(|new| Arc::unwrap_or_clone(new).into()))
}

pub(in crate::lsp) async fn semantic_tokens_full_delta(
    workspace: &Workspace,
    sent: &SentTokens,
    params: SemanticTokensDeltaParams,
) -> Result<Option<SemanticTokensFullDeltaResult>> {
    let uri = &params.text_document.uri;
    let old = lock(&sent.last).get(uri).cloned();
    let old = old.filter(|old| old.result_id.as_ref() == Some(&params.previous_result_id));
    Ok(sent.renew(workspace, uri).await.map(|new| match old {
        Some(old) => {
            let edits = edit(&old.data, &new.data).into_iter().collect();
            SemanticTokensDelta { result_id: new.result_id.clone(), edits }.into()
        }
        None => Arc::unwrap_or_clone(new).into(),
    }))
}

pub(in crate::lsp) async fn semantic_tokens_range(
    workspace: &Workspace,
    params: SemanticTokensRangeParams,
) -> Result<Option<SemanticTokensRangeResult>> {
    let style = Style::of(workspace);
    let answer = workspace.ask(&params.text_document.uri, move |view| {
        Some(
            SemanticTokens { result_id: None, data: encode(view, view.text_range(params.range), style) }
                .into(),
        )
    });
    answer.await
}

fn encode(view: &View<'_>, range: TextRange, Style { unit, has_keywords }: Style) -> Vec<SemanticToken> {
    let text = view.analysis.text(view.file);
    let width = |text: &str| if unit == Unit::Utf8 { text.len() } else { text.encode_utf16().count() } as u32;
    let (mut last_start, mut last_line) = (TextSize::new(0), 0);
    let encode_one = |token: ide::structure::SemanticToken| {
        // Counting on from the token before keeps a very long line linear.
        let gap = &text[TextRange::new(last_start, token.range.start())];
        let (line, delta_start) = if memchr::memchr2(b'\n', b'\r', gap.as_bytes()).is_some() {
            let position = view.position(token.range.start());
            (position.line, position.character)
        } else {
            (last_line, width(gap))
        };
        let delta_line = line - last_line;
        (last_start, last_line) = (token.range.start(), line);
        SemanticToken {
            delta_line,
            delta_start,
            // A string may hold a lone `\r`, which ends a line for LSP, and a token must not span lines.
            length: text[token.range].split('\r').next().map_or(0, width),
            token_type: token.kind as u32,
            token_modifiers_bitset: token.modifiers.bits(),
        }
    };
    let tokens = view.analysis.semantic_tokens(view.file, range).into_iter();
    tokens.filter(|token| has_keywords || token.kind != TokenKind::Keyword).map(encode_one).collect()
}

/// Replaces all between the first and the last difference.
fn edit(old: &[SemanticToken], new: &[SemanticToken]) -> Option<SemanticTokensEdit> {
    let prefix = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[prefix..], &new[prefix..]);
    let suffix = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    (old != new).then(|| SemanticTokensEdit {
        start: (prefix * INTEGERS_PER_TOKEN) as u32,
        delete_count: ((old.len() - suffix) * INTEGERS_PER_TOKEN) as u32,
        data: Some(new[..new.len() - suffix].to_vec()),
    })
}

fn token_type(kind: TokenKind) -> SemanticTokenType {
    match kind {
        TokenKind::Variable => SemanticTokenType::VARIABLE,
        TokenKind::Parameter => SemanticTokenType::PARAMETER,
        TokenKind::Function => SemanticTokenType::FUNCTION,
        TokenKind::Type => SemanticTokenType::TYPE,
        TokenKind::Property => SemanticTokenType::PROPERTY,
        TokenKind::Constructor => SemanticTokenType::ENUM_MEMBER,
        TokenKind::Attribute => SemanticTokenType::DECORATOR,
        TokenKind::Keyword => SemanticTokenType::KEYWORD,
        TokenKind::Number => SemanticTokenType::NUMBER,
        TokenKind::String => SemanticTokenType::STRING,
        TokenKind::Comment => SemanticTokenType::COMMENT,
    }
}

fn token_modifier(modifier: Modifier) -> SemanticTokenModifier {
    match modifier {
        Modifier::Declaration => SemanticTokenModifier::DECLARATION,
        Modifier::Constant => SemanticTokenModifier::READONLY,
        Modifier::Builtin => SemanticTokenModifier::DEFAULT_LIBRARY,
        Modifier::Consumed => SemanticTokenModifier::new("consumed"),
        Modifier::Size => SemanticTokenModifier::new("size"),
        Modifier::Certificate => SemanticTokenModifier::new("certificate"),
        Modifier::Memory => SemanticTokenModifier::new("memory"),
        Modifier::Provenance => SemanticTokenModifier::new("provenance"),
    }
}
