// Asks which entry point to run, and on what.
import * as vscode from "vscode";
import { withoutLinks } from "./messages";

/** The argument of a Run lens. */
export interface EntryPoint {
  uri: string;
  entry: string;
  parameters?: Parameter[];
}

interface Parameter {
  name: string;
  type: string;
}

export async function chooseEntryPoint(entryPoints: EntryPoint[]): Promise<EntryPoint> {
  const [first, ...others] = entryPoints;
  if (!first) {
    throw new Error("cannot run: this file has no entry point");
  }
  if (others.length === 0) {
    return first;
  }
  const items = entryPoints.map((it) => ({ label: it.entry, description: signature(it), entryPoint: it }));
  return answered(await vscode.window.showQuickPick(items, { title: "Run an entry point" })).entryPoint;
}

/** Offers what was last given to this entry point of this file. */
export async function askForInput(entryPoint: EntryPoint, memory: vscode.Memento): Promise<string> {
  const { uri, entry, parameters = [] } = entryPoint;
  if (parameters.length === 0) {
    return "";
  }
  const key = JSON.stringify(["input", uri, entry]);
  const input = answered(
    await vscode.window.showInputBox({
      title: `Run ${entry}`,
      prompt: withoutLinks(`Values for ${signature(entryPoint)}`),
      placeHolder: `For example: ${parameters.map(({ type }) => example(type)).join(" ")}`,
      value: memory.get<string>(key),
      // The input may have to be copied from elsewhere.
      ignoreFocusOut: true,
    }),
  );
  await memory.update(key, input);
  return input;
}

function signature({ parameters = [] }: EntryPoint): string {
  return parameters.map(({ name, type }) => `${name}: ${type}`).join(", ");
}

function example(type: string): string {
  if (type.startsWith("[]")) {
    const row = example(type.slice(2));
    return type.startsWith("[][]") ? `[${row}]` : `[${row}, ${row}]`;
  }
  if (type === "bool") {
    return "true";
  }
  return type.startsWith("f") ? `1.5${type}` : `1${type}`;
}

function answered<T>(answer: T | undefined): T {
  if (answer === undefined) {
    throw new vscode.CancellationError();
  }
  return answer;
}
