// A graph as the server gives it. Lines count from 0, and nodes and groups are known by their positions.

export interface Shown {
  graph: Graph;
  cursorLine: number;
}

export interface Graph {
  function: string;
  functions: string[];
  optimised: boolean;
  nodes: GraphNode[];
  edges: Edge[];
  groups: Group[];
}

export interface GraphNode {
  kind: "parameter" | "parallel" | "copy" | "call" | "results";
  operation: string;
  name: string;
  detail: string;
  line: number | null;
  group: number | null;
  origins: Origin[];
}

export interface Origin {
  operation: string;
  name: string;
  line: number;
  provenance: string | null;
}

export interface Edge {
  from: number;
  to: number;
  variables: string[];
  scalar: boolean;
  through: string[];
  obstacles: string[];
  remark: string | null;
}

export interface Group {
  label: string;
  line: number | null;
  parent: number | null;
}

/** The groups that hold a node, the outermost first. */
export function groupsAround(graph: Graph, node: GraphNode): [number, Group][] {
  const groups: [number, Group][] = [];
  let id = node.group;
  for (let group; id !== null && (group = graph.groups[id]); id = group.parent) {
    groups.unshift([id, group]);
  }
  return groups;
}
