import * as vscode from "vscode";
import { LANGUAGE_NAME } from "./language";
import {
  baseName,
  chosenSource,
  derivedUri,
  type Listing,
  LISTING_COMMAND,
  onDidClose,
  openHighlighted,
  STAGE_SCHEME,
} from "./listing";
import type { Server } from "./server";

const STAGES_COMMAND = "futhark-ir.stages";

interface Stages {
  version: number;
  /** The first is the source. */
  stages: { name: string; description: string; statements: number }[];
}

interface Choice extends vscode.QuickPickItem {
  stage: number;
}

/** Show Passes: lists the passes that changed something, and opens one as a diff. */
export class PassDiffs implements vscode.TextDocumentContentProvider {
  /** By URI. A diff holds still while its source is edited. */
  private readonly texts = new Map<string, string>();
  private documentCount = 0;
  private last: { source: string; stage: number } | undefined;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(STAGE_SCHEME, this),
      onDidClose((uri) => this.texts.delete(uri.toString())),
    );
  }

  async show(clicked: unknown): Promise<void> {
    const source = chosenSource(clicked);
    const { version, stages } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "Optimising…" },
      () => this.server.ask<Stages>(STAGES_COMMAND, source),
    );
    if (stages.length < 2) {
      void vscode.window.showInformationMessage(`${LANGUAGE_NAME}: no pass changes this program.`);
      return;
    }
    // Offering the next pass first makes it quick to step through them.
    const next = this.last?.source === source.toString() ? this.last.stage + 1 : 1;
    const choice = await choose(choices(stages), next);
    if (choice) {
      this.last = { source: source.toString(), stage: choice.stage };
      const sides = [choice.stage - 1, choice.stage].map((stage) => this.open(source, version, stage));
      const title = `${choice.label} (${baseName(source)})`;
      await vscode.commands.executeCommand("vscode.diff", ...(await Promise.all(sides)), title);
    }
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return (
      this.texts.get(uri.toString()) ?? "-- This diff is from an earlier window. Use Show Passes again.\n"
    );
  }

  private async open(source: vscode.Uri, version: number, stage: number): Promise<vscode.Uri> {
    const listing = await this.server.ask<Listing>(LISTING_COMMAND, source, { stage });
    if (listing.version !== version) {
      throw new Error("the program has changed since they were listed");
    }
    const uri = derivedUri(STAGE_SCHEME, source, baseName(source), String(++this.documentCount));
    this.texts.set(uri.toString(), listing.text);
    return (await openHighlighted(uri)).uri;
  }
}

function choices(stages: Stages["stages"]): Choice[] {
  return stages.flatMap(({ name, description, statements }, stage) => {
    const before = stages[stage - 1]?.statements;
    if (before === undefined) {
      return [];
    }
    const change = new Intl.NumberFormat("en", { signDisplay: "exceptZero" }).format(statements - before);
    const count = `statements: ${before} → ${statements}${statements === before ? "" : ` (${change})`}`;
    return { stage, label: `${stage}. ${name}`, description: count, detail: description };
  });
}

function choose(items: Choice[], preferredStage: number): Promise<Choice | undefined> {
  const list = vscode.window.createQuickPick<Choice>();
  list.title = "The passes that changed something, in order";
  list.placeholder = "Choose a pass to see what it changed";
  list.items = items;
  const preferred = items.filter(({ stage }) => stage === preferredStage);
  list.activeItems = preferred.length > 0 ? preferred : items.slice(0, 1);
  return new Promise((resolve) => {
    list.onDidAccept(() => {
      resolve(list.selectedItems[0]);
      list.hide();
    });
    list.onDidHide(() => {
      resolve(undefined);
      list.dispose();
    });
    list.show();
  });
}
