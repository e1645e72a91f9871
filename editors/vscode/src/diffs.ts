import * as vscode from "vscode";
import { baseName, derivedUri, DIFF_SCHEME, onDidClose, openHighlighted } from "./documents";

/** A text that the server has made from a document. */
export interface DiffSide {
  source: vscode.Uri;
  text: string;
}

/** The first and the last of some lines of the right side. */
type Lines = [number, number];

/** Read-only diff editors, which hold still while their sources are edited. */
export class Diffs implements vscode.TextDocumentContentProvider {
  /** By URI. */
  private readonly texts = new Map<string, string>();
  private readonly faults = new Map<string, vscode.Range>();
  private readonly faultMark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("inputValidation.errorBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.errorForeground"),
  });
  private documentCount = 0;

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(DIFF_SCHEME, this),
      onDidClose((uri) => {
        this.texts.delete(uri.toString());
        this.faults.delete(uri.toString());
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.markFaults();
      }),
      this.faultMark,
    );
  }

  /** The diff opens at the `fault`, which is marked. */
  async show(left: DiffSide, right: DiffSide, title: string, fault?: Lines): Promise<void> {
    const sides = await Promise.all([this.open(left), this.open(right)]);
    const selection = fault && new vscode.Range(fault[1], 0, fault[1], 0);
    if (fault) {
      this.faults.set(sides[1].toString(), new vscode.Range(fault[0], 0, fault[1], 0));
    }
    await vscode.commands.executeCommand("vscode.diff", ...sides, title, { selection });
    this.markFaults();
  }

  /** An editor loses its decorations while it is hidden. */
  private markFaults(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const fault = this.faults.get(editor.document.uri.toString());
      editor.setDecorations(this.faultMark, fault ? [fault] : []);
    }
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.toString()) ?? "-- This diff is from an earlier window. Ask for it again.\n";
  }

  private async open({ source, text }: DiffSide): Promise<vscode.Uri> {
    const uri = derivedUri(DIFF_SCHEME, source, baseName(source), String(++this.documentCount));
    this.texts.set(uri.toString(), text);
    return (await openHighlighted(uri)).uri;
  }
}
