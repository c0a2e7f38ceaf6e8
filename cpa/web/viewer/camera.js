// Pan and zoom for an SVG. It starts with the whole drawing in sight.

import { clamp, set } from "./dom.js";

/** @import { Rectangle } from "./graph-layout.js" */
/** @import { Point } from "./routes.js" */

export const ZOOM_STEP = 1.4;
const MOST_ZOOM = 16;
const PAN_STEP = 0.15; // Of what is in sight.
const LEAST_DRAG = 4; // Pixels. A shorter one is a click.
/** @type {Record<string, Point>} */
const DIRECTIONS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

export class Camera {
  /** @param {SVGSVGElement} frame @param {Rectangle} bounds */
  constructor(frame, bounds) {
    this.frame = frame;
    this.bounds = bounds;
    this.zoom = 1;
    this.centre = { x: 0, y: 0 };
    this.fit();
    frame.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  fit() {
    this.look(1, this.centre);
  }

  /** It never leaves the drawing. @param {number} zoom @param {Point} centre */
  look(zoom, centre) {
    const { bounds } = this;
    this.zoom = clamp(zoom, 1, MOST_ZOOM);
    const width = bounds.width / this.zoom;
    const height = bounds.height / this.zoom;
    const x = clamp(centre.x - width / 2, bounds.x, bounds.x + bounds.width - width);
    const y = clamp(centre.y - height / 2, bounds.y, bounds.y + bounds.height - height);
    this.centre = { x: x + width / 2, y: y + height / 2 };
    set(this.frame, { viewBox: `${x} ${y} ${width} ${height}` });
    this.frame.classList.toggle("zoomed", this.zoom > 1);
  }

  /** @param {number} factor @param {Point} fixed It stays where it is on the screen. */
  zoomBy(factor, fixed = this.centre) {
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const kept = this.zoom / zoom;
    this.look(zoom, { x: fixed.x + (this.centre.x - fixed.x) * kept, y: fixed.y + (this.centre.y - fixed.y) * kept });
  }

  /** Brings an element to the middle. @param {Element} element */
  centreOn(element) {
    const box = element.getBoundingClientRect();
    this.look(this.zoom, this.#inDrawing(box.x + box.width / 2, box.y + box.height / 2));
  }

  /** Returns whether the key was one of its own. @param {KeyboardEvent} event */
  onKey({ key, shiftKey }) {
    const direction = DIRECTIONS[key];
    if (key === "+" || key === "=") this.zoomBy(ZOOM_STEP);
    else if (key === "-") this.zoomBy(1 / ZOOM_STEP);
    else if (key === "0") this.fit();
    else if (direction && shiftKey) {
      const x = this.centre.x + (direction.x * PAN_STEP * this.bounds.width) / this.zoom;
      const y = this.centre.y + (direction.y * PAN_STEP * this.bounds.height) / this.zoom;
      this.look(this.zoom, { x, y });
    } else return false;
    return true;
  }

  /** @param {number} x @param {number} y Of the window. */
  #inDrawing(x, y) {
    return new DOMPoint(x, y).matrixTransform(this.frame.getScreenCTM()?.inverse());
  }

  /** The wheel alone scrolls the page. A pinch on a touchpad arrives with Ctrl. @param {WheelEvent} event */
  #onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 120), this.#inDrawing(event.clientX, event.clientY));
  }

  /** @param {PointerEvent} press */
  #drag(press) {
    if (this.zoom === 1 || press.button !== 0) return;
    const held = this.#inDrawing(press.clientX, press.clientY);
    const dragging = new AbortController();
    /** @param {PointerEvent} move */
    const follow = (move) => {
      if (Math.hypot(move.clientX - press.clientX, move.clientY - press.clientY) < LEAST_DRAG) return;
      this.frame.setPointerCapture(move.pointerId); // The release is then no click on an edge.
      const under = this.#inDrawing(move.clientX, move.clientY);
      this.look(this.zoom, { x: this.centre.x + held.x - under.x, y: this.centre.y + held.y - under.y });
    };
    addEventListener("pointermove", follow, { signal: dragging.signal });
    for (const end of ["pointerup", "pointercancel"]) {
      addEventListener(end, () => dragging.abort(), { signal: dragging.signal });
    }
  }
}
