// The test blocks of open dumps, in the Testing view.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { type LanguageClient, type Range, ResponseError } from "vscode-languageclient/node";
import type { Place } from "./assembly";
import { activeDocument, execute, ifTrusted } from "./commands";
import { baseName, onDidClose } from "./documents";
import { isServed, LANGUAGE_ID, LANGUAGE_NAME } from "./language";
import { describe } from "./messages";
import type { Remarks, Result, Runner } from "./run";
import type { Server } from "./server";

export const TEST_COMMAND = "futhark-ir.test";

const CASES_COMMAND = "futhark-ir.testCases";
const RESULT_NOTIFICATION = "futhark-ir/caseResult";
const TYPING_PAUSE_MS = 500;

interface Case {
  title: string;
  range: Range;
  block: Range;
}

interface CaseResult {
  runId: string;
  /** A position in the list of the file's cases. */
  case: number;
  verdict: "passed" | "failed" | "skipped";
  message: string | null;
}

interface Listed extends Case {
  item: vscode.TestItem;
}

export class Tests {
  private readonly controller = vscode.tests.createTestController(LANGUAGE_ID, LANGUAGE_NAME);
  /** By URI. */
  private readonly timers = new Map<string, NodeJS.Timeout>();
  /** By the identity of a run that is under way. */
  private readonly listeners = new Map<string, (result: CaseResult) => void>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly runner: Runner,
  ) {
    this.controller.createRunProfile(
      "Interpret",
      vscode.TestRunProfileKind.Run,
      (request) => this.runChosen(request),
      true,
    );
    context.subscriptions.push(
      this.controller,
      server.onDidReceive((uri) => {
        this.listSoon(uri);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (isServed(document) && contentChanges.length > 0) {
          this.listSoon(document.uri);
        }
      }),
      onDidClose((uri) => {
        clearTimeout(this.timers.get(uri.toString()));
        if (uri.scheme === "untitled") {
          this.controller.items.delete(uri.toString());
        }
      }),
    );
  }

  /** Runs the test block that a code lens names, or else all of the active document, and says how it went. */
  runAndAnnounce(client: LanguageClient, target: Partial<Place> = {}): Promise<Result | undefined> {
    return ifTrusted(client, "test", async () => {
      const { line } = target;
      const uri = vscode.Uri.parse(target.uri ?? activeDocument(client, "test").uri);
      const listed = await this.list(uri);
      const chosen = listed.filter(
        ({ block }) => line === undefined || (block.start.line <= line && line <= block.end.line),
      );
      const run = this.controller.createTestRun(new vscode.TestRunRequest(chosen.map(({ item }) => item)));
      const request = this.runFile(client, run, uri, listed, chosen).finally(() => {
        run.end();
      });
      return this.runner.show(`${baseName(uri)}: tests`, "", request);
    });
  }

  private async runChosen(request: vscode.TestRunRequest): Promise<void> {
    const covers = (items: readonly vscode.TestItem[], item: vscode.TestItem): boolean =>
      items.some(({ id }) => id === item.id || id === item.parent?.id);
    const included = request.include ?? Array.from(this.controller.items, ([, file]) => file);
    const run = this.controller.createTestRun(request);
    for (const file of new Set(included.map((item) => item.parent ?? item))) {
      try {
        const uri = vscode.Uri.parse(file.id);
        const listed = await this.list(uri);
        const chosen = listed.filter(
          ({ item }) => covers(included, item) && !covers(request.exclude ?? [], item),
        );
        print(run, await this.runFile(await this.server.running(), run, uri, listed, chosen));
      } catch (error) {
        if (run.token.isCancellationRequested || error instanceof vscode.CancellationError) {
          break;
        }
        print(run, {
          ...(error instanceof ResponseError && (error.data as Remarks)),
          output: describe(error),
        });
      }
    }
    run.end();
  }

  private async runFile(
    client: LanguageClient,
    run: vscode.TestRun,
    uri: vscode.Uri,
    listed: Listed[],
    chosen: Listed[],
  ): Promise<Result> {
    const waiting = new Set(chosen.map(({ item }) => item));
    const startNext = (): void => {
      for (const item of waiting) {
        run.started(item);
        break;
      }
    };
    for (const item of waiting) {
      run.enqueued(item);
    }
    const runId = randomUUID();
    this.listeners.set(runId, (result) => {
      const item = listed[result.case]?.item;
      if (item && waiting.delete(item)) {
        record(run, item, result);
        startNext();
      }
    });
    // A client has one handler for a notification, so this serves all runs.
    client.onNotification(RESULT_NOTIFICATION, (result: CaseResult) =>
      this.listeners.get(result.runId)?.(result),
    );
    try {
      if (!vscode.workspace.isTrusted) {
        throw new Error("cannot test: this workspace is not trusted");
      }
      startNext();
      const cases = listed.flatMap((it, index) => (waiting.has(it.item) ? [index] : []));
      const argument = { ...(await this.runner.options(uri.toString())), cases, runId };
      return await execute<Result>(client, "Testing", TEST_COMMAND, argument, run.token);
    } catch (error) {
      for (const item of error instanceof vscode.CancellationError ? [] : waiting) {
        run.errored(item, new vscode.TestMessage(describe(error)));
      }
      throw error;
    } finally {
      this.listeners.delete(runId);
    }
  }

  private listSoon(uri: vscode.Uri): void {
    const list = (): void => {
      this.list(uri).catch((error: unknown) => {
        this.server.log.warn(`Cannot list the test cases: ${describe(error)}`);
      });
    };
    clearTimeout(this.timers.get(uri.toString()));
    this.timers.set(uri.toString(), setTimeout(list, TYPING_PAUSE_MS));
  }

  /** Brings the view up to date with a document. A case keeps its item, and so its last result, while its title stays. */
  private async list(uri: vscode.Uri): Promise<Listed[]> {
    const cases = await this.server.ask<Case[]>(CASES_COMMAND, uri);
    if (cases.length === 0) {
      this.controller.items.delete(uri.toString());
      return [];
    }
    const file =
      this.controller.items.get(uri.toString()) ??
      this.controller.createTestItem(uri.toString(), baseName(uri), uri);
    const seen = new Map<string, number>();
    const listed = cases.map((it) => {
      const occurrence = (seen.get(it.title) ?? 0) + 1;
      seen.set(it.title, occurrence);
      const id = JSON.stringify([file.id, it.title, occurrence]);
      const item =
        file.children.get(id) ?? this.controller.createTestItem(id, it.title.replaceAll("`", ""), uri);
      const { start, end } = it.range;
      item.range = new vscode.Range(start.line, start.character, end.line, end.character);
      return { ...it, item };
    });
    file.children.replace(listed.map(({ item }) => item));
    this.controller.items.add(file);
    return listed;
  }
}

function record(run: vscode.TestRun, item: vscode.TestItem, { verdict, message }: CaseResult): void {
  if (verdict === "passed") {
    run.passed(item);
  } else if (verdict === "failed") {
    // With no location it opens no peek over the code. The server marks the case itself.
    run.failed(item, new vscode.TestMessage(message ?? ""));
  } else {
    run.skipped(item);
    print(run, { output: `${item.label} is skipped: ${message ?? ""}` });
  }
}

/** The output of a run is a terminal. */
function print(run: vscode.TestRun, { note, trace, output }: Result): void {
  const lines = [note, trace, output].flatMap((part) => (part ? part.trimEnd().split("\n") : []));
  run.appendOutput(lines.map((line) => `${line}\r\n`).join(""));
}
