// The top of the page: what the world is, how it stands, and the controls of its frames.
"use strict";

class Header {
  constructor() {
    /** @type {FailureKind | null} */
    this.trouble = null;
    byId("pause").onclick = () => this.control(game.status.paused ? "/resume" : "/pause");
    byId("step").onclick = () => this.control("/step");
    byId("save").onclick = () => this.control("/save");
    byId("slider").oninput = () => Header.goBack(Number(byId("slider").max) - Number(byId("slider").value));
    byId("stop").onclick = () => Header.slowRequests().forEach(([control]) => control.abort());
    setInterval(() => this.showRunning(), 200);
  }

  /** Oldest first. */
  static slowRequests() {
    return [...runningRequests].filter(([, start]) => performance.now() - start > 600);
  }

  showRunning() {
    const [oldest] = this.trouble ? [] : Header.slowRequests();
    byId("running").hidden = !oldest;
    if (oldest) byId("waited").textContent = `Running for ${Math.round((performance.now() - oldest[1]) / 1000)} s`;
  }

  /** @param {string} path */
  async control(path) {
    await changesAnswered;
    if (path !== "/save") game.frame = null;
    await reporting(byId("control-error"), async () => (game.status = JSON.parse(await request(path, { body: "" }))));
    announceChange();
  }

  /** @param {number} back How many frames. */
  static goBack(back) {
    travel(() => (back === 0 ? null : earlierFrames().at(Math.max(0, earlierFrames().count - back))));
  }

  /**
   * A word for how the world stands, its look, and what the user can do about it.
   * @param {FailureKind | null} trouble
   */
  static describe(trouble) {
    const { has_frames: hasFrames, paused, writable } = game.status;
    const subject = hasFrames ? "The game" : "The program that served this page";
    const lost = (/** @type {string} */ state, /** @type {string} */ news) => ({ state, look: "lost", notice: `${subject} ${news} What is shown is old.` });
    if (trouble === "gone") return lost(hasFrames ? "the game has gone" : "ended", "has quit. Start it again, and open the URL that it prints.");
    if (trouble === "restarted") return lost("restarted", "has restarted, or this URL is not its own. Open the new URL that it printed.");
    if (trouble) return lost("not answering", "is not answering. It may be at a breakpoint, or busy. This page goes on when it calls poll() again.");
    if (game.frame !== null) return { state: "history", look: "held", notice: "" };
    if (!hasFrames) return { state: isRecorded() ? "recording" : writable ? "file" : "read-only file", look: "still", notice: "" };
    if (!paused) return { state: "live", look: "", notice: "" };
    const hits = game.breaks.filter((each) => each.frame === presentFrame());
    return { state: "paused", look: "held", notice: hits.map((each) => `Break ${each.number} ${each.news}, in frame ${each.frame}.`).join(" ") };
  }

  /** @param {FailureKind | null} trouble Why there is no fresh status. */
  show(trouble) {
    const { paused, title, has_frames: hasFrames, can_save: canSave, unsaved } = game.status;
    const { state, look, notice } = Header.describe((this.trouble = trouble));
    const slider = byId("slider");
    const frames = earlierFrames();
    slider.hidden = frames.count === 0;
    slider.max = String(frames.count);
    slider.value = String(game.frame === null ? frames.count : frames.placeOf(game.frame));
    byId("transport").hidden = !hasFrames && !isRecorded();
    byId("pause").hidden = byId("step").hidden = !hasFrames;
    byId("frame").textContent = `frame ${game.frame ?? presentFrame()}`;
    byId("pause").textContent = paused ? "Resume" : "Pause";
    byId("title").textContent = byId("title").title = title || "Tabula";
    document.title = `${canSave && unsaved ? "• " : ""}${title && `${title} - `}Tabula inspector`;

    Object.assign(byId("state"), { textContent: state, className: look });
    byId("notice").textContent = notice;
    for (const id of ["transport", "saving", "view", "past"]) byId(id).disabled = trouble !== null;

    byId("saving").hidden = !canSave;
    byId("save-note").textContent = game.status.save_note;
    byId("unsaved").textContent = unsaved ? "Unsaved edits" : "No unsaved edits";
    byId("unsaved").className = unsaved ? "warning" : "dim";
    byId("save").className = unsaved ? "primary" : "";
  }
}
