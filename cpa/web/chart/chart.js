// A place on the page that shows plotly figures. It redraws in place, so the zoom stays and a drag goes on.

import { loadPlotly } from "./plotly.js";

/** @import { Click, Plot } from "./plotly.js" */

/**
 * @typedef {object} ChartData
 * @property {string} figure As JSON.
 * @property {string} subject Figures of one subject, such as a curve that grows, share their zoom.
 * @property {number} height
 * @property {boolean} clickable
 *
 * @typedef {{plot: Plot, figure: string, width: number}} Drawing
 */

const CONFIG = { displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "autoScale2d"]], showTips: false };
const UNSEEN_DELAY = 400; // Milliseconds. A chart that is out of sight lets the others go first.
const MOST_KEPT = 4; // Drawings, so that going back and forth between a few figures draws none of them again.

export class Chart {
  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.element = parent.appendChild(document.createElement("div"));
    this.element.className = "cpa-chart";
    /** @type {?ChartData} */
    this.wanted = null;
    /** By subject, the latest last. @type {Map<string, Drawing>} */
    this.drawings = new Map();
    this.isHeld = false;
    /** @type {((id: string) => void) | null} */
    this.onClick = null;

    this.life = new AbortController();
    const { signal } = this.life;
    this.element.addEventListener("pointerdown", (event) => this.#hold(event.button === 0), { capture: true });
    // Plotly ends its drag at the mouseup that follows.
    for (const end of ["pointerup", "pointercancel"]) {
      addEventListener(end, () => this.isHeld && setTimeout(() => this.#hold(false)), { signal, capture: true });
    }
    const resizing = new ResizeObserver(() => this.drawings.size && this.#draw());
    resizing.observe(this.element);
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  /** @param {boolean} isHeld */
  #hold(isHeld) {
    this.isHeld = isHeld;
    this.#draw();
  }

  /** @param {ChartData} data */
  async show(data) {
    if (data.figure === this.wanted?.figure) return;
    this.wanted = data;
    this.element.style.height = `${data.height}px`;
    if (this.element.getBoundingClientRect().top > innerHeight) setTimeout(() => this.#draw(), UNSEEN_DELAY);
    else {
      this.element.ariaBusy = "true";
      await this.#draw();
    }
  }

  async #draw() {
    const plotly = await loadPlotly();
    const width = Math.floor(this.element.clientWidth);
    if (this.isHeld || !width || !this.wanted) return;
    const { figure, subject } = this.wanted;
    const drawing = this.#bringUp(subject);
    for (const [old, { plot }] of [...this.drawings].slice(0, -MOST_KEPT)) {
      plotly.purge(plot);
      this.drawings.delete(old);
    }
    if (figure !== drawing.figure || width !== drawing.width) {
      const isNew = !drawing.figure;
      Object.assign(drawing, { figure, width });
      const { data, layout } = JSON.parse(figure);
      await plotly.react(drawing.plot, { data, layout: { ...layout, width, uirevision: subject }, config: CONFIG });
      if (isNew) drawing.plot.on?.("plotly_click", (click) => this.#clicked(click));
    }
    this.element.ariaBusy = null;
  }

  /** @param {string} subject @returns {Drawing} */
  #bringUp(subject) {
    const drawing = this.drawings.get(subject) ?? { plot: document.createElement("div"), figure: "", width: 0 };
    this.drawings.delete(subject);
    this.drawings.set(subject, drawing);
    if (!drawing.plot.isConnected) this.element.replaceChildren(drawing.plot);
    return drawing;
  }

  /** @param {Click} click */
  #clicked({ points }) {
    const id = points.find((point) => point.customdata)?.customdata?.[0];
    if (id) this.onClick?.(id);
  }

  async close() {
    this.life.abort();
    for (const { plot } of this.drawings.values()) (await loadPlotly()).purge(plot);
  }
}
