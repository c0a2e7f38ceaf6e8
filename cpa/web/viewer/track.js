// The replay's controls: buttons, and a slider over the game's events and each panel's F1.

import { clamp, html, iconButton, set, setIcon, svg } from "./dom.js";
import { BLUE, GREY, ORANGE, SKY } from "./marks.js";

/** @import { Message, Moment } from "./types.js" */
/** @typedef {{go: (moment: number) => void, step: (by: number) => void, toggle: () => void, point: (moment: ?number) => void}} Listener */

const CURVE_STYLES = [
  { stroke: BLUE, "stroke-dasharray": "none" },
  { stroke: "currentColor", "stroke-dasharray": "3 3" },
];
const CURVES_HEIGHT = 46;
const ROW_HEIGHT = 13;
const PLAY = "M5 3v10l8-5z";
const PAUSE = "M5 3v10h1.5V3zM9.5 3v10H11V3z";
const SHAPES = {
  message: "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
  "key-message": "M0-6.5l1.8 4.2 4.5.4-3.4 3 1 4.4L0 3.1l-3.9 2.4 1-4.4-3.4-3 4.5-.4z",
  question: "M0-5l5 5-5 5-5-5z",
};
/** @type {Record<string, string>} */
const ROW_COLOURS = { "player 1": SKY, "player 2": ORANGE, questions: GREY };

/** Shows beside a panel's F1 which curve is its own. @param {Element} parent @param {number} order */
export function curveSample(parent, order) {
  const sample = svg(parent, "svg", { width: 20, height: 8, "aria-hidden": "true" });
  svg(sample, "path", { d: "M0 4H20", "stroke-width": 2, ...CURVE_STYLES[order % CURVE_STYLES.length] });
}

/** A line that holds each value until the next moment. @param {number[]} values From 0 to 100. */
function steps(values) {
  return `M0 ${100 - values[0]}${values.map((value, moment) => `H${moment}V${100 - value}`).join("")}`;
}

export class Track {
  /** @param {Listener} listener */
  constructor(listener) {
    this.element = html(null, "div", "cpa-track");
    const controls = html(this.element, "div", "cpa-controls");
    const buttons = html(controls, "div");
    iconButton(buttons, "Step back", "M10 4L6 8l4 4", () => listener.step(-1));
    this.play = iconButton(buttons, "Play", PLAY, listener.toggle);
    this.play.classList.add("cpa-play");
    iconButton(buttons, "Step on", "M6 4l4 4-4 4", () => listener.step(1));
    this.label = html(controls, "div", "cpa-moment");
    this.names = svg(this.element, "svg", { class: "cpa-row-names", "aria-hidden": "true" });
    const lanes = html(this.element, "div", "cpa-lanes");
    this.drawing = svg(lanes, "svg", { "aria-hidden": "true" });
    this.cursor = html(lanes, "div", "cpa-cursor");
    this.slider = html(lanes, "input");
    set(this.slider, { type: "range", min: 0, "aria-label": "Moment of the game" });
    /** @type {Moment[]} */
    this.moments = [];

    this.slider.addEventListener("input", () => listener.go(this.slider.valueAsNumber));
    this.slider.addEventListener("pointermove", (event) => {
      const share = clamp(event.offsetX / this.slider.clientWidth, 0, 1);
      listener.point(event.buttons ? null : Math.round(share * this.#last));
    });
    this.slider.addEventListener("pointerleave", () => listener.point(null));
  }

  get #last() {
    return Math.max(this.moments.length - 1, 1);
  }

  /**
   * @param {Moment[]} moments @param {Message[]} messages
   * @param {?(number[] | null)[]} curves Each panel's F1 by moment, once it has a replay. Null where none will.
   * @param {?number[]} chances The chosen edge's probability by moment.
   */
  draw(moments, messages, curves, chances) {
    this.moments = moments;
    this.slider.max = `${moments.length - 1}`;
    this.names.replaceChildren();
    this.drawing.replaceChildren();
    if (curves) this.#drawCurves(curves, chances);
    const top = curves ? CURVES_HEIGHT + 8 : 0;
    const rowOf = (/** @type {Moment} */ moment) =>
      moment.kind === "question" ? "questions" : `player ${messages[moment.heard - 1].speaker}`;
    const hasQuestions = moments.some((moment) => moment.kind === "question");
    const rows = Object.keys(ROW_COLOURS).slice(0, hasQuestions ? 3 : 2);
    const middleOf = (/** @type {string} */ row) => top + ROW_HEIGHT * (rows.indexOf(row) + 0.5);
    for (const row of rows) {
      this.#name(row, middleOf(row));
      svg(this.drawing, "line", { class: "cpa-rule", x2: "100%", y1: middleOf(row), y2: middleOf(row) });
    }
    const scale = moments.length > 120 ? 0.5 : 1;
    moments.forEach((moment, number) => {
      if (moment.kind === "edge") return;
      const row = rowOf(moment);
      const spot = svg(this.drawing, "svg", { x: `${(100 * number) / this.#last}%`, y: middleOf(row) });
      svg(spot, "path", { d: SHAPES[moment.kind], fill: ROW_COLOURS[row], transform: `scale(${scale})` });
    });
    for (const part of [this.names, this.drawing]) set(part, { height: top + ROW_HEIGHT * rows.length });
  }

  /** @param {string} text @param {number} y */
  #name(text, y) {
    svg(this.names, "text", { x: "100%", y: y + 3.5 }, text);
  }

  /** @param {(number[] | null)[]} curves @param {?number[]} chances */
  #drawCurves(curves, chances) {
    this.#name("F1 100", 3);
    this.#name("0", CURVES_HEIGHT - 2);
    const size = { width: "100%", height: CURVES_HEIGHT, viewBox: `0 0 ${this.#last} 100` };
    const plot = svg(this.drawing, "svg", { ...size, class: "cpa-curves", preserveAspectRatio: "none" });
    svg(plot, "path", { class: "cpa-rule", d: `M0 0H${this.#last}M0 100H${this.#last}` });
    if (chances) {
      svg(plot, "path", { class: "cpa-chances", d: `${steps(chances.map((chance) => 100 * chance))}V100H0Z` });
    }
    curves.forEach((values, order) => {
      const style = { fill: "none", "stroke-width": 2, ...CURVE_STYLES[order % CURVE_STYLES.length] };
      if (values) svg(plot, "path", { class: "cpa-curve", d: steps(values), ...style });
    });
  }

  /** @param {number} moment */
  show(moment) {
    const { label } = this.moments[moment];
    this.slider.valueAsNumber = moment;
    this.slider.setAttribute("aria-valuetext", label);
    this.label.textContent = label;
    this.cursor.style.left = `${(100 * moment) / this.#last}%`;
  }

  /** @param {boolean} isPlaying */
  showPlaying(isPlaying) {
    setIcon(this.play, isPlaying ? "Pause" : "Play", isPlaying ? PAUSE : PLAY);
  }
}
