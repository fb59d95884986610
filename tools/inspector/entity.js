// One entity: its rows, what they refer to, and what refers to them.
"use strict";

class EntityView {
  constructor() {
    this.key = "";
    this.input = make("input", { id: "key", className: "code", placeholder: "Key", onchange: () => (location.hash = route("entity", this.input.value.trim())) });
    this.about = make("span", { className: "dim" });
    this.error = make("pre", { className: "error" });
    this.content = make("div", { className: "scroll" });
    this.root = make("section", {}, make("div", { className: "bar" }, make("h2", {}, "Entity"), this.input, this.about), this.error, this.content);
  }

  /** @param {string} key */
  open(key) {
    if (key && key !== this.key) this.content.replaceChildren();
    this.key = this.input.value = key || this.key;
  }

  /**
   * Every column that holds an entity, and every reference to a unique column.
   * @returns {Reference[]}
   */
  static links() {
    const byKey = game.tables.flatMap((table) => table.columns.filter((column) => column.type === "entity").map((column) => (
      { table: table.name, columns: [column.name], target: null, targetColumns: ["entity"], onDelete: "" })));
    const isListed = (/** @type {Reference} */ link) => byKey.some((other) => other.table === link.table && other.columns[0] === link.columns[0]);
    return [...byKey, ...game.references.filter((link) => link.target !== null && tableNamed(link.target) && !isListed(link))];
  }

  /** @param {Reference} link */
  static join(link) {
    const pairs = link.columns.map((column, i) => `a.${quoted(column)} = b.${quoted(link.targetColumns[i])}`);
    return `${quoted(link.table)} a JOIN ${quoted(link.target || "")} b ON ${pairs.join(" AND ")}`;
  }

  async refresh() {
    const key = this.key;
    await reporting(this.error, async () => {
      this.about.textContent = "";
      if (!key) return reconcile(this.content, [make("div", { className: "empty" }, "Type a key, or click one in a table or on the map.")]);
      if (!/^\d{1,19}$/.test(key)) throw new Error("a key is a whole number");
      this.about.textContent = `slot ${BigInt(key) % BigInt(2 ** 32) - BigInt(1)}, generation ${BigInt(key) / BigInt(2 ** 32)}`;
      const tables = game.tables.filter((table) => hasKey(table) && (game.frame === null || table.lifetime !== "transient"));
      const links = EntityView.links().filter((link) => tables.some((table) => table.name === link.table));
      const [rows, referrers] = await Promise.all([this.rowCards(key, tables, links), this.referrerCards(key, links)]);
      if (key !== this.key) return;
      reconcile(this.content, [
        make("h3", {}, "Rows"), rows.length ? make("div", { className: "cards" }, ...rows) : make("div", { className: "empty" }, "It has no rows, or is not alive."),
        make("h3", {}, "Referred to by"), referrers.length ? make("div", { id: "referrers", className: "cards" }, ...referrers) : make("div", { className: "empty" }, "Nothing"),
      ]);
    });
  }

  /**
   * @param {string} key
   * @param {Table[]} tables
   * @param {Reference[]} links
   */
  async rowCards(key, tables, links) {
    const byValue = links.filter((link) => link.target !== null);
    const lists = tables.map((table) => ["entity", ...table.columns.map((column) => quoted(column.name))].join(", "));
    const results = await runSql([
      ...tables.map((table, i) => `SELECT ${lists[i]} FROM ${quoted(table.name)} WHERE entity = ${key}`),
      ...byValue.map((link) => `SELECT b.entity FROM ${EntityView.join(link)} WHERE a.entity = ${key}`)].join(";"));
    return tables.flatMap((table, t) => results[t].rows.map((row) => {
      const cells = table.columns.flatMap((column, c) => {
        const link = byValue.findIndex((each) => each.table === table.name && each.columns.includes(column.name));
        const target = link < 0 ? undefined : results[tables.length + link].rows[0];
        const shown = showCell(row[c + 1], column.type);
        return [make("dt", {}, column.name), make("dd", {}, target ? make("a", { href: route("entity", textOf(target[0])) }, shown) : shown)];
      });
      return make("div", { className: "card" }, make("a", { href: route("tables", table.name) }, table.name),
        cells.length ? make("dl", {}, ...cells) : make("p", { className: "dim" }, "a tag"));
    }));
  }

  /**
   * @param {string} key
   * @param {Reference[]} links
   */
  async referrerCards(key, links) {
    const most = 50;
    const results = await runSql(links.map((link) => (link.target === null
      ? `SELECT entity FROM ${quoted(link.table)} WHERE ${quoted(link.columns[0])} = ${key} LIMIT ${most + 1}`
      : `SELECT a.entity FROM ${EntityView.join(link)} WHERE b.entity = ${key} LIMIT ${most + 1}`)).join(";"));
    return links.flatMap((link, i) => (results[i].rows.length === 0 ? [] : make("div", { className: "card" },
      make("span", {}, `${link.table}.${link.columns.join(", ")}`),
      make("p", {}, ...results[i].rows.slice(0, most).map((row) => showCell(row[0], "entity")), results[i].rows.length > most ? "and more" : ""))));
  }
}
