// Links to the lines of the dump and of its sources.
import { type Child, html, link } from "../dom";
import { reveal } from "../host";
import type { Shown, SourceLine } from "./data";

export function lineLink(line: number, text = String(line)): HTMLElement {
  return link([text], () => {
    reveal(line - 1);
  });
}

/** Plain text if the file was not found. */
export function sourceLink({ sources }: Shown, { file, line }: SourceLine): Child {
  const text = html("span", { title: file }, [`${file.replace(/.*[/\\]/, "")}:${line}`]);
  if (!Object.hasOwn(sources, file)) {
    return text;
  }
  return link([text], () => {
    reveal(line - 1, sources[file]);
  });
}
