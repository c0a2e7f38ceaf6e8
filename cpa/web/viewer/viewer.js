// The game viewer: panels, chat and replay, kept in step. A step of the replay never calls the server.

import { MomentAddress } from "./address.js";
import { Chat } from "./chat.js";
import { html, svg } from "./dom.js";
import { drawEvidence } from "./evidence.js";
import { keepInWindow } from "./fitting.js";
import { legendOf, SAMPLE } from "./legend.js";
import { Panel } from "./panel.js";
import { lightEdge, lightMoment, nothingLit, rowAt } from "./pointing.js";
import { Replay } from "./replay.js";
import { Typesetter } from "./text.js";
import { Track } from "./track.js";

/** @import { Scene } from "./types.js" */
/** @import { Lighting } from "./pointing.js" */
/** @typedef {{setStateValue: (name: string, value: unknown) => void, setTriggerValue: (name: string, value: unknown) => void}} Server */

const PANEL_GAP = 16; // As in the style sheet.

/** Streamlit makes a component anew when something appears above it. The moment outlives that. */
let remembered = { visit: "", moment: 0 };

/** @param {unknown} one @param {unknown} other */
function isSame(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}

export class Viewer {
  /** @param {HTMLElement} parent @param {Scene} scene @param {Server} server */
  constructor(parent, scene, server) {
    this.scene = scene;
    this.server = server;
    this.life = new AbortController();
    this.address = new MomentAddress(this.life.signal);
    this.replay = new Replay(() => this.#onStep());
    this.askedReplay = "";
    /** @type {Panel[]} */
    this.panels = [];
    /** @type {?{panel: Panel, place: number}} */
    this.chosen = null;
    /** @type {?number} */
    this.evidenceMoment = null;

    this.element = html(parent, "div", "cpa-viewer");
    this.type = new Typesetter(getComputedStyle(this.element).fontFamily);
    this.track = new Track({
      go: (moment) => this.replay.go(moment),
      step: (by) => this.replay.go(this.replay.moment + by),
      toggle: () => this.replay.toggle(),
      point: (moment) => this.#light(moment === null ? null : this.#momentLighting(moment)),
    });
    this.element.append(this.track.element);
    this.readout = html(this.element, "div", "cpa-readout");
    this.readout.setAttribute("aria-live", "polite");
    const body = html(this.element, "div", "cpa-body");
    this.stage = html(body, "div", "cpa-stage");
    this.legend = html(this.stage, "div", "cpa-legend");
    this.boards = html(this.stage, "div", "cpa-boards");
    this.side = html(body, "div", "cpa-side");
    this.card = html(this.side, "div", "cpa-evidence");
    this.chat = this.#newChat();
    this.side.append(this.chat.element);
    addEventListener("keydown", (event) => this.#onKey(event), { signal: this.life.signal });
    keepInWindow(this.element, this.life.signal);
    this.update(scene, server);
  }

  close() {
    this.replay.stop();
    this.life.abort();
    this.element.remove();
  }

  /** Draws again only what has changed. @param {Scene} scene @param {Server} server */
  update(scene, server) {
    const earlier = this.scene;
    const isSameVisit = scene.visit === remembered.visit;
    this.scene = scene;
    this.server = server;
    if (!isSameVisit) this.replay.stop();
    this.replay.last = Math.max(scene.moments.length - 1, 0);
    this.replay.moment = isSameVisit ? remembered.moment : scene.start;
    this.replay.isHeld = scene.replay !== null;
    this.track.element.hidden = !scene.moments.length;
    this.side.hidden = scene.chat === null;

    this.#drawPanels(isSameVisit ? this.panels : []);
    if (!isSame(scene.chat, earlier.chat)) {
      const chat = this.#newChat();
      this.chat.element.replaceWith(chat.element);
      this.chat = chat;
    }
    const firstNote = this.chat.annotate(scene.notes);
    const panel = this.panels.find((panel) => panel.data.name === scene.evidence?.panel);
    const place = panel?.places.get(scene.evidence?.edge ?? "");
    this.#setChosen(panel && place !== undefined ? { panel, place } : null, scene.evidence);
    this.#show();
    this.chat.reveal(firstNote);
    if (scene.replay?.eager || this.replay.moment < this.replay.last) this.#askForReplay();
  }

  /** @param {Panel[]} earlier Those of the same game. */
  #drawPanels(earlier) {
    const { scene } = this;
    const listener = {
      point: (/** @type {Panel} */ panel, /** @type {?number} */ place) =>
        this.#light(place === null ? null : lightEdge(panel, place, this.chat.messages, scene.moments)),
      choose: (/** @type {Panel} */ panel, /** @type {number} */ place) => this.#choose(panel, place),
    };
    const stale = new Set(this.panels);
    this.panels = scene.panels.map((data, order) => {
      const before = earlier[order];
      if (before && isSame(before.data, data)) {
        stale.delete(before);
        return before;
      }
      const panel = new Panel(data, order, scene.notable, this.type, listener);
      panel.show(this.replay.moment, true);
      if (before) panel.succeed(before);
      else this.boards.append(panel.element);
      return panel;
    });
    for (const panel of stale) panel.element.remove();
    const width = Math.ceil(Math.max(...this.panels.map((panel) => panel.leastWidth)));
    this.stage.style.setProperty("--least-width", `${width}px`);
    this.stage.style.setProperty("--row-width", `${(width + PANEL_GAP) * this.panels.length - PANEL_GAP}px`);
    this.#drawLegend();
  }

  #drawLegend() {
    this.legend.replaceChildren();
    for (const [words, drawSample] of legendOf(this.scene.panels.map((panel) => panel.picture))) {
      const entry = html(this.legend, "span");
      drawSample(svg(entry, "svg", SAMPLE));
      entry.append(words);
    }
    if (this.scene.moments.some((moment) => moment.kind === "key-message")) {
      html(this.legend, "span", "", `★ a player ${this.scene.keyMove}`);
    }
    if (this.scene.exports) {
      const button = html(this.legend, "button", "cpa-link cpa-export", "Export…");
      button.addEventListener("click", () => this.server.setTriggerValue("export", this.replay.moment));
    }
  }

  #newChat() {
    const momentOf = (/** @type {number} */ row) => this.scene.moments.findIndex((moment) => rowAt(moment) === row);
    return new Chat(this.scene.chat ?? [], {
      point: (row) => {
        if (row === null) this.#light(null);
        else if (momentOf(row) < 0) this.#light(lightMoment(this.panels, this.chat.messages[row], null, ""));
        else this.#light(this.#momentLighting(momentOf(row)));
      },
      choose: (row) => {
        if (momentOf(row) >= 0) this.replay.go(momentOf(row));
      },
    });
  }

  #askForReplay() {
    const key = this.scene.replay?.key;
    if (!key || key === this.askedReplay) return;
    this.askedReplay = key;
    this.server.setStateValue("replay", key);
  }

  #onStep() {
    this.#show();
    this.#askForReplay();
  }

  #show() {
    const { moment, last, isPlaying } = this.replay;
    const now = this.scene.moments.at(moment);
    remembered = { visit: this.scene.visit, moment };
    for (const panel of this.panels) panel.show(moment, moment === last);
    this.#flagOutdatedEvidence();
    this.address.follow(now?.address ?? {});
    if (now) {
      this.track.show(moment);
      this.track.showPlaying(isPlaying);
      this.chat.show(now.heard, rowAt(now));
    }
    this.#light(null);
    if (now && moment < last) this.chat.reveal(Math.max(now.heard - 1, 0));
  }

  /** @param {number} moment */
  #momentLighting(moment) {
    const now = this.scene.moments[moment];
    const row = rowAt(now);
    return lightMoment(this.panels, row === null ? null : this.chat.messages[row], moment, now.about);
  }

  /** While the user points at nothing: during a replay what has just happened, and else how to use it. */
  #restingLighting() {
    const { moment, last } = this.replay;
    if (moment < last && this.scene.replay) return nothingLit("Predicting after each message…");
    if (moment < last) return this.#momentLighting(moment);
    if (this.chosen) return lightEdge(this.chosen.panel, this.chosen.place, this.chat.messages, this.scene.moments);
    const hints = [this.scene.chat ? "Point at a message or an edge to see which belong together." : ""];
    if (this.panels.every((panel) => panel.story.isUnmoved)) {
      hints[0] = "In this game the chat changes no prediction: each was the same before anything was said.";
    }
    if (this.panels.some((panel) => panel.data.explains)) hints.push("Click an edge for its evidence.");
    if (last) hints.push("The arrow keys step through the game.");
    return nothingLit(hints.join(" "));
  }

  /** @param {?Lighting} pointed */
  #light(pointed) {
    const lighting = pointed ?? this.#restingLighting();
    for (const panel of this.panels) panel.light(lighting.edges.get(panel) ?? new Map(), lighting.names);
    this.chat.light(lighting.rows);
    this.readout.textContent = lighting.words;
    if (pointed) this.chat.reveal(lighting.rows.at(0));
  }

  /** A second click lets go. @param {Panel} panel @param {number} place */
  #choose(panel, place) {
    if (!panel.data.explains) return;
    if (this.chosen?.panel === panel && this.chosen.place === place) this.#letGo();
    else this.#askForEvidence({ panel, place });
  }

  /** @param {{panel: Panel, place: number}} chosen */
  #askForEvidence(chosen) {
    this.#setChosen(chosen, null);
    const edge = `${chosen.panel.data.name}-${chosen.panel.edges[chosen.place].id}`;
    this.server.setTriggerValue("edge", { edge, moment: this.replay.moment, asked: Date.now() });
  }

  #letGo() {
    if (!this.chosen) return;
    this.#setChosen(null, null);
    this.server.setTriggerValue("edge", { edge: null, moment: this.replay.moment, asked: Date.now() });
  }

  /** @param {?{panel: Panel, place: number}} chosen @param {?import("./types.js").Evidence} evidence */
  #setChosen(chosen, evidence) {
    this.chosen = chosen;
    for (const panel of this.panels) panel.markChosen(chosen?.panel === panel ? chosen.place : null);
    this.card.hidden = !chosen;
    this.evidenceMoment = chosen?.panel.story.hasReplay && evidence ? evidence.moment : null;
    this.#flagOutdatedEvidence();
    if (chosen) {
      const listener = { close: () => this.#letGo(), renew: () => this.#askForEvidence(chosen) };
      drawEvidence(this.card, chosen.panel.edges[chosen.place].text, evidence, listener);
    }
    this.#drawTrack();
  }

  #flagOutdatedEvidence() {
    this.side.classList.toggle("outdated", this.evidenceMoment !== null && this.evidenceMoment !== this.replay.moment);
  }

  #drawTrack() {
    const { panels, chosen } = this;
    const curves = panels.map(({ story, data }) =>
      story.hasCurve ? data.picture.frames.map((frame) => frame.scores?.f1 ?? 0) : null,
    );
    const willHaveCurves = this.scene.replay !== null || curves.some(Boolean);
    const chances = chosen?.panel.story.hasReplay
      ? chosen.panel.story.states.map((states) => states[chosen.place].probability ?? 0)
      : null;
    this.track.draw(this.scene.moments, this.chat.messages, willHaveCurves ? curves : null, chances);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { target } = event;
    const hasFocus = target instanceof Node && this.element.contains(target);
    const isPage = target instanceof Element && target.contains(this.element);
    const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    const pressesButton = event.key === " " && target instanceof HTMLButtonElement;
    const isInList = target instanceof HTMLSelectElement;
    if (!(hasFocus || isPage) || isModified || pressesButton || isInList || event.defaultPrevented) return;
    if (event.key === "Escape") this.#letGo();
    else if (this.replay.last && this.replay.onKey(event.key, hasFocus)) event.preventDefault();
  }
}
