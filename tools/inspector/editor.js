// SQL in, rows or a plan out.
"use strict";

class EditorView {
  constructor() {
    /**
     * Newest first.
     * @type {string[]}
     */
    this.history = JSON.parse(localStorage.getItem("tabula-history") || "[]");
    /** @type {AbortController | null} */
    this.running = null;
    this.text = make("textarea", { id: "sql", spellcheck: false, placeholder: "SELECT * FROM tabula_tables" });
    this.cancel = make("button", { id: "cancel", disabled: true, onclick: () => this.running && this.running.abort() }, "Cancel");
    this.summary = make("span", { id: "summary", className: "dim" });
    this.error = make("pre", { className: "error" });
    this.output = make("div", { id: "output", className: "scroll" });
    this.past = make("div", { id: "history" });
    this.root = make("section", {}, make("div", { className: "split" },
      make("section", {}, this.text, make("div", { className: "bar" },
        make("button", { id: "run", className: "primary", title: "Ctrl+Enter", onclick: () => this.run("") }, "Run"),
        make("button", { id: "plan", title: "How the game would run it", onclick: () => this.run("EXPLAIN ") }, "Plan"),
        make("button", { title: "Run it on a snapshot, and time each step", onclick: () => this.run("EXPLAIN ANALYZE ") }, "Analyze"),
        this.cancel, make("span", { className: "grow" }), this.summary), this.error, this.output),
      make("div", { className: "side" }, make("h3", {}, "History"), this.past)));
    this.text.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.run("");
    };
    this.showHistory();
  }

  open() {
    this.text.focus();
  }

  showHistory() {
    this.past.replaceChildren(...this.history.map((sql) => make("button", { title: sql, onclick: () => (this.text.value = sql) }, sql)));
  }

  /** @param {string} sql */
  remember(sql) {
    if (sql.length > 20000) return;
    this.history = [sql, ...this.history.filter((old) => old !== sql)].slice(0, 100);
    localStorage.setItem("tabula-history", JSON.stringify(this.history));
    this.showHistory();
  }

  /** @param {string} prefix */
  async run(prefix) {
    const sql = this.text.value.trim();
    if (!sql || this.running) return;
    this.remember(sql);
    const { signal } = (this.running = new AbortController());
    const start = performance.now();
    this.cancel.disabled = false;
    this.summary.textContent = "Running…";
    this.output.replaceChildren();
    await reporting(this.error, async () => {
      const results = await runSql(prefix ? `${prefix}\n${sql}` : sql, { writes: !prefix, signal });
      this.show(results, prefix !== "", performance.now() - start);
    });
    this.running = null;
    this.cancel.disabled = true;
    if (!this.error.textContent) return;
    this.summary.textContent = "";
    this.selectFault(this.error.textContent);
  }

  /**
   * @param {ResultSet[]} results
   * @param {boolean} isPlan
   * @param {number} milliseconds
   */
  show(results, isPlan, milliseconds) {
    const most = 1000;
    const last = results.filter((result) => result.columns.length > 0).pop();
    const count = !last ? "Done" : `${showCount(last.rows.length)} row${last.rows.length === 1 ? "" : "s"}`;
    this.summary.textContent = `${count} in ${milliseconds.toFixed(0)} ms${last && last.rows.length > most ? `; the first ${showCount(most)} are shown` : ""}`;
    if (!last) return;
    if (isPlan) return this.output.append(make("pre", { className: "plan" }, last.rows.map((row) => textOf(row[0])).join("\n")));
    const table = new ResultTable();
    table.show({ columns: last.columns, rows: last.rows.slice(0, most) });
    this.output.append(table.root);
  }

  /**
   * An error ends with a piece of the text, and marks under its fault.
   * @param {string} message
   */
  selectFault(message) {
    const [piece, marks] = message.split("\n").slice(-2);
    const found = /^( +)(\^+)$/.exec(marks || "");
    if (!found) return;
    const margin = (/^ {2}(line \d+: )?(\.\.\.)?/.exec(piece) || [""])[0].length;
    const at = this.text.value.replace(/\t/g, " ").indexOf(piece.slice(margin).replace(/\.\.\.$/, ""));
    if (at < 0) return;
    const start = at + found[1].length - margin;
    this.text.focus();
    this.text.setSelectionRange(start, start + found[2].length);
  }
}
