// A page's end of the connection to src/panel.ts.
import type { Request } from "./requests";

const extension = acquireVsCodeApi();

/** Calls `draw` with the panel's data, at the start and whenever it is replaced. */
export function onData(draw: (data: never) => void): void {
  window.addEventListener("message", (event) => {
    draw(event.data as never);
  });
  // What was posted before the page had loaded may be lost.
  send({ kind: "data" });
}

/** Shows a line, counted from 0, of the panel's dump or of another file. */
export function reveal(line: number, uri?: string): void {
  send({ kind: "reveal", line, uri });
}

/** Asks for other data, such as that of another function. */
export function choose(choice: string): void {
  send({ kind: "choose", choice });
}

function send(request: Request): void {
  extension.postMessage(request);
}
