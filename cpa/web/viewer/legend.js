// What the marks of some pictures mean.

import { svg } from "./dom.js";
import { BLUE, GREY, paint, STYLES, stroke } from "./marks.js";
import { isOutlined, square } from "./matrix.js";

/** @import { Picture } from "./types.js" */
/** @typedef {(parent: Element) => void} Sample Draws within SAMPLE. */

export const SAMPLE = { width: 22, height: 14 };

/** @param {Picture} picture @returns {[string, Sample][]} */
function graphEntries(picture) {
  /** @type {[string, Sample][]} */
  const entries = marksIn(picture).map((mark) => [
    picture.legend[mark],
    (parent) => svg(parent, "path", { d: "M0 7H21", ...stroke(STYLES[mark]) }),
  ]);
  if (picture.edges.some((edge) => edge.label)) {
    entries.push(["tool", (parent) => svg(parent, "path", { d: "M3.5 12V3.5h15V12", fill: "none", stroke: GREY })]);
  }
  return entries;
}

/** @param {Picture} picture @param {boolean} hasPlan Whether any picture shows the plan. @returns {[string, Sample][]} */
function matrixEntries(picture, hasPlan) {
  /** @param {Element} parent */
  const centred = (parent) => svg(parent, "g", { transform: "translate(6 0)" });
  /** @type {[string, Sample][]} */
  const entries = marksIn(picture)
    .filter(isOutlined)
    .map((mark) => [
      picture.legend[mark],
      (parent) => square(centred(parent), 14, 1.2, stroke({ ...STYLES[mark], width: STYLES[mark].width * 0.65 })),
    ]);
  if (picture.paint) return entries; // It takes the place of the shading.
  entries.push([
    hasPlan ? "seen (unseen numbers are in brackets)" : "seen",
    (parent) => square(centred(parent), 14, 0, { fill: BLUE, "fill-opacity": 0.4 }),
  ]);
  if (hasPlan) {
    entries.push(["in the best plan", (parent) => svg(parent, "circle", { cx: 16, cy: 7, r: 2.2 })]);
  }
  if (picture.frames[0].changes.some(([, , probability]) => probability !== null)) {
    entries.push(["probability", (parent) => svg(parent, "rect", { x: 6, y: 6, width: 14, height: 3 })]);
  }
  return entries;
}

/** @param {Picture} picture */
function marksIn(picture) {
  return Object.keys(STYLES).filter((mark) => mark in picture.legend);
}

/** @param {Picture} picture @returns {[string, Sample][]} */
function paintEntries(picture) {
  /** @param {number} probability @returns {Sample} */
  const swatch = (probability) => (parent) => {
    const { colour, opacity } = paint(probability);
    svg(parent, "rect", { x: 6, width: 14, height: 14, rx: 2, fill: colour, "fill-opacity": opacity });
  };
  if (!picture.paint) return [];
  return [
    [`the probe reads that ${picture.paint}`, swatch(0.9)],
    ["it reads the opposite", swatch(0.1)],
  ];
}

/** Each entry once, by its words. @param {Picture[]} pictures */
export function legendOf(pictures) {
  const hasPlan = pictures.some((picture) => picture.edges.some((cell) => cell.inPlan));
  const entriesOf = (/** @type {Picture} */ picture) => [
    ...paintEntries(picture),
    ...(picture.drawing.kind === "graph" ? graphEntries(picture) : matrixEntries(picture, hasPlan)),
  ];
  return new Map(pictures.flatMap(entriesOf));
}
