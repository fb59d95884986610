// One table as a grid, a page at a time.
"use strict";

class TablesView {
  constructor() {
    this.pageRows = 100;
    this.name = "";
    this.page = 0;
    this.lastPage = 0;
    this.where = "";
    /** @type {{column: string, descending: boolean} | null} */
    this.sort = null;
    this.shownQuery = "";
    this.editing = false;

    this.title = make("h2");
    this.badge = make("span", { className: "badge" });
    this.filter = make("input", { id: "filter", className: "grow code", spellcheck: false, placeholder: "Filter with a SQL condition, then Enter" });
    this.error = make("pre", { className: "error" });
    this.editError = make("pre", { className: "error" });
    this.grid = new ResultTable();
    this.empty = make("div", { className: "empty" });
    this.range = make("span", { id: "range", className: "dim" });
    this.hint = make("span", { className: "dim grow" });
    this.number = make("input", { id: "page", size: 6, title: "Page", onchange: () => this.turnTo(Number(this.number.value) - 1 || 0) });
    this.buttons = [
      make("button", { id: "first", onclick: () => this.turnTo(0) }, "First"),
      make("button", { id: "previous", onclick: () => this.turnTo(this.page - 1) }, "Previous"),
      make("button", { id: "next", onclick: () => this.turnTo(this.page + 1) }, "Next"),
      make("button", { id: "last", onclick: () => this.turnTo(this.lastPage) }, "Last"),
    ];
    this.root = make("section", {},
      make("div", { className: "bar" }, this.title, this.badge, this.filter), this.error, this.editError,
      make("div", { className: "scroll" }, this.grid.root, this.empty),
      make("div", { className: "bar last" }, this.hint, this.range, ...this.buttons.slice(0, 2), this.number, ...this.buttons.slice(2)));

    this.filter.onchange = () => {
      this.where = this.filter.value.trim();
      this.turnTo(0);
    };
    this.grid.head.onclick = (event) => this.sortBy(/** @type {Element} */ (event.target).closest("th"));
    this.grid.body.ondblclick = (event) => this.edit(/** @type {Element} */ (event.target).closest("td"));
  }

  /** @param {string} name */
  open(name) {
    if (!name || name === this.name) return;
    Object.assign(this, { name, page: 0, where: "", sort: null, editing: false });
    this.filter.value = this.editError.textContent = "";
    this.grid.show({ columns: [], rows: [] });
  }

  /** @param {number} page */
  turnTo(page) {
    this.page = Math.max(0, Math.min(Math.floor(page), this.lastPage));
    this.refresh();
  }

  /** @param {HTMLTableCellElement | null} header */
  sortBy(header) {
    if (!header) return;
    const column = this.grid.result.columns[header.cellIndex];
    const again = this.sort && this.sort.column === column ? this.sort : null;
    this.sort = again && again.descending ? null : { column, descending: again !== null };
    this.turnTo(0);
  }

  /** @param {Table} table */
  query(table) {
    const names = [...(hasKey(table) ? ["entity"] : []), ...table.columns.map((column) => quoted(column.name))];
    const from = `FROM ${quoted(table.name)}${this.where && ` WHERE (\n${this.where}\n)`}`;
    const order = this.sort ? `ORDER BY ${quoted(this.sort.column)}${this.sort.descending ? " DESC" : ""}${hasKey(table) ? ", entity" : ""}` : "";
    const list = names.join(", ") || (table.kind === "view" ? "*" : "1 AS present");
    return `SELECT ${list} ${from} ${order} LIMIT ${this.pageRows} OFFSET ${this.page * this.pageRows}; SELECT count(*) ${from}`;
  }

  async refresh() {
    const fullest = game.tables.filter((table) => table.columns.length > 0).sort((a, b) => (b.rows || 0) - (a.rows || 0))[0];
    const table = this.name ? tableNamed(this.name) : fullest || game.tables[0];
    await reporting(this.error, async () => {
      if (!table) throw new Error(`no table ${this.name}`);
      this.name = this.title.textContent = table.name;
      this.badge.textContent = table.kind === "view" ? "view" : `${table.lifetime} ${table.kind}`;
      const query = this.query(table);
      const [rows, counted] = await runSql(query);
      if (this.editing || this.name !== table.name || query !== this.query(table)) return;
      const count = Number(textOf(counted.rows[0][0]));
      this.lastPage = Math.max(0, Math.ceil(count / this.pageRows) - 1);
      if (this.page > this.lastPage) return this.turnTo(this.lastPage);
      const types = [...(hasKey(table) ? ["entity"] : []), ...table.columns.map((column) => column.type)];
      this.grid.show(rows, { types, sort: this.sort, marksChanges: query === this.shownQuery });
      this.shownQuery = query;
      this.showPaging(count, rows.rows.length);
      this.hint.textContent = this.canEdit(table) ? "Double-click a cell to edit it" : "Read-only";
    });
  }

  /**
   * @param {number} count
   * @param {number} shown
   */
  showPaging(count, shown) {
    const first = this.page * this.pageRows;
    this.empty.textContent = count === 0 ? "No rows" : "";
    this.range.textContent = count === 0 ? "" : `${showCount(first + 1)} to ${showCount(first + shown)} of ${showCount(count)}`;
    if (document.activeElement !== this.number) this.number.value = String(this.page + 1);
    this.buttons.forEach((button, i) => (button.disabled = this.page === (i < 2 ? 0 : this.lastPage)));
  }

  /** @param {Table} table */
  canEdit(table) {
    return game.status.writable && game.frame === null && table.kind !== "view";
  }

  /** @param {HTMLTableCellElement | null} cell */
  edit(cell) {
    const table = tableNamed(this.name);
    if (!cell || !table || this.editing || !this.canEdit(table)) return;
    const column = table.columns[cell.cellIndex - (hasKey(table) ? 1 : 0)];
    if (!column) return;
    const row = this.grid.result.rows[/** @type {HTMLTableRowElement} */ (cell.parentElement).sectionRowIndex];
    const old = row[cell.cellIndex];
    const input = make("input", { className: "code", value: old === null ? "" : textOf(old, column.type) });
    const untouched = input.value;
    const close = () => {
      input.onblur = null;
      this.editing = false;
      this.editError.textContent = "";
      cell.replaceChildren(showCell(old, column.type));
      this.refresh();
    };
    input.onblur = close;
    input.onkeydown = (event) => {
      if (event.key === "Escape" || (event.key === "Enter" && input.value === untouched)) return close();
      if (event.key === "Enter") reporting(this.editError, () => this.write(table, column, row[0], old, input.value).then(close));
    };
    this.editing = true;
    this.hint.textContent = `Enter writes, Escape cancels${column.nullable ? ", and an empty cell is NULL" : ""}`;
    cell.replaceChildren(input);
    input.select();
    input.focus();
  }

  /**
   * @param {Table} table
   * @param {Column} column
   * @param {Cell} key
   * @param {Cell} old
   * @param {string} text
   */
  async write(table, column, key, old, text) {
    // The column converts text itself, unless it takes any type.
    const isBytes = column.type !== "text" && typeof old !== "string" && /^x'([0-9a-f]{2})*'$/i.test(text);
    const keepsNumber = column.type === "any" && typeof old !== "string" && /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/.test(text);
    const value = text === "" && column.nullable ? null : keepsNumber ? { digits: text } : text;
    const where = hasKey(table) ? `WHERE entity = ${textOf(key)}` : "";
    const sql = `UPDATE ${quoted(table.name)} SET ${quoted(column.name)} = ${isBytes ? text : "?"} ${where} RETURNING 1`;
    const [written] = await runSql(sql, { parameters: isBytes ? [] : [value], writes: true });
    if (written.rows.length === 0) throw new Error("this row has gone from the game");
  }
}
