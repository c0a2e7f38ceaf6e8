// What happened to a picture's edges during the game: which moment moved which edge.

import { statesOf } from "./board.js";

/** @import { EdgeState, Picture } from "./types.js" */
/** @typedef {{place: number, before: EdgeState, after: EdgeState, size: number}} Move */

export class Story {
  /** @param {Picture} picture @param {number} notable */
  constructor(picture, notable) {
    this.states = statesOf(picture);
    this.hasReplay = picture.frames.length > 1;
    this.hasCurve = this.hasReplay && picture.frames[0].scores !== null;
    /** By moment, the largest first. @type {Move[][]} */
    this.moves = picture.frames.map((frame, moment) => {
      if (moment === 0) return [];
      const moves = frame.changes.map(([place]) => this.#move(place, moment));
      const notableMoves = moves.filter((move) => move.size >= notable || move.before.mark !== move.after.mark);
      return notableMoves.sort((one, other) => other.size - one.size);
    });
  }

  /** @param {number} place @param {number} moment @returns {Move} */
  #move(place, moment) {
    const before = this.states[moment - 1][place];
    const after = this.states[moment][place];
    return { place, before, after, size: Math.abs((after.probability ?? 0) - (before.probability ?? 0)) };
  }

  /** Whether the replay changes no prediction. */
  get isUnmoved() {
    return this.hasCurve && this.moves.flat().every((move) => move.before.mark === move.after.mark);
  }

  /** Without a replay there is one frame, for the end. @param {number} moment */
  frameAt(moment) {
    return this.hasReplay ? moment : 0;
  }

  /** @param {number} moment */
  movesAt(moment) {
    return this.moves[this.frameAt(moment)];
  }

  /** The moves of one edge, by their moment. @param {number} place */
  movesOf(place) {
    /** @type {Map<number, Move>} */
    const byMoment = new Map();
    this.moves.forEach((moves, moment) => {
      const move = moves.find((move) => move.place === place);
      if (move) byMoment.set(moment, move);
    });
    return byMoment;
  }
}

/** @param {Move} move */
export function moveText({ before, after }) {
  return `${(before.probability ?? 0).toFixed(2)} to ${(after.probability ?? 0).toFixed(2)}`;
}
