import type * as vscode from "vscode";

// All must agree with `contributes.languages` in package.json.
export const LANGUAGE_ID = "futhark-ir";
export const LANGUAGE_NAME = "Futhark IR";
export const ASSEMBLY_LANGUAGE_ID = "futhark-ir-assembly";

/** What each holds, by the name that follows `.fut_` in a file's extension. */
export const REPRESENTATIONS = {
  soacs: "Maps, reductions and scans",
  seq: "Sequential loops",
  mc: "Multicore kernels",
  gpu: "GPU kernels",
  seq_mem: "Sequential loops, with memory",
  mc_mem: "Multicore kernels, with memory",
  gpu_mem: "GPU kernels, with memory",
};

/** Other schemes hold old versions of a file, whose errors do not belong among the problems. */
export const SERVED_SCHEMES = ["file", "untitled"];

export function isServed(document: vscode.TextDocument): boolean {
  return document.languageId === LANGUAGE_ID && SERVED_SCHEMES.includes(document.uri.scheme);
}
