// Places one part of a graph, with dagre.
import * as dagre from "@dagrejs/dagre";
import { type Edge, type Graph, type GraphNode, type Group, groupsAround } from "./data";
import { edgeLabel, groupLabel, type Line, nodeLabel } from "./labels";
import type { Part } from "./parts";

/** These agree with the font in main.css. */
export const LINE_HEIGHT = 15;
export const CHARACTER_WIDTH = 6.7;
export const PADDING = 6;

export interface Point {
  x: number;
  y: number;
}

/** The point is its centre. */
export interface Box extends Point {
  width: number;
  height: number;
  lines: Line[];
}

export interface Layout {
  width: number;
  height: number;
  nodes: { id: number; node: GraphNode; box: Box }[];
  edges: { edge: Edge; box: Box & { points: Point[] } }[];
  /** Each comes after its parent. */
  groups: { group: Group; box: Box }[];
}

/** Dagre writes the positions into the boxes that it is given. */
export function layOut(graph: Graph, part: Part): Layout {
  const size = { width: 0, height: 0, ranksep: 44, nodesep: 24, edgesep: 14, marginx: 20, marginy: 12 };
  const drawing = new dagre.graphlib.Graph<dagre.GraphLabel, dagre.NodeLabel, dagre.EdgeLabel>({
    compound: true,
  });
  drawing.setGraph(size);
  const groups = new Map<number, Layout["groups"][number]>();
  const nodes = graph.nodes.slice(part.start, part.end).map((node, offset) => {
    const [id, box] = [part.start + offset, boxAround(nodeLabel(node), PADDING)];
    let parent: string | undefined;
    for (const [groupId, group] of groupsAround(graph, node)) {
      if (!groups.has(groupId)) {
        const box = boxAround(groupLabel(group), 0);
        groups.set(groupId, { group, box });
        drawing.setNode(`group ${groupId}`, box).setParent(`group ${groupId}`, parent);
      }
      parent = `group ${groupId}`;
    }
    drawing.setNode(String(id), box).setParent(String(id), parent);
    return { id, node, box };
  });
  // Dagre misplaces an edge from a node to itself when the node is in a group.
  const between = part.edges.filter((edge) => edge.from !== edge.to);
  const edges: Layout["edges"] = between.map((edge) => {
    const box = { ...boxAround(edgeLabel(edge, graph.nodes[edge.from]), 0), points: [] };
    drawing.setEdge(String(edge.from), String(edge.to), box);
    return { edge, box };
  });
  dagre.layout(drawing);
  for (const { id, box } of nodes) {
    const edge = part.edges.find(({ from, to }) => from === id && to === id);
    edges.push(...(edge ? [{ edge, box: { ...boxAround([], 0), points: ear(box) } }] : []));
  }
  return { width: size.width, height: size.height, nodes, edges, groups: [...groups.values()] };
}

function boxAround(lines: Line[], padding: number): Box & Record<string, unknown> {
  const columns = Math.max(0, ...lines.map((line) => line.text.length));
  const [width, height] = [columns * CHARACTER_WIDTH, lines.length * LINE_HEIGHT];
  return { x: 0, y: 0, width: width + 2 * padding, height: height + 2 * padding, lines };
}

/** Leaves the right side of the box and comes back, within the gap to its neighbour. */
function ear({ x, y, width }: Box): Point[] {
  const [side, reach, spread] = [x + width / 2, 18, 9];
  return [
    { x: side, y: y + spread },
    { x: side + reach, y: y + spread },
    { x: side + reach, y: y - spread },
    { x: side, y: y - spread },
  ];
}
