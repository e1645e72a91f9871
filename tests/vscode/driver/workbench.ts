import assert from "node:assert/strict";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { type Browser, chromium, type Locator, type Page, type PageScreenshotOptions } from "playwright-core";
import { CodeServer } from "./code-server";
import { pathFromEnvironment } from "./environment";
import { NOTIFICATIONS_KEY, RESET_KEY } from "./profile";
import { eventually, PATIENCE_MS } from "./wait";

const BROWSER_FLAGS = [
  "--disable-background-networking",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
const WINDOW = { width: 1100, height: 1000 };
const SCREENSHOTS = join(import.meta.dirname, "..", "screenshots");

/** The VS Code window: folders, files, commands, notifications and the terminal. */
export class Workbench {
  private running: { root: string; server?: CodeServer; browser?: Browser; page?: Page } | undefined;
  private folder = "";
  private folderCount = 0;
  private settingsCount = 0;

  get page(): Page {
    assert(this.running?.page, "the editor has not started");
    return this.running.page;
  }

  get server(): CodeServer {
    assert(this.running?.server, "the editor has not started");
    return this.running.server;
  }

  async start(): Promise<void> {
    await rm(SCREENSHOTS, { recursive: true, force: true });
    this.running = { root: await mkdtemp(join(tmpdir(), "futhark-ir-editor-")) };
    this.running.server = await CodeServer.start(this.running.root);
    this.running.browser = await chromium.launch({
      executablePath: pathFromEnvironment("CHROMIUM"),
      args: BROWSER_FLAGS,
    });
    this.running.page = await this.running.browser.newPage({ viewport: WINDOW });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.openNewFolder("trusted");
  }

  async stop(): Promise<void> {
    if (this.running) {
      await this.running.browser?.close();
      await this.running.server?.stop();
      await rm(this.running.root, { recursive: true, force: true, maxRetries: 5 });
    }
  }

  /**
   * Loads the window anew on a folder with the given files, answers the question whether to trust it, and returns
   * its path. VS Code reads these files as it starts, but learns of later ones only after a delay.
   */
  async openNewFolder(trust: "trusted" | "untrusted", files: Record<string, string> = {}): Promise<string> {
    this.folder = await this.newFolderIn(this.server.home);
    for (const [name, text] of Object.entries(files)) {
      await this.writeFile(name, text);
    }
    await this.page.goto(`${await this.server.url()}?folder=${encodeURIComponent(this.folder)}`);
    const answer = trust === "trusted" ? /^Yes, I trust/ : /^No, I don't trust/;
    await this.page.getByRole("dialog").getByRole("button", { name: answer }).click();
    await this.page.getByRole("dialog").waitFor({ state: "detached" });
    // Trust takes effect some time after the dialog has closed.
    await this.page
      .locator(".statusbar-item", { hasText: "Restricted Mode" })
      .waitFor({ state: trust === "trusted" ? "detached" : "visible" });
    return this.folder;
  }

  /** Loads the window again, as after a restart of the editor. */
  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent("load");
    await this.runCommand("Developer: Reload Window");
    await loaded;
  }

  /** Replaces the settings of machine scope, and waits until the window has read them. */
  async setMachineSettings(settings: Record<string, unknown>): Promise<void> {
    // Most settings do not show, but a title in the same file does.
    const title = `Settings ${++this.settingsCount}`;
    await this.server.writeMachineSettings({ ...settings, "window.title": title });
    await eventually(async () => {
      assert.equal(await this.page.title(), title);
    });
  }

  /**
   * Starts a test in a new window with room for about 110 lines. Hovers grow too, to a quarter of the editor's height.
   */
  async makeTall(): Promise<void> {
    await this.reopenWithHeight(2300);
  }

  /** Saves a file in the folder, opens it, and returns its path. */
  async openFile(name: string, text: string): Promise<string> {
    // VS Code remembers the cursor and the lenses of a path, so no path is used twice.
    const folder = await this.newFolderIn(this.folder);
    const path = join(folder, name);
    await writeFile(path, text);
    await this.pick(path, basename(path));
    // Until the file has loaded, the focus is in the editor that was open before.
    await this.page
      .locator(`.editor-instance .monaco-editor.focused[data-uri*="/${basename(folder)}/"]`)
      .waitFor();
    return path;
  }

  /** Saves a file at a path within the folder, and returns its full path. */
  async writeFile(name: string, text: string): Promise<string> {
    const path = join(this.folder, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
    return path;
  }

  /** Runs a command from the command palette. */
  async runCommand(title: string): Promise<void> {
    await this.pick(`>${title}`, title);
  }

  /** Runs one of the build tasks. */
  async runBuildTask(label: string): Promise<void> {
    // Run Build Task silently does nothing until a new window has reconnected to its terminals.
    await this.page.waitForFunction(
      () => performance.getEntriesByName("code/terminal/didReconnect").length > 0,
    );
    await this.runCommand("Tasks: Run Build Task");
    await this.answer(label, label);
  }

  /** Clicks a button in the title of the first editor that has it. */
  async clickInTitle(title: string): Promise<void> {
    await this.page.locator(".editor-actions").getByRole("button", { name: title }).first().click();
  }

  /** Types into Quick Open, and chooses the entry with the given label. */
  async pick(query: string, label: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.answer(query, label);
  }

  /** The same, for a list that is already open. */
  async answer(query: string, label: string): Promise<void> {
    const widget = this.page.locator(".quick-input-widget");
    await widget.locator("input[type=text]").fill(query);
    await widget.locator(".monaco-list-row .label-name", { hasText: label }).first().click();
  }

  /** An entry in the menu of code actions. */
  action(title: RegExp): Locator {
    return this.page.locator(".action-widget .monaco-list-row.action", { hasText: title }).first();
  }

  async chooseAction(title: RegExp): Promise<void> {
    await this.action(title).waitFor();
    // The menu ignores the mouse until it has moved.
    await this.page.mouse.move(1, 1, { steps: 2 });
    await this.action(title).click();
  }

  /** Chooses from an open context menu. It ignores clicks for a moment after it opens, but never keys. */
  async chooseFromMenu(title: string): Promise<void> {
    await this.page.getByRole("menuitem", { name: title }).hover();
    await this.page.keyboard.press("Enter");
  }

  /** The box that asks for a line of text, once it has the focus. */
  async inputBox(prompt: string): Promise<Locator> {
    const input = this.page.locator(".quick-input-widget", { hasText: prompt }).locator("input:focus");
    await input.waitFor();
    return input;
  }

  /** Waits until the Output panel shows the text. */
  async expectInOutput(text: RegExp): Promise<void> {
    await eventually(async () => {
      assert.match(
        (await this.page.locator(".output-view .view-lines").innerText()).replace(/\s+/g, " "),
        text,
      );
    });
  }

  /**
   * Waits for a notification in the notification centre, which takes the focus. A toast would not do: VS Code shows
   * at most three in 800 ms, drops the rest, and hides each after some seconds.
   */
  notification(text: RegExp): Promise<Locator> {
    const centre = this.page.locator(".notifications-center");
    const messages = this.page.locator(".notification-list-item-message", { hasText: text });
    const notification = centre.locator(".notification-list-item", { has: messages }).first();
    return eventually(async () => {
      // The centre closes whenever its last entry goes, as one that shows progress does.
      if (!(await centre.isVisible())) {
        await this.page.keyboard.press(NOTIFICATIONS_KEY);
      }
      assert(await notification.isVisible(), `${text} is not in:\n${(await centre.allInnerTexts()).join()}`);
      return notification;
    });
  }

  /** Waits until the terminal shows the text, which may be wrapped over several rows. */
  async expectInTerminal(text: string): Promise<void> {
    await eventually(async () => {
      const shown = (await this.page.locator(".terminal .xterm-rows > div").allTextContents()).join("");
      assert(shown.replace(/\s/g, "").includes(text.replace(/\s/g, "")), `${text} is not in:\n${shown}`);
    });
  }

  /** Closes whatever a test has left open, and drops unsaved edits. */
  async reset(): Promise<void> {
    await this.page.mouse.move(0, 0);
    await eventually(async () => {
      await this.page.keyboard.press(RESET_KEY);
      const open = this.page.locator(
        ".tabs-container .tab, .notification-toast, .notifications-center, .xterm, .quick-input-widget",
      );
      assert.equal(await open.filter({ visible: true }).count(), 0);
    });
    if (this.page.viewportSize()?.height !== WINDOW.height) {
      await this.reopenWithHeight(WINDOW.height);
    }
  }

  async screenshot(name: string, clip?: PageScreenshotOptions["clip"]): Promise<void> {
    await this.page.screenshot({
      path: join(SCREENSHOTS, `${name.replace(/\W+/g, "-")}.png`),
      clip,
      animations: "disabled",
    });
  }

  /** Saves `NAME-light.png` and `NAME-dark.png`, and leaves the window dark. `follows` waits for what lags behind. */
  async screenshotInBothThemes(name: string, follows?: (theme: string) => Promise<void>): Promise<void> {
    for (const [theme, base] of Object.entries({ light: "vs", dark: "vs-dark" })) {
      await this.runCommand("Preferences: Toggle between Light/Dark Themes");
      await this.page.locator(`.monaco-workbench.${base}`).waitFor();
      await follows?.(theme);
      await this.screenshot(`${name}-${theme}`);
    }
  }

  /** A running window now and then keeps its old layout when the page is resized, so the size is set before it loads. */
  private async reopenWithHeight(height: number): Promise<void> {
    await this.page.setViewportSize({ ...WINDOW, height });
    await this.openNewFolder("trusted");
  }

  private async newFolderIn(parent: string): Promise<string> {
    const folder = join(parent, `folder-${++this.folderCount}`);
    await mkdir(folder);
    return folder;
  }
}
