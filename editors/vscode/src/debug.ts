// Starts the debugger, with or without a launch file.
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { ifTrusted } from "./commands";
import type { EntryPoint } from "./input";
import { RUN_COMMAND, type Runner } from "./run";
import type { Server } from "./server";

export const DEBUG_COMMAND = "futhark-ir.debug";
/** As in `contributes.debuggers` of package.json. */
export const DEBUG_TYPE = "futhark-ir";

export class Debugging implements vscode.DebugConfigurationProvider {
  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly runner: Runner,
  ) {
    context.subscriptions.push(
      vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, this),
      vscode.debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, {
        createDebugAdapterDescriptor: ({ workspaceFolder }) =>
          new vscode.DebugAdapterExecutable(server.path, ["dap"], { cwd: workspaceFolder?.uri.fsPath }),
      }),
    );
  }

  /** Debugs the entry point that a code lens names, or else one of the active document. */
  async start(client: LanguageClient, target?: EntryPoint): Promise<void> {
    const configuration = await this.ask(client, target);
    if (configuration) {
      const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(configuration.program));
      await vscode.debug.startDebugging(folder, configuration);
    }
  }

  /** Without a launch file, F5 gives a configuration that has no type. */
  async resolveDebugConfiguration(
    _folder: vscode.WorkspaceFolder | undefined,
    given: vscode.DebugConfiguration,
  ): Promise<vscode.DebugConfiguration | undefined> {
    const configuration = given.type ? given : await this.ask(await this.server.running());
    return configuration && { stopAtEnd: true, ...given, ...configuration };
  }

  private ask(
    client: LanguageClient,
    target?: EntryPoint,
  ): Promise<(vscode.DebugConfiguration & { program: string }) | undefined> {
    return ifTrusted(client, "debug", async () => {
      const { uri, ...settings } = (await this.runner.invocation(client, target)).argument;
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
      // The adapter reads the file.
      if (document.isUntitled || (document.isDirty && !(await document.save()))) {
        throw new Error("cannot debug: save the file first");
      }
      const name = `Debug ${settings.entry}`;
      return { ...settings, type: DEBUG_TYPE, request: "launch", name, program: document.uri.fsPath };
    });
  }
}

/** The server offers no Debug lens, since other editors start a debugger in ways of their own. */
export function withDebugLenses(lenses: vscode.CodeLens[]): vscode.CodeLens[] {
  return lenses.flatMap((lens) =>
    lens.command?.command === RUN_COMMAND
      ? [lens, new vscode.CodeLens(lens.range, { ...lens.command, title: "Debug", command: DEBUG_COMMAND })]
      : [lens],
  );
}
