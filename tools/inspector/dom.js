// Making elements. Text only ever becomes a text node, so nothing from the game is taken for markup.
"use strict";

const PALETTE = [
  "#62b0ff", "#f2a65c", "#5fd39a", "#f0699b", "#b79cff", "#efe06a",
  "#a3795c", "#52d3e0", "#a5d156", "#e6eaf0", "#6d7df5", "#f2604f",
];

/** @param {number} index */
function colourNumber(index) {
  return PALETTE[index] || `hsl(${(index * 137.5) % 360} 55% ${index % 2 ? 42 : 80}%)`;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Partial<HTMLButtonElement>} [properties]
 */
function button(label, onclick, properties) {
  return make("button", { type: "button", onclick, ...properties }, label);
}

/**
 * @param {Event} event
 * @param {string} selector
 */
function hit(event, selector) {
  return /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest(selector));
}

/**
 * On one line.
 * @param {Cell} cell
 * @param {string} [type]
 * @returns {Node}
 */
function showCell(cell, type) {
  const longest = 200;
  const text = textOf(cell, type);
  if (cell === null) return make("span", { className: "null" }, text);
  return document.createTextNode((text.length > longest ? `${text.slice(0, longest)}…` : text).replace(/\r\n|[\r\n]/g, "↵"));
}

/**
 * Makes the children of `parent` like `fresh`, but keeps the elements, so a refresh does not swallow a click or the focus.
 * An element that is kept has its old handlers, so clicks are handled further up.
 * @param {Node} parent
 * @param {Node[]} fresh
 */
function reconcile(parent, fresh) {
  fresh.forEach((node, i) => {
    const old = parent.childNodes[i];
    for (const name of old instanceof Element && node instanceof Element ? ["class", "aria-sort"] : []) {
      const [element, value] = [/** @type {Element} */ (old), /** @type {Element} */ (node).getAttribute(name)];
      if (value === null) element.removeAttribute(name);
      else if (element.getAttribute(name) !== value) element.setAttribute(name, value);
    }
    if (!old) parent.appendChild(node);
    else if (!old.cloneNode().isEqualNode(node.cloneNode())) parent.replaceChild(node, old);
    else reconcile(old, [...node.childNodes]);
  });
  while (parent.childNodes.length > fresh.length) parent.childNodes[fresh.length].remove();
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * "1 row", "2,000 rows"
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${showCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} count */
function showCount(count) {
  return count.toLocaleString("en-US");
}

/** @param {number} bytes */
function showBytes(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const size = bytes / 1024 ** power;
  return `${size.toFixed(power > 0 && size < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {string} colour */
function swatch(colour) {
  const element = make("span", { className: "swatch" });
  element.style.background = colour;
  return element;
}

/**
 * Runs `job`, and shows its error in `place`, or else nothing. Returns whether it went well.
 * @param {HTMLElement} place
 * @param {() => Promise<unknown>} job
 */
async function reporting(place, job) {
  try {
    await job();
    place.textContent = "";
    return true;
  } catch (error) {
    place.textContent = messageOf(error);
    return false;
  }
}

/**
 * By how much a turn of the wheel zooms. A trackpad sends many small turns, so it goes by their size.
 * @param {WheelEvent} event
 */
function wheelZoom(event) {
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);
  return Math.exp(-0.002 * Math.max(-120, Math.min(pixels, 120)));
}

/**
 * Sizes a canvas to its box and clears it. One unit is then a CSS pixel.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  return context;
}

/**
 * Round numbers between two bounds, about `count` of them.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function ticks(low, high, count) {
  const rough = (high - low) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => unit * factor >= rough) || 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.ceil(count) + 1 }, (_, i) => Number(((first + i) * step).toPrecision(12))).filter((tick) => tick <= high);
}
