// Draws a view as a matrix, in which each cell is an edge.

import { set, svg } from "./dom.js";
import { BLUE, GREY, paint, STYLES, stroke } from "./marks.js";

/** @import { Board, Edge, EdgeState, Matrix, Picture } from "./types.js" */
/** @import { Typesetter } from "./text.js" */

const CELL = 33;
const TYPE = 12.5; // At a column's width in print, just over 7 points.
const SLANT = (50 * Math.PI) / 180; // Of the columns' names.
const BAR = { x: 6, y: CELL - 9.5, height: 3 };
const BAR_LENGTH = CELL - 12;
const LEAST_BAR = 0.1; // A smaller probability has no bar.

/** The shading shows these, so they get no outline. @param {?string} mark */
export function isOutlined(mark) {
  return mark !== null && mark !== "known" && mark !== "hidden";
}

/** @param {Element} parent @param {number} side @param {number} inset @param {import("./dom.js").Attributes} attributes */
export function square(parent, side, inset, attributes) {
  const width = side - 2 * inset;
  return svg(parent, "rect", { x: inset, y: inset, width, height: width, rx: 2, ...attributes });
}

/** @param {Element} group @param {Edge} cell */
function drawCell(group, cell) {
  const shade = cell.seen ? 0.12 + 0.42 * ((cell.value ?? 0) / 100) ** 2 : 0.08;
  const ground = square(group, CELL, 1, { fill: cell.seen ? BLUE : GREY, "fill-opacity": shade });
  square(group, CELL, 0, { class: "cpa-halo", fill: "none" });
  if (cell.inPlan) svg(group, "circle", { cx: CELL - 7.5, cy: 7.5, r: 2.2 });
  const unseen = { "font-style": "italic", "fill-opacity": 0.75 };
  return {
    ground,
    rail: svg(group, "rect", { ...BAR, "fill-opacity": 0.15 }),
    bar: svg(group, "rect", { ...BAR, "fill-opacity": 0.8 }),
    value: svg(group, "text", { x: CELL / 2, y: CELL / 2 + 4, "text-anchor": "middle", ...(cell.seen ? {} : unseen) }),
    outline: square(group, CELL, 2.2, { class: "cpa-line", fill: "none" }),
  };
}

/** @implements {Board} */
export class MatrixBoard {
  /** @param {Matrix} matrix @param {Picture} picture @param {Typesetter} type */
  constructor(matrix, picture, type) {
    this.edges = picture.edges;
    this.isPainted = Boolean(picture.paint);
    this.group = svg(null, "g", { "font-size": TYPE });
    /** @type {Map<string, SVGElement>} */
    this.nodes = new Map();
    matrix.rows.forEach((name, row) => {
      const attributes = { class: "cpa-node", x: -5, y: CELL * (row + 0.5) + 4, "text-anchor": "end" };
      this.nodes.set(name, svg(this.group, "text", attributes, name));
    });
    let right = CELL * matrix.columns.length;
    matrix.columns.forEach((name, column) => {
      const x = CELL * (column + 0.45);
      const transform = `translate(${x} -4) rotate(${(-SLANT * 180) / Math.PI})`;
      this.nodes.set(name, svg(this.group, "text", { class: "cpa-node", transform }, name));
      right = Math.max(right, x + type.width(name, TYPE) * Math.cos(SLANT) + 3);
    });
    this.cells = this.edges.map((cell) => {
      const x = CELL * matrix.columns.indexOf(cell.target);
      const y = CELL * matrix.rows.indexOf(cell.source);
      const attributes = { class: "cpa-edge cpa-cell", transform: `translate(${x} ${y})`, "data-edge": cell.id };
      const group = svg(this.group, "g", attributes);
      return { group, ...drawCell(group, cell) };
    });
    const left = Math.max(...matrix.rows.map((row) => type.width(row, TYPE))) + 9;
    const top = Math.max(...matrix.columns.map((column) => type.width(column, TYPE))) * Math.sin(SLANT) + 16;
    this.bounds = { x: -left, y: -top, width: left + right + 3, height: top + CELL * matrix.rows.length + 3 };
  }

  /** @param {number} place */
  edge(place) {
    return this.cells[place].group;
  }

  /** @param {number} place @param {EdgeState} state */
  show(place, { mark, probability }) {
    const { group, ground, rail, bar, value, outline } = this.cells[place];
    const cell = this.edges[place];
    if (this.isPainted) {
      const { colour, opacity } = probability === null ? { colour: GREY, opacity: 0.08 } : paint(probability);
      set(ground, { fill: colour, "fill-opacity": opacity });
    }
    const hasBar = probability !== null && probability >= LEAST_BAR;
    set(rail, { width: hasBar ? BAR_LENGTH : 0 });
    set(bar, { width: hasBar ? BAR_LENGTH * probability : 0 });
    const revealsValue = isOutlined(mark) && mark !== "candidate" && mark !== "proposed";
    if (cell.seen) value.textContent = `${cell.value}`;
    else value.textContent = revealsValue ? `(${cell.value})` : "";
    set(outline, mark && isOutlined(mark) ? stroke(STYLES[mark]) : { stroke: "none" });
    set(group, { "data-mark": mark ?? "" });
  }
}
