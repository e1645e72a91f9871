import { access, constants } from "node:fs/promises";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  TransportKind,
} from "vscode-languageclient/node";
import { Dialogues } from "./dialogues";
import { LANGUAGE_ID, LANGUAGE_NAME, SERVED_SCHEMES } from "./language";
import { showError } from "./messages";

/** The language server's process, and the client that talks to it. */
export class Server {
  private readonly bundledPath: string;
  readonly log = vscode.window.createOutputChannel(LANGUAGE_NAME, { log: true });
  private readonly dialogues: Dialogues;
  private readonly received = new vscode.EventEmitter<vscode.Uri>();
  /** Fires when the server is given a document, which happens again after a restart or a crash. */
  readonly onDidReceive = this.received.event;
  private client: LanguageClient | undefined;
  private lastChange: Promise<void> = Promise.resolve();

  constructor(context: vscode.ExtensionContext) {
    this.bundledPath = context.asAbsolutePath(`dist/futhark-ir${process.platform === "win32" ? ".exe" : ""}`);
    this.dialogues = new Dialogues(context);
    context.subscriptions.push(this.log, this.received);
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

  async sendSettings(): Promise<void> {
    await this.lastChange;
    await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings: settings() });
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
    await this.lastChange;
    if (!this.client) {
      throw new Error("the server is not running");
    }
    const params = { command, arguments: [argument] };
    return (await this.client.sendRequest(ExecuteCommandRequest.type, params, token)) as T;
  }

  /** Two clients must never overlap, since each registers the server's commands. */
  private inTurn(change: () => Promise<void>): Promise<void> {
    this.lastChange = this.lastChange.then(change).catch((error: unknown) => {
      void showError(this.log, "Cannot start the server (setting futhark-ir.server.path)", error);
    });
    return this.lastChange;
  }

  private async startClient(): Promise<void> {
    const command = this.path;
    await access(command, constants.X_OK);
    const client: LanguageClient = new LanguageClient(
      LANGUAGE_ID,
      LANGUAGE_NAME,
      { command, args: ["lsp"], transport: TransportKind.stdio },
      {
        documentSelector: SERVED_SCHEMES.map((scheme) => ({ scheme, language: LANGUAGE_ID })),
        outputChannel: this.log,
        initializationOptions: settings,
        middleware: {
          didOpen: async (document, next) => {
            await next(document);
            this.received.fire(document.uri);
          },
          executeCommand: (name, args, next): unknown =>
            this.dialogues.start(client, name, args[0]) ?? next(name, args),
        },
      },
    );
    await client.start();
    this.client = client;
    this.log.info(
      `Started ${command}, version ${client.initializeResult?.serverInfo?.version ?? "unknown"}.`,
    );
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
