import { quote } from "shlex";
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { activeDocument, execute, ifTrusted } from "./commands";
import { LANGUAGE_NAME } from "./language";
import { offer } from "./messages";

export const BUILD_COMMAND = "futhark-ir.build";

interface BuildResult {
  executable: string;
}

/** Builds the document that a code lens names, or else the active one. */
export function build(client: LanguageClient, document: unknown): Promise<BuildResult | undefined> {
  return ifTrusted(client, "build", async () => {
    const argument = document ?? activeDocument(client, "build");
    const result = await execute<BuildResult>(client, "Building", BUILD_COMMAND, argument);
    void offerTerminal(result.executable);
    return result;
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
