// The top of the page: what the world is, how it stands, and the controls of its frames.
"use strict";

/** The number of the latest frame. A game with a history numbers its frames itself. */
function presentFrame() {
  const { frame, history } = game.status;
  return history[history.length - 1] ?? String(frame);
}

class Header {
  constructor() {
    /** @type {FailureKind | null} */
    this.trouble = null;
    byId("pause").onclick = () => this.control(game.status.paused ? "/resume" : "/pause");
    byId("step").onclick = () => this.control("/step");
    byId("save").onclick = () => this.control("/save");
    byId("slider").oninput = () => this.travel(Number(byId("slider").max) - Number(byId("slider").value));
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
    if (path !== "/save") game.frame = null;
    await reporting(byId("control-error"), async () => (game.status = JSON.parse(await request(path, { body: "" }))));
    announceChange();
  }

  /**
   * A running game would soon drop the frame from its history, so this pauses it.
   * @param {number} back
   */
  async travel(back) {
    await reporting(byId("control-error"), async () => {
      /** @type {GameStatus} */
      const status = game.status.paused ? game.status : JSON.parse(await request("/pause", { body: "" }));
      Object.assign(game, { status, frame: back === 0 ? null : status.history[Math.max(0, status.history.length - back)] });
    });
    announceChange();
  }

  /** @param {FailureKind | null} trouble */
  static describe(trouble) {
    const [subject, again] = game.status.has_frames ? ["The game", "Start it"] : ["The program that served this page", "Run it"];
    if (trouble === null) return { state: "", notice: "" };
    if (trouble === "gone") return { state: "the game has gone", notice: `${subject} has quit. ${again} again, and open the URL that it prints.` };
    if (trouble === "restarted") return { state: "restarted", notice: `${subject} has restarted, or this URL is not its own. Open the new URL that it printed.` };
    return { state: "not answering", notice: `${subject} is not answering. It may be at a breakpoint, or busy. This page goes on when it calls poll() again.` };
  }

  /** @param {FailureKind | null} trouble Why there is no fresh status. */
  show(trouble) {
    const { paused, history, title, has_frames: hasFrames, can_save: canSave, unsaved, writable } = game.status;
    const { state, notice } = Header.describe((this.trouble = trouble));
    const slider = byId("slider");
    slider.hidden = history.length === 0;
    slider.max = String(history.length);
    slider.value = String(game.frame === null ? history.length : history.indexOf(game.frame));
    byId("transport").hidden = !hasFrames;
    byId("frame").textContent = `frame ${game.frame ?? presentFrame()}`;
    byId("pause").textContent = paused ? "Resume" : "Pause";
    byId("title").textContent = byId("title").title = title || "Tabula";
    document.title = `${canSave && unsaved ? "• " : ""}${title && `${title} - `}Tabula inspector`;

    const playing = game.frame !== null ? "history" : paused ? "paused" : "live";
    byId("state").textContent = state && !hasFrames && trouble === "gone" ? "ended" : state || (hasFrames ? playing : writable ? "file" : "read-only file");
    byId("state").className = trouble ? "lost" : !hasFrames ? "still" : playing === "live" ? "" : "held";
    byId("notice").textContent = notice && `${notice} What is shown is old.`;
    for (const id of ["transport", "saving", "view"]) byId(id).disabled = trouble !== null;

    byId("saving").hidden = !canSave;
    byId("save-note").textContent = game.status.save_note;
    byId("unsaved").textContent = unsaved ? "Unsaved edits" : "No unsaved edits";
    byId("unsaved").className = unsaved ? "warning" : "dim";
    byId("save").className = unsaved ? "primary" : "";
  }
}
