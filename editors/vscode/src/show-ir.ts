import * as vscode from "vscode";
import type { LanguageClient, Range } from "vscode-languageclient/node";
import { execute, ifTrusted } from "./commands";
import { statementMark } from "./cursor-link";
import { baseName, editorsOf } from "./documents";
import { withoutLinks } from "./messages";
import { pick } from "./pick";

export const SHOW_IR_COMMAND = "futhark-ir.showIr";

const LAST_PIPELINE = "pipeline";
const PIPELINES = Object.entries({
  soacs: "Straight from the source, not optimised",
  standard: "Inlined, simplified and fused",
  seq: "Sequential loops",
  "seq-mem": "Sequential loops, with memory",
  mc: "Multicore kernels",
  "mc-mem": "Multicore kernels, with memory",
  gpu: "GPU kernels",
  "gpu-mem": "GPU kernels, with memory",
}).map(([label, description]) => ({ label, description }));

interface Dump {
  uri: string;
  /** The statements that came from the chosen line, best first. */
  ranges: Range[];
}

/** Show IR: compiles the active `.fut` file, and opens the dump at what came from the cursor's line. */
export class SourceDumps {
  private readonly mark = statementMark();
  private reload: vscode.Disposable | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(this.mark, { dispose: () => void this.reload?.dispose() });
  }

  /** A button in an editor's title passes its URI, and that editor need not be the active one. */
  show(client: LanguageClient, clicked: unknown): Promise<void> {
    return ifTrusted(client, "show IR", async () => {
      const editor = sourceEditor(clicked);
      const pipeline = await this.choosePipeline();
      const { document } = editor;
      if (document.isDirty && !(await document.save())) {
        throw new Error(`cannot show IR: ${baseName(document.uri)} was not saved`);
      }
      const { line } = editor.selection.active;
      const argument = { uri: client.code2ProtocolConverter.asUri(document.uri), line, pipeline };
      const dump = await execute<Dump>(client, "Show IR", SHOW_IR_COMMAND, argument);
      const ranges = await client.protocol2CodeConverter.asRanges(dump.ranges);
      await this.open(client.protocol2CodeConverter.asUri(dump.uri), ranges);
      if (ranges.length === 0) {
        const place = `line ${line + 1} of ${baseName(document.uri)}`;
        void vscode.window.showInformationMessage(withoutLinks(`No statement names ${place} as its source.`));
      }
    });
  }

  private async choosePipeline(): Promise<string> {
    const last = this.context.workspaceState.get(LAST_PIPELINE, "standard");
    const choice = await pick({
      title: "Show IR",
      placeholder: "Choose how far to compile",
      items: PIPELINES,
      isPreferred: ({ label }) => label === last,
    });
    if (!choice) {
      throw new vscode.CancellationError();
    }
    await this.context.workspaceState.update(LAST_PIPELINE, choice.label);
    return choice.label;
  }

  private async open(uri: vscode.Uri, ranges: vscode.Range[]): Promise<void> {
    this.reload?.dispose();
    const text = new TextDecoder().decode(await vscode.workspace.fs.readFile(uri));
    const editor = await vscode.window.showTextDocument(uri, {
      viewColumn: editorsOf(uri)[0]?.viewColumn ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
    });
    if (editor.document.getText() === text) {
      this.point(editor, ranges);
      return;
    }
    // An earlier dump is open under this name. VS Code soon reloads it, unless it has been edited.
    this.point(editor, []);
    this.reload = vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document === editor.document && document.getText() === text) {
        this.reload?.dispose();
        this.point(editor, ranges);
      }
    });
    if (editor.document.isDirty) {
      const message = `${baseName(uri)} has unsaved edits. Revert the file to see the new dump.`;
      void vscode.window.showWarningMessage(withoutLinks(message));
    }
  }

  private point(editor: vscode.TextEditor, ranges: vscode.Range[]): void {
    editor.setDecorations(this.mark, ranges);
    const [best] = ranges;
    if (best) {
      editor.selection = new vscode.Selection(best.start, best.start);
      editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenter);
    }
  }
}

/** Goes by the file's name, since its language depends on which other extensions are installed. */
function sourceEditor(clicked: unknown): vscode.TextEditor {
  const active = vscode.window.activeTextEditor;
  const candidates = clicked instanceof vscode.Uri ? editorsOf(clicked) : [active];
  const editor = candidates.includes(active) ? active : candidates[0];
  if (editor?.document.uri.scheme !== "file" || !editor.document.uri.path.endsWith(".fut")) {
    throw new Error("cannot show IR: the active editor holds no .fut file");
  }
  return editor;
}
