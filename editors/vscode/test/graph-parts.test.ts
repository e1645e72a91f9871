import assert from "node:assert/strict";
import { it } from "node:test";
import type { Edge, Graph, GraphNode } from "../webview/graph/data";
import { partsOf } from "../webview/graph/parts";

/** Each node uses the given number of nodes before it. */
function chain(length: number, reach: number): Graph {
  const node: GraphNode = {
    kind: "parallel",
    operation: "map",
    name: "",
    detail: "",
    line: 0,
    group: null,
    origins: [],
  };
  const nodes = Array.from({ length }, () => node);
  const edges: Edge[] = [];
  for (let to = 0; to < length; to++) {
    for (let from = Math.max(0, to - reach); from < to; from++) {
      edges.push({ from, to, variables: [], scalar: false, through: [], obstacles: [], remark: null });
    }
  }
  return { function: "f", functions: ["f"], optimised: true, nodes, edges, groups: [] };
}

it("cuts a graph where a part has enough nodes or enough edges", () => {
  const cut = (graph: Graph): number[][] =>
    partsOf(graph).map(({ start, end, edges }) => [start, end, edges.length]);
  assert.deepEqual(cut(chain(3, 1)), [[0, 3, 2]]);
  assert.deepEqual(cut(chain(50, 1)), [
    [0, 40, 39],
    [40, 50, 9],
  ]);
  assert.deepEqual(cut(chain(20, 20)), [
    [0, 13, 78],
    [13, 20, 21],
  ]);
});
