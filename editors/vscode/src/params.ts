// Set Tuning Parameters: values for the thresholds and sizes of one dump, which its runs and tests then use.
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { activeDocument } from "./commands";
import { baseName } from "./documents";
import type { Server } from "./server";

export const SET_PARAMS_COMMAND = "futhark-ir.setParams";

const PARAMS_COMMAND = "futhark-ir.params";

/** As the server's commands take it. */
export interface Tuning {
  params: Record<string, number>;
  tuningFile?: string;
}

interface Param {
  name: string;
  class: string;
}

interface Choice extends vscode.QuickPickItem {
  change: () => Promise<Tuning> | Tuning;
}

export class TuningParams {
  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {}

  /** Leaves out the parameters that the dump has lost since they were set. */
  async of(uri: string): Promise<Tuning> {
    const stored = this.context.workspaceState.get<Tuning>(key(uri));
    if (!stored) {
      return { params: {} };
    }
    const names = (await this.known(uri)).map(({ name }) => name);
    const params = Object.entries(stored.params).filter(([name]) => names.includes(name));
    return { ...stored, params: Object.fromEntries(params) };
  }

  /** The list comes back after each change, until it is closed. */
  async edit(client: LanguageClient): Promise<void> {
    const { uri } = activeDocument(client, "set parameters");
    const known = await this.known(uri);
    if (known.length === 0) {
      throw new Error("this dump has no tuning parameters");
    }
    const title = `Tuning parameters of ${baseName(vscode.Uri.parse(uri))}`;
    for (;;) {
      const items = choices(known, await this.of(uri));
      const choice = await vscode.window.showQuickPick(items, {
        title,
        placeHolder: "Escape closes this list",
      });
      if (!choice) {
        return;
      }
      await this.context.workspaceState.update(key(uri), await choice.change());
    }
  }

  private known(uri: string): Promise<Param[]> {
    return this.server.send(PARAMS_COMMAND, { uri });
  }
}

/** As the command line would set them. */
export function describeTuning({ params, tuningFile }: Tuning): string {
  const settings = Object.entries(params).map(([name, value]) => ` --param ${name}=${value}`);
  return (tuningFile ? ` --tuning ${tuningFile}` : "") + settings.join("");
}

function choices(known: Param[], tuning: Tuning): Choice[] {
  const chooseFile = async (): Promise<Tuning> => {
    const files = await vscode.window.showOpenDialog({ title: "Choose a tuning file" });
    return { ...tuning, tuningFile: files?.[0]?.fsPath ?? tuning.tuningFile };
  };
  return [
    ...known.map((param) => {
      const value = tuning.params[param.name];
      const description = value === undefined ? param.class : `${param.class} = ${value}`;
      return { label: param.name, description, change: () => askForValue(param.name, tuning) };
    }),
    {
      label: "$(folder-opened) Use a tuning file…",
      description: tuning.tuningFile ?? "",
      change: chooseFile,
    },
    { label: "$(discard) Reset all", change: () => ({ params: {} }) },
  ];
}

async function askForValue(name: string, tuning: Tuning): Promise<Tuning> {
  const text = await vscode.window.showInputBox({
    title: name,
    prompt: "An integer, or nothing for the default",
    value: tuning.params[name]?.toString() ?? "",
    validateInput: (text) =>
      /^\s*(-?\d{1,15})?\s*$/.test(text) ? "" : "Give an integer of at most 15 digits.",
  });
  if (text === undefined) {
    return tuning;
  }
  const others = Object.entries(tuning.params).filter(([other]) => other !== name);
  return { ...tuning, params: Object.fromEntries(text.trim() ? [...others, [name, Number(text)]] : others) };
}

function key(uri: string): string {
  return JSON.stringify(["tuning", uri]);
}
