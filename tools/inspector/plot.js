// Points on a canvas, which can be panned and zoomed.
"use strict";

/** @typedef {{x: number, y: number, colour: string, key: Cell}} Point */
/**
 * What lies in the middle, and pixels for each unit.
 * @typedef {{x: number, y: number, scale: number}} Camera
 */

/** @param {number[]} numbers */
function spanOf(numbers) {
  return [numbers.reduce((a, b) => Math.min(a, b), Infinity), numbers.reduce((a, b) => Math.max(a, b), -Infinity)];
}

class Plot {
  constructor() {
    this.canvas = make("canvas", { id: "map" });
    /** @type {Point[]} */
    this.points = [];
    /** @type {Camera | null} */
    this.lastCamera = null;
    /** When the user last panned or zoomed. */
    this.movedAt = -Infinity;
    this.isDue = false;
    /**
     * Each colour as the four bytes of a pixel.
     * @type {Map<string, number>}
     */
    this.pixels = new Map();
    this.followPointer();
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
  }

  /** It is null until there are points and room to show them. Then it fits them all in, whether or not they have been drawn yet. */
  get camera() {
    if (!this.lastCamera) this.lastCamera = this.fittingCamera();
    return this.lastCamera;
  }

  /** @returns {Camera | null} */
  fittingCamera() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (this.points.length === 0 || width === 0 || height === 0) return null;
    const [left, right] = spanOf(this.points.map((point) => point.x));
    const [bottom, top] = spanOf(this.points.map((point) => point.y));
    const scale = 0.9 * Math.min(width / (right - left || 1), height / (top - bottom || 1));
    return { x: (left + right) / 2, y: (bottom + top) / 2, scale };
  }

  /** Forgets how the user has panned and zoomed. */
  resetCamera() {
    this.lastCamera = null;
  }

  followPointer() {
    let dragged = 0;
    this.canvas.onpointerdown = (event) => {
      dragged = 0;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (event) => {
      this.canvas.style.cursor = event.buttons ? "grabbing" : this.entityAt(event) ? "pointer" : "grab";
      if (!event.buttons || !this.camera) return;
      const { x, y, scale } = this.camera;
      dragged += Math.hypot(event.movementX, event.movementY);
      this.moveTo({ x: x - event.movementX / scale, y: y + event.movementY / scale, scale });
    };
    this.canvas.onclick = (event) => {
      const key = dragged < 4 && this.entityAt(event);
      if (key) location.hash = route("entity", textOf(key));
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      if (!this.camera) return;
      const { x, y, scale } = this.camera;
      const [fixed, zoom] = [this.toWorld(event.offsetX, event.offsetY), wheelZoom(event)];
      this.moveTo({ x: fixed.x + (x - fixed.x) / zoom, y: fixed.y + (y - fixed.y) / zoom, scale: scale * zoom });
    };
  }

  /** @param {Camera} camera */
  moveTo(camera) {
    this.lastCamera = camera;
    this.movedAt = performance.now();
    this.redraw();
  }

  /**
   * @param {number} left
   * @param {number} top
   */
  toWorld(left, top) {
    const { x, y, scale } = this.camera || { x: 0, y: 0, scale: 1 };
    return { x: x + (left - this.canvas.clientWidth / 2) / scale, y: y - (top - this.canvas.clientHeight / 2) / scale };
  }

  /** @param {MouseEvent} event */
  entityAt(event) {
    if (!this.camera) return null;
    const at = this.toWorld(event.offsetX, event.offsetY);
    let reach = (10 / this.camera.scale) ** 2;
    /** @type {Cell} */
    let key = null;
    for (const point of this.points) {
      const distance = (point.x - at.x) ** 2 + (point.y - at.y) ** 2;
      if (distance < reach) [reach, key] = [distance, point.key];
    }
    return key;
  }

  /** Draws once for each frame of the screen, however often it is called. */
  redraw() {
    if (!this.isDue) requestAnimationFrame(() => ((this.isDue = false), this.draw()));
    this.isDue = true;
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width === 0 || height === 0) return;
    const context = freshContext(this.canvas);
    if (!this.camera) return;
    const { scale } = this.camera;
    const [corner, opposite] = [this.toWorld(0, 0), this.toWorld(width, height)];
    const visible = this.points.filter(({ x, y }) => x >= corner.x && x <= opposite.x && y <= corner.y && y >= opposite.y);
    this.drawPoints(context, visible, corner, scale);

    context.globalCompositeOperation = "destination-over";
    const line = (/** @type {number[]} */ box, /** @type {number} */ tick, /** @type {number[]} */ label) => {
      context.fillStyle = "#8b95a6";
      context.fillText(String(tick), label[0], label[1]);
      context.fillStyle = "#232933";
      context.fillRect(box[0], box[1], box[2], box[3]);
    };
    for (const tick of ticks(corner.x, opposite.x, width / 90)) line([(tick - corner.x) * scale, 0, 1, height], tick, [(tick - corner.x) * scale + 4, height - 6]);
    for (const tick of ticks(opposite.y, corner.y, height / 90)) line([0, (corner.y - tick) * scale, width, 1], tick, [6, (corner.y - tick) * scale - 4]);
  }

  /**
   * The fewer are in view, the larger they are. They are written as pixels, since a call of the canvas for each is too slow.
   * @param {CanvasRenderingContext2D} context
   * @param {Point[]} points
   * @param {{x: number, y: number}} corner
   * @param {number} scale
   */
  drawPoints(context, points, corner, scale) {
    const { width, height } = this.canvas;
    const image = context.createImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const size = Math.round(devicePixelRatio * Math.max(2, Math.min(11, 260 / Math.sqrt(points.length))));
    const insets = Array.from({ length: size }, (_, row) => Math.round(size / 2 - Math.sqrt((size / 2) ** 2 - (row + 0.5 - size / 2) ** 2)));
    for (const point of points) {
      const left = Math.round((point.x - corner.x) * scale * devicePixelRatio - size / 2);
      const top = Math.round((corner.y - point.y) * scale * devicePixelRatio - size / 2);
      const pixel = this.pixelOf(point.colour);
      for (let y = Math.max(top, 0); y < Math.min(top + size, height); ++y) {
        const end = Math.min(left + size - insets[y - top], width);
        for (let x = Math.max(left + insets[y - top], 0); x < end; ++x) pixels[y * width + x] = pixel;
      }
    }
    context.putImageData(image, 0, 0);
  }

  /** @param {string} colour */
  pixelOf(colour) {
    const known = this.pixels.get(colour);
    if (known !== undefined) return known;
    const context = /** @type {CanvasRenderingContext2D} */ (make("canvas", { width: 1, height: 1 }).getContext("2d"));
    context.fillStyle = colour;
    context.fillRect(0, 0, 1, 1);
    const [pixel] = new Uint32Array(context.getImageData(0, 0, 1, 1).data.buffer);
    this.pixels.set(colour, pixel);
    return pixel;
  }
}
