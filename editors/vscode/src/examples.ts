// The examples that come with the extension. The steps of the walkthrough lead to them.
import { constants, copyFile, mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";

export class Examples {
  private readonly originals: string;
  /** The user edits and builds copies, which outlast an update of the extension. */
  private readonly copies: string;

  constructor(context: vscode.ExtensionContext) {
    this.originals = context.asAbsolutePath("dist/examples");
    this.copies = join(context.globalStorageUri.fsPath, "examples");
  }

  /** Opens the example of this name, or else one that the user picks. It leaves the walkthrough in view. */
  async open(name: unknown): Promise<void> {
    const chosen = typeof name === "string" ? name : await this.choose();
    if (chosen !== undefined) {
      const viewColumn = vscode.window.visibleTextEditors[0]?.viewColumn ?? vscode.ViewColumn.Beside;
      await vscode.window.showTextDocument(await this.copyOf(chosen), { viewColumn, preview: false });
    }
  }

  async copyOf(name: string): Promise<vscode.Uri> {
    if (!(await readdir(this.originals)).includes(name)) {
      throw new Error(`there is no example ${name}`);
    }
    await mkdir(this.copies, { recursive: true });
    if (!(await readdir(this.copies)).includes(name)) {
      await copyFile(join(this.originals, name), join(this.copies, name), constants.COPYFILE_EXCL);
    }
    return vscode.Uri.file(join(this.copies, name));
  }

  private async choose(): Promise<string | undefined> {
    const names = (await readdir(this.originals)).sort(new Intl.Collator("en", { numeric: true }).compare);
    const items = names.map(async (label) => {
      const firstComment = /^-- (.*)/.exec(await readFile(join(this.originals, label), "utf8"));
      return { label, detail: firstComment?.[1] ?? "" };
    });
    return (await vscode.window.showQuickPick(Promise.all(items), { title: "Open an example" }))?.label;
  }
}
