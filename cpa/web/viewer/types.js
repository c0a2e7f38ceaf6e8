// What the server sends. `cpa/report/picture_data.py` and `cpa/ui/viewer.py` write it.

/**
 * @typedef {object} Box A node of a layered graph.
 * @property {string} name
 * @property {string} label
 * @property {number[]} colour Red, green and blue.
 * @property {string} about
 * @property {string[]} tabs The labels of the edges that leave it, and its status.
 * @property {string} status
 *
 * @typedef {{kind: "graph", layers: Box[][]}} Graph The goal's layer comes first.
 *
 * @typedef {{kind: "matrix", rows: string[], columns: string[]}} Matrix
 *
 * @typedef {object} Edge In a matrix, a cell.
 * @property {string} id
 * @property {string} source
 * @property {string} target
 * @property {string} text
 * @property {string} about
 * @property {boolean} inPlan
 * @property {string} [label] In a graph, such as its tool.
 * @property {number} [value] In a matrix, from 0 to 100.
 * @property {boolean} [seen] In a matrix.
 *
 * @typedef {{mark: ?string, probability: ?number}} EdgeState
 *
 * @typedef {object} Frame A panel at one moment.
 * @property {[number, ?string, ?number][]} changes An edge's place, mark and probability, if the last frame had others.
 * @property {?{f1: number, headline: string, detail: string}} scores
 *
 * @typedef {object} Picture
 * @property {Graph | Matrix} drawing
 * @property {Edge[]} edges All that any frame speaks of.
 * @property {Frame[]} frames One for each moment, or only the last.
 * @property {Record<string, string>} legend The words for each mark.
 * @property {string} paint If edges are coloured by their probability: what that is the probability of.
 *
 * @typedef {object} PanelData
 * @property {string} name
 * @property {string} title
 * @property {string} subtitle
 * @property {string} note
 * @property {Picture} picture
 * @property {boolean} explains A click on an edge asks the server for its evidence.
 * @property {boolean} awaitsReplay The frames before the last have not been sent yet.
 * @property {Record<string, string>} listed For some marks, the words that begin a list of their edges.
 *
 * @typedef {{text: string, colour?: number[], about?: string}} Words A piece of a message. A name has a colour.
 *
 * @typedef {object} Message
 * @property {number} place In the game's chat.
 * @property {number} speaker
 * @property {Words[]} words
 * @property {string[]} names The nodes that it names.
 * @property {string} about
 * @property {string[]} readings
 * @property {boolean} removed
 *
 * @typedef {object} Moment
 * @property {string} label
 * @property {number} heard How many of the messages have been sent.
 * @property {"edge" | "message" | "key-message" | "question"} kind An edge is the start or the end.
 * @property {string} about
 * @property {Record<string, string>} address
 *
 * @typedef {object} Evidence
 * @property {string} panel
 * @property {string} edge
 * @property {number} moment
 * @property {string} summary
 * @property {[string, string][]} rows
 * @property {string} note
 *
 * @typedef {object} Scene
 * @property {string} visit While it stays the same, the viewer keeps its moment and zoom.
 * @property {PanelData[]} panels
 * @property {?Message[]} chat
 * @property {Record<number, string>} notes On messages, by their place.
 * @property {Moment[]} moments Empty where there is nothing to replay.
 * @property {string} keyMove What the speaker of a key message does.
 * @property {number} start The moment to open on.
 * @property {number} notable The least change of a probability that counts.
 * @property {?{key: string, eager: boolean}} replay How to ask for the missing frames, and whether to do so at once.
 * @property {?Evidence} evidence
 * @property {boolean} exports
 *
 * @typedef {object} Board A drawing whose edges can change.
 * @property {SVGElement} group
 * @property {{x: number, y: number, width: number, height: number}} bounds
 * @property {(place: number) => SVGElement} edge The element of an edge, which is made when first asked for.
 * @property {(place: number, state: EdgeState) => void} show
 * @property {Map<string, SVGElement>} nodes
 */

export {};
