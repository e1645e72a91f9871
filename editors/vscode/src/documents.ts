// Finds documents and their editors, and names the read-only documents that are made from a dump.
import * as vscode from "vscode";
import { LANGUAGE_ID, LANGUAGE_NAME } from "./language";

/** The server is given only files and untitled buffers, so these get no hints, lenses or diagnostics. */
export const VIEW_SCHEME = "futhark-ir-optimised";
export const DIFF_SCHEME = "futhark-ir-diff";
export const ASSEMBLY_SCHEME = "futhark-ir-assembly";

/** Names a document that is made from `source`. Its tab shows `title`. */
export function derivedUri(scheme: string, source: vscode.Uri, title: string, fragment = ""): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${title}`, query: source.toString(), fragment });
}

export function sourceOf(uri: vscode.Uri): vscode.Uri {
  return [VIEW_SCHEME, DIFF_SCHEME, ASSEMBLY_SCHEME].includes(uri.scheme) ? vscode.Uri.parse(uri.query) : uri;
}

/** The source of the editor whose button was clicked, or else of the active one. */
export function chosenSource(clicked: unknown): vscode.Uri {
  const uri = clicked instanceof vscode.Uri ? clicked : vscode.window.activeTextEditor?.document.uri;
  if (!uri) {
    throw new Error(`the active editor holds no ${LANGUAGE_NAME}`);
  }
  return sourceOf(uri);
}

export function baseName(uri: vscode.Uri): string {
  return uri.path.slice(uri.path.lastIndexOf("/") + 1);
}

export async function openHighlighted(uri: vscode.Uri): Promise<vscode.TextDocument> {
  return vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), LANGUAGE_ID);
}

/** VS Code also reports a change of language as closing, which this leaves out. */
export function onDidClose(listener: (uri: vscode.Uri) => void): vscode.Disposable {
  return vscode.workspace.onDidCloseTextDocument((document) => {
    if (document.isClosed) {
      listener(document.uri);
    }
  });
}

export function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(
    ({ document }) => document.uri.toString() === uri.toString(),
  );
}
