// Any query's rows as points.
"use strict";

class MapView {
  constructor() {
    this.interval = 100;
    this.sql = "";
    /** @type {ResultSet} */
    this.result = { columns: [], rows: [] };
    /**
     * A value keeps its colour while others come and go.
     * @type {Map<string, string>}
     */
    this.colours = new Map();
    /** The columns that the URL names, until the query has given its own. */
    this.wanted = new URLSearchParams();

    this.plot = new Plot();
    this.input = make("input", { id: "map-query", className: "grow code wide", spellcheck: false, placeholder: "SELECT entity, x, y FROM ..." });
    this.choices = {
      x: make("select", { onchange: () => this.choose(true) }),
      y: make("select", { onchange: () => this.choose(true) }),
      colour: make("select", { id: "colour", onchange: () => this.choose(false) }),
    };
    this.legend = make("div", { className: "legend" });
    this.empty = make("div", { className: "empty" });
    this.count = make("span", { id: "points", className: "dim" });
    this.root = make("section", {},
      make("div", { className: "bar" }, this.input, ...Object.entries(this.choices).map(([name, select]) => make("label", {}, name, select)),
        button("Fit", () => this.choose(true))),
      make("div", { className: "stage" }, this.plot.canvas, this.empty, this.legend),
      make("div", { className: "bar last" }, make("span", { className: "dim grow hint" }, "Drag to pan, scroll to zoom, and click a point to open its entity"), this.count));

    this.input.onchange = () => {
      this.sql = this.input.value;
      this.keepPlace();
      refreshNow();
    };
  }

  /**
   * @param {string} sql
   * @param {URLSearchParams} options
   */
  open(sql, options) {
    if (sql !== this.sql) this.result = { columns: [], rows: [] };
    this.sql = this.input.value = sql;
    this.wanted = options;
    this.showPoints();
  }

  clear() {
    this.result = { ...this.result, rows: [] };
    this.showPoints();
  }

  keepPlace() {
    const chosen = Object.entries(this.choices).map(([name, select]) => [name, select.selectedOptions[0]?.text ?? ""]);
    stayAt(route("map", this.sql, Object.fromEntries(chosen)));
  }

  /** The fullest table with an x and a y. */
  static firstQuery() {
    for (const table of game.tables.filter(hasKey).sort((a, b) => (b.rows || 0) - (a.rows || 0))) {
      const names = table.columns.map((column) => column.name);
      const [x, y] = [names.find((name) => /(^|_)x$/i.test(name)), names.find((name) => /(^|_)y$/i.test(name))];
      if (x && y) return `SELECT entity, ${[...new Set([x, y, ...names])].slice(0, 6).map(quoted).join(", ")} FROM ${quoted(table.name)} LIMIT 20000`;
    }
    return "";
  }

  /** @param {AbortSignal} signal */
  async refresh(signal) {
    // Reading many rows would make a drag stutter.
    const isMoving = () => this.result.rows.length > 2000 && performance.now() - this.plot.movedAt < 400;
    if (!this.sql && document.activeElement !== this.input) this.sql = this.input.value = MapView.firstQuery();
    this.empty.textContent = this.sql ? "" : "No table has an x and a y. Type a query with two columns of numbers.";
    if (!this.sql || isMoving()) return;
    const result = (await runSql(this.sql, { signal })).pop() || { columns: [], rows: [] };
    if (signal.aborted) return;
    if (String(result.columns) !== String(this.result.columns)) this.offer(result.columns);
    this.result = result;
    this.keepPlace();
    this.showPoints();
  }

  /** @param {string[]} columns */
  offer(columns) {
    const rest = columns.filter((name) => name !== "entity");
    const x = rest.find((name) => /(^|_)x$/i.test(name)) || rest[0];
    const y = rest.find((name) => /(^|_)y$/i.test(name)) || rest[1];
    const guesses = [x, y, rest.find((name) => name !== x && name !== y)];
    Object.entries(this.choices).forEach(([name, select], i) => {
      const chosen = ["none", ...columns].find((column) => column === this.wanted.get(name)) ?? guesses[i];
      select.replaceChildren(make("option", { value: "-1" }, "none"),
        ...columns.map((column, at) => make("option", { value: String(at), selected: column === chosen }, column)));
    });
    this.wanted = new URLSearchParams();
    this.colours.clear();
    this.plot.resetCamera();
  }

  /** @param {boolean} fits */
  choose(fits) {
    if (fits) this.plot.resetCamera();
    else this.colours.clear();
    this.keepPlace();
    this.showPoints();
  }

  /**
   * Fills the legend. A few values get a colour each, and many numbers a ramp.
   * @param {Cell[][]} rows
   * @returns {string[]}
   */
  colourRows(rows) {
    const column = Number(this.choices.colour.value);
    const cells = rows.map((row) => row[column]);
    if (cells.length === 0 || cells[0] === undefined) return this.legend.replaceChildren(), cells.map(() => PALETTE[0]);
    const texts = cells.map((cell) => textOf(cell));
    const values = [...new Set(texts)];
    if (values.length > PALETTE.length && cells.some(isNumber)) {
      const [low, high] = spanOf(texts.map(Number).filter(Number.isFinite));
      const ramp = Array.from({ length: 32 }, (_, i) => `hsl(${255 - i * 7} 75% ${58 + i / 4}%)`);
      const shade = (/** @type {number} */ number) => ramp[Math.round((31 * (number - low)) / (high - low))] || "#666";
      this.legend.replaceChildren(...[1, 0.75, 0.5, 0.25, 0].map((part) => low + (high - low) * part).map(
        (number) => make("div", {}, swatch(shade(number)), String(Number(number.toPrecision(4))))));
      return texts.map((text) => shade(Number(text)));
    }
    const listed = values.slice(0, 1000).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    for (const text of listed) if (!this.colours.has(text)) this.colours.set(text, colourNumber(this.colours.size % 360));
    const colourOf = (/** @type {string} */ text) => this.colours.get(text) || "#666";
    this.legend.replaceChildren(...listed.slice(0, 20).map((text) => make("div", {}, swatch(colourOf(text)), text)),
      values.length > 20 ? `and ${showCount(values.length - 20)} more` : "");
    return texts.map(colourOf);
  }

  showPoints() {
    const [x, y, key] = [Number(this.choices.x.value), Number(this.choices.y.value), this.result.columns.indexOf("entity")];
    const number = (/** @type {Cell} */ cell) => (isNumber(cell) ? Number(cell.digits) : NaN);
    const all = this.result.rows;
    const rows = all.filter((row) => Number.isFinite(number(row[x]) + number(row[y])));
    const colours = this.colourRows(rows);
    this.plot.points = rows.map((row, i) => ({ x: number(row[x]), y: number(row[y]), colour: colours[i], key: row[key] ?? null }));
    this.plot.redraw();
    const isCut = all.length > 0 && all.length === Number(/\blimit\s+(\d+)[\s;]*$/i.exec(this.sql)?.[1]);
    const left = all.length > rows.length ? `, and ${counted(all.length - rows.length, "row")} with no place` : "";
    this.count.textContent = `${isCut ? "only the first " : ""}${counted(rows.length, "point")}${left}${isCut ? ": raise the LIMIT for more" : ""}`;
    this.count.className = isCut ? "warning" : "dim";
  }
}
