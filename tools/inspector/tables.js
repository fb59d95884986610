// One table as a grid, a page at a time.
"use strict";

class TablesView {
  constructor() {
    this.pageRows = 100;
    this.name = "";
    this.page = 0;
    this.lastPage = 0;
    this.where = "";
    /** @type {Sort | null} */
    this.sort = null;
    this.shownQuery = "";

    this.title = make("h2");
    this.badge = make("span", { className: "badge" });
    this.filter = make("input", { id: "filter", className: "grow code", spellcheck: false, placeholder: "Filter with a SQL condition, then Enter" });
    this.add = button("Add row", () => this.addRow(), { id: "add" });
    this.remove = button("Remove row", () => this.removeRow(), { id: "remove", title: "The row under the cursor (Delete)" });
    this.unchecked = make("div", { id: "unchecked", className: "note" });
    this.grid = new ResultTable();
    this.scroller = this.grid.scroller;
    this.editor = new CellEditor(this.grid, () => tableNamed(this.name), () => this.showControls());
    this.range = make("span", { id: "range", className: "dim" });
    this.hint = make("span", { id: "hint", className: "dim grow hint" });
    this.number = make("input", { id: "page", size: 4, title: "Page", onchange: () => this.turnTo(Number(this.number.value) - 1 || 0) });
    this.buttons = [
      button("«", () => this.turnTo(0), { id: "first", title: "First page" }),
      button("‹", () => this.turnTo(this.page - 1), { id: "previous", title: "Previous page" }),
      button("›", () => this.turnTo(this.page + 1), { id: "next", title: "Next page" }),
      button("»", () => this.turnTo(this.lastPage), { id: "last", title: "Last page" }),
    ];
    this.root = make("section", {},
      make("div", { className: "bar" }, this.title, this.badge, this.filter, this.add, this.remove), this.unchecked,
      this.grid.root,
      make("div", { className: "bar last" }, this.hint, this.editor.setNull, this.range, ...this.buttons.slice(0, 2), this.number, ...this.buttons.slice(2)));

    this.filter.onchange = () => {
      this.where = this.filter.value.trim();
      this.turnTo(0);
    };
    this.grid.head.onclick = (event) => this.sortBy(/** @type {HTMLTableCellElement | null} */ (hit(event, "th"))?.cellIndex);
    this.grid.table.addEventListener("keydown", (event) => this.press(event));
    for (const type of ["click", "keydown", "focusin"]) this.grid.table.addEventListener(type, () => this.showControls());
    // The pane may cover the cell, so it waits for the second click of a double one.
    const doubleClickTime = 450;
    this.grid.table.addEventListener("click", () => setTimeout(() => this.showHistory(), cellHistory.place ? 0 : doubleClickTime));
    this.grid.table.addEventListener("keyup", () => this.showHistory());
  }

  showHistory() {
    const place = this.editor.placeOfCursor();
    if (!place || !this.root.isConnected || this.editor.open) return;
    const wasClosed = !cellHistory.place;
    cellHistory.open(place);
    if (wasClosed && cellHistory.place) this.grid.revealCursor();
  }

  /**
   * @param {string} name
   * @param {URLSearchParams} options
   */
  open(name, options) {
    const column = options.get("sort");
    if (name !== this.name) this.clear();
    this.name = this.title.textContent = name;
    this.where = this.filter.value = options.get("where") || "";
    this.sort = column === null ? null : { column, descending: options.has("descending") };
    this.page = Math.max(0, Math.floor(Number(options.get("page"))) - 1 || 0);
  }

  close() {
    this.editor.leave();
  }

  clear() {
    this.editor.leave();
    this.grid.clear();
    this.range.textContent = this.grid.empty.textContent = "";
  }

  keepPlace() {
    const { where, sort, page } = this;
    stayAt(route("tables", this.name, { where, sort: sort?.column ?? "", descending: sort?.descending ? "1" : "", page: page ? String(page + 1) : "" }));
  }

  /** @param {number} page */
  turnTo(page) {
    this.page = Math.max(0, Math.min(Math.floor(page), this.lastPage));
    this.keepPlace();
    this.scroller.scrollTop = 0;
    refreshNow();
  }

  /** @param {number | undefined} index */
  sortBy(index) {
    if (index === undefined) return;
    const column = this.grid.result.columns[index];
    const again = this.sort && this.sort.column === column ? this.sort : null;
    this.sort = again && again.descending ? null : { column, descending: again !== null };
    this.turnTo(0);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.target !== this.grid.table || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "s") this.sortBy(this.grid.cursor?.column);
    if (event.key === "Delete") this.removeRow();
  }

  addRow() {
    const table = tableNamed(this.name);
    if (table) askToAddRow([table], "", (key) => (location.hash = route("tables", table.name, { where: `entity = ${key}` })));
  }

  removeRow() {
    const table = tableNamed(this.name);
    if (table && canEdit(table) && hasKey(table) && this.grid.cursor) askToRemoveRow(table, textOf(this.grid.result.rows[this.grid.cursor.row][0]));
  }

  /** @param {Table} table */
  query(table) {
    const names = [...(hasKey(table) ? ["entity"] : []), ...table.columns.map((column) => quoted(column.name))];
    const from = `FROM ${quoted(table.name)}${this.where && ` WHERE (\n${this.where}\n)`}`;
    const order = this.sort ? `ORDER BY ${quoted(this.sort.column)}${this.sort.descending ? " DESC" : ""}${hasKey(table) ? ", entity" : ""}` : "";
    const list = names.join(", ") || (table.kind === "view" ? "*" : "1 AS present");
    return `SELECT ${list} ${from} ${order} LIMIT ${this.pageRows} OFFSET ${this.page * this.pageRows}; SELECT count(*) ${from}`;
  }

  /**
   * A column that refers to a table is marked, and its cells link to the row that they refer to.
   * @param {Table} table
   * @param {string[]} names Of the columns that are shown.
   * @returns {ColumnLook[]}
   */
  static looks(table, names) {
    const references = referencesOf(table);
    return names.map((name) => {
      const type = table.columns.find((column) => column.name === name)?.type ?? (name === "entity" ? name : "");
      const reference = references.find((each) => each.columns.includes(name));
      if (!reference) return { type, note: name === "entity" ? "key" : type };
      const link = (/** @type {Cell[]} */ row) => route("tables", reference.target, {
        where: reference.columns.map((own, i) => `${quoted(reference.targetColumns[i])} = ${literal(row[names.indexOf(own)])}`).join(" AND "),
      });
      return { type, note: `${type} → ${reference.target}`, link: canFollow(reference) ? link : undefined };
    });
  }

  /** @param {AbortSignal} signal */
  async refresh(signal) {
    const fullest = game.tables.filter((table) => table.columns.length > 0).sort((a, b) => (b.rows || 0) - (a.rows || 0))[0];
    const table = this.name ? tableNamed(this.name) : fullest || game.tables[0];
    if (!table) throw new Error(this.name ? `no table ${this.name}` : "this world has no tables");
    this.name = this.title.textContent = table.name;
    this.badge.textContent = table.kind === "view" ? "view" : `${table.lifetime} ${table.kind}`;
    if (!canEdit(table)) this.editor.leave();
    this.showControls();
    const query = this.query(table);
    const [rows, total] = await runSql(query, { signal });
    if (signal.aborted || this.editor.isBusy()) return;
    const count = Number(textOf(total.rows[0][0]));
    this.lastPage = Math.max(0, Math.ceil(count / this.pageRows) - 1);
    if (this.page > this.lastPage) return this.turnTo(this.lastPage);
    this.keepPlace();
    this.grid.show(rows, { looks: TablesView.looks(table, rows.columns), sort: this.sort, marksChanges: query === this.shownQuery });
    this.shownQuery = query;
    this.showPaging(count, rows.rows.length);
    this.showControls();
  }

  showControls() {
    const table = tableNamed(this.name);
    if (!table) return;
    const isEditable = canEdit(table);
    this.add.hidden = this.remove.hidden = !isEditable || !hasKey(table);
    this.remove.disabled = !this.grid.cursor;
    this.hint.textContent = this.hint.title = this.editor.open ? "Enter or Tab writes, Shift+Enter breaks a line, Escape cancels"
      : isEditable ? "Double-click or Enter edits, S sorts, Space follows a link" : isRecorded() ? "Click a cell for its history" : "Read-only";
    const warnings = game.references.filter((link) => link.table === table.name && link.isDormant).map((link) => (
      `Edits to ${link.columns.join(", ")} are not checked: what it refers to${link.target ? `, in ${link.target},` : ""} is not in this file.`));
    if (game.status.can_save && table.lifetime !== "state") warnings.push(`A ${table.lifetime} table is in no save, so Save does not keep edits to it.`);
    this.unchecked.textContent = isEditable ? warnings.join(" ") : "";
  }

  /**
   * @param {number} count
   * @param {number} shown
   */
  showPaging(count, shown) {
    const first = this.page * this.pageRows;
    this.grid.empty.textContent = count === 0 ? "No rows" : "";
    this.range.textContent = count === 0 ? "" : `${showCount(first + 1)} to ${showCount(first + shown)} of ${showCount(count)}`;
    if (document.activeElement !== this.number) this.number.value = String(this.page + 1);
    this.buttons.forEach((each, i) => (each.disabled = this.page === (i < 2 ? 0 : this.lastPage)));
  }
}
