// Cuts a large graph into parts that are quick to lay out and small enough to read.
import type { Edge, Graph } from "./data";

const MAX_NODES = 40;
const MAX_EDGES = 80;

/** The nodes from `start` up to `end`, and the edges among them. */
export interface Part {
  start: number;
  end: number;
  edges: Edge[];
}

export function partsOf(graph: Graph): Part[] {
  const byLaterEnd = graph.nodes.map((): Edge[] => []);
  for (const edge of graph.edges) {
    byLaterEnd[Math.max(edge.from, edge.to)]?.push(edge);
  }
  const parts: Part[] = [];
  byLaterEnd.forEach((edges, node) => {
    const from = (start: number): Edge[] => edges.filter((edge) => Math.min(edge.from, edge.to) >= start);
    const last = parts.at(-1);
    const joined = last ? [...last.edges, ...from(last.start)] : [];
    if (last && node - last.start < MAX_NODES && joined.length <= MAX_EDGES) {
      Object.assign(last, { end: node + 1, edges: joined });
    } else {
      parts.push({ start: node, end: node + 1, edges: from(node) });
    }
  });
  return parts;
}
