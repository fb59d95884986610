// Values and names, as text for a person and as SQL.
"use strict";

/**
 * @param {Cell} cell
 * @returns {cell is {digits: string}}
 */
function isNumber(cell) {
  return cell !== null && typeof cell === "object" && "digits" in cell;
}

/**
 * @param {Cell} cell
 * @returns {cell is {hex: string}}
 */
function isBlob(cell) {
  return cell !== null && typeof cell === "object" && "hex" in cell;
}

/**
 * @param {Cell} cell
 * @param {string} [type]
 */
function textOf(cell, type) {
  if (cell === null) return "NULL";
  if (typeof cell === "string") return cell;
  if (!isNumber(cell)) return `x'${cell.hex}'`;
  if (type === "boolean") return cell.digits === "0" ? "false" : "true";
  // A float is sent as the double that it equals, and shown with the fewest digits that tell it apart.
  const number = Number(cell.digits);
  for (let digits = 1; type === "float32" && digits <= 9 && !Number.isInteger(number); ++digits) {
    const short = Number(number.toPrecision(digits));
    if (Math.fround(short) === number) return String(short);
  }
  return cell.digits;
}

/** @param {Cell} cell */
function literal(cell) {
  return typeof cell === "string" ? `'${cell.replace(/'/g, "''").replace(/\0/g, "' || char(0) || '")}'` : textOf(cell);
}

/** @param {string} name */
function quoted(name) {
  return /^[a-z_]\w*$/.test(name) && !RESERVED.has(name) ? name : `"${name.replace(/"/g, '""')}"`;
}

const RESERVED = new Set(
  ("add all alter and as between case cast check collate commit constraint create cross default delete distinct drop else " +
    "escape except exists false foreign from full group having in index inner insert intersect into is isnull join left like " +
    "limit natural not notnull null on or order primary references returning right select set table then to transaction true " +
    "union unique update using values when where window with").split(" "));

/**
 * JSON with a line for each member, and any other text as it is. Numbers keep their digits.
 * @param {string} text
 */
function indented(text) {
  try {
    if (!/^[[{]/.test(text) || !JSON.parse(text)) return text;
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, 40))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\[\s*\]|\{\s*\}|[[\]{},:]|\s+/g, (token) => {
    if (token === "[" || token === "{") return ++depth, token + newLine();
    if (token === "]" || token === "}") return --depth, newLine() + token;
    return token === "," ? token + newLine() : token === ":" ? ": " : token.trim();
  });
}
