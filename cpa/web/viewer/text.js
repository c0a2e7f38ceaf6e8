// Measures and wraps text, since SVG does neither.

import { svg } from "./dom.js";

/** @typedef {{lines: string[], width: number, height: number, size: number}} Block */

const LINE_HEIGHT = 1.2;
const WIDEST_WORD = 12; // In font sizes. A longer word is broken.
const NARROWEST_LINE = 4.5; // In font sizes.
const ASPECT = 2.6; // Long text is wrapped to about this width over height.

export class Typesetter {
  /** @param {string} family */
  constructor(family) {
    this.family = family;
    this.canvas = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  }

  /** @param {string} text @param {number} size */
  width(text, size) {
    this.canvas.font = `${size}px ${this.family}`;
    return this.canvas.measureText(text).width;
  }

  /** @param {string} text @param {number} size @returns {Block} */
  wrap(text, size) {
    const lineHeight = size * LINE_HEIGHT;
    const room = Math.max(NARROWEST_LINE * size, Math.sqrt(this.width(text, size) * lineHeight * ASPECT));
    const words = text.split(/\s+/).flatMap((word) => this.#pieces(word, size));
    const lines = this.#fill(words, " ", room, size);
    const width = Math.max(...lines.map((line) => this.width(line, size)));
    return { lines, width, height: lines.length * lineHeight, size };
  }

  /** @param {string} word @param {number} size */
  #pieces(word, size) {
    const room = WIDEST_WORD * size;
    if (this.width(word, size) <= room) return [word];
    const letters = Array.from(new Intl.Segmenter().segment(word), (letter) => letter.segment);
    return this.#fill(letters, "", room, size);
  }

  /** @param {string[]} parts @param {string} joint @param {number} room @param {number} size */
  #fill(parts, joint, room, size) {
    const lines = [parts[0]];
    for (const part of parts.slice(1)) {
      const longer = lines[lines.length - 1] + joint + part;
      if (this.width(longer, size) <= room) lines[lines.length - 1] = longer;
      else lines.push(part);
    }
    return lines;
  }
}

/**
 * Writes a block with its centre at a point.
 * @param {Element} parent @param {Block} block @param {number} x @param {number} y @param {string} fill
 */
export function write(parent, block, x, y, fill) {
  const lineHeight = block.size * LINE_HEIGHT;
  const firstBaseline = y - block.height / 2 + 0.92 * block.size;
  const text = svg(parent, "text", { "text-anchor": "middle", "font-size": block.size, fill });
  block.lines.forEach((line, row) => {
    svg(text, "tspan", { x, y: firstBaseline + row * lineHeight }, line);
  });
}
