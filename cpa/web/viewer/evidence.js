// The card that says what the chosen edge rests on.

import { html, iconButton } from "./dom.js";

/**
 * @param {HTMLElement} card
 * @param {string} edge In words.
 * @param {?import("./types.js").Evidence} evidence Null while the server works on it.
 * @param {{close: () => void, renew: () => void}} listener
 */
export function drawEvidence(card, edge, evidence, listener) {
  card.replaceChildren();
  const heading = html(card, "div", "cpa-scores");
  html(heading, "b", "", `The evidence for ${edge}`);
  iconButton(heading, "Close the evidence", "M4 4l8 8M12 4l-8 8", listener.close);
  const renew = html(card, "button", "cpa-link cpa-renew", "This is for another moment. Work it out for this one");
  renew.addEventListener("click", listener.renew);
  html(card, "div", "", evidence?.summary ?? "Predicting without each message in turn…");
  const table = html(card, "table");
  for (const cells of evidence?.rows ?? []) {
    const row = html(table, "tr");
    for (const text of cells) html(row, "td", "", text);
  }
  html(card, "div", "cpa-quiet", evidence?.note ?? "");
}
