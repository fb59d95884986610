// Where the recent frames spent their time.
"use strict";

class TimingView {
  constructor() {
    this.interval = 200;
    this.summary = make("span", { id: "timed", className: "dim grow wide" });
    this.whole = make("input", { type: "checkbox", onchange: () => this.refresh() });
    this.canvas = make("canvas", { id: "chart" });
    this.rows = make("tbody", { id: "systems" });
    const head = make("tr", {}, make("th", {}, "System"), ...["Last ms", "Mean ms", "Worst ms", "Share"].map((name) => make("th", { className: "number" }, name)));
    this.option = make("label", {}, this.whole, " Show the whole frame");
    this.figures = make("div", { className: "grid" },
      make("div", { className: "stage" }, this.canvas),
      make("div", { className: "scroll" }, make("table", {}, make("thead", {}, head), this.rows)));
    this.root = make("section", {}, make("div", { className: "bar" }, make("h2", {}, "Time per frame"), this.summary, this.option), this.figures);
  }

  async refresh() {
    const { systems, timings } = game.status;
    const sum = (/** @type {number[]} */ times) => times.reduce((a, b) => a + b, 0);
    const inSystems = timings.map((frame) => sum(frame.slice(1)));
    const whole = timings.map((frame) => frame[0]);
    const mean = (/** @type {number[]} */ times) => (sum(times) / times.length).toFixed(3);
    const untimed = game.status.frame === 0 ? "No frame has run yet" : "Frames are timed while this page is open. Step or resume to time some.";
    this.summary.textContent = systems.length === 0 ? "This world has no schedule" : timings.length === 0 ? untimed
      : `the last ${counted(timings.length, "frame")}${game.frame === null ? "" : " of the present"}: ${mean(inSystems)} ms in systems, of ${mean(whole)} ms`;
    this.figures.hidden = this.option.hidden = systems.length === 0 || timings.length === 0;
    if (this.figures.hidden) return;
    reconcile(this.rows, systems.map((name, i) => {
      const times = timings.map((frame) => frame[i + 1]);
      const figures = [times[times.length - 1].toFixed(3), mean(times), Math.max(...times).toFixed(3), `${((100 * sum(times)) / (sum(inSystems) || 1)).toFixed(0)}%`];
      return make("tr", {}, make("td", {}, swatch(colourNumber(i)), name), ...figures.map((text) => make("td", { className: "number" }, text)));
    }));
    // One hitch would flatten all the rest, so it may run off the top.
    const heights = [...(this.whole.checked ? whole : inSystems)].sort((a, b) => b - a);
    this.draw(timings, 1.1 * Math.max(0.001, Math.min(heights[0], 2 * heights[Math.floor(heights.length / 20)]) || 0));
  }

  /**
   * @param {number[][]} timings
   * @param {number} ceiling
   */
  draw(timings, ceiling) {
    const context = freshContext(this.canvas);
    const [left, right, floor] = [70, this.canvas.clientWidth - 14, this.canvas.clientHeight - 14];
    const scale = (floor - 14) / ceiling;
    const width = (right - left) / 240;
    context.textAlign = "right";
    for (const tick of ticks(0, ceiling, 6)) {
      context.fillStyle = "#2e3541";
      context.fillRect(left, floor - tick * scale, right - left, 1);
      context.fillStyle = "#8b95a6";
      context.fillText(`${tick} ms`, left - 8, floor - tick * scale + 4);
    }
    timings.forEach(([whole, ...systems], i) => {
      const x = right - (timings.length - i) * width;
      context.fillStyle = "#8b95a640";
      if (this.whole.checked) context.fillRect(x, floor, width * 0.85, -whole * scale);
      let top = floor;
      systems.forEach((time, system) => {
        context.fillStyle = colourNumber(system);
        context.fillRect(x, (top -= time * scale), width * 0.85, time * scale);
      });
    });
  }
}
