// Rows in a table element, which is brought up to date in place. It has a cursor, and a pane that shows a long value whole.
"use strict";

/**
 * `note` stands under the name. `link` gives where a click on a row's cell goes.
 * @typedef {{type: string, note: string, link?: (row: Cell[]) => string}} ColumnLook
 * @typedef {{column: string, descending: boolean}} Sort
 */

class ResultTable {
  constructor() {
    this.head = make("thead");
    this.body = make("tbody");
    this.table = make("table", { tabIndex: 0 }, this.head, this.body);
    this.empty = make("div", { className: "empty" });
    this.scroller = make("div", { className: "scroll" }, this.table, this.empty);
    this.whole = make("pre", { className: "whole", tabIndex: 0 });
    this.root = make("div", { className: "grid" }, this.scroller, this.whole);
    /** @type {ResultSet} */
    this.result = { columns: [], rows: [] };
    /** @type {ColumnLook[]} */
    this.looks = [];
    /** @type {{row: number, column: number} | null} */
    this.cursor = null;

    this.body.addEventListener("mousedown", (event) => event.detail <= 1 && this.moveToCell(hit(event, "td")));
    this.table.onfocus = () => !this.cursor && this.table.matches(":focus-visible") && this.moveTo(0, 0);
    this.table.addEventListener("keydown", (event) => event.target === this.table && this.moveByKey(event));
  }

  clear() {
    this.cursor = null;
    this.show({ columns: [], rows: [] });
  }

  /**
   * @param {ResultSet} result
   * @param {{looks?: ColumnLook[], sort?: Sort | null, marksChanges?: boolean}} options With `sort`, the headers are buttons.
   */
  show(result, { looks, sort, marksChanges = false } = {}) {
    const isKeyed = result.columns[0] === "entity";
    this.looks = looks || result.columns.map((name) => ({ type: name === "entity" ? name : "", note: "" }));
    const headers = result.columns.map((name, i) => {
      const header = make("th", {}, sort === undefined ? name : make("button", { type: "button", title: "Sort" }, name));
      if (this.looks[i].note) header.append(make("small", {}, this.looks[i].note));
      if (this.looks[i].type !== "boolean" && result.rows.some((row) => isNumber(row[i]))) header.classList.add("number");
      if (sort && sort.column === name) header.setAttribute("aria-sort", sort.descending ? "descending" : "ascending");
      return header;
    });
    const before = marksChanges ? this.result.rows : [];
    const rows = result.rows.map((row, r) => {
      const old = before[r] && (!isKeyed || textOf(before[r][0]) === textOf(row[0])) ? before[r] : row;
      return make("tr", {}, ...row.map((cell, i) => {
        const element = make("td", {}, this.contentOf(row, i, isKeyed && i === 0));
        element.classList.toggle("number", headers[i].classList.contains("number") && typeof cell !== "string");
        element.classList.toggle("changed", i < old.length && textOf(old[i]) !== textOf(cell));
        return element;
      }));
    });
    this.table.classList.toggle("keyed", isKeyed);
    reconcile(this.head, [make("tr", {}, ...headers)]);
    reconcile(this.body, rows);
    this.keepCursor(result, isKeyed);
    this.result = result;
    this.showCursor();
  }

  /**
   * A row's own key is a link. Any other cell that refers to something has an arrow, so that its text can be clicked to edit it.
   * @param {Cell[]} row
   * @param {number} column
   * @param {boolean} isKey
   */
  contentOf(row, column, isKey) {
    const { type, link } = this.looks[column];
    const text = showCell(row[column], type);
    const href = type === "entity" ? route("entity", textOf(row[column])) : link?.(row);
    if (row[column] === null || !href) return text;
    return isKey ? make("a", { href, tabIndex: -1 }, text) : make("span", {}, text, make("a", { href, tabIndex: -1, className: "follow", title: "Follow" }));
  }

  /**
   * @param {number} row
   * @param {number} column
   * @param {Cell} value
   */
  setCell(row, column, value) {
    this.result.rows[row][column] = value;
    this.body.rows[row].cells[column].firstChild?.replaceWith(this.contentOf(this.result.rows[row], column, false));
    this.showCursor();
  }

  /**
   * The cursor stays with its entity, wherever that row goes.
   * @param {ResultSet} result
   * @param {boolean} isKeyed
   */
  keepCursor(result, isKeyed) {
    if (!this.cursor) return;
    const { row, column } = this.cursor;
    const key = textOf(this.result.rows[row][0]);
    const isSame = (/** @type {Cell[] | undefined} */ cells) => cells !== undefined && (!isKeyed || textOf(cells[0]) === key);
    const at = isSame(result.rows[row]) ? row : isKeyed ? result.rows.findIndex(isSame) : -1;
    this.cursor = at < 0 || column >= result.columns.length ? null : { row: at, column };
  }

  cursorCell() {
    return this.cursor && this.body.rows[this.cursor.row].cells[this.cursor.column];
  }

  showCursor() {
    const shortest = 40;
    this.body.querySelector(".cursor")?.classList.remove("cursor");
    this.cursorCell()?.classList.add("cursor");
    const text = this.cursor ? textOf(this.result.rows[this.cursor.row][this.cursor.column]) : "";
    const whole = text.length > shortest || /[\r\n]/.test(text) ? indented(text) : "";
    if (this.whole.textContent !== whole) this.whole.textContent = whole;
  }

  /**
   * @param {number} row
   * @param {number} column
   */
  moveTo(row, column) {
    const { rows, columns } = this.result;
    if (rows.length === 0) return;
    this.cursor = { row: Math.max(0, Math.min(row, rows.length - 1)), column: Math.max(0, Math.min(column, columns.length - 1)) };
    this.showCursor();
  }

  /** @param {HTMLElement | null} cell */
  moveToCell(cell) {
    if (cell instanceof HTMLTableCellElement && cell.parentElement instanceof HTMLTableRowElement)
      this.moveTo(cell.parentElement.sectionRowIndex, cell.cellIndex);
  }

  revealCursor() {
    this.cursorCell()?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  moveByKey(event) {
    /** @type {Record<string, number[] | undefined>} */
    const steps = {
      ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
      PageUp: [-20, 0], PageDown: [20, 0], Home: [0, -Infinity], End: [0, Infinity],
    };
    const step = event.altKey ? undefined : steps[event.key];
    if (event.key === " ") this.cursorCell()?.querySelector("a")?.click();
    else if (!step) return;
    else if (this.cursor) this.moveTo(this.cursor.row + step[0], this.cursor.column + step[1]);
    else this.moveTo(0, 0);
    event.preventDefault();
    this.revealCursor();
  }
}
