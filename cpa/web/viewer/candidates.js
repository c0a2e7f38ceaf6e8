// A list of a panel's candidate edges. Those that the predictor refuses are not drawn, so they cannot be clicked.

import { html } from "./dom.js";

/** @import { Panel } from "./panel.js" */

const PROMPT = "Explain any edge…";

/** @param {Panel} panel */
export function drawCandidates(panel) {
  const list = html(panel.element, "select", "cpa-candidates");
  list.ariaLabel = PROMPT;
  list.add(new Option(PROMPT, ""));
  // It is filled when it is about to open, so that a step of the replay costs nothing here.
  const fill = () => {
    const chances = panel.shown.flatMap(({ probability }, place) =>
      probability === null ? [] : { probability, place },
    );
    chances.sort((one, other) => other.probability - one.probability);
    list.length = 1;
    for (const { probability, place } of chances) {
      list.add(new Option(`${probability.toFixed(2)} ${panel.edges[place].text}`, `${place}`));
    }
  };
  for (const type of ["focus", "pointerdown"]) list.addEventListener(type, fill);
  list.addEventListener("change", () => {
    if (list.value) panel.listener.choose(panel, Number(list.value));
  });
  list.addEventListener("blur", () => {
    list.value = "";
  });
}
