import * as vscode from "vscode";
import type { LanguageClient, Range } from "vscode-languageclient/node";
import { execute, ifTrusted } from "./commands";
import { COMPARE_WITH_PREVIOUS_COMMAND } from "./compare";
import { statementMark } from "./cursor-link";
import { baseName, editorsOf } from "./documents";
import { offer, withoutLinks } from "./messages";
import { choosePipeline } from "./pipelines";

export const SHOW_IR_COMMAND = "futhark-ir.showIr";

interface Dump {
  uri: string;
  /** The statements that came from the chosen line, best first. */
  ranges: Range[];
  /** The dump that the same pipeline made of the same source before this one. */
  previous: string | null;
}

/** Show IR: compiles the active `.fut` file, and opens the dump at what came from the cursor's line. */
export class SourceDumps {
  private readonly mark = statementMark();
  /** The URIs of dumps. One that comes again has not changed. */
  private readonly shown = new Set<string>();

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(this.mark);
  }

  /** A button in an editor's title passes its URI, and that editor need not be the active one. */
  show(client: LanguageClient, clicked: unknown): Promise<void> {
    return ifTrusted(client, "show IR", async () => {
      const editor = sourceEditor(clicked);
      const pipeline = await choosePipeline(this.context.workspaceState, {
        title: "Show IR",
        placeholder: "Choose how far to compile",
        memory: ["pipeline", "standard"],
        needsPasses: false,
      });
      const { document } = editor;
      if (document.isDirty && !(await document.save())) {
        throw new Error(`cannot show IR: ${baseName(document.uri)} was not saved`);
      }
      const { line } = editor.selection.active;
      const argument = { uri: client.code2ProtocolConverter.asUri(document.uri), line, pipeline };
      const dump = await execute<Dump>(client, "Show IR", SHOW_IR_COMMAND, argument);
      const ranges = await client.protocol2CodeConverter.asRanges(dump.ranges);
      const uri = client.protocol2CodeConverter.asUri(dump.uri);
      await this.open(uri, ranges);
      if (!this.shown.has(dump.uri) && dump.previous !== null) {
        void offerComparison(uri);
      }
      this.shown.add(dump.uri);
      if (ranges.length === 0) {
        const place = `line ${line + 1} of ${baseName(document.uri)}`;
        void vscode.window.showInformationMessage(withoutLinks(`No statement names ${place} as its source.`));
      }
    });
  }

  private async open(uri: vscode.Uri, ranges: vscode.Range[]): Promise<void> {
    // It goes to the group that shows an earlier dump of the same source.
    const folder = vscode.Uri.joinPath(uri, "..").path;
    const earlier = vscode.window.visibleTextEditors.find(({ document }) =>
      document.uri.path.startsWith(`${folder}/`),
    );
    const editor = await vscode.window.showTextDocument(uri, {
      viewColumn: earlier?.viewColumn ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
    });
    editor.setDecorations(this.mark, ranges);
    const [best] = ranges;
    if (best) {
      editor.selection = new vscode.Selection(best.start, best.start);
      editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenter);
    }
  }
}

async function offerComparison(dump: vscode.Uri): Promise<void> {
  if (await offer(`${baseName(dump)} is new, and the earlier dump is kept.`, "Compare with Previous")) {
    await vscode.commands.executeCommand(COMPARE_WITH_PREVIOUS_COMMAND, dump);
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
