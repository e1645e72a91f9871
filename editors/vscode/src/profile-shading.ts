// Shades the hot lines of a profile, and marks its wasteful ones, in the dump and in its sources.
import * as vscode from "vscode";
import type { Finding, Profiled } from "../webview/profile/data";
import { share } from "../webview/profile/units";

const CLEAR_COMMAND = "futhark-ir.clearProfile";

/** Each shade is for the lines with at least this part of the work of the file's hottest line. */
const SHADES = [
  { least: 0.6, opacity: 0.3 },
  { least: 0.25, opacity: 0.19 },
  { least: 0.05, opacity: 0.09 },
];
/** A kernel or a source line with a smaller part of the run's work gets no label. */
const LEAST_LABELLED = 0.01;
/** Inlining can give one source line any number of marks. */
const MOST_IN_A_HOVER = 5;
const MARK_LABELS: Record<string, string> = { uncoalesced: "uncoalesced", host_read: "read by the host" };

/** What is shown in one file. Lines count from 1. */
interface Annotations {
  heat: { line: number; work: number }[];
  labels: { line: number; text: string }[];
  marks: Finding[];
}

export class Shading {
  /** By the address of the file. */
  private readonly files = new Map<string, Annotations>();
  private dump: string | undefined;
  private readonly shades = SHADES.map(({ opacity }) =>
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      // Translucent, so that it suits any theme.
      backgroundColor: `rgba(255, 128, 0, ${opacity})`,
      overviewRulerColor: `rgba(255, 128, 0, ${3 * opacity})`,
      overviewRulerLane: vscode.OverviewRulerLane.Left,
    }),
  );
  private readonly label = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), margin: "0 0 0 2em" },
  });
  private readonly mark = vscode.window.createTextEditorDecorationType({
    textDecoration: "underline dotted",
    after: { color: new vscode.ThemeColor("editorWarning.foreground"), margin: "0 0 0 2em" },
    overviewRulerColor: new vscode.ThemeColor("editorWarning.foreground"),
    overviewRulerLane: vscode.OverviewRulerLane.Right,
  });

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      ...this.shades,
      this.label,
      this.mark,
      vscode.commands.registerCommand(CLEAR_COMMAND, () => {
        this.clear();
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.paintAll();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) {
          this.forget(document.uri.toString());
        }
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        // It may change on disk before it is opened again.
        if (uri.toString() === this.dump) {
          this.clear();
        }
      }),
    );
  }

  show(dump: vscode.Uri, profiled: Profiled): void {
    this.files.clear();
    this.dump = dump.toString();
    this.files.set(this.dump, ofDump(profiled));
    for (const [file, uri] of Object.entries(profiled.sources)) {
      this.files.set(vscode.Uri.parse(uri).toString(), ofSource(profiled, file));
    }
    this.paintAll();
  }

  clear(): void {
    this.files.clear();
    this.dump = undefined;
    this.paintAll();
  }

  /** An edit of the dump outdates everything, and one of a source only moves that file's lines. */
  private forget(uri: string): void {
    if (uri === this.dump) {
      this.clear();
    } else if (this.files.delete(uri)) {
      this.paintAll();
    }
  }

  private paintAll(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      this.paint(
        editor,
        this.files.get(editor.document.uri.toString()) ?? { heat: [], labels: [], marks: [] },
      );
    }
  }

  private paint(editor: vscode.TextEditor, { heat, labels, marks }: Annotations): void {
    // A source may have changed since the dump was made.
    const exists = ({ line }: { line: number }): boolean => line >= 1 && line <= editor.document.lineCount;
    const rangeOf = (line: number): vscode.Range => {
      const { range, firstNonWhitespaceCharacterIndex } = editor.document.lineAt(line - 1);
      return range.with(range.start.translate(0, firstNonWhitespaceCharacterIndex));
    };
    const hottest = heat.reduce((most, { work }) => Math.max(most, work), 1);
    this.shades.forEach((shade, level) => {
      const lines = heat.filter(
        ({ work }) => SHADES.findIndex(({ least }) => work >= least * hottest) === level,
      );
      editor.setDecorations(
        shade,
        lines.filter(exists).map(({ line }) => rangeOf(line)),
      );
    });
    editor.setDecorations(
      this.label,
      labels.filter(exists).map(({ line, text }) => ({ range: rangeOf(line), renderOptions: after(text) })),
    );
    editor.setDecorations(
      this.mark,
      byLine(marks.filter(exists)).map(([line, findings]) => ({
        range: rangeOf(line),
        hoverMessage: findings.slice(0, MOST_IN_A_HOVER).map(explanation),
        renderOptions: after([...new Set(findings.map(({ kind }) => MARK_LABELS[kind]))].join(", ")),
      })),
    );
  }
}

function ofDump({ profile, marks }: Profiled): Annotations {
  return { heat: profile.lines, labels: shares(profile.kernels, profile.work), marks };
}

function ofSource({ profile, marks }: Profiled, file: string): Annotations {
  const heat = profile.source_lines.filter((line) => line.file === file);
  return {
    heat,
    labels: shares(heat, profile.work),
    marks: marks.flatMap((mark) => (mark.source?.file === file ? [{ ...mark, line: mark.source.line }] : [])),
  };
}

function shares(lines: Annotations["heat"], total: number): Annotations["labels"] {
  return lines
    .filter(({ work }) => work >= LEAST_LABELLED * total)
    .map(({ line, work }) => ({ line, text: `${share(work, total)} of the work` }));
}

function byLine(findings: Finding[]): [number, Finding[]][] {
  const lines = new Map<number, Finding[]>();
  for (const finding of findings) {
    const onLine = lines.get(finding.line) ?? [];
    onLine.push(finding);
    lines.set(finding.line, onLine);
  }
  return [...lines];
}

function after(contentText: string): vscode.DecorationInstanceRenderOptions {
  return { after: { contentText } };
}

function explanation({ message, advice }: Finding): vscode.MarkdownString {
  const markdown = new vscode.MarkdownString();
  `${message} ${advice}`.split("`").forEach((piece, position) => {
    if (position % 2 === 0) {
      markdown.appendText(piece);
    } else {
      markdown.appendMarkdown(`\`${piece}\``);
    }
  });
  return markdown;
}
