// What the server's commands have in common: trust, progress, cancelling and errors.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import {
  ExecuteCommandRequest,
  type LanguageClient,
  LSPErrorCodes,
  ResponseError,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import { LANGUAGE_ID, LANGUAGE_NAME } from "./language";
import { showError } from "./messages";

/** VS Code keeps a notification up for most of a second, which would outlast most runs. */
const PROGRESS_DELAY_MS = 300;

/** Does `work` in a trusted workspace only, and shows any error but that of cancelling. */
export async function ifTrusted<T>(
  client: LanguageClient,
  verb: string,
  work: () => Promise<T>,
): Promise<T | undefined> {
  try {
    if (!vscode.workspace.isTrusted) {
      throw new Error(`cannot ${verb}: this workspace is not trusted`);
    }
    return await work();
  } catch (error) {
    if (!(error instanceof vscode.CancellationError)) {
      void showError(client.outputChannel, LANGUAGE_NAME, error);
    }
    return undefined;
  }
}

export function activeDocument(client: LanguageClient, verb: string): { uri: string } {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.languageId !== LANGUAGE_ID) {
    throw new Error(`cannot ${verb}: the active editor holds no ${LANGUAGE_NAME}`);
  }
  return client.code2ProtocolConverter.asTextDocumentIdentifier(document);
}

/** Sends a command to the server. If it takes a while, a notification shows its progress and can cancel it. */
export async function execute<T>(
  client: LanguageClient,
  title: string,
  command: string,
  argument: unknown,
  stop?: vscode.CancellationToken,
): Promise<T> {
  const params = { command, arguments: [argument], workDoneToken: randomUUID() };
  const cancellation = new vscode.CancellationTokenSource();
  const stopping = stop?.onCancellationRequested(() => {
    cancellation.cancel();
  });
  let shown: vscode.Progress<{ message?: string }> | undefined;
  let status: string | undefined;
  const listener = client.onProgress(WorkDoneProgress.type, params.workDoneToken, ({ message }) => {
    status = message;
    shown?.report({ message });
  });
  const request = client.sendRequest(ExecuteCommandRequest.type, params, cancellation.token);
  const timer = setTimeout(() => {
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    void vscode.window.withProgress(options, (progress, token) => {
      shown = progress;
      progress.report({ message: status });
      token.onCancellationRequested(() => {
        cancellation.cancel();
      });
      return Promise.allSettled([request]);
    });
  }, PROGRESS_DELAY_MS);
  try {
    return (await request) as T;
  } catch (error) {
    // The server cancels the work on a document that is closed.
    const isCancelled = error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
    throw isCancelled || cancellation.token.isCancellationRequested ? new vscode.CancellationError() : error;
  } finally {
    clearTimeout(timer);
    listener.dispose();
    stopping?.dispose();
    cancellation.dispose();
  }
}
