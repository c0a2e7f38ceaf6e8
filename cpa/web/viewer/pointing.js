// What lights up, and what is said, when the user points at a message or an edge.

import { moveText } from "./story.js";

/** @import { Message, Moment } from "./types.js" */
/** @import { Panel } from "./panel.js" */

/**
 * @typedef {object} Lighting
 * @property {Map<Panel, Map<number, number>>} edges In each panel, from an edge's place to its strength.
 * @property {string[]} names Of nodes.
 * @property {number[]} rows Of the chat.
 * @property {string} words
 */

const MOST_NAMED = 3; // Moves in one sentence.
const MOST_QUOTED = 70; // Letters.

/** @param {string} words @returns {Lighting} */
export function nothingLit(words) {
  return { edges: new Map(), names: [], rows: [], words };
}

/** @param {Moment} moment The row of its message, if it is one. */
export function rowAt(moment) {
  return moment.kind === "message" || moment.kind === "key-message" ? moment.heard - 1 : null;
}

/** @param {Message} message */
function quote(message) {
  const letters = [...message.words.map((words) => words.text).join("")];
  if (!letters.length) return `${message.about[0].toUpperCase()}${message.about.slice(1)}.`;
  const text = letters.slice(0, MOST_QUOTED).join("") + (letters.length > MOST_QUOTED ? "…" : "");
  return `Player ${message.speaker}: “${text}”`;
}

/** @param {string[]} parts */
function someOf(parts) {
  const rest = parts.length - MOST_NAMED;
  return parts.slice(0, MOST_NAMED).join("; ") + (rest > 0 ? `; and ${rest} more` : "");
}

/**
 * The edges that a moment moved. A panel without a replay lights those whose ends the message names.
 * @param {Panel[]} panels @param {?Message} message @param {?number} moment @param {string} about A moment's own words.
 * @returns {Lighting}
 */
export function lightMoment(panels, message, moment, about) {
  const names = message?.names ?? [];
  const lighting = { ...nothingLit(message ? quote(message) : about), names };
  const moved = [];
  for (const panel of panels) {
    if (panel.story.hasReplay && moment !== null) {
      const moves = panel.story.movesAt(moment);
      lighting.edges.set(panel, new Map(moves.map((move) => [move.place, move.size])));
      moved.push(...moves.map((move) => ({ move, edge: panel.edges[move.place] })));
    } else if (!panel.data.awaitsReplay) {
      lighting.edges.set(panel, new Map(panel.between(names).map((place) => [place, 1])));
    }
  }
  moved.sort((one, other) => other.move.size - one.move.size);
  const moves = moved.map(({ move, edge }) => `${edge.text} from ${moveText(move)}`);
  if (moves.length) lighting.words += ` It moved ${someOf(moves)}.`;
  else if (panels.some((panel) => panel.data.awaitsReplay)) lighting.words += " Start the replay to see what it moved.";
  else if (message && panels.some((panel) => panel.story.hasReplay)) lighting.words += " It moved no edge.";
  return lighting;
}

/**
 * The messages that moved an edge, or without a replay those that name both its ends.
 * @param {Panel} panel @param {number} place @param {Message[]} messages @param {Moment[]} moments
 * @returns {Lighting}
 */
export function lightEdge(panel, place, messages, moments) {
  const { source, target } = panel.edges[place];
  const lighting = nothingLit(panel.describe(place));
  lighting.edges.set(panel, new Map([[place, 1]]));
  if (panel.story.hasReplay) {
    const moves = [...panel.story.movesOf(place)].sort(([, one], [, other]) => other.size - one.size);
    lighting.rows = moves.flatMap(([moment]) => rowAt(moments[moment]) ?? []);
    const when = moves.map(([moment, move]) => `from ${moveText(move)} at ${moments[moment].label}`);
    lighting.words += when.length ? ` It moved ${someOf(when)}.` : " No message moved it.";
  } else if (messages.length) {
    const namesBoth = (/** @type {Message} */ { names }) => names.includes(source) && names.includes(target);
    lighting.rows = [...messages.keys()].filter((row) => namesBoth(messages[row]));
    lighting.words += ` Messages that name both ends: ${lighting.rows.length}.`;
  }
  return lighting;
}
