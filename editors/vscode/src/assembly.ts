import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { activeDocument, execute, ifTrusted } from "./commands";
import { ASSEMBLY_SCHEME, derivedUri, editorsOf, onDidClose } from "./documents";
import { ASSEMBLY_LANGUAGE_ID } from "./language";

export const ASSEMBLY_COMMAND = "futhark-ir.assembly";
export const LOOPS_COMMAND = "futhark-ir.showLoops";

/** A line of a document, counted from 0. */
export interface Place {
  uri: string;
  line: number;
}

interface Assembly {
  function: string;
  text: string;
  /** Where the code of the chosen line is in `text`. */
  line: number;
}

/** Show Assembly and Show Loops: a read-only document for each function, as it was when it was asked for. */
export class AssemblyViews implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  /** By the URI of the view. */
  private readonly texts = new Map<string, string>();

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(ASSEMBLY_SCHEME, this),
      onDidClose((uri) => this.texts.delete(uri.toString())),
    );
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.toString()) ?? "# Use Show Assembly again to fill this view.\n";
  }

  /** Shows the function that a code action names, or else the one under the cursor. */
  show(
    client: LanguageClient,
    target: Place | vscode.Uri | undefined,
    loops: boolean,
  ): Promise<Assembly | undefined> {
    return ifTrusted(client, "show assembly", async () => {
      // The context menu passes the editor's URI.
      const { uri, line } = target && "line" in target ? target : cursor(client);
      const [title, extension] = loops ? ["Show Loops", "loops"] : ["Show Assembly", "s"];
      const assembly = await execute<Assembly>(client, title, ASSEMBLY_COMMAND, { uri, line, loops });
      const view = derivedUri(ASSEMBLY_SCHEME, vscode.Uri.parse(uri), `${assembly.function}.${extension}`);
      const document = await this.open(view, assembly.text);
      await vscode.window.showTextDocument(document, {
        viewColumn: editorsOf(view)[0]?.viewColumn ?? vscode.ViewColumn.Beside,
        preserveFocus: true,
        selection: document.lineAt(assembly.line).range,
      });
      return assembly;
    });
  }

  /** Resolves once the document holds the text, which for one that is open takes a moment. */
  private async open(view: vscode.Uri, text: string): Promise<vscode.TextDocument> {
    this.texts.set(view.toString(), text);
    const document = await vscode.workspace.openTextDocument(view);
    if (document.getText() !== text) {
      await new Promise<void>((resolve) => {
        const listener = vscode.workspace.onDidChangeTextDocument((change) => {
          if (change.document === document) {
            listener.dispose();
            resolve();
          }
        });
        this.changed.fire(view);
      });
    }
    return vscode.languages.setTextDocumentLanguage(document, ASSEMBLY_LANGUAGE_ID);
  }
}

function cursor(client: LanguageClient): Place {
  const line = vscode.window.activeTextEditor?.selection.active.line ?? 0;
  return { ...activeDocument(client, "show assembly"), line };
}
