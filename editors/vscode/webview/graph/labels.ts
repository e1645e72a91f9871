// The lines of text in the picture. They are kept short, since the details show everything.
import type { Edge, GraphNode, Group, Origin } from "./data";

const MAX_COLUMNS = 34;
const MAX_ORIGINS = 5;

export interface Line {
  text: string;
  style: "strong" | "plain" | "faint" | "obstacle";
}

export function title(node: GraphNode): string {
  return `${node.operation} ${node.name}`.trim();
}

export function nodeLabel(node: GraphNode): Line[] {
  const { operation, detail, name, origins } = node;
  const listed = origins.length > MAX_ORIGINS ? origins.slice(0, MAX_ORIGINS - 1) : origins;
  const omitted = origins.length - listed.length;
  const [heading, subheading] = node.kind === "parameter" ? [name, detail] : [`${operation} ${detail}`, name];
  return [
    ...lines("strong", heading.trim()),
    ...lines("plain", subheading),
    ...lines("faint", ...listed.map(originLabel), omitted > 0 ? `and ${omitted} more` : ""),
  ];
}

/** A variable that its node is named after is left out. */
export function edgeLabel({ variables, through, obstacles }: Edge, from: GraphNode | undefined): Line[] {
  const [first = "", ...others] = variables;
  const names = others.length > 0 ? `${first} +${others.length}` : first === from?.name ? "" : first;
  const views = through.filter((operation) => !["loop", "if", "match"].includes(operation));
  return [
    ...lines("plain", names),
    ...lines("faint", views.length > 0 ? `through ${views.join(", ")}` : ""),
    ...lines("obstacle", ...obstacles.flatMap(wrapped)),
  ];
}

export function groupLabel(group: Group): Line[] {
  return lines("faint", group.label);
}

function originLabel({ operation, provenance, line }: Origin): string {
  return `from ${operation}, ${provenance?.replace(/^.*\//, "") ?? `line ${line + 1}`}`;
}

function lines(style: Line["style"], ...texts: string[]): Line[] {
  return texts.filter((text) => text !== "").map((text) => ({ style, text: shortened(text) }));
}

/** The end of a name is its tag, so the middle goes. */
function shortened(text: string): string {
  const characters = Array.from(text.replace(/\s+/g, " "));
  if (characters.length > MAX_COLUMNS) {
    characters.splice(MAX_COLUMNS / 2, characters.length - MAX_COLUMNS + 1, "…");
  }
  return characters.join("");
}

function wrapped(text: string): string[] {
  return text.match(new RegExp(`\\S.{0,${MAX_COLUMNS - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
}
