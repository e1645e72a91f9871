// All that is known of the selected node, as text with links.
import { type Child, html, link } from "../dom";
import { reveal } from "../host";
import { type Edge, type Graph, type GraphNode, groupsAround } from "./data";
import { title } from "./labels";

/** `select` goes to a node, which may be in another part of the graph. */
export function details(graph: Graph, id: number, node: GraphNode, select: (id: number) => void): Child[] {
  const neighbour = (edge: Edge, other: number): Child[] => {
    const label = graph.nodes[other];
    const follow = (): void => {
      select(other);
    };
    return [link([label ? title(label) : ""], follow), ...described(edge, graph.nodes[edge.from])];
  };
  const origins = node.origins.map(({ operation, name, line, provenance }) => [
    html("code", {}, [`${operation} ${name}`]),
    ...at(line),
    provenance === null ? "" : ` (${provenance})`,
  ]);
  const groups = groupsAround(graph, node).map(([, { label, line }]) => [
    html("code", {}, [label]),
    ...at(line),
  ]);
  const inputs = graph.edges.filter((edge) => edge.to === id).map((edge) => neighbour(edge, edge.from));
  const users = graph.edges.filter((edge) => edge.from === id).map((edge) => neighbour(edge, edge.to));
  return [
    html("h2", {}, [html("code", {}, [`${title(node)} ${node.detail}`]), ...at(node.line)]),
    html("dl", {}, [
      ...list(origins.length > 1 ? "Fused from" : "From", origins),
      ...list("Uses", inputs),
      ...list("Used by", users),
      ...list("Inside", groups),
    ]),
  ];
}

function described(
  { from, to, variables, scalar, through, obstacles, remark }: Edge,
  producer: GraphNode | undefined,
): Child[] {
  const names = variables.join(", ");
  const notes = [
    scalar ? ", as a scalar" : "",
    through.length > 0 ? `, through ${through.join(", ")}` : "",
    to <= from ? ", to the next iteration" : "",
  ];
  return [
    ...(names === producer?.name ? [] : [": ", html("code", {}, [names])]),
    notes.join(""),
    ...obstacles.map((obstacle) => html("div", { class: "obstacle" }, [obstacle])),
    remark === null ? "" : html("div", { class: "faint" }, [remark]),
  ];
}

function at(line: number | null): Child[] {
  if (line === null) {
    return [];
  }
  const follow = (): void => {
    reveal(line);
  };
  return [" at ", link([`line ${line + 1}`], follow)];
}

function list(heading: string, items: Child[][]): Child[] {
  const entries = items.map((item) => html("dd", {}, item));
  return items.length > 0 ? [html("dt", { class: "faint" }, [heading]), ...entries] : [];
}
