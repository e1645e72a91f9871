import * as vscode from "vscode";
import type { Diffs, DiffSide } from "./diffs";
import { baseName, chosenSource } from "./documents";
import { LANGUAGE_NAME } from "./language";
import { type Listing, LISTING_COMMAND } from "./listing";
import { pick } from "./pick";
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
export class PassDiffs {
  private last: { source: string; stage: number } | undefined;

  constructor(
    private readonly server: Server,
    private readonly diffs: Diffs,
  ) {}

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
    const choice = await pick({
      title: "The passes that changed something, in order",
      placeholder: "Choose a pass to see what it changed",
      items: choices(stages),
      isPreferred: ({ stage }) => stage === next,
    });
    if (choice) {
      this.last = { source: source.toString(), stage: choice.stage };
      const [before, after] = await Promise.all([
        this.side(source, version, choice.stage - 1),
        this.side(source, version, choice.stage),
      ]);
      await this.diffs.show(before, after, `${choice.label} (${baseName(source)})`);
    }
  }

  private async side(source: vscode.Uri, version: number, stage: number): Promise<DiffSide> {
    const listing = await this.server.ask<Listing>(LISTING_COMMAND, source, { stage });
    if (listing.version !== version) {
      throw new Error("the program has changed since they were listed");
    }
    return { source, text: listing.text };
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
