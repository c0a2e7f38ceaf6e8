// Gives each node of a layered graph room of its own, so that no two labels can overlap.
// An edge's label is a tab on top of the node that it leaves.

/** @import { Box, Graph } from "./types.js" */
/** @import { Block, Typesetter } from "./text.js" */

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Rectangle
 * @typedef {{label: string, block: Block, area: Rectangle}} Tab
 * @typedef {{box: Box, block: Block, area: Rectangle, tabs: Tab[]}} Node `area` is without the tabs.
 */

const NAME_SIZE = 12.5;
const TAB_SIZE = 11;
const PADDING = 5;
const LEAST_NODE = { width: 50, height: 36 };
const NODE_GAP = 12;
const LAYER_GAP = 34;
const LEAST_WIDTH = 250;

/** A node whose corner is still at the origin. @param {Box} box @param {Typesetter} type */
function measure(box, type) {
  const block = type.wrap(box.label, NAME_SIZE);
  const tabs = box.tabs.map((label) => {
    const text = type.wrap(label, TAB_SIZE);
    return { label, block: text, area: { x: 0, y: 0, width: text.width + 2 * PADDING, height: text.height + 3 } };
  });
  const tabsWidth = sum(tabs.map((tab) => tab.area.width));
  const width = Math.max(LEAST_NODE.width, block.width + 2 * PADDING, tabsWidth);
  const height = Math.max(LEAST_NODE.height, block.height + PADDING);
  for (const tab of tabs) tab.area.width *= width / tabsWidth;
  return { box, block, tabs, area: { x: 0, y: 0, width, height } };
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/** @param {Node[]} nodes */
function widthOf(nodes) {
  return sum(nodes.map((node) => node.area.width));
}

/** @param {Node} node */
function tabsHeight(node) {
  return Math.max(0, ...node.tabs.map((tab) => tab.area.height));
}

/** @param {Node} node @param {number} x @param {number} y */
function place(node, x, y) {
  Object.assign(node.area, { x, y });
  const height = tabsHeight(node);
  let left = x;
  for (const tab of node.tabs) {
    Object.assign(tab.area, { x: left, y: y - height, height });
    left += tab.area.width;
  }
}

/** @param {Graph} graph @param {Typesetter} type @returns {Node[]} */
export function layOut(graph, type) {
  const layers = graph.layers.map((boxes) => boxes.map((box) => measure(box, type)));
  const width = Math.max(LEAST_WIDTH, ...layers.map((nodes) => widthOf(nodes) + NODE_GAP * nodes.length));
  // Edges across a wide plan need more height, or they would lie almost flat.
  const layerGap = Math.max(LAYER_GAP, width / 12);
  let y = 0;
  for (const nodes of layers) {
    y += Math.max(...nodes.map(tabsHeight));
    const gap = (width - widthOf(nodes)) / nodes.length;
    let x = gap / 2;
    for (const node of nodes) {
      place(node, x, y);
      x += node.area.width + gap;
    }
    y += Math.max(...nodes.map((node) => node.area.height)) + layerGap;
  }
  return layers.flat();
}
