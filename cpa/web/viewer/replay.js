// The moment on show, and the clock that moves it.

import { clamp } from "./dom.js";

const STEP = 900; // Milliseconds.
const LONGEST_GAME = 60_000; // A long chat plays faster.

export class Replay {
  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    this.moment = 0;
    this.last = 0;
    this.timer = 0;
    this.isHeld = false; // It waits for the server's predictions.
  }

  get isPlaying() {
    return this.timer !== 0;
  }

  /** @param {number} moment */
  go(moment) {
    this.stop();
    this.moment = clamp(moment, 0, this.last);
    this.onChange();
  }

  stop() {
    clearInterval(this.timer);
    this.timer = 0;
  }

  toggle() {
    if (this.isPlaying) this.stop();
    else {
      if (this.moment === this.last) this.moment = 0;
      this.timer = setInterval(() => this.#tick(), Math.min(STEP, LONGEST_GAME / this.last));
    }
    this.onChange();
  }

  #tick() {
    if (this.isHeld) return;
    this.moment = Math.min(this.moment + 1, this.last);
    if (this.moment === this.last) this.stop();
    this.onChange();
  }

  /** Returns whether the key was one of its own. @param {string} key @param {boolean} hasFocus */
  onKey(key, hasFocus) {
    if (key === "ArrowLeft") this.go(this.moment - 1);
    else if (key === "ArrowRight") this.go(this.moment + 1);
    else if (!hasFocus)
      return false; // The other keys scroll the page.
    else if (key === "Home") this.go(0);
    else if (key === "End") this.go(this.last);
    else if (key === " ") this.toggle();
    else return false;
    return true;
  }
}
