// A picture with its legend as one SVG, for export. `cpa/report/chrome.py` calls it.

import { drawBoard, statesOf } from "./board.js";
import { set, svg } from "./dom.js";
import { legendOf, SAMPLE } from "./legend.js";
import { Typesetter } from "./text.js";

/** @import { Picture } from "./types.js" */

const FAMILY = "Helvetica, Arial, sans-serif";
const TYPE = 12.5;
const LINE = 17;
const GAP = 8;

/** Returns its height. @param {Element} parent @param {Picture} picture @param {number} width @param {Typesetter} type */
function drawLegend(parent, picture, width, type) {
  let x = 0;
  let y = GAP;
  for (const [words, drawSample] of legendOf([picture])) {
    const length = SAMPLE.width + 3 + type.width(words, TYPE);
    if (x && x + length > width) {
      x = 0;
      y += LINE;
    }
    const entry = svg(parent, "g", { transform: `translate(${x} ${y})` });
    drawSample(entry);
    svg(entry, "text", { x: SAMPLE.width + 3, y: 11, "font-size": TYPE }, words);
    x += length + GAP;
  }
  return y + LINE;
}

/** Its last frame, `printedWidth` pixels wide. @param {Picture} picture @param {number} printedWidth */
function drawPicture(picture, printedWidth) {
  const type = new Typesetter(FAMILY);
  const board = drawBoard(picture, type);
  statesOf(picture)
    .at(-1)
    ?.forEach((state, place) => {
      board.show(place, state);
    });
  const { bounds } = board;
  const width = Math.max(bounds.width, printedWidth * 1.15); // A small plan is not blown up to fill the page.
  const left = bounds.x - (width - bounds.width) / 2;
  const root = svg(null, "svg", { fill: "currentColor", color: "black", "font-family": FAMILY });
  root.append(board.group);
  const legend = svg(root, "g", { transform: `translate(${left + 2} ${bounds.y + bounds.height})` });
  const height = bounds.height + drawLegend(legend, picture, width - 4, type);
  const printedHeight = Math.ceil((printedWidth * height) / width);
  set(root, { viewBox: `${left} ${bounds.y} ${width} ${height}`, width: printedWidth, height: printedHeight });
  return root;
}

/** Makes the picture the whole of this page, and returns it as an SVG file. @param {Picture} picture @param {number} width */
export function print(picture, width) {
  const root = drawPicture(picture, width);
  const style = document.createElement("style");
  const page = `@page {size: ${width}px ${root.getAttribute("height")}px; margin: 0}`;
  style.textContent = `${page} body {margin: 0} svg {display: block}`;
  document.body.replaceChildren(style, root);
  return new XMLSerializer().serializeToString(root);
}
