import * as vscode from "vscode";

export async function showError(
  log: vscode.LogOutputChannel,
  summary: string,
  cause: unknown,
): Promise<void> {
  const message = `${summary}: ${describe(cause)}`;
  log.error(message);
  // A notification without a button is cut off after one line.
  if (await vscode.window.showErrorMessage(withoutLinks(message), "Show Log")) {
    log.show();
  }
}

export function describe(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

/** Resolves to whether the button was clicked, which may be much later or never. */
export async function offer(message: string, button: string): Promise<boolean> {
  return (await vscode.window.showInformationMessage(withoutLinks(message), button)) === button;
}

export async function offerAfterFailure(message: string, button: string): Promise<boolean> {
  return (await vscode.window.showErrorMessage(withoutLinks(message), button)) === button;
}

/** A notification makes a link of `[text](command:…)` and has no escape for it, but a word joiner breaks it. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u2060(");
}
