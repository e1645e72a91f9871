// The pipelines of the Futhark compiler.
import * as vscode from "vscode";
import { pick } from "./pick";

const PIPELINES = Object.entries({
  soacs: "Straight from the source, not optimised",
  standard: "Inlined, simplified and fused",
  seq: "Sequential loops",
  "seq-mem": "Sequential loops, with memory, as for futhark c",
  mc: "Multicore kernels",
  "mc-mem": "Multicore kernels, with memory, as for futhark multicore",
  gpu: "GPU kernels",
  "gpu-mem": "GPU kernels, with memory, as for futhark opencl, cuda and hip",
}).map(([label, description]) => ({ label, description }));

export interface PipelineQuestion {
  title: string;
  placeholder: string;
  /** The key under which the answer is remembered, and the answer before there is one. */
  memory: [string, string];
  /** Whether the pipeline must have passes. */
  needsPasses: boolean;
}

export async function choosePipeline(state: vscode.Memento, question: PipelineQuestion): Promise<string> {
  const { title, placeholder, memory, needsPasses } = question;
  const last = state.get(...memory);
  const items = PIPELINES.slice(needsPasses ? 1 : 0);
  const choice = await pick({ title, placeholder, items, isPreferred: ({ label }) => label === last });
  if (!choice) {
    throw new vscode.CancellationError();
  }
  await state.update(memory[0], choice.label);
  return choice.label;
}
