// One entity: its rows, what they refer to, and what refers to them.
"use strict";

class EntityView {
  constructor() {
    this.key = "";
    this.input = make("input", { id: "key", className: "code", size: 12, placeholder: "Key", onchange: () => (location.hash = route("entity", this.input.value.trim())) });
    this.about = make("span", { className: "dim grow hint" });
    // The built-in tag is seldom the one that is wanted, so it comes last.
    const keyed = () => game.tables.filter(hasKey).sort((a, b) => Number(a.name === "inactive") - Number(b.name === "inactive"));
    this.spawn = button("Spawn", () => askToAddRow(keyed(), "", (key) => (location.hash = route("entity", key))), { id: "spawn" });
    this.add = button("Add row", () => askToAddRow(keyed(), this.key), { id: "add" });
    this.destroy = button("Destroy", () => askToDestroy(this.key), { id: "destroy" });
    this.scroller = make("div", { className: "scroll" });
    this.root = make("section", {},
      make("div", { className: "bar" }, make("h2", {}, "Entity"), this.input, this.about, this.spawn, this.add, this.destroy), this.scroller);
    this.scroller.onclick = (event) => {
      followFrameButton(event);
      const table = tableNamed(hit(event, ".card")?.title ?? "");
      const column = table?.columns.find(({ name }) => name === hit(event, "dt")?.textContent);
      if (table && column) cellHistory.open({ table, column, key: this.key });
      else if (table && hit(event, "button")) askToRemoveRow(table, this.key);
    };
  }

  /** @param {string} key */
  open(key) {
    if (key !== this.key) this.scroller.replaceChildren();
    this.key = this.input.value = key;
  }

  /** @param {AbortSignal} signal */
  async refresh(signal) {
    const key = this.key;
    const isKey = /^\d{1,19}$/.test(key) && BigInt(key) % BigInt(2 ** 32) !== BigInt(0);
    const isEditable = game.status.writable && game.frame === null && game.tables.some(hasKey);
    this.spawn.hidden = !isEditable;
    this.add.hidden = this.destroy.hidden = !isEditable || !isKey;
    this.about.textContent = isKey ? `slot ${BigInt(key) % BigInt(2 ** 32) - BigInt(1)}, generation ${BigInt(key) / BigInt(2 ** 32)}` : "";
    if (!key) return reconcile(this.scroller, [make("div", { className: "empty" }, "Type a key, or click one in a table or on the map.")]);
    if (!isKey) throw new Error(`${key} is not a key`);
    // An earlier frame has no transient tables, nor those that were made later.
    const tables = game.tables.filter((table) => table.rows !== null);
    const [rows, referrers, life] = await Promise.all([this.rowCards(tables.filter(hasKey), signal), this.referrerCards(tables, signal), this.life(signal)]);
    if (signal.aborted) return;
    reconcile(this.scroller, [
      make("h3", {}, "Rows"), rows.length ? make("div", { className: "cards" }, ...rows) : make("div", { className: "empty" }, "It has no rows, or is not alive."),
      make("h3", {}, "Referred to by"), referrers.length ? make("div", { id: "referrers", className: "cards" }, ...referrers) : make("div", { className: "empty" }, "Nothing"),
      ...life,
    ]);
  }

  /**
   * From its spawn to its end, with the rows that came and went.
   * @param {AbortSignal} signal
   */
  async life(signal) {
    const most = 500;
    const isLocal = BigInt(this.key) % BigInt(2 ** 32) > BigInt(2 ** 31);
    if (!isRecorded() || isLocal) return [];
    const [{ columns, rows }] = await runSql(`.why ${this.key}`, { signal, present: true });
    const title = make("h3", {}, rows.length > most ? `Life: the last ${most} of ${counted(rows.length, "event")}` : "Life");
    if (rows.length === 0) return [title, make("div", { className: "empty" }, "It has neither come nor gone in the recording.")];
    return [title, make("div", { id: "life" }, changesTable(columns, rows.slice(-most), rows[countUpToShownFrame(rows) - 1]))];
  }

  /**
   * @param {Table[]} tables
   * @param {AbortSignal} signal
   */
  async rowCards(tables, signal) {
    const lists = tables.map((table) => ["entity", ...table.columns.map((column) => quoted(column.name))].join(", "));
    const links = tables.flatMap(referencesOf).filter(canFollow);
    const targetOf = (/** @type {typeof links[0]} */ link) => `SELECT b.entity FROM ${quoted(link.table)} a JOIN ${quoted(link.target)} b
      ON ${link.columns.map((column, i) => `a.${quoted(column)} = b.${quoted(link.targetColumns[i])}`).join(" AND ")} WHERE a.entity = ${this.key}`;
    const results = await runSql([
      ...tables.map((table, i) => `SELECT ${lists[i]} FROM ${quoted(table.name)} WHERE entity = ${this.key}`), ...links.map(targetOf),
    ].join(";"), { signal });
    return tables.flatMap((table, t) => results[t].rows.map((row) => {
      const cells = table.columns.flatMap((column, c) => {
        const link = links.findIndex((each) => each.table === table.name && each.columns.includes(column.name));
        const target = column.type === "entity" ? row[c + 1] : link < 0 ? null : results[tables.length + link].rows[0]?.[0];
        const plain = textOf(row[c + 1], column.type);
        const text = plain.length > 36 ? indented(plain) : plain;
        const shown = row[c + 1] === null ? showCell(null) : target ? make("a", { href: route("entity", textOf(target)) }, text) : text;
        return [make("dt", {}, isRecorded() ? make("button", { type: "button", title: "Its history" }, column.name) : column.name), make("dd", { className: text.includes("\n") || text.length > 28 ? "long" : "" }, shown)];
      });
      const title = make("div", {}, make("a", { href: route("tables", table.name, { where: `entity = ${this.key}` }) }, table.name));
      if (canEdit(table)) title.append(make("button", { type: "button", value: table.name, title: "Remove this row" }, "Remove"));
      return make("div", { className: "card", title: table.name }, title, cells.length ? make("dl", {}, ...cells) : make("p", { className: "dim" }, "a tag"));
    }));
  }

  /**
   * Each way in which a table's rows can refer to the entity, as a condition on them.
   * @param {Table} table
   */
  waysToRefer(table) {
    const byKey = table.columns.flatMap(({ name, type, fullType }) => {
      if (type === "entity") return [{ table, label: name, where: `${quoted(name)} = ${this.key}` }];
      if (!/^(list|set|array)\(entity\b/i.test(fullType)) return [];
      return [{ table, label: name, where: `${this.key} IN (SELECT value FROM json_each(${quoted(table.name)}.${quoted(name)}))` }];
    });
    const byValue = referencesOf(table).filter((link) => canFollow(link) && link.targetColumns[0] !== "entity").map((link) => ({
      table, label: link.columns.join(", "),
      where: `(${link.columns.map(quoted).join(", ")}) = (SELECT ${link.targetColumns.map(quoted).join(", ")} FROM ${quoted(link.target)} WHERE entity = ${this.key})`,
    }));
    return [...byKey, ...byValue];
  }

  /**
   * @param {Table[]} tables
   * @param {AbortSignal} signal
   */
  async referrerCards(tables, signal) {
    const most = 50;
    const ways = tables.flatMap((table) => this.waysToRefer(table));
    const results = await runSql(ways.map(({ table, where }) => (
      `SELECT ${hasKey(table) ? "entity" : "NULL"}, count(*) OVER () FROM ${quoted(table.name)} WHERE ${where} LIMIT ${most}`)).join(";"), { signal });
    return ways.flatMap(({ table, label, where }, i) => {
      const { rows } = results[i];
      if (rows.length === 0) return [];
      const all = route("tables", table.name, { where });
      const count = numberIn(rows[0][1]) ?? 0;
      const links = hasKey(table) ? rows.map(([key]) => make("a", { href: route("entity", textOf(key)) }, textOf(key))) : [make("a", { href: all }, "the singleton")];
      if (count > most) links.push(make("a", { href: all, className: "all" }, `all ${counted(count, "row")}`));
      return [make("div", { className: "card" }, make("div", {}, `${table.name}.${label}`), make("p", {}, ...links))];
    });
  }
}
