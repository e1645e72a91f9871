import * as vscode from "vscode";
import { compare, COMPARE_WITH_PREVIOUS_COMMAND, compareWithPrevious, showComparison } from "./compare";
import {
  backFromOrigin,
  ORIGIN_BACK_COMMAND,
  ORIGIN_COMMAND,
  registerDebugValues,
  showOrigin,
} from "./debug-values";
import { registerDialogues } from "./dialogues";
import { Diffs } from "./diffs";
import { Examples } from "./examples";
import { GraphPanel } from "./graph";
import { showError } from "./messages";
import { OptimisedViews } from "./optimised";
import { PassDiffs } from "./passes";
import { showReferences } from "./references";
import { CHOOSE_REPRESENTATION_COMMAND, RepresentationStatus } from "./representation";
import { RESTART_COMMAND, Server } from "./server";
import { registerBuildTask } from "./task";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server = new Server(context);
  running = server;
  const views = new OptimisedViews(context, server);
  const diffs = new Diffs(context);
  const passes = new PassDiffs(server, diffs);
  const graph = new GraphPanel(context, server);
  const status = new RepresentationStatus(context, server);
  const examples = new Examples(context);
  registerDialogues(context, server, diffs);
  const command = (
    name: string,
    failure: string,
    work: (...args: unknown[]) => Promise<void>,
  ): vscode.Disposable =>
    vscode.commands.registerCommand(name, (...args: unknown[]) =>
      work(...args).catch((error: unknown) => void showError(server.log, failure, error)),
    );
  context.subscriptions.push(
    registerBuildTask(() => server.path),
    ...registerDebugValues(),
    command(ORIGIN_COMMAND, "Cannot tell where it came from", showOrigin),
    command(ORIGIN_BACK_COMMAND, "Cannot go back", backFromOrigin),
    command("futhark-ir.showOptimised", "Cannot show optimised IR", (clicked) => views.show(clicked)),
    command("futhark-ir.showPasses", "Cannot show the passes", (clicked) => passes.show(clicked)),
    command("futhark-ir.showGraph", "Cannot show the graph", (clicked) => graph.show(clicked)),
    command("futhark-ir.compareWithDump", "Cannot compare", (clicked, selected) =>
      compare(server, diffs, clicked, selected),
    ),
    command(COMPARE_WITH_PREVIOUS_COMMAND, "Cannot compare", (clicked) =>
      compareWithPrevious(server, diffs, clicked),
    ),
    command("futhark-ir.openExample", "Cannot open the example", (name) => examples.open(name)),
    command("futhark-ir.compareExamples", "Cannot compare", async (left, right) =>
      showComparison(
        server,
        diffs,
        await examples.copyOf(String(left)),
        await examples.copyOf(String(right)),
      ),
    ),
    command(CHOOSE_REPRESENTATION_COMMAND, "Cannot set the representation", () => status.choose()),
    vscode.commands.registerCommand("futhark-ir.showReferences", showReferences),
    vscode.commands.registerCommand(RESTART_COMMAND, () => server.restart()),
    vscode.commands.registerCommand("futhark-ir.showLog", () => {
      server.log.show();
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("futhark-ir.server")) {
        await server.restart();
      } else if (change.affectsConfiguration("futhark-ir")) {
        await server.sendSettings();
      }
    }),
  );
  await Promise.all([server.restart(), views.restore()]);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
