// Compare with Dump: a diff of two dumps in which tags and provenance do not count.
import * as vscode from "vscode";
import type { Diffs } from "./diffs";
import { baseName, chosenSource, openHighlighted } from "./documents";
import { isServed, REPRESENTATIONS } from "./language";
import { withoutLinks } from "./messages";
import type { Server } from "./server";

export const COMPARE_WITH_PREVIOUS_COMMAND = "futhark-ir.compareWithPrevious";

const COMPARE_COMMAND = "futhark-ir.compare";
const PREVIOUS_DUMP_COMMAND = "futhark-ir.previousDump";
/** The rest of a larger workspace is reached by browsing. */
const MAX_LISTED_FILES = 2000;

interface Comparison {
  old: string;
  new: string;
  changes: number;
}

/** The explorer passes the file that was clicked, and then all that are selected. */
export async function compare(
  server: Server,
  diffs: Diffs,
  clicked: unknown,
  selected: unknown,
): Promise<void> {
  const files = Array.isArray(selected) ? selected.filter((it) => it instanceof vscode.Uri) : [];
  if (files.length > 2) {
    throw new Error(`${files.length} files are selected, and a comparison takes two`);
  }
  const first = files[0] ?? chosenSource(clicked);
  const second = files[1] ?? (await chooseOther(first));
  if (second) {
    await ((await isNewer(first, second))
      ? showComparison(server, diffs, second, first)
      : showComparison(server, diffs, first, second));
  }
}

/** Compares a dump from Show IR with the one that was made before it. */
export async function compareWithPrevious(server: Server, diffs: Diffs, clicked: unknown): Promise<void> {
  const dump = chosenSource(clicked);
  const previous = await server.send<string | null>(PREVIOUS_DUMP_COMMAND, { uri: dump.toString() });
  if (previous === null) {
    throw new Error(`Show IR has made no dump before ${baseName(dump)} with that pipeline`);
  }
  await showComparison(server, diffs, vscode.Uri.parse(previous), dump);
}

/** Two dumps of one series from Show IR go by their numbers, whichever was edited last. */
async function isNewer(one: vscode.Uri, other: vscode.Uri): Promise<boolean> {
  const [a, b] = [one, other].map(({ path }) => /^(.*)\.(\d+)\.fut_\w+$/.exec(path));
  return a && b && a[1] === b[1]
    ? Number(a[2]) > Number(b[2])
    : (await savedAt(one)) > (await savedAt(other));
}

/** A buffer that was never saved is the newest. */
async function savedAt(uri: vscode.Uri): Promise<number> {
  return uri.scheme === "untitled" ? Infinity : (await vscode.workspace.fs.stat(uri)).mtime;
}

export async function comparisonOf(server: Server, left: vscode.Uri, right: vscode.Uri): Promise<Comparison> {
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Comparing…" },
    async () => {
      // The server is given only documents in its language, whatever their names.
      await Promise.all([left, right].map(openHighlighted));
      return server.send<Comparison>(COMPARE_COMMAND, { old: left.toString(), new: right.toString() });
    },
  );
}

/** The older dump is on the left. */
export async function showComparison(
  server: Server,
  diffs: Diffs,
  left: vscode.Uri,
  right: vscode.Uri,
): Promise<void> {
  const comparison = await comparisonOf(server, left, right);
  const [leftName, rightName] = [left, right].map((uri) =>
    baseName(left) === baseName(right) ? vscode.workspace.asRelativePath(uri) : baseName(uri),
  ) as [string, string];
  const { changes } = comparison;
  if (changes === 0) {
    const message = `No difference between ${leftName} and ${rightName}, apart from tags, provenance and layout.`;
    void vscode.window.showInformationMessage(withoutLinks(message));
    return;
  }
  await diffs.show(
    { source: left, text: comparison.old },
    { source: right, text: comparison.new },
    `${leftName} ↔ ${rightName} (${changes} ${changes === 1 ? "change" : "changes"})`,
  );
}

/** Lists the dumps that are open, and then those of the workspace. */
async function chooseOther(first: vscode.Uri): Promise<vscode.Uri | undefined> {
  const open = vscode.workspace.textDocuments.filter(isServed).map(({ uri }) => uri);
  const pattern = `**/*.fut_{${Object.keys(REPRESENTATIONS).join(",")}}`;
  const saved = await vscode.workspace.findFiles(pattern, undefined, MAX_LISTED_FILES);
  saved.sort((a, b) => a.path.localeCompare(b.path));
  const others = new Map([...open, ...saved].map((uri) => [uri.toString(), uri]));
  others.delete(first.toString());
  const items: (vscode.QuickPickItem & { uri?: vscode.Uri })[] = Array.from(others.values(), (uri) => ({
    label: baseName(uri),
    description: vscode.workspace.asRelativePath(uri).slice(0, -baseName(uri).length),
    uri,
  }));
  const title = `Compare ${baseName(first)} with`;
  const choice = await vscode.window.showQuickPick(
    [...items, { label: "$(folder-opened) Browse…", alwaysShow: true, uri: undefined }],
    { title, placeHolder: "Choose the other dump. The older one goes on the left", matchOnDescription: true },
  );
  return choice && (choice.uri ?? (await vscode.window.showOpenDialog({ title, openLabel: "Compare" }))?.[0]);
}
