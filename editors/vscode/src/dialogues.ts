// The server's commands for which the extension asks the user something, or shows the result.
import * as vscode from "vscode";
import { ExecuteCommandRequest, type LanguageClient } from "vscode-languageclient/node";
import { ASSEMBLY_COMMAND, AssemblyViews, LOOPS_COMMAND, type Place } from "./assembly";
import { build, BUILD_COMMAND } from "./build";
import { COMPILER_PASSES_COMMAND, CompilerPasses } from "./compiler-passes";
import { DEBUG_COMMAND, Debugging } from "./debug";
import type { Diffs } from "./diffs";
import { BLAME_COMMAND, FaultyPasses } from "./faulty-pass";
import type { EntryPoint } from "./input";
import { LANGUAGE_NAME } from "./language";
import { showError } from "./messages";
import { SET_PARAMS_COMMAND, TuningParams } from "./params";
import { PROFILE_COMMAND, Profiler } from "./profile";
import { BUILD_AND_RUN_COMMAND, RUN_COMMAND, Runner } from "./run";
import type { Server } from "./server";
import { SHOW_IR_COMMAND, SourceDumps } from "./show-ir";
import { TEST_COMMAND, Tests } from "./tests";

const REFACTOR_COMMAND = "futhark-ir.refactor";

type Dialogue = (client: LanguageClient, argument: unknown) => Promise<unknown>;

export function registerDialogues(context: vscode.ExtensionContext, server: Server, diffs: Diffs): void {
  const params = new TuningParams(context, server);
  const runner = new Runner(context, params);
  const profiler = new Profiler(context, runner);
  const debugging = new Debugging(context, server, runner);
  const tests = new Tests(context, server, runner);
  const assembly = new AssemblyViews(context);
  const dumps = new SourceDumps(context);
  const faults = new FaultyPasses(context.workspaceState, diffs);
  const passes = new CompilerPasses(context.workspaceState, server, diffs);
  const dialogues: Record<string, Dialogue> = {
    [BUILD_COMMAND]: build,
    [RUN_COMMAND]: (client, target) => runner.run(client, RUN_COMMAND, target as EntryPoint | undefined),
    [BUILD_AND_RUN_COMMAND]: (client, target) =>
      runner.run(client, BUILD_AND_RUN_COMMAND, target as EntryPoint | undefined),
    [PROFILE_COMMAND]: (client, target) => profiler.profile(client, target as EntryPoint | undefined),
    [DEBUG_COMMAND]: (client, target) => debugging.start(client, target as EntryPoint | undefined),
    [SET_PARAMS_COMMAND]: (client) => params.edit(client),
    [TEST_COMMAND]: (client, target) => tests.runAndAnnounce(client, target as Partial<Place> | undefined),
    [ASSEMBLY_COMMAND]: (client, target) =>
      assembly.show(client, target as Place | vscode.Uri | undefined, false),
    [LOOPS_COMMAND]: (client, target) => assembly.show(client, target as vscode.Uri | undefined, true),
    [SHOW_IR_COMMAND]: (client, clicked) => dumps.show(client, clicked),
    [BLAME_COMMAND]: (client, clicked) => faults.find(client, clicked),
    [COMPILER_PASSES_COMMAND]: (client, clicked) => passes.show(client, clicked),
    [REFACTOR_COMMAND]: (client, argument) =>
      client.sendRequest(ExecuteCommandRequest.type, { command: REFACTOR_COMMAND, arguments: [argument] }),
  };
  for (const [command, dialogue] of Object.entries(dialogues)) {
    const start = (argument: unknown): Promise<unknown> =>
      server
        .running()
        .then((client) => dialogue(client, argument))
        .catch((error: unknown) => void showError(server.log, LANGUAGE_NAME, error));
    context.subscriptions.push(vscode.commands.registerCommand(command, start));
  }
}
