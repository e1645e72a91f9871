// What a page may ask of the extension.

export type Request = { kind: "data" } | { kind: "choose"; choice: string } | Reveal;

export interface Reveal {
  kind: "reveal";
  /** Counted from 0. */
  line: number;
  /** Without it, the dump that the panel is about. */
  uri?: string | undefined;
}
