// How each mark looks. No two that can meet in one picture differ by colour alone.

/** @typedef {{colour: string, dashes: string, width: number}} Style */

export const BLUE = "#1782C5";
export const SKY = "#56B4E9";
export const GREY = "#8A8F98";
const PINK = "#CC79A7";
export const ORANGE = "#E69F00";
const GREEN = "#009E73";

/** In the legend's order. @type {Record<string, Style>} */
export const STYLES = {
  found: { colour: GREEN, dashes: "none", width: 3.5 },
  missed: { colour: ORANGE, dashes: "2.5 3", width: 3.5 },
  "wrongly added": { colour: PINK, dashes: "8 4", width: 2.2 },
  "player lacks": { colour: SKY, dashes: "8 4", width: 3.5 },
  "partner lacks": { colour: PINK, dashes: "none", width: 3.5 },
  holds: { colour: BLUE, dashes: "none", width: 2.4 },
  proposed: { colour: ORANGE, dashes: "none", width: 3 },
  candidate: { colour: SKY, dashes: "5 4", width: 1.2 },
  known: { colour: GREY, dashes: "none", width: 1.3 },
  hidden: { colour: GREY, dashes: "1.5 3", width: 1.3 },
};

/** For an edge without a mark, which is drawn only while it is lit or chosen. @type {Style} */
export const UNMARKED = { colour: GREY, dashes: "4 4", width: 1 };

/** @param {Style} style */
export function stroke(style) {
  return { fill: "none", stroke: style.colour, "stroke-width": style.width, "stroke-dasharray": style.dashes };
}

/** Orange for no and blue for yes, and clear where a probe cannot tell. @param {?number} probability */
export function paint(probability) {
  const lean = 2 * (probability ?? 0.5) - 1;
  return { colour: lean < 0 ? ORANGE : SKY, opacity: 0.85 * Math.sqrt(Math.abs(lean)) };
}
