// Keeps a long list short until the reader asks for more.
import { html, link } from "../dom";
import { count } from "./units";

const FIRST_ROWS = 10;
const MORE_ROWS = 200;

export class Paging {
  /** Holds the button, while there is more to show. */
  readonly footer = html("p");
  private limit = FIRST_ROWS;

  /** `grow` redraws the list, and gets the position of the first new row, which should take the focus. */
  constructor(
    private readonly total: number,
    grow: (first: number) => void,
  ) {
    const more = link([], () => {
      this.limit += MORE_ROWS;
      grow(this.limit - MORE_ROWS);
      update();
    });
    const update = (): void => {
      const rest = this.total - this.limit;
      more.textContent = rest > MORE_ROWS ? `Show ${MORE_ROWS} of ${count(rest)} more` : `Show ${rest} more`;
      this.footer.hidden = rest <= 0;
    };
    this.footer.append(more);
    update();
  }

  shown<Row>(rows: Row[]): Row[] {
    return rows.slice(0, this.limit);
  }
}
