import * as vscode from "vscode";
import type { Graph, Shown } from "../webview/graph/data";
import { baseName, chosenSource, editorsOf } from "./documents";
import { showError } from "./messages";
import { Panel } from "./panel";
import type { Server } from "./server";

const GRAPH_COMMAND = "futhark-ir.graph";

/** Show Graph: one panel, with a function of the dump as it was when it was asked for. */
export class GraphPanel {
  private readonly panel: Panel<Shown>;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    this.panel = new Panel(context, "graph", (source, name) =>
      this.draw(source, name).catch(
        (error: unknown) => void showError(server.log, "Cannot show the graph", error),
      ),
    );
  }

  show(clicked: unknown): Promise<void> {
    return this.draw(chosenSource(clicked));
  }

  /** Without a name, it is the function at the cursor. */
  private async draw(source: vscode.Uri, name?: string): Promise<void> {
    const cursor = editorsOf(source)[0]?.selection.active;
    const position = cursor && { line: cursor.line, character: cursor.character };
    const graph = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "Drawing…" },
      () => this.server.ask<Graph>(GRAPH_COMMAND, source, { function: name, position }),
    );
    this.panel.show(`Graph of ${baseName(source)}`, source, { graph, cursorLine: cursor?.line ?? 0 });
  }
}
