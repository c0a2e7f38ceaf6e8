// One picture on the page, with its title, scores and zoom. It reports which edge the user points at or chooses.

import { drawBoard } from "./board.js";
import { Camera, ZOOM_STEP } from "./camera.js";
import { drawCandidates } from "./candidates.js";
import { html, iconButton, set, svg } from "./dom.js";
import { MOST_HEIGHT } from "./fitting.js";
import { Story } from "./story.js";
import { curveSample } from "./track.js";

/** @import { EdgeState, PanelData } from "./types.js" */
/** @import { Typesetter } from "./text.js" */
/** @typedef {{point: (panel: Panel, place: ?number) => void, choose: (panel: Panel, place: number) => void}} Listener */

const LEAST_SCALE = 0.8; // Panels stand side by side while each can be drawn this large.
const LEGIBLE_SCALE = 0.55; // A plan is not drawn smaller to fit the window.
const MOST_SCALE = 1.1;
const KEYS = "Up and down go through the edges, Enter chooses one, plus and minus zoom, and Shift with an arrow pans.";

export class Panel {
  /**
   * @param {PanelData} data @param {number} order Among the panels.
   * @param {number} notable @param {Typesetter} type @param {Listener} listener
   */
  constructor(data, order, notable, type, listener) {
    this.data = data;
    this.edges = data.picture.edges;
    this.listener = listener;
    this.story = new Story(data.picture, notable);
    this.board = drawBoard(data.picture, type);
    /** @type {EdgeState[]} */
    this.shown = [];
    /** @type {SVGElement[]} */
    this.lit = [];
    this.places = new Map(this.edges.map((edge, place) => [edge.id, place]));

    const { bounds } = this.board;
    this.leastWidth = bounds.width * LEAST_SCALE;
    this.element = html(null, "section", "cpa-panel");
    this.element.dataset.panel = data.name;
    html(this.element, "div", "cpa-title", data.title);
    const bar = html(this.element, "div", "cpa-scores");
    if (this.story.hasCurve) curveSample(bar, order);
    this.headline = html(bar, "b", "cpa-f1");
    html(bar, "span", "cpa-quiet", data.subtitle);
    const zoom = html(bar, "span", "cpa-zoom");

    const label = `${data.title}. ${KEYS}`;
    const frame = svg(this.element, "svg", { class: "cpa-board", tabindex: 0, role: "group", "aria-label": label });
    this.frame = /** @type {SVGSVGElement} */ (frame);
    frame.style.aspectRatio = `${bounds.width} / ${bounds.height}`;
    const legible = Math.min(bounds.height * LEGIBLE_SCALE, MOST_HEIGHT);
    frame.style.maxHeight = `clamp(${legible}px, var(--tallest, ${MOST_HEIGHT}px), ${bounds.height * MOST_SCALE}px)`;
    frame.append(this.board.group);
    this.camera = new Camera(this.frame, bounds);
    iconButton(zoom, "Zoom out", "M4 8h8", () => this.camera.zoomBy(1 / ZOOM_STEP));
    iconButton(zoom, "Zoom in", "M4 8h8M8 4v8", () => this.camera.zoomBy(ZOOM_STEP));
    iconButton(zoom, "Show all of it", "M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3", () => this.camera.fit());

    this.lists = html(this.element, "div", "cpa-lists");
    this.detail = html(this.element, "div", "cpa-quiet");
    html(this.element, "div", "cpa-quiet", data.note);
    if (data.explains) drawCandidates(this);
    this.#listen();
  }

  /** @param {?EventTarget} target */
  #placeOf(target) {
    const id = target instanceof Element ? target.closest("[data-edge]")?.getAttribute("data-edge") : null;
    return this.places.get(id ?? "") ?? null;
  }

  #listen() {
    const { frame, listener } = this;
    for (const type of ["pointerover", "focusin"]) {
      frame.addEventListener(type, (event) => listener.point(this, this.#placeOf(event.target)));
    }
    for (const type of ["pointerleave", "focusout"]) frame.addEventListener(type, () => listener.point(this, null));
    frame.addEventListener("click", (event) => this.#choose(event.target));
    frame.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.#onKey(event)) event.preventDefault();
    });
  }

  /** @param {?EventTarget} target */
  #choose(target) {
    const place = this.#placeOf(target);
    if (place !== null) this.listener.choose(this, place);
  }

  /** Returns whether the key was one of its own. @param {KeyboardEvent} event */
  #onKey(event) {
    if (this.camera.onKey(event)) return true;
    if (event.key === "Enter") this.#choose(event.target);
    else if (event.key === "ArrowDown") this.#focusNext(1);
    else if (event.key === "ArrowUp") this.#focusNext(-1);
    else return false;
    return true;
  }

  /** The marked edges come first, then those that the predictor turned down. @param {number} direction */
  #focusNext(direction) {
    const places = [...this.shown.keys()];
    const marked = places.filter((place) => this.shown[place].mark);
    const order = [...marked, ...places.filter((place) => !this.shown[place].mark)];
    const now = order.indexOf(this.#placeOf(document.activeElement) ?? -1);
    const next = now < 0 && direction < 0 ? order.at(-1) : order.at((now + direction) % order.length);
    if (next !== undefined) this.#focus(next);
  }

  /** @param {number} place */
  #focus(place) {
    const element = this.board.edge(place);
    // An edge without a mark is not drawn, and could not take the focus.
    element.classList.add("focused");
    element.addEventListener("blur", () => element.classList.remove("focused"), { once: true });
    set(element, { tabindex: -1, role: "button", "aria-label": this.describe(place) });
    element.focus({ preventScroll: true });
    this.camera.centreOn(element);
  }

  /** Takes the place of an earlier panel of the same game, with its zoom and focus. @param {Panel} earlier */
  succeed(earlier) {
    const hadFocus = earlier.frame.contains(document.activeElement);
    const focused = earlier.#placeOf(document.activeElement);
    earlier.element.replaceWith(this.element);
    const place = focused === null ? undefined : this.places.get(earlier.edges[focused].id);
    if (hadFocus && place !== undefined) this.#focus(place);
    else if (hadFocus) this.frame.focus({ preventScroll: true });
    this.camera.look(earlier.camera.zoom, earlier.camera.centre);
  }

  /** @param {number} moment @param {boolean} isEnd */
  show(moment, isEnd) {
    const frame = this.story.frameAt(moment);
    const states = this.story.states[frame];
    states.forEach((state, place) => {
      if (state !== this.shown[place]) this.board.show(place, state);
    });
    this.shown = states;
    const { scores } = this.data.picture.frames[frame];
    const isStill = !this.story.hasReplay && !isEnd;
    this.headline.textContent = scores ? `${scores.headline}${isStill ? " at the end" : ""}` : "";
    this.detail.textContent = scores?.detail ?? "";
    this.element.classList.toggle("waiting", this.data.awaitsReplay && !isEnd);
    this.#list();
  }

  #list() {
    this.lists.replaceChildren();
    const listed = Object.entries(this.data.listed);
    for (const [mark, words] of listed) {
      const edges = this.edges.filter((_, place) => this.shown[place].mark === mark);
      if (!edges.length) continue;
      const line = html(this.lists, "div");
      html(line, "b", "", `${words}: `);
      line.append(edges.map((edge) => edge.text).join("; "));
    }
    if (listed.length && !this.lists.hasChildNodes()) html(this.lists, "b", "", "No mistakes.");
  }

  /** An edge as it stands, in words. @param {number} place */
  describe(place) {
    const { text, about } = this.edges[place];
    const { mark, probability } = this.shown[place];
    const chance = probability === null ? "" : `probability ${probability.toFixed(2)}`;
    const facts = [mark && this.data.picture.legend[mark], chance, about].filter(Boolean);
    return facts.length ? `${text}: ${facts.join(", ")}.` : `${text}.`;
  }

  /** The drawn edges whose ends are both among these names. @param {string[]} names */
  between(names) {
    const isNamed = (/** @type {number} */ place) =>
      names.includes(this.edges[place].source) && names.includes(this.edges[place].target);
    return [...this.shown.keys()].filter((place) => this.shown[place].mark && isNamed(place));
  }

  /** @param {Map<number, number>} strengths From 0 to 1, by an edge's place. @param {string[]} names Of nodes. */
  light(strengths, names) {
    for (const element of this.lit) element.classList.remove("lit");
    this.lit = names.flatMap((name) => this.board.nodes.get(name) ?? []);
    for (const [place, strength] of strengths) {
      this.board.edge(place).style.setProperty("--strength", `${strength}`);
      this.lit.push(this.board.edge(place));
    }
    for (const element of this.lit) element.classList.add("lit");
  }

  /** @param {?number} place */
  markChosen(place) {
    this.frame.querySelector(".chosen")?.classList.remove("chosen");
    if (place !== null) this.board.edge(place).classList.add("chosen");
  }
}
