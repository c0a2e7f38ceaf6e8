// A participant's requests. Addresses are relative, so that a proxy may serve the study below a path.

const RETRY_MS = 1500;
const TIMEOUT_MS = 25_000; // Longer than the server holds a request for news.

/** A refusal that trying again would not mend. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export class Connection {
  /** @param {string} participant @param {(trouble: string) => void} onTrouble It gets "" once all is well again. */
  constructor(participant, onTrouble) {
    this.participant = participant;
    this.onTrouble = onTrouble;
    this.key = `cpa-token/${location.pathname}/${participant}`;
  }

  /** The secret that tells this browser from any other with the same id. It is made only on consent. */
  makeToken() {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    const token = [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
    localStorage.setItem(this.key, localStorage.getItem(this.key) ?? token);
  }

  /**
   * Tries until the server has answered. No request counts twice.
   * @param {string} name @param {Record<string, string>} query @param {RequestInit} options
   */
  async #ask(name, query, options) {
    const address = `${name}?${new URLSearchParams({ participant: this.participant, ...query })}`;
    const headers = { Authorization: `Bearer ${localStorage.getItem(this.key) ?? ""}` };
    for (;;) {
      let trouble = "The connection is lost. Trying again…";
      try {
        const response = await fetch(address, { ...options, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
        const answer = await response.json();
        if (response.status < 500 && response.status !== 429) {
          this.onTrouble("");
          if (response.ok) return answer;
          throw new Refusal(answer.error, response.status);
        }
        trouble = `${answer.error} Trying again…`;
      } catch (error) {
        if (error instanceof Refusal) throw error;
      }
      this.onTrouble(trouble);
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }

  /** @param {string} seen @returns {Promise<import("./types.js").Stage>} */
  stage(seen) {
    return this.#ask("state", { seen }, {});
  }

  /** @param {string} name @param {unknown} [body] */
  tell(name, body = {}) {
    return this.#ask(name, {}, { method: "POST", body: JSON.stringify(body) });
  }
}
