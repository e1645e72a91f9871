import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { type Found, Screen, type Target } from "./screen";
import { eventually } from "./wait";
import type { Workbench } from "./workbench";

/** The text editor of the active tab, or of another pane, used with keyboard and mouse. */
export class Editor {
  constructor(
    private readonly workbench: Workbench,
    private readonly pane = 0,
  ) {}

  private get page(): Page {
    return this.workbench.page;
  }

  /** Opens a program with an entry point, and waits for its lens, which shows that the server has it. */
  async open(name: string, text: string): Promise<string> {
    const path = await this.workbench.openFile(name, text);
    await this.lens("Build").first().waitFor();
    return path;
  }

  async openUntitled(): Promise<void> {
    await this.workbench.runCommand("File: New Untitled Text File");
    await this.status(/Plain Text/).click();
    await this.workbench.answer("Futhark IR", "Futhark IR");
    await this.status(/^\s*Futhark IR\s*$/).waitFor();
  }

  async paste(text: string): Promise<void> {
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press("Control+V");
  }

  /** Waits until `check` accepts what is on the screen. */
  async expect(check: (screen: Screen) => void): Promise<void> {
    await eventually(async () => {
      check(await Screen.read(this.page, this.pane));
    });
  }

  /** Waits until exactly these lines have errors, on exactly the `«marked»` text. */
  async expectErrors(lines: Target[]): Promise<void> {
    await this.expect((screen) => {
      assert.deepEqual(screen.errors, lines);
    });
  }

  /** Waits until these lines are among those with hints. */
  async expectHints(expected: Target[]): Promise<void> {
    await this.expect(({ hints }) => {
      for (const hint of expected) {
        assert(hints.includes(hint), `${hint} is not among:\n${hints.join("\n")}`);
      }
    });
  }

  async expectText(text: string): Promise<void> {
    await this.expect((screen) => {
      assert.equal(screen.text, text);
    });
  }

  /** Waits until the cursor is at the start of the target. */
  async expectCursor(target: Target): Promise<void> {
    const { line, column } = await this.find(target);
    await this.status(new RegExp(`Ln ${line}, Col ${column}\\b`)).waitFor();
  }

  async moveTo(target: Target): Promise<void> {
    const { line, column } = await this.find(target);
    await this.workbench.pick(`:${line}:${column}`, `line ${line}`);
    await this.page.locator(".editor-instance .monaco-editor.focused").waitFor();
    await this.expectCursor(target);
  }

  async click(target: Target): Promise<void> {
    const { x, y } = await this.find(target);
    await this.page.mouse.click(x, y);
  }

  /** Selects the target and types over it. */
  async replace(target: Target, text: string): Promise<void> {
    const { length } = await this.find(target);
    await this.moveTo(target);
    for (let selected = 0; selected < length; selected++) {
      await this.page.keyboard.press("Shift+ArrowRight");
    }
    await this.page.keyboard.press("Delete");
    await this.page.keyboard.type(text);
  }

  async press(target: Target, key: string): Promise<void> {
    await this.moveTo(target);
    await this.page.keyboard.press(key);
  }

  async rename(target: Target, newName: string): Promise<void> {
    await this.press(target, "F2");
    await this.page.locator(".rename-box input:focus").fill(newName);
    await this.page.keyboard.press("Enter");
  }

  /** Rests the mouse on the target until its hover matches all the patterns. */
  async expectHover(target: Target, ...patterns: RegExp[]): Promise<void> {
    await this.page.mouse.move(0, 0);
    const hover = this.page.locator(".monaco-editor .monaco-hover:visible");
    await hover.first().waitFor({ state: "hidden" });
    let pointer = { x: 0, y: 0 };
    await eventually(async () => {
      // Hints and lenses that arrive late move the text away from under the mouse.
      const { x, y } = await this.find(target);
      if (x !== pointer.x || y !== pointer.y) {
        await this.page.mouse.move(x, y, { steps: 5 });
        pointer = { x, y };
      }
      const hovers = await hover.allInnerTexts();
      const text = hovers.join("\n").replace(/\s+/g, " ");
      for (const pattern of patterns) {
        assert.match(text, pattern);
      }
    });
  }

  /** Saves a picture of the lines from `first` to `last`, with room for a lens above and a hover below. */
  async screenshot(name: string, first: Target, last: Target): Promise<void> {
    const [above, below] = [44, 67];
    const box = await this.page.locator(".editor-instance").boundingBox();
    assert(box);
    const [top, bottom] = [(await this.find(first)).y - above, (await this.find(last)).y + below];
    await this.workbench.screenshot(name, { ...box, y: top, height: bottom - top });
  }

  /** Saves a picture from the line of `first` to the end of the open hover. */
  async screenshotToHover(name: string, first: Target): Promise<void> {
    const [above, below] = [28, 12];
    const box = await this.page.locator(".editor-instance").boundingBox();
    const hover = await this.page.locator(".monaco-editor .monaco-hover:visible").boundingBox();
    assert(box && hover);
    const [top, bottom] = [(await this.find(first)).y - above, hover.y + hover.height + below];
    await this.workbench.screenshot(name, { ...box, y: top, height: bottom - top });
  }

  lens(title: string): Locator {
    return this.page.locator(".codelens-decoration a", { hasText: new RegExp(`^\\s*${title}\\s*$`) });
  }

  /** An item of the status bar. */
  status(text: RegExp): Locator {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  private find(target: Target): Promise<Found> {
    return eventually(async () => (await Screen.read(this.page, this.pane)).find(target));
  }
}
