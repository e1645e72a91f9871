import * as vscode from "vscode";
import type { Lines, Link } from "./listing";

export type Side = "source" | "output";

/** How statements are picked out as the counterparts of something else. */
export function statementMark(): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.selectionHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });
}

/** Marks the statement under the cursor, and its counterparts on the other side. */
export class CursorLink implements vscode.Disposable {
  private readonly mark = statementMark();

  /** The other side scrolls, but its cursor stays, so neither side can set the other off. */
  follow(links: Link[], side: Side, line: number, editors: Record<Side, vscode.TextEditor[]>): void {
    const marked = side === "source" ? fromSource(links, line) : fromOutput(links, line);
    for (const each of ["source", "output"] as const) {
      const ranges = marked[each].map(([first, last]) => new vscode.Range(first, 0, last, 0));
      for (const editor of editors[each]) {
        editor.setDecorations(this.mark, ranges);
        const isInView = (range: vscode.Range): boolean =>
          editor.visibleRanges.some((visible) => visible.contains(range.start));
        if (each !== side && ranges[0] && !ranges.some(isInView)) {
          editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenter);
        }
      }
    }
  }

  clear(editors: readonly vscode.TextEditor[]): void {
    for (const editor of editors) {
      editor.setDecorations(this.mark, []);
    }
  }

  dispose(): void {
    this.mark.dispose();
  }
}

/** Links are in the order of the source, so the last that holds a line is the innermost. */
function fromSource(links: Link[], line: number): Record<Side, Lines[]> {
  const link = links.filter(({ source }) => holds(source, line)).at(-1);
  return { source: link ? [link.source] : [], output: link?.output ?? [] };
}

/** A line leads to the statements that it came from, and only for want of those to the calls that brought it. */
function fromOutput(links: Link[], line: number): Record<Side, Lines[]> {
  const all = links.flatMap((link) =>
    link.output.filter((lines) => holds(lines, line)).map((lines) => ({ ...link, lines })),
  );
  const direct = all.filter(({ indirect }) => !indirect);
  const around = direct.length > 0 ? direct : all;
  const start = around.reduce((latest, { lines }) => Math.max(latest, lines[0]), 0);
  const innermost = around.filter(({ lines }) => lines[0] === start);
  // The first is the one that scrolls into view.
  innermost.sort((a, b) => Number(a.merged ?? false) - Number(b.merged ?? false));
  return {
    source: innermost.map(({ source }) => source),
    output: innermost.slice(0, 1).map(({ lines }) => lines),
  };
}

function holds([first, last]: Lines, line: number): boolean {
  return first <= line && line <= last;
}
