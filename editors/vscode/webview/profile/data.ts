// What the server says of a profile. docs/profile.md explains the fields. Lines count from 1.

export interface Profiled {
  profile: Profile;
  marks: Finding[];
  /** The address of each source file that was found, by its path in the provenance. */
  sources: Record<string, string>;
}

/** What the page is given. */
export interface Shown extends Omit<Profiled, "marks"> {
  heading: string;
}

export interface Profile extends Cost {
  note: string;
  representation: string;
  depth: number;
  peak_bytes: number;
  bytes_manifested: number;
  findings: Finding[];
  kernels: Kernel[];
  thresholds: Threshold[];
  accesses: Access[];
  allocations: Statement[];
  copies: Statement[];
  synchronisations: Statement[];
  source_lines: (SourceLine & Cost)[];
  lines: ({ line: number } & Cost)[];
  blocks: Block[];
  blocks_left_out: number;
}

export interface Cost {
  work: number;
  launches: number;
  bytes_allocated: number;
  bytes_copied: number;
  host_reads: number;
}

export interface SourceLine {
  file: string;
  line: number;
}

export interface Site {
  line: number;
  source: SourceLine | null;
}

export interface Finding extends Site {
  kind: string;
  /** Backticks stand around code. */
  message: string;
  advice: string;
}

export interface Named extends Site {
  name: string | null;
  operation: string;
}

export interface Statement extends Named, Cost {
  runs: number;
}

export interface Kernel extends Named {
  launches: number;
  threads: number;
  work: number;
}

export interface Threshold extends Site {
  name: string;
  setting: number;
  least: number;
  greatest: number;
  taken: number;
  not_taken: number;
}

export interface Access extends Site {
  array: string;
  write: boolean;
  space: string | null;
  count: number;
  kind: string;
  stride: number | null;
  varies: boolean;
  uncoalesced: boolean;
}

export interface Block extends Site {
  name: string;
  bytes: number;
  start: number;
  end: number | null;
}

export function isGpu({ representation }: Profile): boolean {
  return representation.startsWith("gpu");
}
