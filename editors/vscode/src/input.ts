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
  const input = answered(await inputBox(entryPoint, memory.get(key, "")));
  await memory.update(key, input);
  return input;
}

/** `@ FILE` names a file with the values, as it does in a test block. */
export function asArgument(input: string): { input: string } | { inputFile: string } {
  const inputFile = /^\s*@\s*(.*\S)/.exec(input)?.[1];
  return inputFile === undefined ? { input } : { inputFile };
}

function inputBox(entryPoint: EntryPoint, value: string): Promise<string | undefined> {
  const box = Object.assign(vscode.window.createInputBox(), {
    title: `Run ${entryPoint.entry}`,
    prompt: withoutLinks(`Values for ${signature(entryPoint)}, or @ and the path of a file`),
    placeholder: `For example: ${(entryPoint.parameters ?? []).map(({ type }) => example(type)).join(" ")}`,
    value,
    buttons: [{ iconPath: new vscode.ThemeIcon("folder-opened"), tooltip: "Take the input from a file" }],
    // The input may have to be copied from elsewhere.
    ignoreFocusOut: true,
  });
  return new Promise((resolve) => {
    box.onDidAccept(() => {
      resolve(box.value);
      box.hide();
    });
    box.onDidTriggerButton(() => {
      const choosing = vscode.window.showOpenDialog({ title: "Choose the input", openLabel: "Run" });
      resolve(choosing.then((files) => files?.[0] && `@ ${files[0].fsPath}`));
      box.hide();
    });
    box.onDidHide(() => {
      resolve(undefined);
      box.dispose();
    });
    box.show();
  });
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
