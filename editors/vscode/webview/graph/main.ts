// The page of Show Graph: a toolbar, the picture of one part of the graph, and the details of the selected node.
import { html } from "../dom";
import { choose, onData, reveal } from "../host";
import type { Graph, GraphNode, Shown } from "./data";
import { details } from "./details";
import { layOut } from "./layout";
import { type Part, partsOf } from "./parts";
import { Picture } from "./picture";
import { button, dropdown, partName, summary } from "./toolbar";

const ZOOM_STEP = 1.25;
/** A picture is not shrunk beyond this unless the user asks, since its text could not be read. */
const LEAST_READABLE_SCALE = 0.85;

class Page {
  private readonly parts: Part[];
  private readonly partChoice: HTMLSelectElement;
  private readonly canvas = html("main");
  private readonly details = html("section", { "aria-label": "Details" });
  private drawn: { part: Part; picture: Picture } | undefined;
  private selected = 0;
  private scale = 1;

  private readonly keys: Record<string, () => void> = {
    ArrowDown: () => {
      this.select(this.selected + 1);
    },
    ArrowUp: () => {
      this.select(this.selected - 1);
    },
    ArrowLeft: () => {
      this.select(
        this.graph.edges.findLast((edge) => edge.to === this.selected && edge.from < edge.to)?.from,
      );
    },
    ArrowRight: () => {
      this.select(this.graph.edges.find((edge) => edge.from === this.selected && edge.from < edge.to)?.to);
    },
    PageDown: () => {
      this.select(this.drawn?.part.end);
    },
    PageUp: () => {
      this.select(this.drawn && this.drawn.part.start - 1);
    },
    Home: () => {
      this.select(0);
    },
    End: () => {
      this.select(this.graph.nodes.length - 1);
    },
    Enter: () => {
      this.open(this.selected);
    },
    "+": () => {
      this.zoom(this.scale * ZOOM_STEP);
    },
    "-": () => {
      this.zoom(this.scale / ZOOM_STEP);
    },
    "0": () => {
      this.zoom(this.fittingScale());
    },
  };

  constructor(private readonly graph: Graph) {
    const { functions } = graph;
    this.parts = partsOf(graph);
    const partNames = this.parts.map((part, index) => partName(graph, part, index, this.parts));
    this.partChoice = dropdown("Part", partNames, 0, (index) => {
      this.select(this.parts[index]?.start);
    });
    const toolbar = html("header", {}, [
      dropdown("Function", functions, functions.indexOf(graph.function), (index) => {
        choose(functions[index] ?? graph.function);
      }),
      this.partChoice,
      summary(graph),
      button("−", "Zoom out (-)", () => this.keys["-"]?.()),
      button("+", "Zoom in (+)", () => this.keys["+"]?.()),
      button("Fit", "Fit the picture (0)", () => this.keys["0"]?.()),
    ]);
    this.canvas.addEventListener("keydown", (event) => {
      const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : this.keys[event.key];
      if (action) {
        event.preventDefault();
        action();
      }
    });
    document.body.replaceChildren(toolbar, this.canvas, this.details);
  }

  select(id = this.selected): void {
    const node = this.graph.nodes[id];
    const part = this.parts.find(({ end }) => id < end);
    if (node && part) {
      this.selected = id;
      this.details.replaceChildren(
        ...details(this.graph, id, node, (other) => {
          this.select(other);
        }),
      );
      this.details.scrollTop = 0;
      this.pictureOf(part).select(id);
    }
  }

  private open(id: number): void {
    this.select(id);
    revealIfKnown(this.graph.nodes[id]?.line ?? null);
  }

  private pictureOf(part: Part): Picture {
    if (this.drawn?.part !== part) {
      const picture = new Picture(layOut(this.graph, part), {
        node: (id) => {
          this.open(id);
        },
        line: revealIfKnown,
      });
      this.drawn = { part, picture };
      this.partChoice.selectedIndex = this.parts.indexOf(part);
      this.canvas.replaceChildren(picture.element);
      this.zoom(Math.max(LEAST_READABLE_SCALE, this.fittingScale()));
    }
    return this.drawn.picture;
  }

  private fittingScale(): number {
    const { width, height } = this.drawn?.picture.layout ?? { width: 1, height: 1 };
    return Math.min(1, this.canvas.clientWidth / width, this.canvas.clientHeight / height);
  }

  private zoom(scale: number): void {
    this.scale = scale;
    this.drawn?.picture.scale(scale);
    this.drawn?.picture.select(this.selected);
  }
}

function revealIfKnown(line: number | null): void {
  if (line !== null) {
    reveal(line);
  }
}

/** The node whose statement starts last, at or before the line. */
function nodeAt(nodes: GraphNode[], line: number): number {
  const starts = nodes.map((node) =>
    Math.max(...[node, ...node.origins].map((it) => (it.line !== null && it.line <= line ? it.line : -1))),
  );
  return starts.indexOf(starts.reduce((a, b) => Math.max(a, b)));
}

onData(({ graph, cursorLine }: Shown) => {
  new Page(graph).select(nodeAt(graph.nodes, cursorLine));
});
