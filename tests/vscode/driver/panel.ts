import type { FrameLocator } from "playwright-core";
import type { Workbench } from "./workbench";

/** The open webview panel. */
export class Panel {
  constructor(private readonly workbench: Workbench) {}

  /** The page, which VS Code puts in a frame within a frame. */
  get content(): FrameLocator {
    return this.workbench.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  screenshotInBothThemes(name: string): Promise<void> {
    return this.workbench.screenshotInBothThemes(name, (theme) =>
      this.content.locator(`body.vscode-${theme}`).waitFor(),
    );
  }
}
