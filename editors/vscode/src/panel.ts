// A panel beside the editor that shows one of the pages in webview/.
import * as vscode from "vscode";
import type { Request, Reveal } from "../webview/requests";
import { editorsOf } from "./documents";

interface Shown<Data> {
  panel: vscode.WebviewPanel;
  /** The dump that the data is about. */
  source: vscode.Uri;
  data: Data;
}

/** Opens a panel when it is first shown, and reuses it until it is closed. */
export class Panel<Data> {
  private shown: Shown<Data> | undefined;
  private readonly folder: vscode.Uri;

  /**
   * `page` is the name of a folder in webview/ that holds `main.ts` and `main.css`. If it lets the user choose something
   * else to see, `onChoice` should show that.
   */
  constructor(
    context: vscode.ExtensionContext,
    private readonly page: string,
    private readonly onChoice?: (source: vscode.Uri, choice: string) => Promise<void>,
  ) {
    this.folder = vscode.Uri.joinPath(context.extensionUri, "dist", "webview", page);
    context.subscriptions.push(new vscode.Disposable(() => void this.shown?.panel.dispose()));
  }

  /** Gives the page the data, and the focus. */
  show(title: string, source: vscode.Uri, data: Data): void {
    const panel = this.shown?.panel ?? this.open(title);
    this.shown = { panel, source, data };
    panel.title = title;
    panel.reveal();
    void panel.webview.postMessage(data);
  }

  private open(title: string): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      `futhark-ir.${this.page}`,
      title,
      vscode.ViewColumn.Beside,
      { enableScripts: true, localResourceRoots: [this.folder], retainContextWhenHidden: true },
    );
    panel.webview.onDidReceiveMessage((request: Request) => this.answer(request));
    panel.onDidDispose(() => (this.shown = undefined));
    panel.webview.html = html(panel.webview, this.folder);
    return panel;
  }

  private async answer(request: Request): Promise<void> {
    if (this.shown && request.kind === "data") {
      await this.shown.panel.webview.postMessage(this.shown.data);
    } else if (this.shown && request.kind === "reveal") {
      await reveal(this.shown, request);
    } else if (this.shown && request.kind === "choose") {
      await this.onChoice?.(this.shown.source, request.choice);
    }
  }
}

/** The focus stays in the panel, so that the keyboard can go on from there. */
async function reveal({ panel, source }: Shown<unknown>, { line, uri }: Reveal): Promise<void> {
  const file = uri === undefined ? source : vscode.Uri.parse(uri);
  const document = await vscode.workspace.openTextDocument(file);
  const { lineNumber, firstNonWhitespaceCharacterIndex } = document.lineAt(
    Math.min(line, document.lineCount - 1),
  );
  const start = new vscode.Position(lineNumber, firstNonWhitespaceCharacterIndex);
  const elsewhere =
    panel.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
  await vscode.window.showTextDocument(document, {
    viewColumn: editorsOf(file)[0]?.viewColumn ?? elsewhere,
    preserveFocus: true,
    selection: new vscode.Range(start, start),
  });
}

/** Nothing from a dump goes into this, and the page may load only its own script and stylesheet. */
function html(webview: vscode.Webview, folder: vscode.Uri): string {
  const address = (name: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${address("main.css")}">
  </head>
  <body><script src="${address("main.js")}"></script></body>
</html>`;
}
