// Where the diagram's boxes and arrows go. Boxes stand in stacks, with a table to the right of those that it refers to. An arrow
// bends only in the gaps between stacks, and has a lane of its own in each stack that it crosses, so none runs behind a box.
"use strict";

/**
 * A box or a lane. `neighbours` are what it is joined to in the stacks beside it.
 * @typedef {{stack: number, x: number, y: number, height: number, neighbours: Slot[]}} Slot
 * @typedef {{from: Slot, to: Slot, lanes: Slot[]}} Route
 */

const BOX = { width: 204, line: 20, head: 28, gapX: 70, gapY: 18, margin: 40, mostColumns: 14 };

/** @param {number} height */
function newSlot(height, stack = -1) {
  return { stack, x: 0, y: 0, height, neighbours: /** @type {Slot[]} */ ([]) };
}

/**
 * Gives a stack to each box that has an arrow. The arrow that closes a ring points to the right.
 * @param {Route[]} routes
 */
function chooseStacks(routes) {
  const seen = new Set();
  const visit = (/** @type {Slot} */ box) => {
    if (seen.has(box)) return;
    seen.add(box);
    const targets = routes.filter((each) => each.from === box).map((each) => each.to);
    targets.forEach(visit);
    box.stack = 1 + Math.max(-1, ...targets.map((target) => target.stack));
  };
  for (const { from } of routes) visit(from);
  // A box that refers to nothing moves up to the first that refers to it, which saves lanes.
  for (const box of seen) {
    if (routes.every((each) => each.from !== box)) box.stack = Math.min(...routes.filter((each) => each.to === box).map((each) => each.from.stack)) - 1;
  }
}

/** @param {Route} arrow */
function addLanes(arrow) {
  const step = Math.sign(arrow.to.stack - arrow.from.stack);
  if (step === 0) return;
  for (let stack = arrow.from.stack + step; stack !== arrow.to.stack; stack += step) arrow.lanes.push(newSlot(0, stack));
  const chain = [arrow.from, ...arrow.lanes, arrow.to];
  chain.slice(1).forEach((slot, i) => (slot.neighbours.push(chain[i]), chain[i].neighbours.push(slot)));
}

/**
 * Orders a stack by where each slot's neighbours are, which undoes most crossings. Returns where it ends.
 * @param {Slot[]} stack
 */
function arrange(stack) {
  const middle = (/** @type {Slot} */ slot) => slot.y + slot.height / 2;
  const pull = new Map(stack.map((slot) => [slot, slot.neighbours.reduce((sum, other) => sum + middle(other), 0) / slot.neighbours.length || 0]));
  stack.sort((a, b) => (pull.get(a) ?? 0) - (pull.get(b) ?? 0));
  return stack.reduce((y, slot) => (slot.y = y) + slot.height + BOX.gapY, BOX.gapY);
}

/**
 * Returns the size of it all.
 * @param {Slot[]} boxes
 * @param {Route[]} routes
 * @param {number} shape The width that is best, for a height of 1.
 */
function layOut(boxes, routes, shape) {
  const pitch = BOX.width + BOX.gapX;
  chooseStacks(routes);
  routes.forEach(addLanes);
  const slots = [...boxes, ...routes.flatMap((each) => each.lanes)];
  const stacks = Array.from({ length: 1 + Math.max(-1, ...boxes.map((box) => box.stack)) }, (_, i) => slots.filter((slot) => slot.stack === i));
  let ends = /** @type {number[]} */ ([]);
  for (let pass = 0; pass < 6; ++pass) ends = stacks.map(arrange);

  // Tables without references go under the shortest stack.
  const area = boxes.reduce((sum, box) => sum + (box.height + BOX.gapY) * pitch, 0);
  const loose = boxes.filter((box) => box.stack < 0);
  while (loose.length > 0 && ends.length < Math.sqrt(area * shape) / pitch) ends.push(BOX.gapY);
  for (const box of loose) {
    box.stack = ends.indexOf(Math.min(...ends));
    box.y = ends[box.stack];
    ends[box.stack] += box.height + BOX.gapY;
  }
  for (const slot of slots) slot.x = BOX.margin + slot.stack * pitch;
  return { width: Math.max(1, ends.length) * pitch - BOX.gapX + 2 * BOX.margin, height: Math.max(BOX.gapY, ...ends) };
}

/**
 * The path of an arrow, in SVG's notation.
 * @param {Route} arrow
 * @param {number} startY
 * @param {number} endY
 */
function pathOf({ from, to, lanes }, startY, endY) {
  if (from === to) return `M${from.x} ${startY}C${from.x - 34} ${startY} ${from.x - 34} ${endY} ${from.x} ${endY}`;
  const [near, far] = to.stack < from.stack ? [BOX.width, 0] : [0, BOX.width];
  let [x, y] = [from.x + far, startY];
  let path = `M${x} ${y}`;
  for (const slot of [...lanes, to]) {
    const [nextX, nextY] = [slot.x + near, slot === to ? endY : slot.y];
    path += `C${(x + nextX) / 2} ${y} ${(x + nextX) / 2} ${nextY} ${nextX} ${nextY}${slot === to ? "" : `H${slot.x + far}`}`;
    [x, y] = [slot.x + far, nextY];
  }
  return path;
}
