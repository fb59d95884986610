// The game's tables, columns and references.
"use strict";

/**
 * `type` is the first word of `fullType`. `names` are those of an enum or of flags.
 * @typedef {{name: string, type: string, fullType: string, nullable: boolean, names: string[]}} Column
 * `rows` and `bytes` are null where they are not known.
 * @typedef {{name: string, kind: string, lifetime: string, rows: number | null, bytes: number | null, columns: Column[]}} Table
 * A reference without a target is to any entity.
 * @typedef {{table: string, columns: string[], target: string | null, targetColumns: string[], onDelete: string,
 *            isDormant: boolean}} Reference
 * `frame` is the one after which it paused the game, and `news` says why. Both are empty until then.
 * @typedef {{number: string, query: string, frame: string, news: string}} Break
 */

/**
 * The names in a list that the catalog wrote.
 * @param {Cell} list
 */
function namesIn(list) {
  const names = textOf(list ?? "").match(/"(?:[^"]|"")*"|[^, ]+/g) || [];
  return names.map((name) => (name[0] === '"' ? name.slice(1, -1).replace(/""/g, '"') : name));
}

/** @param {Cell} cell */
function numberIn(cell) {
  return isNumber(cell) ? Number(cell.digits) : null;
}

/**
 * Gives the tables the sizes that they had in the frame that is shown.
 * @param {Map<Cell, Table>} tables
 * @returns {Promise<number | null>} How many entities there were.
 */
async function readEarlierSizes(tables) {
  const [sizes, entities] = await runSql(
    `SELECT name, rows FROM tabula_tables; SELECT entities FROM tabula_frames WHERE frame = ${game.frame}`);
  const rows = new Map(sizes.rows.map(([name, count]) => [name, numberIn(count)]));
  for (const table of tables.values()) Object.assign(table, { rows: rows.get(table.name) ?? null, bytes: null });
  return numberIn(entities.rows[0]?.[0] ?? null);
}

/** @returns {Promise<number | null>} How many entities the frame that is shown has. */
async function readCatalog() {
  const [tables, columns, references, breaks] = await runSql(
    `SELECT name, kind, lifetime, rows, bytes + index_bytes FROM tabula_tables;
     SELECT table_name, name, type, nullable, names FROM tabula_columns;
     SELECT table_name, columns, target_table, target_columns, on_delete, dormant FROM tabula_references;
     SELECT number, query, frame, system, error FROM tabula_breaks`, { present: true });
  /** @type {Map<Cell, Table>} */
  const byName = new Map();
  for (const [name, kind, lifetime, rows, bytes] of tables.rows) {
    byName.set(name, {
      name: textOf(name), kind: textOf(kind), lifetime: lifetime === null ? "view" : textOf(lifetime),
      rows: numberIn(rows), bytes: numberIn(bytes), columns: [],
    });
  }
  for (const [owner, name, type, nullable, names] of columns.rows) {
    byName.get(owner)?.columns.push({
      name: textOf(name), type: textOf(type).split(/[ (]/)[0], fullType: textOf(type), nullable: textOf(nullable) === "1",
      names: names === null ? [] : JSON.parse(textOf(names)),
    });
  }
  const entities = game.frame === null ? game.status.entities : await readEarlierSizes(byName);
  const links = references.rows.map(([table, own, target, theirs, onDelete, dormant]) => ({
    table: textOf(table), columns: namesIn(own), target: target === null ? null : textOf(target),
    targetColumns: namesIn(theirs), onDelete: textOf(onDelete), isDormant: textOf(dormant) === "1",
  }));
  const listed = breaks.rows.map(([number, query, frame, system, error]) => {
    const news = error !== null ? `failed: ${textOf(error)}` : system === null ? "had a row already" : `had a row after ${textOf(system)}`;
    return { number: textOf(number), query: textOf(query), frame: textOf(frame ?? ""), news: frame === null ? "" : news };
  });
  Object.assign(game, { tables: [...byName.values()], references: links, breaks: listed });
  return entities;
}

/** @param {string} name */
function tableNamed(name) {
  return game.tables.find((table) => table.name === name) || game.tables.find((table) => table.name.toLowerCase() === name.toLowerCase());
}

/** @param {Table} table */
function hasKey(table) {
  return table.kind === "table" || table.kind === "tag";
}

/** @param {Table} table */
function canEdit(table) {
  return game.status.writable && game.frame === null && table.kind !== "view";
}

/**
 * The references of a table that name a target table, and so go by value.
 * @param {Table} table
 */
function referencesOf(table) {
  return game.references.flatMap((link) => (link.table === table.name && link.target !== null ? [{ ...link, target: link.target }] : []));
}

/**
 * A dormant reference may lack its target table, or the names of that table's columns.
 * @param {Reference & {target: string}} link
 */
function canFollow(link) {
  return tableNamed(link.target) !== undefined && link.targetColumns.length > 0;
}
