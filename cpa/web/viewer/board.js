// A picture as a board of its kind, and the state of its edges at each moment.

import { GraphBoard } from "./graph.js";
import { MatrixBoard } from "./matrix.js";

/** @import { Board, EdgeState, Picture } from "./types.js" */

/** @param {Picture} picture @param {import("./text.js").Typesetter} type @returns {Board} */
export function drawBoard(picture, type) {
  const { drawing } = picture;
  return drawing.kind === "graph" ? new GraphBoard(drawing, picture, type) : new MatrixBoard(drawing, picture, type);
}

/** By frame, then by edge. An edge that has not changed keeps its object. @param {Picture} picture */
export function statesOf(picture) {
  /** @type {EdgeState[]} */
  let states = picture.edges.map(() => ({ mark: null, probability: null }));
  return picture.frames.map((frame) => {
    states = [...states];
    for (const [place, mark, probability] of frame.changes) states[place] = { mark, probability };
    return states;
  });
}
