// The frame around the views, and the loop that keeps them fresh.
"use strict";

class Inspector {
  constructor() {
    this.tables = new TablesView();
    /** @type {Map<string, [string, View]>} */
    this.views = new Map();
    this.views.set("tables", ["Tables", this.tables]).set("entity", ["Entity", new EntityView()]).set("sql", ["SQL", new EditorView()])
      .set("map", ["Map", new MapView()]).set("timing", ["Timing", new TimingView()]).set("diagram", ["Diagram", new DiagramView()]);
    /** @type {View} */
    this.view = this.tables;
    this.catalogRead = -Infinity;
    this.wake = () => {};

    window.onhashchange = () => this.navigate();
    byId("find").oninput = () => this.showTables();
    byId("pause").onclick = () => this.control(game.status.paused ? "/resume" : "/pause");
    byId("step").onclick = () => this.control("/step");
    byId("slider").oninput = () => this.travel(Number(byId("slider").max) - Number(byId("slider").value));
  }

  navigate() {
    const [name, argument = ""] = location.hash.slice(1).split("/");
    this.view = (this.views.get(name) || ["", this.tables])[1];
    byId("tabs").replaceChildren(...[...this.views].map(([key, [title, view]]) => make("a", { href: `#${key}`, className: view === this.view ? "current" : "" }, title)));
    byId("view").replaceChildren(this.view.root);
    if (this.view.open) this.view.open(decodeURIComponent(argument));
    this.wake();
  }

  /** @param {string} path */
  async control(path) {
    game.frame = null;
    await request(path, "").catch(() => {});
    this.wake();
  }

  /**
   * A running game would soon drop the frame from its history, so this pauses it.
   * @param {number} back
   */
  async travel(back) {
    /** @type {GameStatus} */
    const status = game.status.paused ? game.status : JSON.parse(await request("/pause", ""));
    Object.assign(game, { status, frame: back === 0 ? null : status.history[Math.max(0, status.history.length - back)] });
    this.wake();
  }

  showStatus() {
    const { frame, paused, history } = game.status;
    if (game.frame !== null && !history.includes(game.frame)) game.frame = null;
    const slider = byId("slider");
    slider.hidden = history.length === 0;
    slider.max = String(history.length);
    slider.value = String(game.frame === null ? history.length : history.indexOf(game.frame));
    byId("frame").textContent = `frame ${game.frame === null ? frame : game.frame}`;
    byId("pause").textContent = paused ? "Resume" : "Pause";
    byId("state").textContent = game.frame !== null ? "history" : paused ? "paused" : "live";
    byId("state").className = paused || game.frame !== null ? "held" : "";
  }

  showTables() {
    const wanted = byId("find").value.toLowerCase();
    reconcile(byId("list"), ["state", "content", "transient", "view"].flatMap((lifetime) => {
      const tables = game.tables.filter((table) => table.lifetime === lifetime && table.name.toLowerCase().includes(wanted));
      return tables.length === 0 ? [] : [make("h3", {}, lifetime), ...tables.map((table) => make("a",
        { href: route("tables", table.name), title: table.name, className: this.view === this.tables && table.name === this.tables.name ? "current" : "" },
        make("span", {}, table.name), ...(table.rows === null ? [] : [make("span", {}, showCount(table.rows)), make("span", {}, showBytes(table.bytes))])))];
    }));
    const bytes = game.tables.reduce((sum, table) => sum + table.bytes, 0);
    byId("totals").textContent = `${showCount(game.status.entities)} entities, ${showBytes(bytes)}`;
  }

  async refresh() {
    try {
      game.status = JSON.parse(await request("/status"));
      if (performance.now() - this.catalogRead > 900) {
        await readCatalog();
        this.catalogRead = performance.now();
      }
    } catch (error) {
      byId("state").textContent = error instanceof Error ? error.message : String(error);
      byId("state").className = "lost";
      return;
    }
    this.showStatus();
    if (this.view.refresh) await this.view.refresh();
    this.showTables();
  }

  /** It rests for longer than each refresh took, so a slow query does not keep the game's machine busy. */
  async run() {
    this.navigate();
    for (;;) {
      const start = performance.now();
      const woken = new Promise((resolve) => (this.wake = () => resolve(undefined)));
      if (!document.hidden) await this.refresh();
      const rest = Math.max(this.view.interval || 500, performance.now() - start);
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, rest))]);
    }
  }
}

new Inspector().run();
