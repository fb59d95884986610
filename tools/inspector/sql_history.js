// The statements that were typed, newest first. All the tabs of a browser share them.
"use strict";

/**
 * They stay on top, however late the statements of other ports come.
 * @type {string[]}
 */
const runInThisPage = [];

class SqlHistory {
  /** @param {(sql: string) => void} choose */
  constructor(choose) {
    this.root = make("div", { id: "history", onclick: (event) => hit(event, "button") && choose(hit(event, "button")?.title ?? "") });
    window.addEventListener("storage", () => this.show());
    this.show();
    this.addRecent();
  }

  /** @returns {string[]} */
  static read() {
    return JSON.parse(localStorage.getItem("tabula-history") || "[]");
  }

  /** The browser's storage is for one port. A cookie has the newest statements of all ports, and the game reads it out. */
  async addRecent() {
    const cookie = await request("/recent-sql").catch(() => "");
    this.store([...runInThisPage, ...new URLSearchParams(cookie).getAll("q"), ...SqlHistory.read()]);
  }

  /** @param {string} sql */
  add(sql) {
    const [longest, longestCookie, year] = [20000, 4000, 365 * 86400];
    if (!sql || sql.length > longest) return false;
    runInThisPage.unshift(sql);
    let cookie = "";
    for (const each of this.store([sql, ...SqlHistory.read()])) {
      const part = `${new URLSearchParams({ q: each })}&`;
      if (cookie.length + part.length <= longestCookie) cookie += part;
    }
    document.cookie = `tabula-recent-sql=${cookie}; path=/recent-sql; max-age=${year}; samesite=strict`;
    return true;
  }

  /** @param {string[]} statements */
  store(statements) {
    const kept = [...new Set(statements)].slice(0, 100);
    localStorage.setItem("tabula-history", JSON.stringify(kept));
    this.show();
    return kept;
  }

  show() {
    reconcile(this.root, SqlHistory.read().map((sql) => make("button", { title: sql }, sql)));
  }
}
