// The chart of memory: the bytes that are held as the run goes on, and below that the lives of the blocks.
import { axisBottom, axisLeft } from "d3-axis";
import { scaleBand, type ScaleLinear, scaleLinear, scaleSqrt } from "d3-scale";
import { select } from "d3-selection";
import { area, curveStepAfter } from "d3-shape";
import { html, svg } from "../dom";
import { reveal } from "../host";
import type { Block, Profile } from "./data";
import { Paging } from "./paging";
import { bytes, count } from "./units";

const MARGIN = { left: 120, right: 64, top: 8, bottom: 22 };
const [TOTAL_HEIGHT, ROW_HEIGHT, GAP] = [60, 20, 8];
const LEAST_WIDTH = 300;
const LONGEST_LABEL = 16;
const PIXELS_FOR_A_TICK = 70;

type Scale = ScaleLinear<number, number>;

/** The blocks that one variable has stood for. */
interface Row {
  first: Block;
  blocks: Block[];
  largest: number;
}

export function memoryChart({ blocks, blocks_left_out: leftOut }: Profile): HTMLElement {
  const rows = rowsOf(blocks);
  const frame = html("div", { class: "chart" });
  const draw = (): void => {
    frame.replaceChildren(chart(blocks, paging.shown(rows), Math.max(frame.clientWidth, LEAST_WIDTH)));
  };
  const paging: Paging = new Paging(rows.length, (first) => {
    draw();
    frame.querySelectorAll<SVGElement>(".row")[first]?.focus();
  });
  new ResizeObserver(() => {
    if (frame.querySelector("svg")?.width.baseVal.value !== Math.max(frame.clientWidth, LEAST_WIDTH)) {
      draw();
    }
  }).observe(frame);
  const caption =
    "Each bar is the life of a block, and thicker for a larger one. Time counts allocations and frees." +
    (leftOut > 0 ? ` The last ${count(leftOut)} allocations are left out.` : "");
  return html("div", {}, [html("p", { class: "faint" }, [caption]), frame, paging.footer]);
}

/** With the largest block first. */
function rowsOf(blocks: Block[]): Row[] {
  const rows = new Map<string, Row>();
  for (const block of blocks) {
    const key = `${block.line} ${block.name}`;
    const row = rows.get(key) ?? { first: block, blocks: [], largest: 0 };
    row.blocks.push(block);
    row.largest = Math.max(row.largest, block.bytes);
    rows.set(key, row);
  }
  return [...rows.values()].sort((a, b) => b.largest - a.largest);
}

function chart(blocks: Block[], rows: Row[], width: number): SVGSVGElement {
  const end = timeAtEnd(blocks);
  const time = scaleLinear([0, end], [MARGIN.left, width - MARGIN.right]).clamp(true);
  const top = MARGIN.top + TOTAL_HEIGHT + GAP;
  const bottom = top + rows.length * ROW_HEIGHT;
  const band = scaleBand(rows.keys(), [top, bottom]);
  const thickness = scaleSqrt([0, Math.max(rows[0]?.largest ?? 0, 1)], [2, ROW_HEIGHT - 4]);
  const ticks = time.ticks((width - MARGIN.left - MARGIN.right) / PIXELS_FOR_A_TICK).filter(Number.isInteger);
  const axis = svg("g", { transform: `translate(0, ${bottom})` });
  select(axis).call(axisBottom<number>(time).tickValues(ticks).tickFormat(count));
  return svg("svg", { width, height: bottom + MARGIN.bottom, role: "group", "aria-label": "Memory" }, [
    total(blocks, time, end),
    ...rows.map((row, position) => {
      const element = lives(row, time, thickness, width);
      element.setAttribute("transform", `translate(0, ${band(position) ?? 0})`);
      return element;
    }),
    axis,
  ]);
}

/** The first time at which none of these blocks starts or ends: the end of the run, or an allocation that was left out. */
function timeAtEnd(blocks: Block[]): number {
  const times = new Set(blocks.flatMap(({ start, end }) => [start, end]));
  let end = 0;
  while (times.has(end)) {
    end++;
  }
  return end;
}

function total(blocks: Block[], time: Scale, end: number): SVGElement {
  const changes = new Map(
    blocks.flatMap((it) => [[it.start, it.bytes] as const, [it.end, -it.bytes] as const]),
  );
  let sum = 0;
  const held = Array.from({ length: end + 1 }, (_, moment) => (sum += changes.get(moment) ?? 0));
  const peak = held.reduce((a, b) => Math.max(a, b), 1);
  const size = scaleLinear([0, peak], [MARGIN.top + TOTAL_HEIGHT, MARGIN.top]);
  const outline = area<number>((_, moment) => time(moment), size(0), size).curve(curveStepAfter);
  const axis = svg("g", { transform: `translate(${MARGIN.left}, 0)` });
  select(axis).call(axisLeft<number>(size).tickValues([0, peak]).tickFormat(bytes));
  return svg("g", {}, [
    svg("path", { class: "held", d: outline(held) ?? "" }),
    svg("text", { y: MARGIN.top + TOTAL_HEIGHT / 2 }, ["all blocks"]),
    axis,
  ]);
}

function lives(
  { first, blocks, largest }: Row,
  time: Scale,
  thickness: (bytes: number) => number,
  width: number,
): SVGElement {
  const middle = ROW_HEIGHT / 2;
  const sizes =
    blocks.length === 1 ? bytes(largest) : `${count(blocks.length)} blocks of up to ${bytes(largest)}`;
  const description = `${first.name}, line ${first.line}: ${sizes}`;
  const bars = blocks.map((block) => {
    const [x, height] = [time(block.start), thickness(block.bytes)];
    const length = Math.max(time(block.end ?? Number.MAX_SAFE_INTEGER) - x, 1);
    return svg("rect", { class: "life", x, y: middle - height / 2, width: length, height });
  });
  const element = svg("g", { class: "row", tabindex: 0, role: "link", "aria-label": description }, [
    svg("title", {}, [description]),
    svg("rect", { class: "band", width, height: ROW_HEIGHT }),
    svg("text", { class: "label", y: middle }, [shortened(first.name)]),
    ...bars,
    svg("text", { x: width, y: middle, "text-anchor": "end" }, [bytes(largest)]),
  ]);
  element.addEventListener("click", () => {
    reveal(first.line - 1);
  });
  element.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") {
      reveal(first.line - 1);
    }
  });
  return element;
}

/** Keeps the end, since the tag tells names apart. */
function shortened(name: string): string {
  const letters = Array.from(name);
  return letters.length > LONGEST_LABEL ? `…${letters.slice(1 - LONGEST_LABEL).join("")}` : name;
}
