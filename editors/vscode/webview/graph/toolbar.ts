// The row above the picture.
import { html } from "../dom";
import type { Graph } from "./data";
import type { Part } from "./parts";

export function dropdown(
  name: string,
  options: string[],
  chosen: number,
  choose: (index: number) => void,
): HTMLSelectElement {
  const select = html(
    "select",
    { "aria-label": name },
    options.map((option) => html("option", {}, [option])),
  );
  select.selectedIndex = chosen;
  select.hidden = options.length < 2;
  select.addEventListener("change", () => {
    choose(select.selectedIndex);
  });
  return select;
}

export function button(text: string, name: string, press: () => void): HTMLButtonElement {
  const element = html("button", { title: name, "aria-label": name }, [text]);
  element.addEventListener("click", press);
  return element;
}

export function partName(graph: Graph, part: Part, index: number, parts: Part[]): string {
  const line = graph.nodes[part.start]?.line ?? null;
  return `Part ${index + 1} of ${parts.length}${line === null ? "" : `, line ${line + 1}`}`;
}

export function summary({ function: name, functions, nodes, optimised }: Graph): HTMLElement {
  const count = nodes.filter((node) => node.kind === "parallel").length;
  const noun = `${optimised ? "SOAC" : "kernel"}${count === 1 ? "" : "s"}`;
  const text = `${count} ${noun} ${optimised ? "after optimisation" : "as written"}`;
  return html("span", { class: "summary faint" }, [functions.length > 1 ? text : `${name}: ${text}`]);
}
