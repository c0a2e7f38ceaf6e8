// Draws a plan in layers, with the goal on top.

import { set, svg } from "./dom.js";
import { layOut } from "./graph-layout.js";
import { GREY, paint, STYLES, stroke, UNMARKED } from "./marks.js";
import { arrow, centre, loop, pathThrough, route } from "./routes.js";
import { write } from "./text.js";

/** @import { Board, Edge, EdgeState, Graph, Picture } from "./types.js" */
/** @import { Node, Rectangle } from "./graph-layout.js" */
/** @import { Point } from "./routes.js" */
/** @import { Typesetter } from "./text.js" */

const MARGIN = 6;

/** Dark on a light colour, else white. @param {number[]} colour */
function inkOn([red, green, blue]) {
  return 0.3 * red + 0.59 * green + 0.11 * blue > 135 ? "#111111" : "#FFFFFF";
}

/** @param {Rectangle} area @returns {Point[]} */
function corners(area) {
  return [area, { x: area.x + area.width, y: area.y + area.height }];
}

/** @param {Point[]} points @param {number} margin @returns {Rectangle} */
function around(points, margin) {
  const xs = points.map((point) => point.x);
  const ys = points.map((point) => point.y);
  const x = Math.min(...xs) - margin;
  const y = Math.min(...ys) - margin;
  return { x, y, width: Math.max(...xs) + margin - x, height: Math.max(...ys) + margin - y };
}

/** With its tabs. @param {Node} node */
function outline(node) {
  return around([node.area, ...node.tabs.map((tab) => tab.area)].flatMap(corners), 0);
}

/** @param {Element} parent @param {Node} node */
function drawNode(parent, node) {
  const group = svg(parent, "g", { class: "cpa-node" });
  svg(group, "title", {}, node.box.about);
  for (const tab of node.tabs) {
    svg(group, "rect", { ...tab.area, class: "cpa-tab", fill: "#FFFFFF", stroke: GREY, "stroke-width": 0.6 });
    write(group, tab.block, centre(tab.area).x, centre(tab.area).y, "currentColor");
  }
  svg(group, "rect", { ...node.area, class: "cpa-box", fill: `rgb(${node.box.colour})`, stroke: GREY });
  write(group, node.block, centre(node.area).x, centre(node.area).y, inkOn(node.box.colour));
  return group;
}

/** @implements {Board} */
export class GraphBoard {
  /** @param {Graph} graph @param {Picture} picture @param {Typesetter} type */
  constructor(graph, picture, type) {
    this.edges = picture.edges;
    this.isPainted = Boolean(picture.paint);
    const changes = picture.frames.flatMap((frame) => frame.changes);
    const marked = new Set(changes.filter(([, mark]) => mark).map(([place]) => place));
    const placed = layOut(graph, type);
    // A tab has its room in every view of the game, so that nodes stay where they are. Only a drawn edge shows it.
    for (const node of placed) {
      const leaving = [...marked].map((place) => this.edges[place]).filter((edge) => edge.source === node.box.name);
      const shown = [node.box.status, ...leaving.map((edge) => edge.label)];
      node.tabs = node.tabs.filter((tab) => shown.includes(tab.label));
    }
    this.placed = new Map(placed.map((node) => [node.box.name, { ...node, outline: outline(node) }]));

    /** @type {Map<number, {points: Point[], group: SVGElement, band: ?SVGElement, line: SVGElement, head: SVGElement}>} */
    this.drawn = new Map();
    this.group = svg(null, "g");
    this.edgeLayer = svg(this.group, "g");
    this.nodes = new Map(placed.map((node) => [node.box.name, drawNode(this.group, node)]));
    const reach = [...marked].flatMap((place) => corners(around(this.#parts(place).points, 0)));
    this.bounds = around([...reach, ...placed.map(outline).flatMap(corners)], MARGIN);
  }

  /** @param {string} name */
  #node(name) {
    return /** @type {Node & {outline: Rectangle}} */ (this.placed.get(name));
  }

  /** @param {Edge} edge */
  #route(edge) {
    const source = this.#node(edge.source);
    const target = this.#node(edge.target);
    if (source === target) return loop(source.area);
    const tab = source.tabs.find((tab) => tab.label === edge.label);
    const start = tab ? { x: centre(tab.area).x, y: tab.area.y + 1 } : centre(source.outline);
    const others = [...this.placed.values()].filter((node) => node !== source && node !== target);
    const obstacles = others.map((node) => node.outline);
    const hasOpposite = this.edges.some((other) => other.source === edge.target && other.target === edge.source);
    const runsUp = target.area.y < source.area.y;
    return route(start, source.outline, target.outline, obstacles, hasOpposite && !runsUp);
  }

  /** @param {number} place */
  #parts(place) {
    let parts = this.drawn.get(place);
    if (!parts) {
      const points = this.#route(this.edges[place]);
      const group = svg(this.edgeLayer, "g", { class: "cpa-edge", "data-edge": this.edges[place].id });
      // It is wide so that it can be pointed at, and the style sheet colours it while the edge is lit.
      svg(group, "path", { class: "cpa-halo", d: pathThrough(points), fill: "none", "stroke-width": 13 });
      const band = this.isPainted ? svg(group, "path", { d: pathThrough(points), fill: "none" }) : null;
      parts = { points, group, band, line: svg(group, "path", { class: "cpa-line" }), head: svg(group, "path") };
      this.drawn.set(place, parts);
      this.show(place, { mark: null, probability: null });
    }
    return parts;
  }

  /** @param {number} place */
  edge(place) {
    return this.#parts(place).group;
  }

  /** @param {number} place @param {EdgeState} state */
  show(place, { mark, probability }) {
    if (!mark && !this.drawn.has(place)) return;
    const parts = this.#parts(place);
    const style = mark ? STYLES[mark] : UNMARKED;
    const { line, head } = arrow(parts.points, 7 + style.width);
    set(parts.line, { d: line, ...stroke(style) });
    set(parts.head, { d: head, fill: style.colour });
    const { colour, opacity } = paint(probability);
    if (parts.band) set(parts.band, { stroke: colour, "stroke-opacity": opacity, "stroke-width": 9 });
    set(parts.group, { "data-mark": mark ?? "", display: mark ? "inline" : "none" });
  }
}
