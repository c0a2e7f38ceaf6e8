// What the server sends. `cpa/people/screen.py` and `cpa/people/hosting.py` write it.

/**
 * @typedef {object} Screen One player's side of a game.
 * @property {string} game
 * @property {number} player
 * @property {number} turn How many have been taken.
 * @property {boolean} isAwaited The game waits for this player's turn or answers.
 * @property {string} task
 * @property {string} rules
 * @property {import("../viewer/types.js").Picture} picture
 * @property {import("../viewer/types.js").Message[]} chat A row for each turn.
 * @property {Record<number, string>} [notes] On turns, by their place.
 * @property {number} longest Of a message, in characters.
 * @property {string[]} shortcuts The actions that have a button.
 * @property {{verb: string, fields: [string, string[]][], takesSeveral: boolean}} form
 * @property {{wording: string, choices: [string, string][]}[]} questions Each choice with its words.
 *
 * @typedef {{turn: number, say?: string, press?: string, chosen?: Record<string, string[]>, answers?: string[]}} Move
 *
 * @typedef {object} Stage
 * @property {"consent" | "instructions" | "waiting" | "game" | "done"} stage
 * @property {string} [text]
 * @property {string} [code]
 * @property {Screen} [screen]
 * @property {string} [seen] Asked with this, the server waits until there is news.
 * @property {?number} [secondsLeft]
 */

export {};
