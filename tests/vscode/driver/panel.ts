import type { FrameLocator } from "playwright-core";
import type { Workbench } from "./workbench";

/** The open webview panel. */
export class Panel {
  constructor(private readonly workbench: Workbench) {}

  /** The page, which VS Code puts in a frame within a frame. */
  get content(): FrameLocator {
    return this.workbench.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  /** Saves `NAME-light.png` and `NAME-dark.png`, and leaves the window dark. */
  async screenshotInBothThemes(name: string): Promise<void> {
    for (const theme of ["light", "dark"]) {
      await this.workbench.runCommand("Preferences: Toggle between Light/Dark Themes");
      await this.content.locator(`body.vscode-${theme}`).waitFor();
      await this.workbench.screenshot(`${name}-${theme}`);
    }
  }
}
