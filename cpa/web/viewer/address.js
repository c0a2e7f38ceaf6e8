// Keeps the moment in the page's address without telling the server, so that it can be shared.

const KEYS = ["second", "message"];
const PAUSE = 150; // Milliseconds. Browsers refuse a page that rewrites its address too often.

export class MomentAddress {
  /** @param {AbortSignal} signal Ends its work. */
  constructor(signal) {
    this.page = location.pathname;
    /** @type {Record<string, string>} */
    this.values = {};
    this.timer = 0;
    // The server writes the address as it last knew it. history.js says when it has.
    addEventListener("cpa-address-written", () => this.#write(), { signal });
    signal.addEventListener("abort", () => {
      clearTimeout(this.timer);
      this.values = {};
      this.#write();
    });
  }

  /** @param {Record<string, string>} values */
  follow(values) {
    this.values = values;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#write(), PAUSE);
  }

  #write() {
    if (location.pathname !== this.page) return;
    const url = new URL(location.href);
    if (KEYS.every((key) => url.searchParams.get(key) === (this.values[key] ?? null))) return;
    for (const key of KEYS) url.searchParams.delete(key);
    for (const [key, value] of Object.entries(this.values)) url.searchParams.set(key, value);
    history.replaceState(history.state, "", url);
  }
}
