// Where the user is. The URL holds it, so that Reload and Back keep it.
"use strict";

/**
 * A view is told its place by `open`. A `refresh` that fails throws, and the frame around it shows the error
 * and has it `clear` what no longer holds.
 * @typedef {{root: HTMLElement, scroller?: HTMLElement, interval?: number, open?: (argument: string, options: URLSearchParams) => void,
 *            refresh?: (signal: AbortSignal) => Promise<void>, clear?: () => void, close?: () => void}} View
 */

/**
 * @param {string} view
 * @param {string} argument
 * @param {Record<string, string>} options Those that are empty are left out.
 */
function route(view, argument, options = {}) {
  const query = String(new URLSearchParams(Object.entries(options).filter(([, value]) => value !== "")));
  return `#${view}/${encodeURIComponent(argument)}${query && `?${query}`}`;
}

function currentPlace() {
  const [, view, argument, query] = /^#?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) || [];
  return { view, argument: new URLSearchParams(`a=${argument}`).get("a") || "", options: new URLSearchParams(query) };
}

/**
 * What the tab keeps over a reload. It forgets the oldest entries.
 * @param {string} key
 * @param {string} [value] To keep.
 */
function keptInTab(key, value) {
  const most = 100;
  /** @type {Map<string, string>} */
  const kept = new Map(JSON.parse(sessionStorage.getItem("tabula") || "[]"));
  if (value !== undefined) {
    kept.delete(key);
    sessionStorage.setItem("tabula", JSON.stringify([...kept.set(key, value)].slice(-most)));
  }
  return kept.get(key);
}

/**
 * Notes a move within a view, which is no step for Back.
 * @param {string} place
 */
function stayAt(place) {
  if (place !== location.hash) history.replaceState(null, "", place);
  keptInTab(`place ${currentPlace().view}`, place);
}

/** Ends the refresh that is running, and starts another. */
function refreshNow() {
  window.dispatchEvent(new Event("view-changed"));
}
