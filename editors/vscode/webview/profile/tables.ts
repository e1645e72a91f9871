// The columns of each table.
import { type Child, html } from "../dom";
import {
  type Access,
  type Cost,
  isGpu,
  type Named,
  type Shown,
  type Site,
  type Statement,
  type Threshold,
} from "./data";
import { lineLink, sourceLink } from "./links";
import { type Column, table } from "./table";
import { bytes, count, share } from "./units";

/** A title, and what stands under it unless there is nothing to show. */
export type Section = [string, HTMLElement | undefined];

const OPERATION = text<Named>("Kind", (row) => row.operation);
const RESULT = name<Named>("Result", (row) => row.name ?? "");

export function kernels(shown: Shown): Section {
  const { profile } = shown;
  const [title, launches, threads] = isGpu(profile)
    ? ["Kernels", "Launches", "Threads"]
    : ["SOACs and loops", "Runs", "Iterations"];
  return sited(shown, title, profile.kernels, [
    OPERATION,
    shareOf(profile.work),
    amount(launches, (row) => row.launches),
    amount(threads, (row) => row.threads),
    amount("Work", (row) => row.work),
    RESULT,
  ]);
}

export function thresholds(shown: Shown): Section {
  const compared = ({ least, greatest }: Threshold): string =>
    least === greatest ? count(least) : `${count(least)} to ${count(greatest)}`;
  return sited(shown, "Thresholds", shown.profile.thresholds, [
    name("Name", (row) => row.name),
    amount("Setting", (row) => row.setting),
    { title: "Value", value: (row) => row.greatest, cell: compared, isAmount: true },
    amount("True", (row) => row.taken),
    amount("False", (row) => row.not_taken),
  ]);
}

export function accesses(shown: Shown): Section {
  const kind = (row: Access): Child => html("span", { class: row.uncoalesced ? "warning" : "" }, [row.kind]);
  const stride = (row: Access): Child =>
    row.stride === null ? "" : (row.varies ? "~" : "") + count(row.stride);
  return sited(shown, "Accesses", shown.profile.accesses, [
    { title: "Kind", value: (row) => row.kind, cell: kind },
    { title: "Stride", value: (row) => Math.abs(row.stride ?? 0), cell: stride, isAmount: true },
    amount("Count", (row) => row.count),
    text("Access", (row) => (row.write ? "write" : "read")),
    name("Array", (row) => row.array),
    text("Memory", (row) => row.space ?? ""),
  ]);
}

export function statements(shown: Shown): Section[] {
  const { allocations, copies, synchronisations } = shown.profile;
  const runs = amount<Statement>("Runs", (row) => row.runs);
  const size = (of: keyof Cost): Column<Statement> => amount("Bytes", (row) => row[of], bytes);
  return [
    sited(shown, "Allocations", allocations, [OPERATION, runs, size("bytes_allocated"), RESULT]),
    sited(shown, "Copies", copies, [OPERATION, runs, size("bytes_copied"), RESULT]),
    sited(shown, "Reads by the host", synchronisations, [amount("Reads", (row) => row.host_reads), RESULT]),
  ];
}

export function sourceLines(shown: Shown): Section {
  const { profile } = shown;
  const optional = (title: string, of: keyof Cost, show: (value: number) => string): Column<Cost> =>
    amount(
      title,
      (row) => row[of],
      (value) => (value === 0 ? "" : show(value)),
    );
  return section("Source lines", profile.source_lines, [
    { title: "Source", value: (row) => `${row.file}:${row.line}`, cell: (row) => sourceLink(shown, row) },
    shareOf(profile.work),
    amount("Work", (row) => row.work),
    ...(isGpu(profile) ? [optional("Launches", "launches", count)] : []),
    optional("Allocated", "bytes_allocated", bytes),
    optional("Copied", "bytes_copied", bytes),
    optional("Host reads", "host_reads", count),
  ]);
}

function section<Row>(title: string, rows: Row[], columns: Column<Row>[]): Section {
  return [title, rows.length > 0 ? table(title, columns, rows) : undefined];
}

/** The columns stand between the line in the dump and that in the source. */
function sited<Row extends Site>(
  shown: Shown,
  title: string,
  rows: Row[],
  columns: Column<NoInfer<Row>>[],
): Section {
  return section(title, rows, [
    { title: "Line", value: (row) => row.line, cell: (row) => lineLink(row.line) },
    ...columns,
    {
      title: "Source",
      value: ({ source }) => (source ? `${source.file}:${source.line}` : ""),
      cell: ({ source }) => (source ? sourceLink(shown, source) : ""),
    },
  ]);
}

function text<Row>(title: string, value: (row: Row) => string): Column<Row> {
  return { title, value, cell: value };
}

function name<Row>(title: string, value: (row: Row) => string): Column<Row> {
  return { title, value, cell: (row) => html("code", { class: "name", title: value(row) }, [value(row)]) };
}

function amount<Row>(title: string, value: (row: Row) => number, show = count): Column<Row> {
  return { title, value, cell: (row) => show(value(row)), isAmount: true };
}

function shareOf(whole: number): Column<{ work: number }> {
  const cell = ({ work }: { work: number }): Child => {
    const bar = html("span", { class: "share" }, [share(work, whole)]);
    bar.style.backgroundSize = `${(100 * work) / whole}% 100%`;
    return bar;
  };
  return { title: "Share", value: (row) => row.work, cell, isAmount: true };
}
