// The controls of a turn: the buttons, the form for an action, and the ToM questions.

import { html } from "../viewer/dom.js";

/** @import { Screen } from "./types.js" */
/** @import { Draft } from "./draft.js" */

/** @param {string} text */
function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {Element} parent @param {string} label @param {?(() => void)} onClick Without one, it submits its form. */
export function button(parent, label, onClick) {
  const made = html(parent, "button", onClick ? "cpa-button" : "cpa-button primary", capitalised(label));
  made.type = onClick ? "button" : "submit";
  made.addEventListener("click", (event) => {
    // An agent may have replied between the halves of a double click, so the second would count for the next turn.
    if (event.detail > 1) event.preventDefault();
    else onClick?.();
  });
  return made;
}

/** @param {?Element} parent @param {string} className @param {() => void} onSubmit */
export function form(parent, className, onSubmit) {
  const made = html(parent, "form", className);
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  return made;
}

/** @param {Element} parent @param {string} type @param {string} name @param {string} value @param {string} words */
function chip(parent, type, name, value, words) {
  const label = html(parent, "label", "cpa-chip");
  const input = Object.assign(html(label, "input"), { type, name, value });
  label.append(words);
  return input;
}

/** It starts empty, since any suggestion would steer the player. */
export class ActionForm {
  /** @param {Screen["form"]} data @param {Draft} draft @param {() => void} onChange @param {() => void} onSubmit */
  constructor(data, draft, onChange, onSubmit) {
    this.data = data;
    this.element = form(null, "cpa-action", onSubmit);
    for (const [label, choices] of data.fields) {
      const chosen = draft.now.chosen[label] ?? [];
      if (data.takesSeveral) this.#drawSeveral(label, choices, chosen);
      else this.#drawOne(label, choices, chosen);
    }
    this.submit = button(this.element, data.verb, null);
    this.element.addEventListener("change", () => {
      draft.change({ chosen: this.chosen });
      onChange();
    });
  }

  /** @param {string} label @param {string[]} choices @param {string[]} chosen */
  #drawSeveral(label, choices, chosen) {
    const group = html(this.element, "fieldset");
    html(group, "legend", "", label);
    for (const choice of choices) chip(group, "checkbox", label, choice, choice).checked = chosen.includes(choice);
  }

  /** @param {string} label @param {string[]} choices @param {string[]} chosen */
  #drawOne(label, choices, chosen) {
    const list = html(html(this.element, "label", "cpa-field", label), "select");
    list.append(new Option("–", ""), ...choices.map((choice) => new Option(choice)));
    Object.assign(list, { name: label, required: true, value: chosen[0] ?? "" });
    list.setAttribute("aria-label", label);
  }

  get chosen() {
    const given = new FormData(this.element);
    return Object.fromEntries(
      this.data.fields.map(([label]) => [label, given.getAll(label).map(String).filter(Boolean)]),
    );
  }

  /** Sets the list called `label`, if there is one. @param {string} label @param {string} choice */
  pick(label, choice) {
    const list = this.element.elements.namedItem(label);
    if (!(list instanceof HTMLSelectElement)) return;
    list.value = list.value === choice ? "" : choice;
    list.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

/** @param {Screen["questions"]} questions @param {(answers: string[]) => void} onSubmit */
export function questionsForm(questions, onSubmit) {
  const element = form(null, "cpa-questions", () => onSubmit([...new FormData(element).values()].map(String)));
  questions.forEach(({ wording, choices }, place) => {
    const group = html(element, "fieldset");
    html(group, "legend", "", wording);
    for (const [choice, words] of choices) chip(group, "radio", `${place}`, choice, words).required = true;
  });
  button(element, "Send the answers", null);
  return element;
}
