// The tables as boxes, with an arrow for each reference.
"use strict";

/** @typedef {{name: string, note: string, columns: Column[], x: number, y: number, layer: number}} Box */

const BOX = { width: 204, line: 20, head: 28, gapX: 70, gapY: 18, mostColumns: 14 };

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
    this.content = make("div", { className: "scroll" });
    this.root = make("section", {}, make("div", { className: "bar" }, make("h2", {}, "Tables and references"),
      make("span", { className: "dim" }, "An arrow goes from a column to what it refers to")), this.content);
  }

  async refresh() {
    /** @type {Map<string | null, Box>} */
    const boxes = new Map();
    if (game.references.some((link) => link.target === null)) boxes.set(null, { name: "any entity", note: "", columns: [], x: 0, y: 0, layer: 0 });
    for (const table of game.tables.filter((each) => each.kind !== "view")) {
      const note = table.lifetime !== "state" ? table.lifetime : table.kind === "table" ? "" : table.kind;
      boxes.set(table.name.toLowerCase(), { name: table.name, note, columns: table.columns, x: 0, y: 0, layer: -1 });
    }
    const arrows = game.references.flatMap((link) => {
      const [from, to] = [boxes.get(link.table.toLowerCase()), boxes.get(link.target && link.target.toLowerCase())];
      return from && to ? [{ link, from, to }] : [];
    });
    // A table goes to the right of those that it refers to. A ring stops at the last layer.
    for (const { from, to } of arrows) from.layer = to.layer = 0;
    for (let pass = 0; pass < 4; ++pass) for (const { from, to } of arrows) if (from !== to) from.layer = Math.min(4, Math.max(from.layer, to.layer + 1));
    const size = this.place([...boxes.values()]);
    const marker = makeSvg("marker", { id: "tip", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
      makeSvg("path", { d: "M0 0L8 4L0 8z" }));
    reconcile(this.content, [makeSvg("svg", { class: "diagram", ...size }, marker,
      ...arrows.map(({ link, from, to }) => DiagramView.arrow(link, from, to)), ...[...boxes.values()].map(DiagramView.box))]);
  }

  /** @param {Box} box */
  static height(box) {
    return BOX.head + Math.min(box.columns.length, BOX.mostColumns) * BOX.line + (box.columns.length ? 8 : 0);
  }

  /**
   * Tables without references fill up the shortest stack.
   * @param {Box[]} boxes
   */
  place(boxes) {
    const pitch = BOX.width + BOX.gapX;
    const fitting = Math.floor((this.content.clientWidth + BOX.gapX - 60) / pitch);
    const heights = new Array(Math.max(1, fitting, ...boxes.map((box) => box.layer + 1))).fill(20);
    for (const box of [...boxes.filter((each) => each.layer >= 0), ...boxes.filter((each) => each.layer < 0)]) {
      const stack = box.layer >= 0 ? box.layer : heights.lastIndexOf(Math.min(...heights));
      [box.x, box.y] = [40 + stack * pitch, heights[stack]];
      heights[stack] += DiagramView.height(box) + BOX.gapY;
    }
    return { width: heights.length * pitch - BOX.gapX + 60, height: Math.max(...heights) };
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
      makeSvg("title", {}, box.name), makeSvg("rect", { width: BOX.width, height: DiagramView.height(box), rx: 6 }),
      makeSvg("rect", { class: "head", width: BOX.width, height: BOX.head, rx: 6 }), ...line(box.name, box.note, 18, "name"), ...lines);
  }

  /**
   * @param {Reference} link
   * @param {Box} from
   * @param {Box} to
   */
  static arrow(link, from, to) {
    const level = (/** @type {Box} */ box, /** @type {string} */ name) => {
      const index = Math.min(box.columns.findIndex((column) => column.name === name), BOX.mostColumns - 1);
      return box.y + (index < 0 ? BOX.head / 2 : BOX.head + 14 + index * BOX.line);
    };
    const [y1, y2] = [level(from, link.columns[0]), level(to, link.targetColumns[0])];
    const [x2, bend] = to.x < from.x ? [to.x + BOX.width, 45] : [to.x, -40];
    return makeSvg("path", { class: "arrow", d: `M${from.x} ${y1}C${from.x - 40} ${y1} ${x2 + bend} ${y2} ${x2} ${y2}`, "marker-end": "url(#tip)" },
      makeSvg("title", {}, `${link.table}.${link.columns.join(", ")}: on delete, ${link.onDelete}`));
  }
}
