import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { CursorLink, type Side } from "./cursor-link";
import {
  baseName,
  chosenSource,
  derivedUri,
  editorsOf,
  onDidClose,
  openHighlighted,
  sourceOf,
  VIEW_SCHEME,
} from "./documents";
import { type Lines, type Link, type Listing, LISTING_COMMAND } from "./listing";
import { describe } from "./messages";
import type { Server } from "./server";

const EDIT_DELAY_MS = 150;
/** A half-typed word is an error too, so one is reported only when typing has paused. */
const ERROR_DELAY_MS = 700;
/** The header is this long with or without an error, so the code below it holds still. */
const HEADER_LINES = 2;

/** VS Code forgets the tab of a read-only document when the window is loaded again. */
const OPEN_VIEWS = "optimisedViews";

interface OpenView {
  source: string;
  viewColumn: vscode.ViewColumn;
}

interface View {
  source: vscode.Uri;
  /** The last that could be made. Its links count the header's lines. */
  listing?: Listing;
  /** Why there is none of the present text. */
  problem?: string;
  update?: vscode.CancellationTokenSource;
}

/** Show Optimised IR: a read-only document for each source, which follows its edits and its cursor. */
export class OptimisedViews implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  /** By the URI of the source. */
  private readonly views = new Map<string, View>();
  private readonly cursorLink = new CursorLink();
  private readonly faded = vscode.window.createTextEditorDecorationType({ opacity: "0.45" });

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    context.subscriptions.push(
      this.changed,
      this.cursorLink,
      this.faded,
      vscode.workspace.registerTextDocumentContentProvider(VIEW_SCHEME, this),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document.uri.scheme === VIEW_SCHEME) {
          this.decorate();
        } else if (contentChanges.length > 0) {
          void this.follow(document.uri);
        }
      }),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => {
        if (uri.scheme === VIEW_SCHEME) {
          // The first listing may have come while the document was opening, when a change goes unheard.
          this.changed.fire(uri);
        }
      }),
      server.onDidReceive((uri) => void this.follow(uri)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor === vscode.window.activeTextEditor) {
          this.linkCursor();
        }
      }),
      vscode.window.onDidChangeActiveTextEditor(() => {
        this.linkCursor();
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.decorate();
      }),
      vscode.window.tabGroups.onDidChangeTabs(
        () => void context.workspaceState.update(OPEN_VIEWS, openViews()),
      ),
      onDidClose((uri) => {
        if (uri.scheme === VIEW_SCHEME) {
          this.views.get(uri.query)?.update?.cancel();
          this.views.delete(uri.query);
        }
      }),
    );
  }

  async show(clicked: unknown): Promise<void> {
    const uri = viewUri(chosenSource(clicked));
    await this.open(uri, editorsOf(uri)[0]?.viewColumn ?? vscode.ViewColumn.Beside);
  }

  /** Opens the views of the last window again, for the sources that still have a tab. */
  async restore(): Promise<void> {
    const shown = tabs().map(({ uri }) => uri.toString());
    for (const { source, viewColumn } of this.context.workspaceState.get<OpenView[]>(OPEN_VIEWS, [])) {
      if (shown.includes(source)) {
        await this.open(viewUri(vscode.Uri.parse(source)), viewColumn);
      }
    }
  }

  private async open(uri: vscode.Uri, viewColumn: vscode.ViewColumn): Promise<void> {
    const document = await openHighlighted(uri);
    await vscode.window.showTextDocument(document, { viewColumn, preserveFocus: true, preview: false });
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    let view = this.views.get(uri.query);
    if (!view) {
      view = { source: sourceOf(uri) };
      this.views.set(uri.query, view);
      void this.follow(view.source);
    }
    return header(view) + (view.listing?.text ?? "");
  }

  /** Brings the view of a source up to date, if it has one. A later call takes over from an earlier. */
  private async follow(source: vscode.Uri): Promise<void> {
    const view = this.views.get(source.toString());
    if (!view) {
      return;
    }
    view.update?.cancel();
    view.update = new vscode.CancellationTokenSource();
    const { token } = view.update;
    await setTimeout(EDIT_DELAY_MS);
    let outcome: Pick<View, "listing" | "problem">;
    try {
      const listing = await this.server.ask<Listing>(LISTING_COMMAND, source, {}, token);
      outcome = { listing: { ...listing, links: listing.links.map(belowHeader) }, problem: undefined };
    } catch (error) {
      outcome = { problem: describe(error) };
      await setTimeout(view.listing ? ERROR_DELAY_MS : 0);
    }
    if (!token.isCancellationRequested) {
      Object.assign(view, outcome);
      this.changed.fire(viewUri(source));
      this.decorate();
    }
  }

  private decorate(): void {
    for (const { source, problem } of this.views.values()) {
      for (const editor of editorsOf(viewUri(source))) {
        const range = new vscode.Range(HEADER_LINES, 0, editor.document.lineCount, 0);
        // The header may be scrolled out of sight.
        const hoverMessage = new vscode.MarkdownString().appendText(`Out of date: ${problem ?? ""}`);
        editor.setDecorations(this.faded, problem === undefined ? [] : [{ range, hoverMessage }]);
      }
    }
    this.linkCursor();
  }

  private linkCursor(): void {
    const active = vscode.window.activeTextEditor;
    const view = active && this.views.get(sourceOf(active.document.uri).toString());
    const editors = view && { source: editorsOf(view.source), output: editorsOf(viewUri(view.source)) };
    if (!active || !view?.listing || !editors?.output.length || view.problem !== undefined) {
      this.cursorLink.clear(vscode.window.visibleTextEditors);
      return;
    }
    const side = (["source", "output"] satisfies Side[]).find((side) => editors[side].includes(active));
    // Between an edit and its listing, the marks move with the text.
    if (side && editors.source[0]?.document.version === view.listing.version) {
      this.cursorLink.follow(view.listing.links, side, active.selection.active.line, editors);
    }
  }
}

function tabs(): { uri: vscode.Uri; viewColumn: vscode.ViewColumn }[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs, viewColumn }) =>
    tabs.flatMap(({ input }) =>
      input instanceof vscode.TabInputText ? [{ uri: input.uri, viewColumn }] : [],
    ),
  );
}

function openViews(): OpenView[] {
  const views = tabs().filter(({ uri }) => uri.scheme === VIEW_SCHEME);
  return views.map(({ uri, viewColumn }) => ({ source: sourceOf(uri).toString(), viewColumn }));
}

function viewUri(source: vscode.Uri): vscode.Uri {
  return derivedUri(VIEW_SCHEME, source, `Optimised ${baseName(source)}`);
}

function header({ listing, problem }: View): string {
  if (problem === undefined) {
    return listing
      ? "-- Read-only; follows your edits.\n-- Click a line to see its source.\n"
      : "-- Optimising…\n";
  }
  const [summary = "", ...details] = problem.replace(/\s+/g, " ").split("; ");
  return `-- ${listing ? "Out of date" : "Not optimised"}: ${summary}\n-- ${details.join("; ")}\n`;
}

function belowHeader(link: Link): Link {
  return {
    ...link,
    output: link.output.map(([first, last]): Lines => [first + HEADER_LINES, last + HEADER_LINES]),
  };
}
