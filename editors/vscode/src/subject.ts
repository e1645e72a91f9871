// The file and the pipeline that a command gives to the user's compiler.
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { baseName, chosenSource } from "./documents";
import { LANGUAGE_ID } from "./language";
import { choosePipeline } from "./pipelines";

export interface Subject {
  source: vscode.Uri;
  /** For the server. */
  argument: { uri: string; pipeline: string };
}

/** The compiler reads a `.fut` file from disk, so that is saved first. */
export async function chooseSubject(
  client: LanguageClient,
  state: vscode.Memento,
  title: string,
  clicked: unknown,
): Promise<Subject> {
  const source = chosenSource(clicked);
  const document = await vscode.workspace.openTextDocument(source);
  const isSource = source.path.endsWith(".fut");
  if (!isSource && document.languageId !== LANGUAGE_ID) {
    throw new Error(`${baseName(source)} is neither a .fut file nor a dump`);
  }
  const pipeline = await choosePipeline(state, {
    title,
    placeholder: "Choose the compiler's pipeline",
    memory: ["pipelineOfPasses", "gpu-mem"],
    needsPasses: true,
  });
  if (isSource && document.isDirty && !(await document.save())) {
    throw new Error(`${baseName(source)} was not saved`);
  }
  return { source, argument: { uri: client.code2ProtocolConverter.asUri(source), pipeline } };
}
