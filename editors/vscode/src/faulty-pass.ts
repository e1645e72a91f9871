// Find Faulty Pass: has the server blame a pass of the user's compiler, and shows the evidence.
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { execute, ifTrusted } from "./commands";
import type { Diffs } from "./diffs";
import { baseName } from "./documents";
import { withoutLinks } from "./messages";
import { chooseSubject, type Subject } from "./subject";

export const BLAME_COMMAND = "futhark-ir.blame";

const TITLE = "Find Faulty Pass";
const REDUCE = "Reduce";
const DETAILS = "Details";

interface Finding {
  pass: string | null;
  headline: string;
  reducible: boolean;
  message: string;
  notes: string[];
  entry?: string;
  input?: string;
  params?: string[];
  expected?: string;
  got?: string;
  statement?: { message: string; origin: string | null };
  diff?: { old: string; new: string; line: number | null };
  reduced?: { file: string; report: string };
}

export class FaultyPasses {
  constructor(
    private readonly state: vscode.Memento,
    private readonly diffs: Diffs,
  ) {}

  find(client: LanguageClient, clicked: unknown): Promise<void> {
    return ifTrusted(client, "find the faulty pass", async () => {
      const subject = await chooseSubject(client, this.state, TITLE, clicked);
      const finding = await execute<Finding>(client, TITLE, BLAME_COMMAND, subject.argument);
      if (finding.pass !== null && finding.diff) {
        const [{ source }, { old, line }] = [subject, finding.diff];
        const lines = finding.diff.new.split("\n");
        const comments = asComments(finding.statement?.message ?? "");
        lines.splice(line ?? 0, 0, ...comments);
        await this.diffs.show(
          { source, text: old },
          { source, text: lines.join("\n") },
          `${finding.pass} (${baseName(source)})`,
          line === null ? undefined : [line, line + comments.length],
        );
      }
      void announce(client, subject, finding);
    });
  }
}

/** One side of a diff is too narrow for a remark at the end of a line, so this goes above it, in short lines. */
function asComments(message: string): string[] {
  const clauses = message.split(/\n|(?<=[:,]) (?=expected |found )/);
  return clauses
    .flatMap((clause) => clause.match(/\S.{0,29}(?=\s|$)|\S+/g) ?? [])
    .map((line) => `-- ${line}`);
}

async function announce(client: LanguageClient, subject: Subject, finding: Finding): Promise<void> {
  const { pass, headline, message, statement } = finding;
  const origin = statement?.origin ? ` (from ${statement.origin.replace(/^.*[/\\]/, "")})` : "";
  const text = withoutLinks(`${baseName(subject.source)}: ${headline}: ${summary(message)}${origin}`);
  const buttons = finding.reducible ? [REDUCE, DETAILS] : [DETAILS];
  const choice = await (pass === null
    ? vscode.window.showInformationMessage(text, ...buttons)
    : vscode.window.showWarningMessage(text, ...buttons));
  if (choice === DETAILS) {
    const document = await vscode.workspace.openTextDocument({ content: details(finding) });
    await vscode.window.showTextDocument(document, vscode.ViewColumn.Beside);
    // Choosing a button closes the notification, and Reduce may still be wanted.
    await (buttons.includes(REDUCE) ? announce(client, subject, finding) : undefined);
  } else if (choice === REDUCE) {
    await ifTrusted(client, "reduce", () => reduce(client, subject));
  }
}

async function reduce(client: LanguageClient, { argument }: Subject): Promise<void> {
  const { reduced, notes } = await execute<Finding>(client, REDUCE, BLAME_COMMAND, {
    ...argument,
    reduce: true,
  });
  if (!reduced) {
    throw new Error(`cannot reduce: ${notes.at(-1) ?? "the fault has gone"}`);
  }
  const [file, report] = [reduced.file, reduced.report].map((uri) =>
    client.protocol2CodeConverter.asUri(uri),
  );
  await vscode.commands.executeCommand("vscode.open", file, { preview: false });
  await vscode.commands.executeCommand("vscode.open", report, vscode.ViewColumn.Beside);
}

/** The compiler ends a type error with its cause, and starts any other message with it. */
function summary(message: string): string {
  const lines = message.split("\n").filter((line) => line.trim() !== "");
  return message.startsWith("Type error") ? (lines.at(-1) ?? "") : lines.slice(0, 2).join(" ");
}

function details({ headline, message, entry, input, params, expected, got, notes }: Finding): string {
  const rows = Object.entries({ entry, input, parameters: params?.join(" "), expected, got });
  const run = rows.flatMap(([label, value]) => (value === undefined ? [] : [`${label}: ${value}`]));
  return [headline, message, "", ...run, ...notes.map((note) => `note: ${note}`), ""].join("\n");
}
