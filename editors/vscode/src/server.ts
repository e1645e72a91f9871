import { access, constants } from "node:fs/promises";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  type LanguageClient,
  State,
  TransportKind,
} from "vscode-languageclient/node";
import { Client } from "./client";
import { withDebugLenses } from "./debug";
import { LANGUAGE_ID, LANGUAGE_NAME, SERVED_SCHEMES } from "./language";
import { describe, showError } from "./messages";

export const RESTART_COMMAND = "futhark-ir.restartServer";

/** The language server's process, and the client that talks to it. */
export class Server {
  private readonly bundledPath: string;
  readonly log = vscode.window.createOutputChannel(LANGUAGE_NAME, { log: true });
  private readonly received = new vscode.EventEmitter<vscode.Uri>();
  /** Fires when the server is given a document, which happens again after a restart or a crash. */
  readonly onDidReceive = this.received.event;
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when the server has started, or has gone down. */
  readonly onDidChangeState = this.changed.event;
  /** Why the server is down, if it is. */
  problem: string | undefined;
  private client: LanguageClient | undefined;
  private lastChange: Promise<void> = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {
    this.bundledPath = context.asAbsolutePath(`dist/futhark-ir${process.platform === "win32" ? ".exe" : ""}`);
    context.subscriptions.push(this.log, this.received, this.changed);
  }

  /** The `futhark-ir` executable that the settings name, or else the extension's own. */
  get path(): string {
    return vscode.workspace.getConfiguration("futhark-ir").get<string>("server.path", "") || this.bundledPath;
  }

  /** Starts the server that the settings name, in place of any that runs. */
  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.stopClient();
      await this.startClient();
    });
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.stopClient());
  }

  /** Waits for a start that is under way, and fails with the reason if the server is down. */
  async running(): Promise<LanguageClient> {
    await this.lastChange;
    if (!this.client || this.problem !== undefined) {
      throw new Error(`the server is not running: ${this.problem ?? "it was stopped"}`);
    }
    return this.client;
  }

  async sendSettings(): Promise<void> {
    await this.lastChange;
    if (this.problem === undefined) {
      await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings: settings() });
    }
  }

  /** Sends a command about a document, which is opened if it is not open. */
  async ask<T>(
    command: string,
    uri: vscode.Uri,
    fields: object = {},
    token?: vscode.CancellationToken,
  ): Promise<T> {
    const document = await vscode.workspace.openTextDocument(uri);
    return this.send(command, { uri: document.uri.toString(), ...fields }, token);
  }

  async send<T>(command: string, argument: object, token?: vscode.CancellationToken): Promise<T> {
    const params = { command, arguments: [argument] };
    return (await (await this.running()).sendRequest(ExecuteCommandRequest.type, params, token)) as T;
  }

  /** Two servers must never overlap, or each problem would show twice. */
  private inTurn(change: () => Promise<void>): Promise<void> {
    this.lastChange = this.lastChange.then(change).catch((error: unknown) => {
      this.setProblem(`it could not be started (setting futhark-ir.server.path): ${describe(error)}`);
      void showError(this.log, "Cannot start the server (setting futhark-ir.server.path)", error);
    });
    return this.lastChange;
  }

  private setProblem(problem: string | undefined): void {
    this.problem = problem;
    this.changed.fire();
  }

  private async startClient(): Promise<void> {
    const command = this.path;
    await access(command, constants.X_OK);
    const client = new Client(
      LANGUAGE_ID,
      LANGUAGE_NAME,
      { command, args: ["lsp"], transport: TransportKind.stdio },
      {
        documentSelector: SERVED_SCHEMES.map((scheme) => ({ scheme, language: LANGUAGE_ID })),
        outputChannel: this.log,
        initializationOptions: settings,
        middleware: {
          provideCodeLenses: async (document, token, next) =>
            withDebugLenses((await next(document, token)) ?? []),
          didOpen: async (document, next) => {
            await next(document);
            this.received.fire(document.uri);
          },
        },
      },
    );
    await client.start();
    this.client = client;
    // The client starts a server again that has crashed, unless it keeps crashing.
    client.onDidChangeState(({ newState }) => {
      if (client === this.client) {
        this.setProblem(newState === State.Running ? undefined : "it has crashed; use Restart Server");
      }
    });
    this.setProblem(undefined);
    await this.forwardCommands(client);
    this.log.info(
      `Started ${command}, version ${client.initializeResult?.serverInfo?.version ?? "unknown"}.`,
    );
  }

  /** Those of the server's commands that the extension has no dialogue for can be called as they are. */
  private async forwardCommands(client: LanguageClient): Promise<void> {
    const registered = await vscode.commands.getCommands();
    const offered = client.initializeResult?.capabilities.executeCommandProvider?.commands ?? [];
    for (const command of offered.filter((command) => !registered.includes(command))) {
      const forward = (argument: object): Promise<unknown> => this.send(command, argument);
      this.context.subscriptions.push(vscode.commands.registerCommand(command, forward));
    }
  }

  private async stopClient(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // The client kills a server that does not stop in time, so the next one can start either way.
    await client?.dispose().catch((error: unknown) => {
      this.log.warn("The server did not stop cleanly.", error);
    });
  }
}

function settings(): object {
  const section = vscode.workspace.getConfiguration("futhark-ir");
  return {
    inlayHints: section.get("inlayHints"),
    build: section.get("build"),
    futharkPath: section.get<string>("futharkPath", "") || "futhark",
    futharkVersion: section.get("futharkVersion"),
  };
}
