// The path of an edge: straight if it can be, else with the least bend that clears the other nodes.

/** @import { Rectangle } from "./graph-layout.js" */
/** @typedef {{x: number, y: number}} Point */

const SAMPLES = 48;
const BENDS = [0, 12, -12, 24, -24, 38, -38, 54, -54, 72, -72, 92, -92, 116, -116]; // In the order of preference.
const CLEARANCE = 5; // Between an edge and a node that it passes.
const TIP_GAP = 2; // Between an arrow and its node.
const LOOP = 16;

/** @param {Rectangle} area @returns {Point} */
export function centre(area) {
  return { x: area.x + area.width / 2, y: area.y + area.height / 2 };
}

/** @param {Point} point @param {Rectangle} area @param {number} margin */
function isInside(point, area, margin) {
  const middle = centre(area);
  const isInColumn = Math.abs(point.x - middle.x) < area.width / 2 + margin;
  return isInColumn && Math.abs(point.y - middle.y) < area.height / 2 + margin;
}

/** A parabola whose middle lies `bend` to the side of the straight line. @param {Point} start @param {Point} end @param {number} bend */
function parabola(start, end, bend) {
  const across = end.x - start.x;
  const down = end.y - start.y;
  const sideways = bend / Math.hypot(across, down);
  return Array.from({ length: SAMPLES + 1 }, (_, step) => {
    const along = step / SAMPLES;
    const bulge = 4 * along * (1 - along) * sideways;
    return { x: start.x + along * across + bulge * down, y: start.y + along * down - bulge * across };
  });
}

/** From a node's right side back into it. @param {Rectangle} area @returns {Point[]} */
export function loop(area) {
  return Array.from({ length: SAMPLES + 1 }, (_, step) => {
    const angle = (Math.PI * step) / SAMPLES;
    return { x: area.x + area.width + TIP_GAP + LOOP * Math.sin(angle), y: centre(area).y + 10 * Math.cos(angle) };
  });
}

/**
 * @param {Point} start
 * @param {Rectangle} source
 * @param {Rectangle} target
 * @param {Rectangle[]} others
 * @param {boolean} mustBend To one side, so that it does not lie on the opposite edge.
 * @returns {Point[]}
 */
export function route(start, source, target, others, mustBend) {
  let best = { points: [start], blocked: Number.POSITIVE_INFINITY };
  for (const bend of BENDS.filter((bend) => !mustBend || bend > 0)) {
    const points = parabola(start, centre(target), bend);
    const blocked = points.filter((point) => others.some((area) => isInside(point, area, CLEARANCE))).length;
    if (blocked < best.blocked) best = { points, blocked };
    if (!blocked) break;
  }
  const first = best.points.findIndex((point) => !isInside(point, source, -1));
  const last = best.points.findIndex((point) => isInside(point, target, TIP_GAP));
  // It begins under its source, so that no gap shows.
  const visible = best.points.slice(Math.max(first - 1, 0), last);
  return [...visible, border(best.points[last - 1], best.points[last], target)];
}

/**
 * Where the line between two points enters an area.
 * @param {Point} outside @param {Point} inside @param {Rectangle} area @returns {Point}
 */
function border(outside, inside, area) {
  const middle = { x: (outside.x + inside.x) / 2, y: (outside.y + inside.y) / 2 };
  if (Math.hypot(outside.x - inside.x, outside.y - inside.y) < 0.5) return inside;
  return isInside(middle, area, TIP_GAP) ? border(outside, middle, area) : border(middle, inside, area);
}

/** An SVG path. @param {Point[]} points */
export function pathThrough(points) {
  return `M${points.map((point) => `${point.x.toFixed(1)} ${point.y.toFixed(1)}`).join("L")}`;
}

/** The line, cut short so that it does not blunt its arrowhead, and that head. @param {Point[]} points @param {number} size */
export function arrow(points, size) {
  const tip = points[points.length - 1];
  const shaft = points.filter((point) => Math.hypot(point.x - tip.x, point.y - tip.y) > size);
  const behind = shaft.at(-1) ?? points[0];
  const scale = size / Math.hypot(behind.x - tip.x, behind.y - tip.y);
  const back = { x: (behind.x - tip.x) * scale, y: (behind.y - tip.y) * scale };
  const base = { x: tip.x + back.x, y: tip.y + back.y };
  const wings = [0.45, -0.45].map((side) => ({ x: base.x + side * back.y, y: base.y - side * back.x }));
  return { line: pathThrough([...shaft, base]), head: `${pathThrough([tip, ...wings])}Z` };
}
