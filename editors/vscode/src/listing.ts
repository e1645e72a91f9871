// Optimised IR as the server gives it.

export const LISTING_COMMAND = "futhark-ir.optimised";

/** A first and a last line, counted from 0. */
export type Lines = [number, number];

export interface Link {
  source: Lines;
  output: Lines[];
}

export interface Listing {
  /** Of the source. */
  version: number;
  text: string;
  links: Link[];
}
