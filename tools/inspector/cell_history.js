// The recorded changes of one cell, in a pane under the view. A click on one goes to its frame.
"use strict";

/**
 * Rows of `.why`, each with a button for its frame. The one that holds at the frame which is shown is marked.
 * @param {string[]} columns
 * @param {Cell[][]} rows
 * @param {Cell[] | undefined} current
 * @param {string} [type] Of the values.
 */
function changesTable(columns, rows, current, type) {
  const frameButton = (/** @type {Cell} */ frame) => make("button", { type: "button", className: "frame", value: textOf(frame), title: "Go to this frame" }, textOf(frame));
  return make("table", { className: "changes" },
    make("thead", {}, make("tr", {}, ...columns.map((name) => make("th", {}, name)))),
    make("tbody", {}, ...rows.map((row) => make("tr", { className: row === current ? "current" : "" },
      make("td", {}, frameButton(row[0])), make("td", {}, showCell(row[1])), ...row.slice(2).map((cell) => make("td", {}, showCell(cell, type)))))));
}

/** @param {Event} event */
function followFrameButton(event) {
  const frame = hit(event, ".changes tbody tr")?.querySelector("button")?.value;
  if (frame) travel(() => frame);
}

/**
 * How many of these changes had been made in the frame that is shown.
 * @param {Cell[][]} rows
 */
function countUpToShownFrame(rows) {
  return game.frame === null ? rows.length : rows.filter((row) => Number(textOf(row[0])) <= Number(game.frame)).length;
}

class CellHistory {
  constructor() {
    /** @type {CellPlace | null} */
    this.place = null;
    /** @type {ResultSet} */
    this.changes = { columns: [], rows: [] };
    /** When they were read, and the last frame then. */
    this.read = { time: -Infinity, frame: "" };
    this.title = make("h2");
    this.count = make("span", { className: "dim grow hint" });
    this.canvas = make("canvas", { id: "cell-plot", title: "Click to go to that frame" });
    this.stage = make("div", { className: "stage" }, this.canvas);
    this.list = make("div", { className: "scroll", onclick: followFrameButton });
    this.root = byId("past");
    this.root.append(
      make("div", { className: "bar" }, this.title, this.count, button("Close", () => this.open(null))),
      make("div", { className: "split" }, this.list, this.stage));
    this.canvas.onclick = (event) => travel(() => this.frameAt(event.offsetX));
    window.addEventListener("game-changed", () => (this.read = { time: -Infinity, frame: "" }));
  }

  /** @param {CellPlace | null} place */
  open(place) {
    const isSame = place && place.key === this.place?.key && place.table.name === this.place.table.name && place.column.name === this.place.column.name;
    if (isSame || (place && (!isRecorded() || place.table.kind === "view"))) return;
    this.place = place;
    this.root.hidden = place === null;
    this.changes = { columns: [], rows: [] };
    this.read = { time: -Infinity, frame: "" };
    if (!place) return;
    this.title.textContent = `${place.table.name}.${place.column.name}${place.key && ` of ${place.key}`}`;
    this.show("Reading…");
    refreshNow();
  }

  /** @param {AbortSignal} signal */
  async refresh(signal) {
    const { place, read } = this;
    if (!place) return;
    if (read.frame !== presentFrame() && performance.now() - read.time > 2000) {
      const frame = presentFrame();
      try {
        const [changes] = await runSql(`.why ${place.key} ${quoted(place.table.name)}.${quoted(place.column.name)}`, { signal, present: true });
        if (place !== this.place) return;
        Object.assign(this, { changes, read: { time: performance.now(), frame } });
      } catch (error) {
        if (!(error instanceof Failure) || error.kind !== "refused") throw error;
        return this.show(error.message);
      }
    }
    this.show(this.changes.rows.length === 0 ? "It has not changed in the recording" : counted(this.changes.rows.length, "change"));
  }

  /** @param {string} summary */
  show(summary) {
    const [later, most] = [3, 200];
    const { columns, rows } = this.changes;
    const made = countUpToShownFrame(rows);
    const listed = rows.slice(Math.max(0, made + later - most), made + later).reverse();
    this.count.textContent = summary + (listed.length < rows.length ? `, of which those around frame ${game.frame ?? presentFrame()} are listed` : "");
    reconcile(this.list, rows.length === 0 ? [] : [changesTable(columns, listed, rows[made - 1], this.place?.column.type)]);
    this.stage.hidden = !rows.some((row) => isNumber(row[3])) || this.place?.column.type === "entity";
    if (!this.stage.hidden) this.draw();
  }

  /** The frames and the pixels that the plot spans. */
  axis() {
    const { rows } = this.changes;
    const [first, last] = [Number(textOf(rows[0][0])) - 1, Number(textOf(rows[rows.length - 1][0])) + 1];
    return { first, last, left: 56, right: this.canvas.clientWidth - 14 };
  }

  /**
   * That of the change which is nearest.
   * @param {number} x
   */
  frameAt(x) {
    const { first, last, left, right } = this.axis();
    const distance = (/** @type {Cell[]} */ row) => Math.abs(Number(textOf(row[0])) - first - ((x - left) / (right - left)) * (last - first));
    return textOf(this.changes.rows.reduce((best, row) => (distance(row) < distance(best) ? row : best))[0]);
  }

  draw() {
    const context = freshContext(this.canvas);
    const { first, last, left, right } = this.axis();
    const { rows } = this.changes;
    const [top, floor] = [10, this.canvas.clientHeight - 22];
    const points = [[first, numberIn(rows[0][2])], ...rows.map((row) => [numberIn(row[0]), numberIn(row[3])])];
    const [least, most] = spanOf(points.flatMap(([, value]) => (Number.isFinite(value) ? [Number(value)] : [])));
    const [low, high] = least < most ? [least, most] : [least - 1, most + 1];
    const xOf = (/** @type {number} */ frame) => left + ((frame - first) / (last - first)) * (right - left);
    const yOf = (/** @type {number} */ value) => floor - ((value - low) / (high - low)) * (floor - top);
    context.textAlign = "right";
    for (const tick of ticks(low, high, 4)) {
      context.fillStyle = "#2e3541";
      context.fillRect(left, yOf(tick), right - left, 1);
      context.fillStyle = "#8b95a6";
      context.fillText(String(tick), left - 6, yOf(tick) + 4);
    }
    context.textAlign = "center";
    for (const tick of ticks(first, last, (right - left) / 90).filter(Number.isInteger)) context.fillText(String(tick), xOf(tick), floor + 16);
    // A value holds until the next change. Where there is none, the line breaks.
    context.beginPath();
    points.forEach(([frame, value], i) => {
      if (value === null || !Number.isFinite(value)) return;
      if (Number.isFinite(points[i - 1]?.[1])) context.lineTo(xOf(Number(frame)), yOf(value));
      else context.moveTo(xOf(Number(frame)), yOf(value));
      context.lineTo(xOf(points[i + 1]?.[0] ?? last), yOf(value));
    });
    Object.assign(context, { strokeStyle: PALETTE[0], lineWidth: 1.5, fillStyle: "#f2bd5c" }).stroke();
    if (game.frame !== null) context.fillRect(xOf(Number(game.frame)), top, 1, floor - top);
  }
}

const cellHistory = new CellHistory();
