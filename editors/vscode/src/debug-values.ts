// Values while the debugger stands still: beside the code, on hover, and where they came from.
import * as vscode from "vscode";
import { DEBUG_TYPE } from "./debug";
import { LANGUAGE_ID } from "./language";
import { withoutLinks } from "./messages";

export const ORIGIN_COMMAND = "futhark-ir.origin";
export const ORIGIN_BACK_COMMAND = "futhark-ir.originBack";

/** What the menus of the Variables and Watch views pass. */
interface Clicked {
  variable?: { evaluateName?: string };
}

export function registerDebugValues(): vscode.Disposable[] {
  return [
    vscode.languages.registerInlineValuesProvider(LANGUAGE_ID, { provideInlineValues }),
    // VS Code's own rule would cut a name such as `+_rhs_12` apart.
    vscode.languages.registerEvaluatableExpressionProvider(LANGUAGE_ID, {
      provideEvaluatableExpression: (document, position) => {
        const range = document.getWordRangeAtPosition(position);
        return range && new vscode.EvaluatableExpression(range);
      },
    }),
  ];
}

/** Goes to where a value was made: the one that was clicked, or else one that the user names. */
export async function showOrigin(clicked: unknown): Promise<void> {
  const frame = stoppedFrame();
  const expression =
    (clicked as Clicked | undefined)?.variable?.evaluateName ?? (await askForValue(frame, clicked));
  if (expression === undefined) {
    return;
  }
  const answer = (await frame.session.customRequest("origin", { frameId: frame.frameId, expression })) as {
    result: string;
    moved: boolean;
  };
  if (!answer.moved) {
    void vscode.window.showInformationMessage(withoutLinks(answer.result));
  }
}

export async function backFromOrigin(): Promise<void> {
  await stoppedFrame().session.customRequest("originBack");
}

async function provideInlineValues(
  document: vscode.TextDocument,
  _viewport: vscode.Range,
  { frameId }: vscode.InlineValueContext,
): Promise<vscode.InlineValue[]> {
  const session = vscode.debug.activeDebugSession;
  if (session?.type !== DEBUG_TYPE) {
    return [];
  }
  const { values } = (await session.customRequest("inlineValues", { frameId })) as {
    values: { line: number; text: string }[];
  };
  return values
    .filter(({ line }) => line <= document.lineCount)
    .map(({ line, text }) => new vscode.InlineValueText(document.lineAt(line - 1).range, text));
}

/** A scalar that was clicked in the editor needs no question. */
async function askForValue(frame: vscode.DebugStackFrame, clicked: unknown): Promise<string | undefined> {
  const editor = vscode.window.activeTextEditor;
  const range = editor?.selection.isEmpty
    ? editor.document.getWordRangeAtPosition(editor.selection.active)
    : editor?.selection;
  const word = (range && editor?.document.getText(range)) ?? "";
  const value = await Promise.resolve<{ variablesReference: number }>(
    frame.session.customRequest("evaluate", { frameId: frame.frameId, expression: word }),
  ).catch(() => undefined);
  if (clicked instanceof vscode.Uri && value?.variablesReference === 0) {
    return word;
  }
  return vscode.window.showInputBox({
    title: "Where did this come from?",
    prompt: "A variable, or an element such as xs_12[3, 0]",
    value: value ? word : "",
    valueSelection: [word.length, word.length],
  });
}

function stoppedFrame(): vscode.DebugStackFrame {
  const frame = vscode.debug.activeStackItem;
  if (!(frame instanceof vscode.DebugStackFrame) || frame.session.type !== DEBUG_TYPE) {
    throw new Error("the debugger does not stand at a statement");
  }
  return frame;
}
