// What a player has typed and chosen but not yet sent. It outlives the partner's turns, and a reload.

export class Draft {
  /** @param {string} key */
  constructor(key) {
    this.key = `cpa-draft/${key}`;
    /** @type {{text: string, chosen: Record<string, string[]>, sent: ?import("./types.js").Move}} */
    this.now = { text: "", chosen: {}, sent: null, ...JSON.parse(sessionStorage.getItem(this.key) ?? "{}") };
  }

  /** @param {Partial<Draft["now"]>} change */
  change(change) {
    Object.assign(this.now, change);
    sessionStorage.setItem(this.key, JSON.stringify(this.now));
  }

  /**
   * What was sent is cleared only once the game has moved on. A proposal stays, to be improved.
   * @param {import("./types.js").Screen} screen
   */
  settle({ turn, form }) {
    const { sent, text } = this.now;
    if (!sent || turn <= sent.turn) return;
    if (sent.say !== undefined && text.startsWith(sent.say)) this.change({ text: text.slice(sent.say.length) });
    if (sent.chosen && form.takesSeveral) this.change({ chosen: {} });
    this.change({ sent: null });
  }
}
