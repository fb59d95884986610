// Talking to the game. Every request can be cancelled, and ends by itself in time.
"use strict";

/**
 * A number keeps its digits, because a double would round 64-bit values.
 * @typedef {null | string | {digits: string} | {hex: string}} Cell
 * @typedef {{columns: string[], rows: Cell[][]}} ResultSet
 * @typedef {{frame: number, paused: boolean, writable: boolean, entities: number, history: string[], systems: string[],
 *            timings: number[][], title: string, has_frames: boolean, can_save: boolean, save_note: string, unsaved: boolean,
 *            read_seconds: number, recorded: string[]}} GameStatus
 * @typedef {"refused" | "cancelled" | "stalled" | "gone" | "restarted"} FailureKind
 */

const game = {
  /** @type {GameStatus} */
  status: {
    frame: 0, paused: false, writable: false, entities: 0, history: [], systems: [], timings: [],
    title: "", has_frames: false, can_save: false, save_note: "", unsaved: false, read_seconds: 30, recorded: [],
  },
  /** @type {Table[]} */
  tables: [],
  /** @type {Reference[]} */
  references: [],
  /** @type {Break[]} */
  breaks: [],
  /**
   * The frame of the history that is shown, or null for the present.
   * @type {string | null}
   */
  frame: null,
};

class Failure extends Error {
  /**
   * @param {FailureKind} kind
   * @param {string} message
   * @param {{offset: number, size: number}} [place] In bytes of the SQL that was sent.
   */
  constructor(kind, message, place) {
    super(message);
    this.kind = kind;
    this.place = place;
  }
}

/**
 * The requests that are running, each with the time at which it began.
 * @type {Map<AbortController, number>}
 */
const runningRequests = new Map();

/**
 * @param {Response} response
 * @param {string} text
 */
function failureOf(response, text) {
  const { error = `status ${response.status}`, offset, size } = JSON.parse(text.startsWith("{") ? text : "{}");
  const kind = response.status === 401 ? "restarted" : response.status === 503 ? "stalled" : "refused";
  return new Failure(kind, error, offset === undefined ? undefined : { offset, size });
}

/**
 * @param {string} path
 * @param {{body?: string, signal?: AbortSignal, seconds?: number}} options Without a body it is a GET.
 */
async function request(path, options = {}) {
  const { body, signal, seconds = game.status.read_seconds + 5 } = options;
  const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
  const control = new AbortController();
  const cancel = () => control.abort();
  let isLate = false;
  const timer = setTimeout(() => ((isLate = true), cancel()), 1000 * Math.min(seconds, 86400));
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();
  runningRequests.set(control, performance.now());
  try {
    const response = await fetch(path, { method: body === undefined ? "GET" : "POST", headers, body, signal: control.signal });
    const text = await response.text();
    if (!response.ok) throw failureOf(response, text);
    return text;
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (isLate) throw new Failure("stalled", `there was no answer in ${seconds} seconds`);
    throw control.signal.aborted ? new Failure("cancelled", "cancelled") : new Failure("gone", "the game has gone");
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
    runningRequests.delete(control);
  }
}

/**
 * @typedef {{writes?: boolean, present?: boolean, explain?: "plan" | "analyze", signal?: AbortSignal}} SqlOptions
 * @param {string} sql
 * @param {SqlOptions} options
 * @returns {Promise<{results: ResultSet[], changedRows: number | null}>}
 */
async function runScript(sql, { writes = false, present = false, explain, signal } = {}) {
  const fields = JSON.stringify({ sql, read_only: !writes, explain, count_changes: true });
  const body = game.frame === null || present ? fields : `{"frame":${game.frame},${fields.slice(1)}`;
  const text = await request("/sql", { body, signal }).catch((error) => {
    if (writes && error.kind === "cancelled") error.message = "cancelled; a write is undone, unless it had just ended";
    throw error;
  });
  const isCommand = text !== "" && !text.startsWith("{");
  if (isCommand) return { results: [{ columns: ["text"], rows: text.split("\n").map((line) => [line]) }], changedRows: null };
  const exact = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/g, (token) => (token[0] === '"' ? token : `{"digits":"${token}"}`));
  const lines = exact.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  const count = lines.find((line) => "changed_rows" in line);
  return { results: lines.filter((line) => line !== count), changedRows: count ? Number(count.changed_rows.digits) : null };
}

/**
 * @param {string} sql
 * @param {SqlOptions} [options]
 */
async function runSql(sql, options) {
  return (await runScript(sql, options)).results;
}

/**
 * Ends when every change so far has been answered.
 * @type {Promise<unknown>}
 */
let changesAnswered = Promise.resolve();

/**
 * Runs a statement that changes rows, in the present, and after those that were asked for before it.
 * @param {string} sql
 */
async function change(sql) {
  const answer = changesAnswered.then(() => runScript(sql, { writes: true, present: true }));
  changesAnswered = answer.catch(() => null);
  const { results, changedRows } = await answer;
  if (changedRows === 0) throw new Error("it is not in the world, or no longer");
  announceChange();
  return results[0];
}

/** Has the page read the game again at once. */
function announceChange() {
  window.dispatchEvent(new Event("game-changed"));
}
