// The earlier frames that can be shown: those of the game's recording, or else of its history.
"use strict";

function isRecorded() {
  return game.status.recorded.length > 0;
}

/** The number of the latest frame. A game with a recording or a history numbers its frames itself. */
function presentFrame() {
  const { frame, history, recorded } = game.status;
  return recorded[1] ?? history[history.length - 1] ?? String(frame);
}

/**
 * Oldest first. The place after the last stands for the present.
 * @returns {{count: number, at: (place: number) => string, placeOf: (frame: string) => number}}
 */
function earlierFrames() {
  const { history, recorded, has_frames: hasFrames } = game.status;
  if (!isRecorded()) return { count: history.length, at: (place) => history[place], placeOf: (frame) => history.indexOf(frame) };
  const first = BigInt(recorded[0]);
  // The last frame of a file is its present.
  const count = Number(BigInt(recorded[1]) - first) + (hasFrames ? 1 : 0);
  const placeOf = (/** @type {string} */ frame) => {
    const place = Number(BigInt(frame) - first);
    return place < count ? Math.max(place, -1) : -1;
  };
  return { count, at: (place) => String(first + BigInt(place)), placeOf };
}

/**
 * A running game would soon drop the frame, so this pauses it first.
 * @param {() => string | null} choose Gives the frame, or null for the present.
 */
async function travel(choose) {
  await changesAnswered;
  await reporting(byId("control-error"), async () => {
    if (game.status.has_frames && !game.status.paused) Object.assign(game, { status: JSON.parse(await request("/pause", { body: "" })) });
    const frame = choose();
    Object.assign(game, { frame: frame !== null && earlierFrames().placeOf(frame) >= 0 ? frame : null });
  });
  announceChange();
}
