import assert from "node:assert/strict";
import type { Page } from "playwright-core";

/** Some text on a line. It is `«marked»` in a string with enough around it to tell which line is meant. */
export type Target = `${string}«${string}»${string}`;

/** Where a target is drawn. Lines and columns count from 1. */
export interface Found {
  line: number;
  column: number;
  length: number;
  x: number;
  y: number;
  colour: string;
  /** `italic`, `underline`, both or neither. */
  style: string;
}

interface Glyph {
  text: string;
  x: number;
  y: number;
  colour: string;
  style: string;
  isHint: boolean;
  isError: boolean;
  isDimmed: boolean;
}

interface Line {
  number: number;
  isLinked: boolean;
  glyphs: Glyph[];
}

/** What the text editor shows at one moment. Only the lines that fit in the window are there. */
export class Screen {
  private constructor(private readonly lines: Line[]) {}

  /** `pane` counts the editors from the left, and a diff has two. */
  static async read(page: Page, pane = 0): Promise<Screen> {
    const lines = await page.evaluate(drawnLines, pane);
    return new Screen(lines.toSorted((a, b) => a.number - b.number));
  }

  /** The document's text, without inlay hints. */
  get text(): string {
    return this.lines.map((line) => textOf(source(line))).join("\n");
  }

  /** Each line with an error, with what is underlined `«marked»`. */
  get errors(): string[] {
    return this.marked((line) => mark(source(line), (glyph) => glyph.isError));
  }

  /** Each line with an inlay hint, with the hint `«marked»`. */
  get hints(): string[] {
    return this.marked((line) => mark(line.glyphs, (glyph) => glyph.isHint));
  }

  /** Each line with faded text, with that text `«marked»`. */
  get dimmed(): string[] {
    return this.marked((line) => mark(source(line), (glyph) => glyph.isDimmed));
  }

  /** The lines that are marked as the statement under the cursor, or as its counterpart. */
  get linked(): string[] {
    return this.lines.filter((line) => line.isLinked).map((line) => textOf(source(line)).trim());
  }

  find(target: Target): Found {
    const [before = "", marked = "", after = ""] = target.split(/[«»]/);
    const context = before + marked + after;
    const [line, ...others] = this.lines.filter((line) => textOf(source(line)).includes(context));
    assert(line && others.length === 0, `exactly one line must hold ${target}:\n${this.text}`);
    const glyphs = source(line);
    const start = textOf(glyphs).indexOf(context) + before.length;
    const middle = glyphs[start + Math.floor(marked.length / 2)];
    assert(middle);
    const { x, y, colour, style } = middle;
    return { line: line.number, column: start + 1, length: marked.length, x, y, colour, style };
  }

  private marked(render: (line: Line) => string): string[] {
    return this.lines.map(render).filter((text) => text.includes("«"));
  }
}

function source(line: Line): Glyph[] {
  return line.glyphs.filter((glyph) => !glyph.isHint);
}

function textOf(glyphs: Glyph[]): string {
  return glyphs.map((glyph) => glyph.text).join("");
}

function mark(glyphs: Glyph[], isMarked: (glyph: Glyph) => boolean): string {
  const text = glyphs.map((glyph) => (isMarked(glyph) ? `«${glyph.text}»` : glyph.text)).join("");
  return text
    .replaceAll("»«", "")
    .replace(/«\s*(.*?)\s*»/g, "«$1»")
    .trim();
}

/** Runs in the browser, so it can use nothing else from this file. */
function drawnLines(pane: number): Line[] {
  const editor = document.querySelectorAll(".editor-instance .monaco-editor > .overflow-guard")[pane];
  if (!editor) {
    return [];
  }
  const layers = ":scope > .editor-scrollable > .lines-content";
  const errors = Array.from(editor.querySelectorAll(`${layers} > .view-overlays .squiggly-error`), (error) =>
    error.getBoundingClientRect(),
  );
  // An extension's decorations have classes that start like this.
  const marks = Array.from(
    editor.querySelectorAll(`${layers} > .view-overlays [class*="TextEditorDecorationType"]`),
  );
  const margin = Array.from(editor.querySelectorAll<HTMLElement>(":scope > .margin .line-numbers"));
  return Array.from(editor.querySelectorAll<HTMLElement>(`${layers} > .view-lines > .view-line`), (line) => {
    const glyphs: Glyph[] = [];
    for (const span of line.querySelectorAll(":scope > span > span")) {
      const node = span.firstChild;
      const { color: colour, fontStyle, textDecorationLine } = getComputedStyle(span);
      const style = [fontStyle, textDecorationLine]
        .filter((it) => !["normal", "none"].includes(it))
        .join(" ");
      // Monaco makes up a class for the style of each inlay hint.
      const isHint = span.className.includes("dyn-rule-");
      const isDimmed = span.classList.contains("squiggly-inline-unnecessary");
      for (let index = 0; node instanceof Text && index < node.length; index++) {
        const range = new Range();
        range.setStart(node, index);
        range.setEnd(node, index + 1);
        const box = range.getBoundingClientRect();
        const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
        const isError = errors.some(
          ({ left, right, top, bottom }) => left < x && x < right && top < y && y < bottom,
        );
        glyphs.push({
          text: node.data.charAt(index).replace(/\s/, " "),
          x,
          y,
          colour,
          style,
          isHint,
          isError,
          isDimmed,
        });
      }
    }
    const label = margin.find((label) => label.parentElement?.style.top === line.style.top);
    const isLinked = marks.some((mark) => mark.parentElement?.style.top === line.style.top);
    return { number: Number(label?.textContent), isLinked, glyphs };
  });
}
