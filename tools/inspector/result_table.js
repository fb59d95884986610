// Rows in a table element, which is brought up to date in place.
"use strict";

class ResultTable {
  constructor() {
    this.head = make("thead");
    this.body = make("tbody");
    this.root = make("table", {}, this.head, this.body);
    /** @type {ResultSet} */
    this.result = { columns: [], rows: [] };
  }

  /**
   * @param {ResultSet} result
   * @param {{types?: string[], sort?: {column: string, descending: boolean} | null, marksChanges?: boolean}} options
   */
  show(result, { types = [], sort, marksChanges = false } = {}) {
    const headers = result.columns.map((name, i) => {
      const header = make("th", { className: sort === undefined ? "" : "sortable" }, make("span", {}, name));
      if (types[i]) header.append(make("small", {}, name === "entity" ? "key" : types[i]));
      if (result.rows.some((row) => isNumber(row[i]))) header.classList.add("number");
      if (sort && sort.column === name) header.setAttribute("aria-sort", sort.descending ? "descending" : "ascending");
      return header;
    });
    const before = marksChanges ? this.result.rows : [];
    const rows = result.rows.map((row, r) => {
      const old = before[r] && (result.columns[0] !== "entity" || textOf(before[r][0]) === textOf(row[0])) ? before[r] : row;
      return make("tr", {}, ...row.map((cell, i) => {
        const className = `${isNumber(cell) ? "number" : ""} ${i < old.length && textOf(old[i]) !== textOf(cell) ? "changed" : ""}`;
        return make("td", { className }, showCell(cell, types[i] || (result.columns[i] === "entity" ? "entity" : "")));
      }));
    });
    reconcile(this.head, [make("tr", {}, ...headers)]);
    reconcile(this.body, rows);
    this.result = result;
  }
}
