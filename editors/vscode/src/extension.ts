import * as vscode from "vscode";
import { showError } from "./messages";
import { OptimisedViews } from "./optimised";
import { PassDiffs } from "./passes";
import { Server } from "./server";
import { registerBuildTask } from "./task";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server = new Server(context);
  running = server;
  const views = new OptimisedViews(context, server);
  const diffs = new PassDiffs(context, server);
  context.subscriptions.push(
    registerBuildTask(() => server.path),
    vscode.commands.registerCommand("futhark-ir.showOptimised", (clicked: unknown) =>
      views
        .show(clicked)
        .catch((error: unknown) => void showError(server.log, "Cannot show optimised IR", error)),
    ),
    vscode.commands.registerCommand("futhark-ir.showPasses", (clicked: unknown) =>
      diffs
        .show(clicked)
        .catch((error: unknown) => void showError(server.log, "Cannot show the passes", error)),
    ),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("futhark-ir.server")) {
        await server.restart();
      } else if (change.affectsConfiguration("futhark-ir")) {
        await server.sendSettings();
      }
    }),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
