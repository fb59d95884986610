// SQL in, rows or a plan out.
"use strict";

class EditorView {
  constructor() {
    /** @type {AbortController | null} */
    this.running = null;
    /**
     * What the output is of. It is run again when another frame is shown, unless it wrote.
     * @type {{sql: string, explain?: "plan" | "analyze", frame: string | null, wrote: boolean} | null}
     */
    this.shown = null;
    this.history = new SqlHistory((sql) => this.recall(sql));
    this.text = make("textarea", { id: "sql", spellcheck: false, placeholder: "SELECT * FROM tabula_tables", value: keptInTab("draft") ?? "" });
    this.cancel = button("Cancel", () => this.running?.abort(), { id: "cancel", disabled: true });
    this.first = button("First frame", () => this.findFirst(), { id: "find-first", hidden: true, title: "Go to the first frame in which this query has a row" });
    this.setBreak = button("Break", () => this.command(`.break ${this.text.value}`), { id: "break", hidden: true, title: "Pause the game once this query has a row" });
    this.breaks = make("div", { id: "breaks", onclick: (event) => hit(event, "button") && this.command(`.break off ${hit(event, "button")?.getAttribute("value")}`) });
    this.summary = make("span", { id: "summary", className: "dim grow end" });
    this.error = make("pre", { className: "error" });
    this.output = make("div", { id: "output", className: "grid" });
    this.root = make("section", {}, make("div", { className: "split" },
      make("section", {}, this.text, make("div", { className: "bar" },
        button("Run", () => this.runTyped(), { id: "run", className: "primary", title: "Ctrl+Enter" }),
        button("Plan", () => this.runTyped("plan"), { id: "plan", title: "How the game would run each statement" }),
        button("Analyze", () => this.runTyped("analyze"), { title: "Run it on a snapshot, and time each step" }),
        this.first, this.setBreak, this.cancel, this.summary), this.error, this.output),
      make("div", { className: "side" }, this.breaks, make("h3", {}, "History"), this.history.root)));
    this.text.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.runTyped();
    };
    window.addEventListener("pagehide", () => keptInTab("draft", this.text.value));
  }

  open() {
    this.text.focus();
  }

  /** @param {string} text */
  async command(text) {
    await reporting(this.error, () => runSql(text, { present: true }));
    announceChange();
  }

  async findFirst() {
    const sql = this.text.value.trim();
    if (!sql || this.running) return;
    this.history.add(sql);
    await reporting(this.error, async () => {
      const [{ rows }] = await runSql(`.first ${sql}`, { present: true });
      if (rows.length === 0) throw new Error("it has no row in any frame");
      await travel(() => textOf(rows[0][0]));
      this.run(this.text.value, undefined, false);
    });
  }

  showBreaks() {
    this.first.hidden = earlierFrames().count === 0;
    this.setBreak.hidden = !game.status.has_frames;
    reconcile(this.breaks, game.breaks.length === 0 ? [] : [make("h3", {}, "Breaks"), ...game.breaks.map(({ number, query, frame, news }) => make("div", { title: query },
      make("code", {}, `${number}: ${query}`), make("span", { className: news ? "warning" : "dim" }, news ? `${news}, in frame ${frame}` : "waiting"),
      make("button", { type: "button", value: number }, "Remove")))]);
  }

  async refresh() {
    this.showBreaks();
    const { shown } = this;
    if (!shown || shown.frame === game.frame || this.running) return;
    if (!shown.wrote) return void this.run(shown.sql, shown.explain, false);
    this.shown = null;
    this.summary.textContent = "";
    this.output.replaceChildren();
  }

  /**
   * A draft that was never run goes into the history. One that is too long for that stays, above the statement.
   * @param {string} sql
   */
  recall(sql) {
    const draft = this.text.value.trim();
    const isSafe = !draft || SqlHistory.read().includes(draft) || this.history.add(draft);
    this.text.value = isSafe ? sql : `${draft}\n\n${sql}`;
    this.text.focus();
  }

  /** @param {"plan" | "analyze"} [explain] */
  runTyped(explain) {
    if (!this.text.value.trim() || this.running) return;
    this.history.add(this.text.value.trim());
    this.run(this.text.value, explain, !explain);
  }

  /**
   * @param {string} sql
   * @param {"plan" | "analyze" | undefined} explain
   * @param {boolean} writes
   */
  async run(sql, explain, writes) {
    const { signal } = (this.running = new AbortController());
    const [start, frame] = [performance.now(), game.frame];
    const moment = frame !== null ? `, at frame ${frame}` : game.status.has_frames ? `, near frame ${presentFrame()}` : "";
    this.shown = { sql, explain, frame, wrote: writes };
    this.cancel.disabled = false;
    this.summary.textContent = "Running…";
    this.error.textContent = "";
    this.output.replaceChildren();
    try {
      const { results, changedRows } = await runScript(sql, { writes, explain, signal });
      this.shown.wrote = changedRows !== null || results.some((result) => result.columns.length === 0);
      const counts = [...(changedRows === null ? [] : [`${counted(changedRows, "row")} changed`]), ...this.show(results, explain !== undefined)];
      this.summary.textContent = `${counts.join(", ") || "Done"} in ${(performance.now() - start).toFixed(0)} ms${moment}`;
      if (this.shown.wrote) announceChange();
    } catch (error) {
      this.summary.textContent = "";
      this.error.textContent = messageOf(error);
      if (error instanceof Failure && error.place && sql === this.text.value) this.select(error.place);
    }
    this.running = null;
    this.cancel.disabled = true;
  }

  /**
   * Returns what the summary says of it.
   * @param {ResultSet[]} results
   * @param {boolean} isPlan
   */
  show(results, isPlan) {
    const most = 1000;
    const withRows = results.filter((result) => result.columns.length > 0);
    if (isPlan) {
      const plans = withRows.map((result) => result.rows.map((row) => textOf(row[0])).join("\n"));
      this.output.append(make("pre", { className: "plan scroll" }, plans.join("\n\n")));
      return [counted(plans.length, "plan")];
    }
    const last = withRows.pop();
    if (!last) return [];
    const table = new ResultTable();
    table.show({ columns: last.columns, rows: last.rows.slice(0, most) });
    this.output.append(table.root);
    const cut = last.rows.length > most ? ` (the first ${showCount(most)} are shown)` : "";
    return [counted(last.rows.length, "row") + cut + (withRows.length > 0 ? ` in the last of ${withRows.length + 1} results` : "")];
  }

  /** @param {{offset: number, size: number}} place In bytes of UTF-8, which a text area does not count in. */
  select({ offset, size }) {
    const bytes = new TextEncoder().encode(this.text.value);
    const unitsIn = (/** @type {number} */ count) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, count)).length;
    this.text.setSelectionRange(unitsIn(offset), unitsIn(offset + size));
    this.text.focus();
  }
}
