// Any query's rows as points.
"use strict";

class MapView {
  constructor() {
    this.interval = 100;
    this.sql = "";
    /** @type {ResultSet} */
    this.result = { columns: [], rows: [] };
    /** @type {{x: number, y: number, row: Cell[]}[]} */
    this.points = [];
    /**
     * What lies in the middle, and pixels for each unit.
     * @type {{x: number, y: number, scale: number} | null}
     */
    this.camera = null;
    /**
     * A value keeps its colour while others come and go.
     * @type {Map<string, string>}
     */
    this.colours = new Map();

    this.input = make("input", { id: "map-query", className: "grow code", spellcheck: false, placeholder: "SELECT entity, x, y FROM ..." });
    this.x = make("select", { onchange: () => this.fit() });
    this.y = make("select", { onchange: () => this.fit() });
    this.colour = make("select", { id: "colour", onchange: () => (this.colours.clear(), this.draw()) });
    this.error = make("pre", { className: "error" });
    this.canvas = make("canvas", { id: "map" });
    this.legend = make("div", { className: "legend" });
    this.count = make("span", { id: "points", className: "dim" });
    this.hover = make("span", { className: "dim grow" }, "Drag to pan, scroll to zoom, and click a point to open its entity");
    this.root = make("section", {},
      make("div", { className: "bar" }, this.input, make("label", {}, "x", this.x), make("label", {}, "y", this.y),
        make("label", {}, "colour", this.colour), make("button", { onclick: () => this.fit() }, "Fit")),
      this.error, make("div", { className: "stage" }, this.canvas, this.legend), make("div", { className: "bar last" }, this.hover, this.count));

    this.input.onchange = () => {
      this.sql = this.input.value;
      this.refresh();
    };
    this.followPointer();
  }

  followPointer() {
    let dragged = 0;
    this.canvas.onpointerdown = (event) => {
      dragged = 0;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (event) => {
      this.canvas.style.cursor = event.buttons ? "grabbing" : this.entityAt(event) ? "pointer" : "grab";
      if (!event.buttons || !this.camera) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      this.camera.x -= event.movementX / this.camera.scale;
      this.camera.y += event.movementY / this.camera.scale;
      this.draw();
    };
    this.canvas.onclick = (event) => {
      const key = dragged < 4 && this.entityAt(event);
      if (key) location.hash = route("entity", textOf(key));
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      if (!this.camera) return;
      const fixed = this.toWorld(event.offsetX, event.offsetY);
      const zoom = event.deltaY < 0 ? 1.25 : 0.8;
      this.camera = { x: fixed.x + (this.camera.x - fixed.x) / zoom, y: fixed.y + (this.camera.y - fixed.y) / zoom, scale: this.camera.scale * zoom };
      this.draw();
    };
  }

  /**
   * @param {number} left
   * @param {number} top
   */
  toWorld(left, top) {
    const { x, y, scale } = this.camera || { x: 0, y: 0, scale: 1 };
    return { x: x + (left - this.canvas.clientWidth / 2) / scale, y: y - (top - this.canvas.clientHeight / 2) / scale };
  }

  /** @param {MouseEvent} event */
  entityAt(event) {
    const column = this.result.columns.indexOf("entity");
    if (column < 0 || !this.camera) return null;
    const at = this.toWorld(event.offsetX, event.offsetY);
    let reach = 10 / this.camera.scale;
    /** @type {Cell} */
    let key = null;
    for (const point of this.points) {
      const distance = Math.hypot(point.x - at.x, point.y - at.y);
      if (distance < reach) [reach, key] = [distance, point.row[column]];
    }
    return key;
  }

  /** The fullest table with an x and a y. */
  static firstQuery() {
    for (const table of game.tables.filter(hasKey).sort((a, b) => (b.rows || 0) - (a.rows || 0))) {
      const names = table.columns.map((column) => column.name);
      if (!names.some((name) => /(^|_)x$/i.test(name)) || !names.some((name) => /(^|_)y$/i.test(name))) continue;
      return `SELECT entity, ${names.slice(0, 6).map(quoted).join(", ")} FROM ${quoted(table.name)} LIMIT 20000`;
    }
    return "";
  }

  async refresh() {
    if (!this.sql && document.activeElement !== this.input) this.sql = this.input.value = MapView.firstQuery();
    const sql = this.sql;
    await reporting(this.error, async () => {
      const result = (await runSql(sql)).pop() || { columns: [], rows: [] };
      if (sql !== this.sql) return;
      if (String(result.columns) !== String(this.result.columns)) this.offer(result.columns);
      this.result = result;
      this.draw();
    });
  }

  /** @param {string[]} columns */
  offer(columns) {
    const rest = columns.filter((name) => name !== "entity");
    const x = rest.find((name) => /(^|_)x$/i.test(name)) || rest[0];
    const y = rest.find((name) => /(^|_)y$/i.test(name)) || rest[1];
    const chosen = [x, y, rest.find((name) => name !== x && name !== y)];
    [this.x, this.y, this.colour].forEach((select, i) => select.replaceChildren(
      make("option", { value: "-1" }, "none"), ...columns.map((name, at) => make("option", { value: String(at), selected: name === chosen[i] }, name))));
    this.colours.clear();
    this.camera = null;
  }

  fit() {
    this.camera = null;
    this.draw();
  }

  /** @param {number[]} numbers */
  static span(numbers) {
    return [numbers.reduce((a, b) => Math.min(a, b), Infinity), numbers.reduce((a, b) => Math.max(a, b), -Infinity)];
  }

  /**
   * Fills the legend. A few values get a colour each, and many numbers a ramp.
   * @returns {string[]}
   */
  colourPoints() {
    const cells = this.points.map((point) => point.row[Number(this.colour.value)]);
    if (cells.length === 0 || cells[0] === undefined) return this.legend.replaceChildren(), cells.map(() => PALETTE[0]);
    const texts = cells.map((cell) => textOf(cell));
    const values = [...new Set(texts)];
    if (values.length > PALETTE.length && cells.some(isNumber)) {
      const [low, high] = MapView.span(texts.map(Number).filter(Number.isFinite));
      const ramp = Array.from({ length: 32 }, (_, i) => `hsl(${255 - i * 7} 75% ${58 + i / 4}%)`);
      const shade = (/** @type {number} */ number) => ramp[Math.round((31 * (number - low)) / (high - low))] || "#666";
      this.legend.replaceChildren(...[1, 0.75, 0.5, 0.25, 0].map((part) => low + (high - low) * part).map(
        (number) => make("div", {}, swatch(shade(number)), String(Number(number.toPrecision(4))))));
      return texts.map((text) => shade(Number(text)));
    }
    const listed = values.slice(0, 1000).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    for (const text of listed) if (!this.colours.has(text)) this.colours.set(text, colourNumber(this.colours.size));
    const colourOf = (/** @type {string} */ text) => this.colours.get(text) || "#666";
    this.legend.replaceChildren(...listed.slice(0, 20).map((text) => make("div", {}, swatch(colourOf(text)), text)),
      values.length > 20 ? `and ${showCount(values.length - 20)} more` : "");
    return texts.map(colourOf);
  }

  draw() {
    const number = (/** @type {Cell} */ cell) => (isNumber(cell) ? Number(cell.digits) : NaN);
    const [column, other] = [Number(this.x.value), Number(this.y.value)];
    this.points = this.result.rows.map((row) => ({ x: number(row[column]), y: number(row[other]), row })).filter((point) => Number.isFinite(point.x + point.y));
    this.count.textContent = `${showCount(this.points.length)} points`;
    const context = freshContext(this.canvas);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!this.camera && this.points.length > 0 && width > 0) {
      const [left, right] = MapView.span(this.points.map((point) => point.x));
      const [bottom, top] = MapView.span(this.points.map((point) => point.y));
      this.camera = { x: (left + right) / 2, y: (bottom + top) / 2, scale: 0.9 * Math.min(width / (right - left || 1), height / (top - bottom || 1)) };
    }
    const colours = this.colourPoints();
    if (!this.camera) return;
    const { scale } = this.camera;
    const [corner, opposite] = [this.toWorld(0, 0), this.toWorld(width, height)];
    const line = (/** @type {number[]} */ box, /** @type {number} */ tick, /** @type {number[]} */ label) => {
      context.fillStyle = "#232933";
      context.fillRect(box[0], box[1], box[2], box[3]);
      context.fillStyle = "#8b95a6";
      context.fillText(String(tick), label[0], label[1]);
    };
    for (const tick of ticks(corner.x, opposite.x, width / 90)) line([(tick - corner.x) * scale, 0, 1, height], tick, [(tick - corner.x) * scale + 4, height - 6]);
    for (const tick of ticks(opposite.y, corner.y, height / 90)) line([0, (corner.y - tick) * scale, width, 1], tick, [6, (corner.y - tick) * scale - 4]);
    const radius = Math.max(1, Math.min(5, 130 / Math.sqrt(this.points.length)));
    this.points.forEach((point, i) => {
      const [left, top] = [(point.x - corner.x) * scale, (corner.y - point.y) * scale];
      if (colours[i] !== colours[i - 1]) context.fillStyle = colours[i];
      if (radius < 1.5) return context.fillRect(left - 1, top - 1, 2, 2);
      context.beginPath();
      context.arc(left, top, radius, 0, 2 * Math.PI);
      context.fill();
    });
  }
}
