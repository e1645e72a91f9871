// Optimised IR as the server gives it.

export const LISTING_COMMAND = "futhark-ir.optimised";

/** A first and a last line, counted from 0. */
export type Lines = [number, number];

export interface Link {
  source: Lines;
  output: Lines[];
  /** The source is an inlined call or a removed function's name, and the output is all that came through it. */
  indirect?: boolean;
  /** The source is only left as part of another statement. */
  merged?: boolean;
}

export interface Listing {
  /** Of the source. */
  version: number;
  text: string;
  links: Link[];
}
