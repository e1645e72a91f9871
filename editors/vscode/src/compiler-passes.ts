// Show Compiler Passes: lists the passes of the user's compiler, and opens one as a diff.
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { execute, ifTrusted } from "./commands";
import { comparisonOf } from "./compare";
import type { Diffs } from "./diffs";
import { baseName, DIFF_SCHEME } from "./documents";
import { pick } from "./pick";
import type { Server } from "./server";
import { chooseSubject, type Subject } from "./subject";

export const COMPILER_PASSES_COMMAND = "futhark-ir.compilerPasses";

const TITLE = "Show Compiler Passes";

interface Fusion {
  soacs: string[];
  uri: string;
  line: number;
}

interface Pass {
  names: string[];
  number: number;
  before: string;
  /** A pass has either these two, or an error. */
  after?: string;
  changes?: number;
  error?: string;
  fused: Fusion[];
}

interface PassList {
  passes: Pass[];
  missed: Fusion[];
}

interface Choice extends vscode.QuickPickItem {
  pass?: Pass;
  fusion?: Fusion;
}

export class CompilerPasses {
  /** From the diff of a pass, the command goes on with the same list. */
  private last: { subject: Subject; items: Choice[]; chosen?: Choice } | undefined;

  constructor(
    private readonly state: vscode.Memento,
    private readonly server: Server,
    private readonly diffs: Diffs,
  ) {}

  show(client: LanguageClient, clicked: unknown): Promise<void> {
    return ifTrusted(client, "show the compiler's passes", async () => {
      const active = clicked instanceof vscode.Uri ? clicked : vscode.window.activeTextEditor?.document.uri;
      if (active?.scheme !== DIFF_SCHEME || active.query !== this.last?.subject.source.toString()) {
        const subject = await chooseSubject(client, this.state, TITLE, clicked);
        const list = await execute<PassList>(client, TITLE, COMPILER_PASSES_COMMAND, subject.argument);
        this.last = { subject, items: choices(list) };
      }
      const { subject, items, chosen } = this.last;
      const rest = items.slice(chosen ? items.indexOf(chosen) + 1 : 0);
      const next = rest.find(({ pass }) => pass && pass.changes !== 0);
      const choice = await pick({
        title: `The compiler's passes for ${subject.argument.pipeline}`,
        placeholder: "Choose a pass to see what it changed",
        items,
        isPreferred: (item) => item === next,
      });
      this.last.chosen = choice ?? chosen;
      await this.open(client, subject.source, choice);
    });
  }

  private async open(client: LanguageClient, source: vscode.Uri, choice: Choice | undefined): Promise<void> {
    const asUri = (uri: string): vscode.Uri => client.protocol2CodeConverter.asUri(uri);
    const { pass, fusion, label } = choice ?? {};
    if (fusion) {
      const selection = new vscode.Range(fusion.line, 0, fusion.line, 0);
      await vscode.window.showTextDocument(asUri(fusion.uri), { selection });
    } else if (pass?.after !== undefined) {
      const sides = await comparisonOf(this.server, asUri(pass.before), asUri(pass.after));
      const title = `${label ?? ""} (${baseName(source)})`;
      await this.diffs.show({ source, text: sides.old }, { source, text: sides.new }, title);
    } else if (pass) {
      await vscode.window.showTextDocument(asUri(pass.before));
      throw new Error(`${label ?? ""} fails on this program: ${pass.error ?? ""}`);
    }
  }
}

function choices({ passes, missed }: PassList): Choice[] {
  const ofPass = (pass: Pass): Choice => ({
    pass,
    label: `${pass.number}. ${pass.names.join(", ")}`,
    description: outcome(pass),
  });
  const fused = passes.flatMap((pass) => pass.fused);
  return [
    ...section("Passes", passes.map(ofPass)),
    ...section(
      "Fused by the compiler",
      fused.map((it) => ofFusion("Fused", it)),
    ),
    ...section(
      "Left apart, but futhark-ir fuses them",
      missed.map((it) => ofFusion("Not fused", it)),
    ),
  ];
}

function outcome({ changes }: Pass): string {
  if (changes === undefined) {
    return "fails";
  }
  return changes === 0 ? "no change" : `${changes} ${changes === 1 ? "change" : "changes"}`;
}

function ofFusion(verb: string, fusion: Fusion): Choice {
  return { fusion, label: `${verb}: ${fusion.soacs.length} SOACs`, detail: fusion.soacs.join(", ") };
}

function section(label: string, items: Choice[]): Choice[] {
  return items.length === 0 ? [] : [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items];
}
