// Editing a cell of a table's grid. The editor lies over the cell, so that no row moves.
"use strict";

class CellEditor {
  /**
   * @param {ResultTable} grid
   * @param {() => Table | undefined} tableShown
   */
  constructor(grid, tableShown) {
    this.grid = grid;
    this.tableShown = tableShown;
    this.error = make("pre", { id: "edit-error", className: "error" });
    /**
     * `refused` is what the field held when the game last refused it.
     * @type {{table: Table, key: Cell, field: Field, box: HTMLElement, refused: string | null} | null}
     */
    this.open = null;
    /**
     * The write that is running, which gives whether it went well.
     * @type {Promise<boolean> | null}
     */
    this.writing = null;

    grid.body.ondblclick = async (event) => {
      const cell = hit(event, "td");
      if (hit(event, ".editor") || !(await this.leave())) return;
      grid.moveToCell(cell);
      this.begin();
    };
    grid.body.addEventListener("click", (event) => !hit(event, ".editor") && this.leave());
    grid.table.addEventListener("keydown", (event) => {
      if (event.target !== grid.table || (event.key !== "Enter" && event.key !== "F2")) return;
      event.preventDefault();
      this.begin();
    });
  }

  /** Opens it on the cell under the cursor. */
  begin() {
    const [table, cell, cursor] = [this.tableShown(), this.grid.cursorCell(), this.grid.cursor];
    if (this.open || !table || !cell || !cursor || !canEdit(table)) return;
    const column = table.columns.find((each) => each.name === this.grid.result.columns[cursor.column]);
    if (!column) return;
    const row = this.grid.result.rows[cursor.row];
    const field = new Field(column, row[cursor.column]);
    const box = make("div", { className: "editor", onkeydown: (event) => this.press(event) }, field.input);
    if (column.nullable) box.append(button("NULL", () => this.write(() => null), { id: "null", title: "Ctrl+Delete" }));
    this.open = { table, key: row[0], field, box, refused: null };
    cell.append(box);
    field.input.focus();
    if (!(field.input instanceof HTMLSelectElement)) field.input.select();
    box.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  close() {
    if (this.open?.box.contains(document.activeElement)) this.grid.table.focus({ preventScroll: true });
    this.open?.box.remove();
    this.open = null;
    this.error.textContent = "";
  }

  /** @param {KeyboardEvent} event */
  async press(event) {
    if (!this.open || event.isComposing) return;
    const setsNull = event.key === "Delete" && event.ctrlKey && this.open.field.column.nullable;
    const enters = event.key === "Enter" && !event.shiftKey && event.target === this.open.field.input;
    if (!setsNull && !enters && event.key !== "Escape" && event.key !== "Tab") return;
    event.preventDefault();
    if (setsNull) return void this.write(() => null);
    if (event.key === "Escape") return this.close();
    const cursor = this.grid.cursor;
    if (!(await this.commit()) || enters || !cursor || !this.grid.cursor) return;
    const column = cursor.column + (event.shiftKey ? -1 : 1);
    this.grid.moveTo(this.grid.cursor.row, column);
    if (this.grid.cursor.column === column) this.begin();
  }

  /** Writes what was typed. Gives whether the editor has closed. */
  async commit() {
    const field = this.open?.field;
    if (field?.isChanged()) return this.write(() => field.value());
    this.close();
    return true;
  }

  /** The same, for a user who has turned elsewhere: a value that was refused is given up. */
  async leave() {
    if (this.open && this.open.refused === this.open.field.input.value) this.close();
    return this.commit();
  }

  /** @param {() => Cell} value */
  async write(value) {
    if (this.writing || !this.open) return this.writing || true;
    const open = this.open;
    const where = hasKey(open.table) ? `WHERE entity = ${textOf(open.key)}` : "";
    const name = quoted(open.field.column.name);
    const sql = () => `UPDATE ${quoted(open.table.name)} SET ${name} = ${literal(value())} ${where}`;
    this.writing = reporting(this.error, async () => change(sql())).then((isWritten) => {
      this.writing = null;
      if (isWritten) this.close();
      else open.refused = open.field.input.value;
      return isWritten;
    });
    return this.writing;
  }
}
