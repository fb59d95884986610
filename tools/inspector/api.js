// Talking to the game.
"use strict";

/**
 * A number keeps its digits, because a double would round 64-bit values.
 * @typedef {null | string | {digits: string} | {hex: string}} Cell
 * @typedef {{columns: string[], rows: Cell[][]}} ResultSet
 * @typedef {{name: string, type: string, nullable: boolean}} Column
 * @typedef {{name: string, kind: string, lifetime: string, rows: number | null, bytes: number, columns: Column[]}} Table
 * @typedef {{table: string, columns: string[], target: string | null, targetColumns: string[], onDelete: string}} Reference
 * @typedef {{frame: number, paused: boolean, writable: boolean, entities: number, history: string[], systems: string[],
 *            timings: number[][]}} GameStatus
 * @typedef {{root: HTMLElement, open?: (argument: string) => void, refresh?: () => Promise<void>, interval?: number}} View
 */

const game = {
  /** @type {GameStatus} */
  status: { frame: 0, paused: false, writable: false, entities: 0, history: [], systems: [], timings: [] },
  /** @type {Table[]} */
  tables: [],
  /** @type {Reference[]} */
  references: [],
  /**
   * The frame of the history that is shown, or null for the present.
   * @type {string | null}
   */
  frame: null,
};

/**
 * @param {string} path
 * @param {string} [body]
 * @param {AbortSignal} [signal]
 */
async function request(path, body, signal) {
  const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
  const response = await fetch(path, { method: body === undefined ? "GET" : "POST", headers, body, signal }).catch(() => {
    throw new Error(signal && signal.aborted ? "cancelled" : "the game has gone");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text.startsWith("{") ? JSON.parse(text).error : `status ${response.status}`);
  return text;
}

/**
 * @param {string} sql
 * @param {{parameters?: Cell[], writes?: boolean, present?: boolean, signal?: AbortSignal}} options
 * @returns {Promise<ResultSet[]>}
 */
async function runSql(sql, { parameters = [], writes = false, present = false, signal } = {}) {
  const values = parameters.map((cell) => (isNumber(cell) ? cell.digits : JSON.stringify(cell)));
  const frame = game.frame === null || present ? "" : `,"frame":${game.frame}`;
  const body = `{"sql":${JSON.stringify(sql)},"parameters":[${values}],"read_only":${!writes}${frame}}`;
  const text = await request("/sql", body, signal);
  if (!text.startsWith("{") && text) return [{ columns: ["text"], rows: text.split("\n").map((line) => [line]) }];
  const exact = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/g, (token) => (token[0] === '"' ? token : `{"digits":"${token}"}`));
  return exact.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

/**
 * @param {Cell} cell
 * @returns {cell is {digits: string}}
 */
function isNumber(cell) {
  return cell !== null && typeof cell === "object" && "digits" in cell;
}

/**
 * @param {Cell} cell
 * @param {string} [type]
 */
function textOf(cell, type) {
  if (cell === null) return "NULL";
  if (typeof cell === "string") return cell;
  if (!isNumber(cell)) return `x'${cell.hex}'`;
  // A float is sent as the double that it equals, and shown with the fewest digits that tell it apart.
  const number = Number(cell.digits);
  for (let digits = 1; type === "float32" && digits <= 9 && !Number.isInteger(number); ++digits) {
    const short = Number(number.toPrecision(digits));
    if (Math.fround(short) === number) return String(short);
  }
  return cell.digits;
}

/** @param {string} name */
function quoted(name) {
  return /^[a-z_]\w*$/.test(name) && !RESERVED.has(name) ? name : `"${name.replace(/"/g, '""')}"`;
}

const RESERVED = new Set(
  ("add all alter and as between case cast check collate commit constraint create cross default delete distinct drop else " +
    "escape except exists false foreign from group having in index inner insert intersect into is isnull join left like limit " +
    "natural not notnull null on or order primary references returning select set table then to transaction true union " +
    "unique update using values when where with").split(" "));

/**
 * The names in a list that the catalog wrote.
 * @param {Cell} list
 */
function namesIn(list) {
  const names = textOf(list).match(/"(?:[^"]|"")*"|[^, ]+/g) || [];
  return names.map((name) => (name[0] === '"' ? name.slice(1, -1).replace(/""/g, '"') : name));
}

async function readCatalog() {
  const [tables, columns, references] = await runSql(
    `SELECT name, kind, lifetime, rows, bytes + index_bytes FROM tabula_tables;
     SELECT table_name, name, type, nullable FROM tabula_columns; SELECT * FROM tabula_references`, { present: true });
  /** @type {Map<Cell, Table>} */
  const byName = new Map();
  for (const [name, kind, lifetime, rows, bytes] of tables.rows) {
    byName.set(name, {
      name: textOf(name), kind: textOf(kind), lifetime: lifetime === null ? "view" : textOf(lifetime),
      rows: rows === null ? null : Number(textOf(rows)), bytes: Number(textOf(bytes)) || 0, columns: [],
    });
  }
  for (const [owner, name, type, nullable] of columns.rows) {
    const table = byName.get(owner);
    // The text of a nested type can be very long, and its first word says what it is.
    if (table) table.columns.push({ name: textOf(name), type: textOf(type).split(/[ (]/)[0], nullable: textOf(nullable) === "1" });
  }
  game.tables = [...byName.values()];
  game.references = references.rows.map(([table, own, target, theirs, onDelete]) => ({
    table: textOf(table), columns: namesIn(own), target: target === null ? null : textOf(target),
    targetColumns: namesIn(theirs), onDelete: textOf(onDelete),
  }));
}

/** @param {string} name */
function tableNamed(name) {
  return game.tables.find((table) => table.name === name) || game.tables.find((table) => table.name.toLowerCase() === name.toLowerCase());
}

/** @param {Table} table */
function hasKey(table) {
  return table.kind === "table" || table.kind === "tag";
}
