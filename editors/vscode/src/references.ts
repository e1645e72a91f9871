import * as vscode from "vscode";
import type { Location, Position } from "vscode-languageclient/node";

/** Serves the lens that counts references. VS Code's own command takes its own classes, and not JSON. */
export async function showReferences(uri: string, position: Position, locations: Location[]): Promise<void> {
  await vscode.commands.executeCommand(
    "editor.action.showReferences",
    vscode.Uri.parse(uri),
    asPosition(position),
    locations.map(
      ({ uri, range }) =>
        new vscode.Location(
          vscode.Uri.parse(uri),
          new vscode.Range(asPosition(range.start), asPosition(range.end)),
        ),
    ),
  );
}

function asPosition({ line, character }: Position): vscode.Position {
  return new vscode.Position(line, character);
}
