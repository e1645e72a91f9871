// A table that is sorted by a click on a heading, and whose rows lead to their lines.
import { type Child, html } from "../dom";
import { Paging } from "./paging";

export interface Column<Row> {
  title: string;
  /** What the column is sorted by. */
  value: (row: Row) => number | string;
  cell: (row: Row) => Child;
  /** Amounts are set to the right, and sorted with the greatest first. */
  isAmount?: boolean;
}

/** A click anywhere on a row follows its first link. A column whose cells are all empty is left out. */
export function table<Row>(label: string, allColumns: Column<Row>[], rows: Row[]): HTMLElement {
  const columns = allColumns.filter(({ cell }) => rows.some((row) => cell(row) !== ""));
  const body = html("tbody");
  let sorted = rows;
  const draw = (): void => {
    body.replaceChildren(...paging.shown(sorted).map((row) => tableRow(columns, row)));
  };
  const paging: Paging = new Paging(rows.length, (first) => {
    draw();
    body.rows[first]?.querySelector("button")?.focus();
  });
  const headings = columns.map((column) => {
    const heading = html("th", { scope: "col", class: alignment(column) }, [
      html("button", {}, [column.title]),
    ]);
    heading.addEventListener("click", () => {
      const descends = heading.ariaSort ? heading.ariaSort === "ascending" : Boolean(column.isAmount);
      for (const other of headings) {
        other.ariaSort = null;
      }
      heading.ariaSort = descends ? "descending" : "ascending";
      sorted = rows.toSorted((a, b) => (descends ? -1 : 1) * compare(column.value(a), column.value(b)));
      draw();
    });
    return heading;
  });
  draw();
  const element = html("table", { "aria-label": label }, [
    html("thead", {}, [html("tr", {}, headings)]),
    body,
  ]);
  return html("div", {}, [html("div", { class: "scrolling" }, [element]), paging.footer]);
}

function tableRow<Row>(columns: Column<Row>[], row: Row): HTMLTableRowElement {
  const cells = columns.map((column) => html("td", { class: alignment(column) }, [column.cell(row)]));
  const element = html("tr", {}, cells);
  element.addEventListener("click", ({ target }) => {
    if (target instanceof Element && !target.closest("button")) {
      element.querySelector("button")?.click();
    }
  });
  return element;
}

function alignment({ isAmount }: { isAmount?: boolean }): string {
  return isAmount ? "amount" : "";
}

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

function compare(a: number | string, b: number | string): number {
  return typeof a === "number" && typeof b === "number" ? a - b : NATURAL_ORDER.compare(String(a), String(b));
}
