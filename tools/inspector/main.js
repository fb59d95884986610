// The frame around the views, and the two loops that keep it fresh. A slow view does not hold up the status.
"use strict";

/** A loop's rest, which can be cut short. A call of `wake` while the loop works skips the next rest. */
class Rest {
  constructor() {
    this.wake = () => {};
    this.woken = this.renew();
  }

  /** @returns {Promise<void>} */
  renew() {
    return (this.woken = new Promise((resolve) => (this.wake = () => resolve(undefined))));
  }

  /** @param {number} milliseconds */
  async take(milliseconds) {
    await Promise.race([this.woken, new Promise((resolve) => setTimeout(resolve, milliseconds))]);
    this.renew();
  }
}

class Inspector {
  constructor() {
    this.header = new Header();
    this.tables = new TablesView();
    /** @type {Map<string, [string, View]>} */
    this.views = new Map();
    this.views.set("tables", ["Tables", this.tables]).set("entity", ["Entity", new EntityView()]).set("sql", ["SQL", new EditorView()])
      .set("map", ["Map", new MapView()]).set("timing", ["Timing", new TimingView()]).set("diagram", ["Diagram", new DiagramView()]);
    /** @type {View} */
    this.view = this.tables;
    /** @type {number | null} */
    this.entities = null;
    /** When the catalog was read, and for which frame. */
    this.catalog = { time: -Infinity, frame: /** @type {string | null | undefined} */ (undefined) };
    this.statusRest = new Rest();
    this.viewRest = new Rest();
    this.refreshing = new AbortController();
    /** A refresh that was cancelled, or was long in failing, is not tried again until the user acts. */
    this.isHeld = false;
    /** @type {number[] | null} */
    this.scrollToRestore = null;

    window.onhashchange = () => this.navigate();
    window.addEventListener("view-changed", () => this.restartView());
    window.addEventListener("game-changed", () => {
      this.catalog.time = -Infinity;
      this.statusRest.wake();
      this.restartView();
    });
    document.addEventListener("visibilitychange", () => this.statusRest.wake());
    byId("view").addEventListener("scroll", () => this.keepScroll(), true);
    byId("find").oninput = () => this.showTables();
    byId("retry").onclick = () => this.restartView();
  }

  navigate() {
    this.view.close?.();
    cellHistory.open(null);
    // A tab's link has no place in it, and leads back to where the user was in that view.
    const name = this.views.has(currentPlace().view) ? currentPlace().view : "tables";
    stayAt(location.hash.startsWith(`#${name}/`) ? location.hash : keptInTab(`place ${name}`) ?? route(name, ""));
    const { argument, options } = currentPlace();
    this.view = (this.views.get(name) || ["", this.tables])[1];
    this.scrollToRestore = JSON.parse(keptInTab(`scroll ${location.hash}`) ?? "[0, 0]");
    byId("tabs").replaceChildren(...[...this.views].map(([key, [title, view]]) => make("a", { href: `#${key}`, className: view === this.view ? "current" : "" }, title)));
    if (!this.view.root.isConnected) byId("view").replaceChildren(this.view.root);
    byId("view-error").textContent = "";
    this.view.open?.(argument, options);
    this.restartView();
  }

  keepScroll() {
    const { scroller } = this.view;
    if (scroller && !this.scrollToRestore) keptInTab(`scroll ${location.hash}`, JSON.stringify([scroller.scrollLeft, scroller.scrollTop]));
  }

  restartView() {
    this.refreshing.abort();
    this.isHeld = false;
    byId("retry").hidden = true;
    this.viewRest.wake();
  }

  showTables() {
    const wanted = byId("find").value.toLowerCase();
    const current = this.view === this.tables ? this.tables.name : null;
    const marked = byId("list").querySelector(".current");
    const figures = (/** @type {Table} */ { rows, bytes }) => [rows === null ? "" : showCount(rows), bytes === null ? "" : showBytes(bytes)];
    reconcile(byId("list"), ["state", "content", "transient", "view"].flatMap((lifetime) => {
      const tables = game.tables.filter((table) => table.lifetime === lifetime && table.name.toLowerCase().includes(wanted));
      return tables.length === 0 ? [] : [make("h3", {}, lifetime), ...tables.map((table) => make("a",
        { href: route("tables", table.name), title: table.name, className: table.name === current ? "current" : table.rows === 0 ? "bare" : "" },
        ...[table.name, ...figures(table)].map((text) => make("span", {}, text))))];
    }));
    if (!marked?.classList.contains("current")) byId("list").querySelector(".current")?.scrollIntoView({ block: "nearest" });
    const bytes = game.tables.reduce((sum, table) => sum + (table.bytes ?? 0), 0);
    const rest = this.catalog.frame === null ? `, ${showBytes(bytes)}` : ` at frame ${this.catalog.frame}`;
    byId("totals").textContent = this.entities === null ? "" : `${showCount(this.entities)} ${this.entities === 1 ? "entity" : "entities"}${rest}`;
  }

  async readStatus() {
    // The game itself gives up after 3 seconds. One that a debugger has stopped whole gives no answer.
    game.status = JSON.parse(await request("/status", { seconds: 5 }));
    if (game.frame !== null && earlierFrames().placeOf(game.frame) < 0) game.frame = null;
    const frame = game.frame;
    if (performance.now() - this.catalog.time < 900 && this.catalog.frame === frame) return;
    this.header.show(null);
    this.entities = await readCatalog();
    if (this.catalog.frame !== frame) this.viewRest.wake();
    this.catalog = { time: performance.now(), frame };
    this.showTables();
  }

  async watchStatus() {
    for (;;) {
      const start = performance.now();
      try {
        if (!document.hidden || this.catalog.frame === undefined) await this.readStatus();
        this.header.show(document.hidden ? this.header.trouble : null);
      } catch (error) {
        const isLost = error instanceof Failure && error.kind !== "refused" && error.kind !== "cancelled";
        if (isLost) this.header.show(error.kind);
        else if (this.catalog.frame !== game.frame) byId("view-error").textContent = messageOf(error);
      }
      await this.statusRest.take(Math.max(200, this.view.interval || 500, Math.min(1000, performance.now() - start)));
    }
  }

  async refreshView() {
    const { signal } = (this.refreshing = new AbortController());
    const start = performance.now();
    try {
      await this.view.refresh?.(signal);
      await cellHistory.refresh(signal);
      if (signal.aborted) return;
      byId("view-error").textContent = "";
      if (this.scrollToRestore) this.view.scroller?.scrollTo(this.scrollToRestore[0], this.scrollToRestore[1]);
      this.scrollToRestore = null;
    } catch (error) {
      // The status tells of a game that is lost.
      if (signal.aborted || (error instanceof Failure && (error.kind === "gone" || error.kind === "restarted" || this.header.trouble))) return;
      this.isHeld = error instanceof Failure && error.kind !== "stalled" && (error.kind === "cancelled" || performance.now() - start > 2000);
      if (error instanceof Failure && error.kind === "refused") this.view.clear?.();
      byId("view-error").textContent = messageOf(error);
      byId("retry").hidden = !this.isHeld;
    }
    this.showTables();
  }

  /** It rests for longer than each refresh took, so a slow query does not keep the game's machine busy. */
  async watchView() {
    for (;;) {
      const start = performance.now();
      if (!document.hidden && !this.isHeld && !this.header.trouble && this.catalog.frame === game.frame) await this.refreshView();
      await this.viewRest.take(Math.max(this.view.interval || 500, performance.now() - start));
    }
  }

  run() {
    this.navigate();
    this.watchStatus();
    this.watchView();
  }
}

new Inspector().run();
