import * as vscode from "vscode";
import { baseName, onDidClose } from "./documents";
import { isServed, LANGUAGE_NAME, REPRESENTATIONS } from "./language";
import { describe } from "./messages";
import { pick } from "./pick";
import { RESTART_COMMAND, type Server } from "./server";

export const CHOOSE_REPRESENTATION_COMMAND = "futhark-ir.chooseRepresentation";

const REPRESENTATION_COMMAND = "futhark-ir.representation";
const RELEASES_COMMAND = "futhark-ir.releases";
const AUTOMATIC = "auto";
const TYPING_PAUSE_MS = 300;
const REASONS = {
  override: "as you chose",
  extension: "as its extension says",
  constructs: "judging by its constructs",
};

interface Reading {
  representation: string;
  source: keyof typeof REASONS;
}

/** `null` if no release has all the forms of the file. */
type Releases = { first: string; last: string } | null;

/** The status item that shows the representation and the releases of the active dump, and overrides the former. */
export class RepresentationStatus {
  private readonly item = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Right, 100);
  /** Holds the overrides, since a new server knows none. */
  private readonly memory: vscode.Memento;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    this.item.name = `${LANGUAGE_NAME} Representation`;
    this.memory = context.workspaceState;
    context.subscriptions.push(
      this.item,
      server.onDidReceive((uri) => void this.restore(uri)),
      server.onDidChangeState(() => void this.update()),
      vscode.window.onDidChangeActiveTextEditor(() => void this.update()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === activeDump()) {
          clearTimeout(this.timer);
          this.timer = setTimeout(() => void this.update(), TYPING_PAUSE_MS);
        }
      }),
      // A change of language is reported as closing and opening.
      vscode.workspace.onDidOpenTextDocument(() => {
        if (!activeDump()) {
          this.item.hide();
        }
      }),
      onDidClose((uri) => {
        // The next untitled buffer may get the same name.
        if (uri.scheme === "untitled") {
          void this.memory.update(overrideKey(uri), undefined);
        }
      }),
    );
  }

  async choose(): Promise<void> {
    const uri = activeDump()?.uri;
    if (!uri) {
      throw new Error(`the active editor holds no ${LANGUAGE_NAME}`);
    }
    const current = this.memory.get<string>(overrideKey(uri));
    const choice = await pick({
      title: `Read ${baseName(uri)} as`,
      placeholder: "Choose a representation",
      items: [
        { label: "Automatic", description: "By the extension, or else the constructs", set: AUTOMATIC },
        ...Object.entries(REPRESENTATIONS).map(([set, description]) => ({ label: set, description, set })),
      ],
      isPreferred: ({ set }) => set === current,
    });
    if (choice) {
      await this.server.ask(REPRESENTATION_COMMAND, uri, { set: choice.set });
      await this.memory.update(overrideKey(uri), choice.set === AUTOMATIC ? undefined : choice.set);
      await this.update();
    }
  }

  private async restore(uri: vscode.Uri): Promise<void> {
    const set = this.memory.get<string>(overrideKey(uri));
    if (set) {
      await this.ask(REPRESENTATION_COMMAND, uri, { set });
    }
    await this.update();
  }

  private async update(): Promise<void> {
    const document = activeDump();
    if (document && this.server.problem !== undefined) {
      const backgroundColor = new vscode.ThemeColor("statusBarItem.errorBackground");
      const tooltip = `The server is not running: ${this.server.problem}\nClick to start it.`;
      this.show({ text: "$(error) IR: server is down", tooltip, command: RESTART_COMMAND, backgroundColor });
      return;
    }
    const reading = document && (await this.ask<Reading>(REPRESENTATION_COMMAND, document.uri));
    const releases = document && (await this.ask<Releases>(RELEASES_COMMAND, document.uri));
    if (document !== activeDump() || (document && this.server.problem !== undefined)) {
      return;
    }
    if (!reading || releases === undefined) {
      this.item.hide();
      return;
    }
    const { representation, source } = reading;
    const bounds = releases ? [...new Set([releases.first, releases.last])] : [];
    const compilers = releases
      ? `Its forms are those of Futhark ${bounds.join(" to ")}.`
      : "No release of Futhark has all its forms.";
    const pin = source === "override" ? "$(pinned) " : "";
    this.show({
      text: `${pin}IR: ${representation} · ${releases ? bounds.join("–") : "mixed releases"}`,
      tooltip: `This dump is read as ${representation}, ${REASONS[source]}. Click to change that.\n${compilers}`,
      command: CHOOSE_REPRESENTATION_COMMAND,
      backgroundColor: undefined,
    });
  }

  private show(looks: Pick<vscode.StatusBarItem, "text" | "tooltip" | "command" | "backgroundColor">): void {
    Object.assign(this.item, looks).show();
  }

  /** Nobody asked for this, so a failure goes only to the log. */
  private ask<T>(command: string, uri: vscode.Uri, fields?: object): Promise<T | undefined> {
    return this.server.ask<T>(command, uri, fields).catch((error: unknown) => {
      this.server.log.warn(`Cannot update the status item: ${describe(error)}`);
      return undefined;
    });
  }
}

function overrideKey(uri: vscode.Uri): string {
  return JSON.stringify(["representation", uri.toString()]);
}

function activeDump(): vscode.TextDocument | undefined {
  const document = vscode.window.activeTextEditor?.document;
  return document && isServed(document) ? document : undefined;
}
