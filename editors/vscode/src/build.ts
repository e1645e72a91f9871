import { quote } from "shlex";
import * as vscode from "vscode";
import { ExecuteCommandRequest, type LanguageClient } from "vscode-languageclient/node";
import { LANGUAGE_ID, LANGUAGE_NAME } from "./language";
import { offer, showError } from "./messages";

export const BUILD_COMMAND = "futhark-ir.build";

interface BuildResult {
  executable: string;
}

/** Builds the document that a code lens names in `args`, or the active one if there are no arguments. */
export async function build(client: LanguageClient, args: unknown[]): Promise<BuildResult | undefined> {
  try {
    if (!vscode.workspace.isTrusted) {
      throw new Error("cannot build: this workspace is not trusted");
    }
    const result = await requestBuild(client, args.length > 0 ? args : [activeDocument(client)]);
    void offerTerminal(result.executable);
    return result;
  } catch (error) {
    if (!(error instanceof vscode.CancellationError)) {
      void showError(client.outputChannel, LANGUAGE_NAME, error);
    }
    return undefined;
  }
}

function activeDocument(client: LanguageClient): { uri: string } {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.languageId !== LANGUAGE_ID) {
    throw new Error(`cannot build: the active editor holds no ${LANGUAGE_NAME}`);
  }
  return client.code2ProtocolConverter.asTextDocumentIdentifier(document);
}

function requestBuild(client: LanguageClient, args: unknown[]): Thenable<BuildResult> {
  const progress = { location: vscode.ProgressLocation.Notification, title: "Building…", cancellable: true };
  return vscode.window.withProgress(progress, async (_, token) => {
    const params = { command: BUILD_COMMAND, arguments: args };
    try {
      return (await client.sendRequest(ExecuteCommandRequest.type, params, token)) as BuildResult;
    } catch (error) {
      throw token.isCancellationRequested ? new vscode.CancellationError() : error;
    }
  });
}

async function offerTerminal(executable: string): Promise<void> {
  if (await offer(`Built ${executable}`, "Open in Terminal")) {
    const terminal = vscode.window.createTerminal(LANGUAGE_NAME);
    terminal.show();
    // Enter is left to the user, who still has to add options and input.
    terminal.sendText(`${quote(executable)} `, false);
  }
}
