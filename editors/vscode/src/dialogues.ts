import type * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { ASSEMBLY_COMMAND, AssemblyViews, type Place } from "./assembly";
import { build, BUILD_COMMAND } from "./build";
import type { EntryPoint } from "./input";
import { BUILD_AND_RUN_COMMAND, RUN_COMMAND, Runner, TEST_COMMAND } from "./run";
import { SHOW_IR_COMMAND, SourceDumps } from "./show-ir";

/** The server's commands for which the extension asks the user something, or shows the result. */
export class Dialogues {
  private readonly runner: Runner;
  private readonly assembly: AssemblyViews;
  private readonly dumps: SourceDumps;

  constructor(context: vscode.ExtensionContext) {
    this.runner = new Runner(context);
    this.assembly = new AssemblyViews(context);
    this.dumps = new SourceDumps(context);
  }

  /** Gives `undefined` for a command that goes straight to the server. */
  start(client: LanguageClient, command: string, argument: unknown): Promise<unknown> | undefined {
    switch (command) {
      case BUILD_COMMAND:
        return build(client, argument);
      case RUN_COMMAND:
      case BUILD_AND_RUN_COMMAND:
        return this.runner.run(client, command, argument as EntryPoint | undefined);
      case ASSEMBLY_COMMAND:
        return this.assembly.show(client, argument as Place | vscode.Uri | undefined);
      case TEST_COMMAND:
        return this.runner.test(client, argument as { uri: string } | undefined);
      case SHOW_IR_COMMAND:
        return this.dumps.show(client, argument);
      default:
        return undefined;
    }
  }
}
