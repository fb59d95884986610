// The tables as boxes, with an arrow for each reference.
"use strict";

/** @typedef {Slot & {name: string, note: string, columns: Column[]}} Box */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

class DiagramView {
  constructor() {
    this.zoom = 1;
    this.size = { width: 1, height: 1 };
    /** The schema that is drawn, as text. */
    this.drawn = "";
    /** @type {Map<Box, Element>} */
    this.boxes = new Map();
    this.svg = makeSvg("svg", { class: "diagram" });
    this.search = make("input", { id: "diagram-search", type: "search", className: "grow", placeholder: "Find a table or a column" });
    this.found = make("span", { id: "found", className: "dim" });
    this.scroller = make("div", { className: "scroll" }, this.svg);
    this.root = make("section", {},
      make("div", { className: "bar" }, this.search, this.found,
        button("−", () => this.zoomTo(this.zoom / 1.25), { id: "zoom-out", title: "Zoom out" }),
        button("+", () => this.zoomTo(this.zoom * 1.25), { id: "zoom-in", title: "Zoom in" }),
        button("Fit", () => this.zoomTo(this.fitting()), { id: "fit" })),
      this.scroller,
      make("div", { className: "bar last dim" }, "An arrow goes from a column to what it refers to. Ctrl and the wheel zoom."));

    // Enter goes on to the next that was found.
    let turn = 0;
    this.search.oninput = () => this.reveal((turn = 0));
    this.search.onkeydown = (event) => event.key !== "Enter" || this.reveal(++turn);
    this.scroller.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      const { left, top } = this.scroller.getBoundingClientRect();
      this.zoomTo(this.zoom * wheelZoom(event), event.clientX - left, event.clientY - top);
    };
  }

  /**
   * @param {string} search
   * @param {URLSearchParams} options
   */
  open(search, options) {
    this.search.value = search;
    this.zoom = Number(options.get("zoom")) || 0;
    this.drawn = "";
  }

  fitting() {
    return Math.min(1, (this.scroller.clientWidth - 2) / this.size.width, (this.scroller.clientHeight - 2) / this.size.height);
  }

  /**
   * Keeps a point of the window where it is.
   * @param {number} zoom
   */
  zoomTo(zoom, x = this.scroller.clientWidth / 2, y = this.scroller.clientHeight / 2) {
    const [old, { scrollLeft, scrollTop }] = [this.zoom, this.scroller];
    this.zoom = Math.max(0.05, Math.min(zoom, 3));
    this.svg.setAttribute("width", String(this.size.width * this.zoom));
    this.svg.setAttribute("height", String(this.size.height * this.zoom));
    this.scroller.scrollTo(((scrollLeft + x) * this.zoom) / old - x, ((scrollTop + y) * this.zoom) / old - y);
    stayAt(route("diagram", this.search.value, { zoom: this.zoom.toFixed(3) }));
  }

  /** Dims the tables that the search does not find, and returns the others. */
  mark() {
    const wanted = this.search.value.trim().toLowerCase();
    const isFound = (/** @type {Box} */ box) => [box, ...box.columns].some(({ name }) => name.toLowerCase().includes(wanted));
    for (const [box, element] of this.boxes) element.setAttribute("class", !wanted ? "" : isFound(box) ? "found" : "faded");
    const isNamed = (/** @type {Box} */ box) => Number(box.name.toLowerCase().includes(wanted));
    const found = [...this.boxes.keys()].filter((box) => wanted && isFound(box)).sort((a, b) => isNamed(b) - isNamed(a));
    this.found.textContent = wanted ? counted(found.length, "table") : "";
    return found;
  }

  /** @param {number} turn */
  reveal(turn) {
    const found = this.mark();
    this.zoomTo(found.length > 0 ? Math.max(this.zoom, 0.8) : this.zoom);
    this.boxes.get(found[turn % found.length])?.scrollIntoView({ block: "center", inline: "center" });
  }

  async refresh() {
    const tables = game.tables.filter((each) => each.kind !== "view");
    const schema = JSON.stringify([tables.map((table) => [table.name, table.columns]), game.references]);
    if (schema === this.drawn) return;
    this.drawn = schema;
    /** @type {Map<string | null, Box>} */
    const boxes = new Map();
    if (game.references.some((link) => link.target === null)) boxes.set(null, { ...newSlot(BOX.head), name: "any entity", note: "", columns: [] });
    for (const { name, columns, lifetime, kind } of tables) {
      const height = BOX.head + Math.min(columns.length, BOX.mostColumns) * BOX.line + (columns.length ? 8 : 0);
      boxes.set(name.toLowerCase(), { ...newSlot(height), name, columns, note: lifetime !== "state" ? lifetime : kind === "table" ? "" : kind });
    }
    const arrows = game.references.flatMap((link) => {
      const [from, to] = [boxes.get(link.table.toLowerCase()), boxes.get(link.target && link.target.toLowerCase())];
      return from && to ? [{ link, from, to, lanes: [] }] : [];
    });
    this.size = layOut([...boxes.values()], arrows, this.scroller.clientWidth / Math.max(1, this.scroller.clientHeight));
    this.boxes = new Map([...boxes.values()].map((box) => [box, DiagramView.box(box)]));
    const marker = makeSvg("marker", { id: "tip", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
      makeSvg("path", { d: "M0 0L8 4L0 8z" }));
    this.svg.setAttribute("viewBox", `0 0 ${this.size.width} ${this.size.height}`);
    this.svg.replaceChildren(marker, ...this.boxes.values(), ...arrows.map(DiagramView.arrow));
    // At first it shows as much as can still be read.
    this.zoom = this.zoom || Math.max(0.7, this.fitting());
    this.zoomTo(this.zoom);
    this.mark();
  }

  /** @param {Box} box */
  static box(box) {
    const cut = (/** @type {string} */ text, /** @type {number} */ most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
    const line = (/** @type {string} */ name, /** @type {string} */ note, /** @type {number} */ y, kind = "") => [
      makeSvg("text", { x: 10, y, class: kind }, cut(name, 23 - note.length)), makeSvg("text", { x: BOX.width - 10, y, class: "type" }, note)];
    const hidden = box.columns.length - BOX.mostColumns + 1;
    const lines = box.columns.slice(0, BOX.mostColumns).flatMap((column, i) => (i === BOX.mostColumns - 1 && hidden > 1
      ? line(`and ${hidden} more`, "", BOX.head + 18 + i * BOX.line) : line(column.name, column.type, BOX.head + 18 + i * BOX.line)));
    return makeSvg("a", { href: tableNamed(box.name) ? route("tables", box.name) : "#entity", transform: `translate(${box.x} ${box.y})` },
      makeSvg("title", {}, box.name), makeSvg("rect", { width: BOX.width, height: box.height, rx: 6 }),
      makeSvg("rect", { class: "head", width: BOX.width, height: BOX.head, rx: 6 }), ...line(box.name, box.note, 18, "name"), ...lines);
  }

  /** @param {{link: Reference, from: Box, to: Box, lanes: Slot[]}} arrow */
  static arrow(arrow) {
    const { link, from, to } = arrow;
    const level = (/** @type {Box} */ box, /** @type {string} */ name) => {
      const index = Math.min(box.columns.findIndex((column) => column.name === name), BOX.mostColumns - 1);
      return box.y + (index < 0 ? BOX.head / 2 : BOX.head + 14 + index * BOX.line);
    };
    const path = pathOf(arrow, level(from, link.columns[0]), level(to, link.targetColumns[0]));
    return makeSvg("path", { class: "arrow", d: path, "marker-end": "url(#tip)" },
      makeSvg("title", {}, `${link.table}.${link.columns.join(", ")}: on delete, ${link.onDelete}`));
  }
}
