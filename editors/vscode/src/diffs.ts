import * as vscode from "vscode";
import { baseName, derivedUri, DIFF_SCHEME, onDidClose, openHighlighted } from "./documents";

/** A text that the server has made from a document. */
export interface DiffSide {
  source: vscode.Uri;
  text: string;
}

/** Read-only diff editors, which hold still while their sources are edited. */
export class Diffs implements vscode.TextDocumentContentProvider {
  /** By URI. */
  private readonly texts = new Map<string, string>();
  private documentCount = 0;

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(DIFF_SCHEME, this),
      onDidClose((uri) => this.texts.delete(uri.toString())),
    );
  }

  async show(left: DiffSide, right: DiffSide, title: string): Promise<void> {
    const sides = await Promise.all([this.open(left), this.open(right)]);
    await vscode.commands.executeCommand("vscode.diff", ...sides, title);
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
