//! One handler for each LSP method. Each applies its edit, or takes its snapshot, before it first waits.

use ide::line_index::Unit;
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use super::progress::{Audience, Jobs};
use super::workspace::Workspace;
use super::{
    actions, build, compare, compiler_passes, convert, graph, hover, optimised, provenance, releases,
    representation, run, structure, writing,
};

pub(super) struct Server {
    workspace: Workspace,
    jobs: Jobs,
    sent_tokens: structure::SentTokens,
}

impl Server {
    pub(super) fn new(client: Client) -> Server {
        Server {
            workspace: Workspace::new(client.clone()),
            jobs: Jobs::new(client),
            sent_tokens: Default::default(),
        }
    }

    pub(super) async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.jobs.cancel(&params.token);
    }

    fn audience(&self, params: WorkDoneProgressParams) -> Audience {
        let capabilities = self.workspace.client_capabilities.get();
        match (params.work_done_token, capabilities.and_then(|it| it.window.as_ref()?.work_done_progress)) {
            (Some(token), _) => Audience::Requester(token),
            (None, Some(true)) => Audience::Window,
            (None, _) => Audience::Nobody,
        }
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let client = self.workspace.client_capabilities.get_or_init(|| params.capabilities);
        let offered = client.general.as_ref().and_then(|general| general.position_encodings.as_ref());
        let (unit, encoding) = if offered.is_some_and(|offered| offered.contains(&PositionEncodingKind::UTF8))
        {
            (Unit::Utf8, PositionEncodingKind::UTF8)
        } else {
            (Unit::Utf16, PositionEncodingKind::UTF16)
        };
        self.workspace.documents().unit = unit;
        self.workspace.configure(&params.initialization_options.unwrap_or_default());
        let server_info = ServerInfo {
            name: env!("CARGO_PKG_NAME").to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        };
        Ok(InitializeResult { capabilities: capabilities(encoding), server_info: Some(server_info) })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        let before = self.workspace.settings().hints;
        self.workspace.configure(&params.settings);
        if self.workspace.settings().hints != before {
            self.workspace.refresh_hints();
        }
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        self.workspace.update(uri, |documents, uri| documents.open(uri, version, text));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        if self.workspace.documents().version(&uri).is_some() {
            self.workspace
                .update(uri, |documents, uri| documents.change(uri, version, &params.content_changes));
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.jobs.cancel_all_on(&params.text_document.uri);
        self.workspace.update(params.text_document.uri, |documents, uri| {
            documents.close(uri);
            self.sent_tokens.forget(uri);
            Ok(())
        });
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let answer = self.workspace.ask(&text_document.uri, move |view| {
            let in_dump = view.analysis.definition(view.file, view.offset(position));
            let in_source = || provenance::definition(view, position);
            Some(in_dump.map(|range| convert::location(view, range)).or_else(in_source)?.into())
        });
        answer.await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        let answer = self.workspace.ask(&text_document.uri, move |view| {
            let references = view.analysis.references(view.file, view.offset(position))?.into_iter();
            let wanted = references.filter(|it| params.context.include_declaration || !it.is_definition);
            Some(wanted.map(|reference| convert::location(view, reference.range)).collect())
        });
        answer.await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        let TextDocumentPositionParams { text_document, position } = params;
        let answer = self.workspace.ask(&text_document.uri, move |view| {
            match view.analysis.prepare_rename(view.file, view.offset(position)) {
                Err(ide::RenameError::NothingHere) => None,
                range => Some(range.map(|range| PrepareRenameResponse::Range(view.range(range)))),
            }
        });
        answer.await?.transpose().map_err(convert::refusal)
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        let answer = self.workspace.ask(&text_document.uri, move |view| {
            let edits = view.analysis.rename(view.file, view.offset(position), &params.new_name);
            Some(edits.map(|edits| convert::workspace_edit(view, edits)))
        });
        answer.await?.transpose().map_err(convert::refusal)
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        writing::formatting(&self.workspace, params).await
    }

    async fn on_type_formatting(
        &self,
        params: DocumentOnTypeFormattingParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        writing::on_type_formatting(&self.workspace, params).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        hover::hover(&self.workspace, params).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let kinds = self.workspace.settings().hints;
        let answer = self.workspace.ask_latest(&params.text_document.uri, move |view| {
            let hints = view.analysis.inlay_hints(view.file, view.text_range(params.range), &kinds);
            hints.into_iter().map(|hint| convert::inlay_hint(view, hint)).collect()
        });
        Ok(answer.await)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        Ok(self.workspace.ask_in_turn(&params.text_document.uri, convert::code_lenses).await)
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        structure::semantic_tokens_full(&self.workspace, &self.sent_tokens, params).await
    }

    async fn semantic_tokens_full_delta(
        &self,
        params: SemanticTokensDeltaParams,
    ) -> Result<Option<SemanticTokensFullDeltaResult>> {
        structure::semantic_tokens_full_delta(&self.workspace, &self.sent_tokens, params).await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        structure::semantic_tokens_range(&self.workspace, params).await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        structure::document_symbol(&self.workspace, params).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        structure::symbol(&self.workspace, params).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        structure::document_highlight(&self.workspace, params).await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        structure::prepare_call_hierarchy(&self.workspace, params).await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        structure::incoming_calls(&self.workspace, params).await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        structure::outgoing_calls(&self.workspace, params).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        structure::folding_range(&self.workspace, params).await
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        structure::selection_range(&self.workspace, params).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        provenance::document_link(&self.workspace, params).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        writing::completion(&self.workspace, params).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        writing::signature_help(&self.workspace, params).await
    }

    async fn range_formatting(&self, params: DocumentRangeFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        writing::range_formatting(&self.workspace, params).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        actions::code_action(&self.workspace, params).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let audience = self.audience(params.work_done_progress_params);
        let (workspace, jobs, arguments) = (&self.workspace, &self.jobs, params.arguments);
        let result = match params.command.as_str() {
            build::COMMAND => build::build(workspace, jobs, audience, arguments).await,
            build::RUN_COMMAND => build::build_and_run(workspace, jobs, audience, arguments).await,
            build::ASSEMBLY_COMMAND => build::assembly(workspace, jobs, audience, arguments).await,
            run::RUN_COMMAND => run::run(workspace, jobs, audience, arguments).await,
            run::PROFILE_COMMAND => run::profile(workspace, jobs, audience, arguments).await,
            run::TEST_COMMAND => run::test(workspace, jobs, audience, arguments).await,
            run::CASES_COMMAND => run::cases(workspace, arguments).await,
            run::PARAMS_COMMAND => run::params(workspace, arguments).await,
            provenance::PREVIOUS_DUMP_COMMAND => provenance::previous_dump(arguments),
            optimised::LISTING_COMMAND => optimised::listing(workspace, arguments).await,
            graph::COMMAND => graph::graph(workspace, arguments).await,
            optimised::STAGES_COMMAND => optimised::stages(workspace, arguments).await,
            provenance::SHOW_IR_COMMAND => provenance::show_ir(workspace, jobs, audience, arguments).await,
            representation::COMMAND => representation::representation(workspace, arguments).await,
            releases::COMMAND => releases::releases(workspace, arguments).await,
            actions::REFACTOR_COMMAND => actions::refactor(workspace, arguments).await,
            compare::COMMAND => compare::compare(workspace, arguments).await,
            compiler_passes::BLAME_COMMAND => {
                compiler_passes::blame(workspace, jobs, audience, arguments).await
            }
            compiler_passes::LIST_COMMAND => {
                compiler_passes::list(workspace, jobs, audience, arguments).await
            }
            unknown => Err(Error::invalid_params(format!("there is no command `{unknown}`"))),
        };
        result.map(Some)
    }
}

fn capabilities(encoding: PositionEncodingKind) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        ..TextDocumentSyncOptions::default()
    };
    let rename =
        RenameOptions { prepare_provider: Some(true), work_done_progress_options: Default::default() };
    let commands = ExecuteCommandOptions {
        commands: [
            build::COMMAND,
            run::RUN_COMMAND,
            run::TEST_COMMAND,
            optimised::LISTING_COMMAND,
            optimised::STAGES_COMMAND,
            graph::COMMAND,
            build::RUN_COMMAND,
            build::ASSEMBLY_COMMAND,
            provenance::SHOW_IR_COMMAND,
            representation::COMMAND,
            releases::COMMAND,
            compare::COMMAND,
            actions::REFACTOR_COMMAND,
            run::CASES_COMMAND,
            run::PARAMS_COMMAND,
            run::PROFILE_COMMAND,
            provenance::PREVIOUS_DUMP_COMMAND,
            compiler_passes::BLAME_COMMAND,
            compiler_passes::LIST_COMMAND,
        ]
        .map(str::to_owned)
        .into(),
        work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
    };
    let mut capabilities = ServerCapabilities {
        position_encoding: Some(encoding),
        text_document_sync: Some(sync.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(rename)),
        document_formatting_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        execute_command_provider: Some(commands),
        ..ServerCapabilities::default()
    };
    structure::advertise(&mut capabilities);
    provenance::advertise(&mut capabilities);
    writing::advertise(&mut capabilities);
    actions::advertise(&mut capabilities);
    capabilities
}
