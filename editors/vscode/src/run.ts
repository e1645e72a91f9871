import * as vscode from "vscode";
import { CodeLensRequest, type LanguageClient, ResponseError } from "vscode-languageclient/node";
import { activeDocument, execute, ifTrusted } from "./commands";
import { baseName } from "./documents";
import { askForInput, asArgument, chooseEntryPoint, type EntryPoint } from "./input";
import { LANGUAGE_NAME } from "./language";
import { offer, offerAfterFailure, withoutLinks } from "./messages";
import { describeTuning, type Tuning, type TuningParams } from "./params";

export const RUN_COMMAND = "futhark-ir.run";
export const BUILD_AND_RUN_COMMAND = "futhark-ir.buildAndRun";

const MEMORY_SETTING = "futhark-ir.run.checkMemory";
const SHOW_OUTPUT = "Show Output";
/** A longer result is read more easily in the output channel. */
const MAX_NOTIFICATION_LENGTH = 200;

/** What comes with a result, and with a failure as its `data`. */
export interface Remarks {
  trace?: string;
  note?: string;
}

export interface Result extends Remarks {
  output: string;
  /** What a native run took. */
  microseconds?: number;
}

interface Invocation {
  /** For the server's command. */
  argument: { uri: string; entry: string };
  /** Says what was run, on what, and how it was tuned. */
  heading: string;
}

/** Runs entry points, and shows what came of a run. */
export class Runner {
  private readonly output = vscode.window.createOutputChannel(`${LANGUAGE_NAME} Run`);
  private readonly notesShown = new Set<string>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly params: TuningParams,
  ) {
    context.subscriptions.push(this.output);
  }

  /** Runs the entry point that a code lens names, or else one of the active document. */
  run(
    client: LanguageClient,
    command: typeof RUN_COMMAND | typeof BUILD_AND_RUN_COMMAND,
    target?: EntryPoint & { input?: string },
  ): Promise<Result | undefined> {
    const [verb, doing] =
      command === RUN_COMMAND ? ["run", "Running"] : ["build and run", "Building and running"];
    return ifTrusted(client, verb, async () => {
      const { argument, heading } = await this.invocation(client, target);
      const request = execute<Result>(client, withoutLinks(`${doing} ${argument.entry}`), command, argument);
      return this.show(heading, `${argument.entry} returned `, request);
    });
  }

  /** Asks for whatever the target leaves open. */
  async invocation(client: LanguageClient, target?: EntryPoint & { input?: string }): Promise<Invocation> {
    const entryPoint = target ?? (await chooseEntryPoint(await activeEntryPoints(client)));
    const { uri, entry } = entryPoint;
    const input = target?.input ?? (await askForInput(entryPoint, this.context.workspaceState));
    const options = await this.options(uri);
    return {
      argument: { ...options, entry, ...asArgument(input) },
      heading: `${fileName(uri)}: ${entry} ${input}${describeTuning(options)}`,
    };
  }

  /** What every run of a document is given. */
  async options(uri: string): Promise<Tuning & { uri: string; checkMemory: boolean }> {
    const checkMemory = vscode.workspace.getConfiguration().get(MEMORY_SETTING, false);
    return { uri, checkMemory, ...(await this.params.of(uri)) };
  }

  async show(heading: string, lead: string, request: Promise<Result>): Promise<Result | undefined> {
    try {
      const result = await request;
      const time = result.microseconds === undefined ? "" : ` in ${duration(result.microseconds)}`;
      this.write(heading, result, result.output + (time && `Ran natively${time}.`));
      if (result.output.length > MAX_NOTIFICATION_LENGTH) {
        this.output.show(true);
      } else {
        void this.showOutputIf(
          offer(lead + (result.output.trim().replaceAll("\n", ", ") || "()") + time, SHOW_OUTPUT),
        );
      }
      return result;
    } catch (error) {
      this.showFailure(heading, error);
      return undefined;
    }
  }

  /** Throws again what is not the server's answer. */
  showFailure(heading: string, error: unknown): void {
    if (!(error instanceof ResponseError)) {
      throw error;
    }
    this.write(heading, (error.data ?? {}) as Remarks, error.message);
    // A first line that ends in a colon only leads up to the cause, such as the C compiler's message.
    const summary = error.message.replace(/(?<!:)\n.*/s, "").replaceAll("\n", " ");
    if (error.message.includes(":\n")) {
      this.output.show(true);
    }
    void this.showOutputIf(offerAfterFailure(summary, SHOW_OUTPUT));
  }

  write(heading: string, { trace, note }: Remarks, outcome: string): void {
    const parts = [`> ${heading}`, note, trace, outcome].flatMap((part) => (part ? [part.trimEnd()] : []));
    this.output.appendLine(`${parts.join("\n")}\n`);
    if (trace) {
      this.output.show(true);
    }
    if (note && !this.notesShown.has(note)) {
      this.notesShown.add(note);
      void offerSetting(note);
    }
  }

  private async showOutputIf(clicked: Promise<boolean>): Promise<void> {
    if (await clicked) {
      this.output.show(true);
    }
  }
}

async function activeEntryPoints(client: LanguageClient): Promise<EntryPoint[]> {
  const textDocument = activeDocument(client, "run");
  const lenses = (await client.sendRequest(CodeLensRequest.type, { textDocument })) ?? [];
  return lenses.flatMap(({ command }) =>
    command?.command === RUN_COMMAND ? (command.arguments as EntryPoint[]) : [],
  );
}

async function offerSetting(note: string): Promise<void> {
  if (await offer(note, "Open Setting")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", MEMORY_SETTING);
  }
}

function duration(microseconds: number): string {
  if (microseconds < 1000) {
    return microseconds === 0 ? "under 1 µs" : `${microseconds} µs`;
  }
  return microseconds < 1e6
    ? `${(microseconds / 1e3).toFixed(1)} ms`
    : `${(microseconds / 1e6).toFixed(2)} s`;
}

function fileName(uri: string): string {
  return baseName(vscode.Uri.parse(uri));
}
