// The messages. Those that have not been sent by the moment on show are dimmed.

import { html, set } from "./dom.js";

/** @import { Message } from "./types.js" */
/** @typedef {{point: (row: ?number) => void, choose: (row: number) => void}} Listener */

/** @param {Element} parent @param {Message} message */
function drawMessage(parent, message) {
  const row = html(parent, "div", `cpa-said player-${message.speaker}`);
  row.classList.toggle("removed", message.removed);
  const text = html(row, "span");
  for (const words of message.words) {
    if (words.colour) {
      const name = html(text, "mark", "", words.text);
      name.title = words.about ?? "";
      name.style.setProperty("--colour", words.colour.join(" "));
    } else text.append(words.text);
  }
  for (const reading of message.readings) html(row, "em", "", reading);
  html(row, "small", "", message.about);
  return row;
}

export class Chat {
  /** @param {Message[]} messages @param {Listener} listener */
  constructor(messages, listener) {
    this.messages = messages;
    this.element = html(null, "div", "cpa-chat", messages.length ? "" : "There are no messages.");
    set(this.element, { tabindex: 0, role: "group", "aria-label": "The chat" });
    if (messages.some((message) => message.readings.length)) {
      html(this.element, "div", "cpa-quiet", "↳ is how our model Listener reads a message.");
    }
    this.rows = messages.map((message) => drawMessage(this.element, message));
    this.heard = messages.length;
    this.rows.forEach((row, number) => {
      row.addEventListener("pointerenter", () => listener.point(number));
      row.addEventListener("click", () => {
        if (getSelection()?.isCollapsed) listener.choose(number); // A drag selects text.
      });
    });
    this.element.addEventListener("pointerleave", () => listener.point(null));
  }

  /** @param {number} heard @param {?number} current The row of the message that was just sent. */
  show(heard, current) {
    for (let number = Math.min(heard, this.heard); number < Math.max(heard, this.heard); number++) {
      this.rows[number].classList.toggle("later", number >= heard);
    }
    this.heard = heard;
    this.#flag("current", current === null ? [] : [current]);
  }

  /** @param {number[]} numbers */
  light(numbers) {
    this.#flag("lit", numbers);
  }

  /** @param {string} name @param {number[]} numbers */
  #flag(name, numbers) {
    for (const row of this.element.querySelectorAll(`.${name}`)) row.classList.remove(name);
    for (const number of numbers) this.rows[number].classList.add(name);
  }

  /** Returns the first row that has a note. @param {Record<number, string>} notes By a message's place. */
  annotate(notes) {
    for (const note of this.element.querySelectorAll(".cpa-note")) note.remove();
    const noted = [...this.messages.keys()].filter((number) => this.messages[number].place in notes);
    for (const number of noted) html(this.rows[number], "b", "cpa-note", notes[this.messages[number].place]);
    this.#flag("marked", noted);
    return noted.at(0);
  }

  /** Scrolls the chat alone, and only if the row is out of sight. @param {number | undefined} number */
  reveal(number) {
    const row = this.rows[number ?? -1];
    if (!row) return;
    const { scrollTop, clientHeight } = this.element;
    const isInSight = row.offsetTop >= scrollTop && row.offsetTop + row.offsetHeight <= scrollTop + clientHeight;
    if (!isInSight) this.element.scrollTop = row.offsetTop - clientHeight / 4;
  }
}
