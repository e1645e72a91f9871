// Draws a layout as SVG.
import { svg } from "../dom";
import type { Edge } from "./data";
import { type Line, title } from "./labels";
import { type Box, CHARACTER_WIDTH, type Layout, LINE_HEIGHT, PADDING, type Point } from "./layout";

export interface Clicks {
  node(id: number): void;
  line(line: number | null): void;
}

export class Picture {
  readonly element: SVGSVGElement;
  private readonly nodes = new Map<number, SVGGElement>();
  private readonly edges = new Map<Edge, SVGGElement>();

  constructor(
    readonly layout: Layout,
    clicks: Clicks,
  ) {
    const frames = layout.groups.map(({ box }) => svg("g", { class: "frame" }, [rectangle(box, 4)]));
    const frameLabels = layout.groups.map(({ group, box }) => {
      const label = svg("g", { class: "frame-label" }, [
        svg("title", {}, [group.label]),
        text(box, fitted(box), PADDING / 2),
      ]);
      label.addEventListener("click", () => {
        clicks.line(group.line);
      });
      return label;
    });
    for (const { edge, box } of layout.edges) {
      const path = svg("path", { d: curve(box.points), "marker-end": "url(#arrow)" });
      const element = svg("g", { class: "edge" }, [path, text(box, box.lines, 0)]);
      element.classList.toggle("scalar", edge.scalar);
      element.classList.toggle("refused", edge.obstacles.length > 0);
      element.addEventListener("click", () => {
        clicks.node(edge.from);
      });
      this.edges.set(edge, element);
    }
    for (const { id, node, box } of layout.nodes) {
      const attributes = {
        class: `node ${node.kind}`,
        role: "option",
        tabindex: -1,
        "aria-label": title(node),
      };
      const radius = ["parameter", "results"].includes(node.kind) ? 12 : 2;
      const element = svg("g", attributes, [rectangle(box, radius), text(box, box.lines, PADDING)]);
      element.classList.toggle("fused", node.origins.length > 1);
      element.addEventListener("click", () => {
        clicks.node(id);
      });
      this.nodes.set(id, element);
    }
    const viewBox = `0 0 ${layout.width} ${layout.height}`;
    this.element = svg("svg", { viewBox, role: "listbox", "aria-label": "Nodes" }, [
      arrowhead(),
      ...frames,
      ...this.edges.values(),
      ...frameLabels,
      ...this.nodes.values(),
    ]);
  }

  /** Marks the node and its edges, and gives it the focus. */
  select(selected: number): void {
    for (const [id, element] of this.nodes) {
      element.setAttribute("aria-selected", String(id === selected));
      element.tabIndex = id === selected ? 0 : -1;
    }
    for (const [edge, element] of this.edges) {
      element.classList.toggle("selected", edge.from === selected || edge.to === selected);
    }
    this.nodes.get(selected)?.focus({ preventScroll: true });
    this.nodes.get(selected)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  scale(factor: number): void {
    this.element.setAttribute("width", String(this.layout.width * factor));
    this.element.setAttribute("height", String(this.layout.height * factor));
  }
}

function rectangle({ x, y, width, height }: Box, radius: number): SVGRectElement {
  return svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: radius });
}

function text(box: Box, lines: Line[], padding: number): SVGTextElement {
  const [x, top] = [box.x - box.width / 2 + padding, box.y - box.height / 2 + padding];
  const spans = lines.map(({ text, style }, row) =>
    svg("tspan", { x, y: top + (row + 0.75) * LINE_HEIGHT, class: style }, [text]),
  );
  return svg("text", {}, spans);
}

/** Dagre sizes a group for its nodes alone. */
function fitted({ lines, width }: Box): Line[] {
  const columns = Math.floor((width - PADDING) / CHARACTER_WIDTH);
  return lines.map((line) =>
    line.text.length > columns ? { ...line, text: `${line.text.slice(0, columns - 1)}…` } : line,
  );
}

/** From the first point to the last, rounding off those between. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) {
      return `${index === 0 ? "M" : "L"} ${x} ${y}`;
    }
    return `Q ${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return steps.join(" ");
}

function arrowhead(): SVGMarkerElement {
  const size = { markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  return svg("marker", { id: "arrow", refX: 8, refY: 4, orient: "auto", ...size }, [
    svg("path", { d: "M 0 0 L 8 4 L 0 8 Z" }),
  ]);
}
