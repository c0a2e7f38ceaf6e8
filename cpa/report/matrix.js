// Draws a view as a matrix. Names and tooltips go in as text, never as markup.

/**
 * @typedef {{colour: string, dashes: string, width: number}} Outline
 * @typedef {{id: string, row: number, column: number, value: ?number, seen: boolean, inPlan: boolean,
 *   mark: ?string, probability: ?number, chosen: boolean, about: string}} Cell
 * @typedef {{rows: string[], columns: string[], cells: Cell[], outlines: Object<string, Outline>}} Matrix
 */

const CELL = 33;
const TYPE = 12.5; // At a column's width in print, just over 7 points.
const LINE = 17; // Of the legend.
const LEAST_DRAWN = 0.1; // A smaller probability has no bar, and is left to the tooltip.
const BLUE = "#1782C5";
const GREY = "#8A8F98";

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  parent?.append(element);
  return element;
}

/** A function that gives a text's width in this font. */
function ruler(fontFamily) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = `${TYPE}px ${fontFamily}`;
  return (text) => context.measureText(text).width;
}

function square(parent, side, inset, attributes) {
  const width = side - 2 * inset;
  return add(parent, "rect", { x: inset, y: inset, width, height: width, rx: 2, ...attributes });
}

/** @param {Outline} outline */
function stroke(outline) {
  return { fill: "none", stroke: outline.colour, "stroke-width": outline.width, "stroke-dasharray": outline.dashes };
}

/** @param {Cell} cell @param {?Outline} outline */
function drawCell(group, cell, outline) {
  add(group, "title", {}, cell.about);
  const shade = cell.seen ? 0.12 + 0.42 * (cell.value / 100) ** 2 : 0.08;
  square(group, CELL, 1, { fill: cell.seen ? BLUE : GREY, "fill-opacity": shade });
  if (cell.probability >= LEAST_DRAWN) {
    const bar = { x: 6, y: CELL - 9.5, height: 3 };
    add(group, "rect", { ...bar, width: CELL - 12, "fill-opacity": 0.15 });
    add(group, "rect", { ...bar, width: (CELL - 12) * cell.probability, "fill-opacity": 0.8 });
  }
  if (cell.value !== null) {
    const style = cell.seen ? {} : { "font-style": "italic", "fill-opacity": 0.75 };
    const text = cell.seen ? `${cell.value}` : `(${cell.value})`;
    add(group, "text", { x: CELL / 2, y: CELL / 2 + 4, "text-anchor": "middle", ...style }, text);
  }
  if (cell.inPlan) add(group, "circle", { cx: CELL - 7.5, cy: 7.5, r: 2.2 });
  if (outline) square(group, CELL, 2.2, stroke(outline));
  if (cell.chosen) square(group, CELL, -0.5, { fill: "none", stroke: "currentColor", "stroke-width": 2 });
}

/** What the legend explains, each with a function that draws its sample. @param {Matrix} matrix */
function legendEntries(matrix) {
  const entries = Object.entries(matrix.outlines).map(([name, outline]) => [
    name,
    (sample) => square(sample, 13, 1, { ...stroke(outline), "stroke-width": Math.min(outline.width, 2.2) }),
  ]);
  entries.push(["seen", (sample) => square(sample, 13, 0, { fill: BLUE, "fill-opacity": 0.4 })]);
  if (matrix.cells.some((cell) => cell.inPlan)) {
    entries.push(["in the plan", (sample) => add(sample, "circle", { cx: 8, cy: 6.5, r: 2.2 })]);
  }
  if (matrix.cells.some((cell) => cell.probability !== null)) {
    entries.push(["probability", (sample) => add(sample, "rect", { y: 5, width: 13, height: 3 })]);
  }
  return entries;
}

/** Draws it from `top` down, and returns where it ends. */
function drawLegend(svg, matrix, top, width, widthOf) {
  let [x, y] = [4, top];
  for (const [name, drawSample] of legendEntries(matrix)) {
    const length = 28 + widthOf(name);
    if (x + length > width + 8) [x, y] = [4, y + LINE];
    const entry = add(svg, "g", { transform: `translate(${x} ${y})` });
    drawSample(entry);
    add(entry, "text", { x: 17, y: 11 }, name);
    x += length;
  }
  return y + LINE;
}

function makeClickable(group, cell, onClick) {
  group.setAttribute("role", "button");
  group.setAttribute("tabindex", "0");
  group.style.cursor = "pointer";
  group.onclick = () => onClick(cell.id);
  group.onkeydown = (event) => event.key === "Enter" && onClick(cell.id);
}

/**
 * @param {Matrix} matrix
 * @param {string} fontFamily
 * @param {function(string): void} [onClick] For the cells that have a probability.
 */
export function drawMatrix(matrix, fontFamily, onClick) {
  const widthOf = ruler(fontFamily);
  const longest = (names) => Math.max(...names.map(widthOf));
  const left = longest(matrix.rows) + 9;
  const top = 0.8 * longest(matrix.columns) + 14;
  const width = left + CELL * matrix.columns.length + 12;
  const svg = add(null, "svg", { fill: "currentColor", "font-family": fontFamily, "font-size": TYPE, class: "cpa-matrix" });
  matrix.rows.forEach((name, row) => {
    add(svg, "text", { x: left - 5, y: top + CELL * (row + 0.5) + 4, "text-anchor": "end" }, name);
  });
  matrix.columns.forEach((name, column) => {
    add(svg, "text", { transform: `translate(${left + CELL * (column + 0.45)} ${top - 4}) rotate(-50)` }, name);
  });
  for (const cell of matrix.cells) {
    const transform = `translate(${left + CELL * cell.column} ${top + CELL * cell.row})`;
    const group = add(svg, "g", { transform, "data-edge": cell.id, "data-mark": cell.mark ?? "" });
    drawCell(group, cell, matrix.outlines[cell.mark]);
    if (onClick && cell.probability !== null) makeClickable(group, cell, onClick);
  }
  const height = drawLegend(svg, matrix, top + CELL * matrix.rows.length + 8, width, widthOf);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  return svg;
}

/** Streamlit calls this whenever the data change. */
export default function ({ data, parentElement, setTriggerValue }) {
  const onClick = data.clickable ? (id) => setTriggerValue("clicked", id) : undefined;
  const svg = drawMatrix(data.matrix, getComputedStyle(parentElement).fontFamily, onClick);
  svg.style.cssText = "display: block; width: 100%; max-width: 460px";
  parentElement.querySelector(".cpa-matrix")?.remove();
  parentElement.append(svg);
}
