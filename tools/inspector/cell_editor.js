// Editing a cell of a table's grid. The editor lies over the cell, so that no row moves. It closes as soon as a value is
// entered, so that the next keys reach the next cell, and the value is written meanwhile.
"use strict";

/**
 * A cell, wherever its row has moved to. A singleton's key is empty.
 * @typedef {{table: Table, key: string, column: Column}} CellPlace
 */

class CellEditor {
  /**
   * @param {ResultTable} grid
   * @param {() => Table | undefined} tableShown
   * @param {() => void} onChange Called when it opens or closes.
   */
  constructor(grid, tableShown, onChange) {
    this.grid = grid;
    this.tableShown = tableShown;
    this.onChange = onChange;
    // Pressing it must not take the focus, which would write what was typed.
    this.setNull = button("Set NULL", () => this.commit(true), { id: "null", title: "Ctrl+0", hidden: true, onmousedown: (event) => event.preventDefault() });
    /**
     * `refused` is what the field held when it was last refused.
     * @type {{place: CellPlace, field: Field, box: HTMLElement, refused: string | null} | null}
     */
    this.open = null;
    this.unanswered = 0;
    /**
     * Why each cell's value was refused, until it is written or given up.
     * @type {Map<string, string>}
     */
    this.refusals = new Map();

    // The first click decides. Before the second, the rows may move, or a link may show another table.
    /** @type {CellPlace | null} */
    let pressed = null;
    grid.body.addEventListener("mousedown", (event) => {
      if (event.detail <= 1) pressed = hit(event, "a, .editor") ? null : this.placeOfCursor();
    });
    window.addEventListener("hashchange", () => (pressed = null));
    grid.body.ondblclick = () => pressed && this.begin(pressed);
    grid.table.addEventListener("keydown", (event) => {
      if (event.target !== grid.table || (event.key !== "Enter" && event.key !== "F2")) return;
      event.preventDefault();
      this.begin(this.placeOfCursor());
    });
    byId("edit-error").onclick = () => (this.refusals.clear(), this.showRefusals());
  }

  /** Whether a refresh of the grid would get in its way. */
  isBusy() {
    return this.open !== null || this.unanswered > 0;
  }

  /** @returns {CellPlace | null} */
  placeOfCursor() {
    const [table, { cursor, result }] = [this.tableShown(), this.grid];
    const column = cursor && table?.columns.find((each) => each.name === result.columns[cursor.column]);
    return table && cursor && column ? { table, column, key: hasKey(table) ? textOf(result.rows[cursor.row][0]) : "" } : null;
  }

  /**
   * Null unless the grid shows it.
   * @param {CellPlace} place
   */
  locate({ table, key, column }) {
    const { rows, columns } = this.grid.result;
    const at = { row: rows.findIndex((cells) => key === "" || textOf(cells[0]) === key), column: columns.indexOf(column.name) };
    return table.name === this.tableShown()?.name && at.row >= 0 && at.column >= 0 ? at : null;
  }

  /**
   * @param {CellPlace | null} place
   * @param {string | null} refused What to start with, in place of the cell's value.
   */
  begin(place, refused = null) {
    const at = place && this.locate(place);
    if (this.open || !place || !at || !canEdit(place.table)) return;
    const field = new Field(place.column, this.grid.result.rows[at.row][at.column]);
    if (refused !== null) field.input.value = refused;
    const box = make("div", { className: "editor", onkeydown: (event) => this.press(event) }, field.input);
    // A window that loses the focus keeps its active element.
    box.addEventListener("focusout", () => document.activeElement !== field.input && this.leave());
    this.grid.moveTo(at.row, at.column);
    this.grid.cursorCell()?.append(box);
    this.open = { place, field, box, refused };
    field.input.focus();
    if (!(field.input instanceof HTMLSelectElement)) field.input.select();
    box.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.setNull.hidden = !place.column.nullable;
    this.onChange();
  }

  close() {
    const box = this.open?.box;
    this.open = null;
    if (box?.contains(document.activeElement)) this.grid.table.focus({ preventScroll: true });
    box?.remove();
    this.setNull.hidden = true;
    this.onChange();
  }

  giveUp() {
    if (this.open) this.tell(this.open.place, null);
    this.close();
  }

  /** For a user who has turned elsewhere. What was typed is written, unless it has been refused already. */
  leave() {
    if (this.open?.refused === this.open?.field.input.value) this.giveUp();
    else if (!this.commit()) this.close();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!this.open || event.isComposing) return;
    const setsNull = event.key === "0" && event.ctrlKey && this.open.place.column.nullable;
    const enters = event.key === "Enter" && !event.shiftKey;
    if (!setsNull && !enters && event.key !== "Escape" && event.key !== "Tab") return;
    event.preventDefault();
    if (event.key === "Escape") return this.giveUp();
    if (!this.commit(setsNull) || event.key !== "Tab" || !this.grid.cursor) return;
    const next = this.grid.cursor.column + (event.shiftKey ? -1 : 1);
    this.grid.moveTo(this.grid.cursor.row, next);
    if (this.grid.cursor.column === next) this.begin(this.placeOfCursor());
  }

  /** Starts to write what was typed, or else NULL. It stays open, and returns false, if that is plainly no value. */
  commit(setsNull = false) {
    if (!this.open) return true;
    const { place, field } = this.open;
    try {
      if (setsNull || field.isChanged()) this.write(place, setsNull ? null : field.value(), field);
    } catch (error) {
      this.open.refused = field.input.value;
      this.tell(place, error);
      return false;
    }
    this.close();
    return true;
  }

  /**
   * @param {CellPlace} place
   * @param {Cell} value
   * @param {Field} field In which it was typed.
   */
  async write(place, value, field) {
    const name = quoted(place.column.name);
    const show = (/** @type {Cell} */ cell) => {
      const at = this.locate(place);
      if (at) this.grid.setCell(at.row, at.column, cell);
    };
    show(value);
    ++this.unanswered;
    try {
      const where = place.key && `WHERE entity = ${place.key}`;
      show((await change(`UPDATE ${quoted(place.table.name)} SET ${name} = ${literal(value)} ${where} RETURNING ${name}`)).rows[0][0]);
      this.tell(place, null);
    } catch (error) {
      show(field.old);
      this.tell(place, `${literal(value).slice(0, 200)} was not written: ${messageOf(error)}`);
      const isStillThere = JSON.stringify(this.locate(place)) === JSON.stringify(this.grid.cursor);
      if (document.activeElement === this.grid.table && isStillThere) this.begin(place, field.input.value);
    }
    --this.unanswered;
  }

  /**
   * @param {CellPlace} place
   * @param {unknown} refusal Null if there is none any more.
   */
  tell({ table, key, column }, refusal) {
    const name = `${table.name}.${column.name}${key && ` of entity ${key}`}`;
    if (refusal === null) this.refusals.delete(name);
    else this.refusals.set(name, messageOf(refusal));
    this.showRefusals();
  }

  showRefusals() {
    byId("edit-error").textContent = [...this.refusals].map(([name, why]) => `${name}: ${why}`).join("\n");
  }
}
