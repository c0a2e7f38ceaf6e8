// A game in progress, for a participant and on Play alike: the player's part, the chat and the controls.

import { Chat } from "../viewer/chat.js";
import { html } from "../viewer/dom.js";
import { Panel } from "../viewer/panel.js";
import { Typesetter } from "../viewer/text.js";
import { ActionForm, button, form, questionsForm } from "./controls.js";
import { Draft } from "./draft.js";

/** @import { Move, Screen } from "./types.js" */

const PANEL = {
  name: "own",
  title: "Your part",
  subtitle: "",
  note: "",
  explains: false,
  awaitsReplay: false,
  listed: {},
};

export class Table {
  /** @param {HTMLElement} parent @param {Screen} screen @param {(move: Move) => void} send */
  constructor(parent, screen, send) {
    this.screen = screen;
    this.send = send;
    this.draft = new Draft(`${screen.game}/${screen.player}`);
    /** @type {Record<string, string>} */
    this.drawn = {};
    /** @type {?Panel} */
    this.panel = null;
    /** @type {?ActionForm} */
    this.action = null;

    this.element = html(parent, "div", "cpa-viewer cpa-playing");
    this.type = new Typesetter(getComputedStyle(this.element).fontFamily);
    const heading = html(this.element, "div", "cpa-status");
    heading.setAttribute("aria-live", "polite");
    this.status = html(heading, "b");
    this.task = html(heading, "span");
    this.asking = html(this.element, "div", "cpa-asking");
    this.board = html(this.element, "div", "cpa-own");
    const side = html(this.element, "div", "cpa-side cpa-talk");
    this.chat = html(side, "div", "cpa-side");
    this.problem = html(side, "div", "cpa-problem");
    this.problem.setAttribute("role", "alert");
    const writing = form(side, "cpa-writing", () => this.#move({ say: this.box.value }));
    this.box = Object.assign(html(writing, "input"), { placeholder: "Write to your partner", required: true });
    this.box.setAttribute("aria-label", "Your message");
    this.box.addEventListener("input", () => this.draft.change({ text: this.box.value }));
    this.sendButton = button(writing, "Send", null);
    const acting = html(this.element, "div", "cpa-acting");
    this.shortcuts = html(acting, "div", "cpa-shortcuts");
    this.formPlace = html(acting, "div");
    const rules = html(this.element, "details", "cpa-rules");
    html(rules, "summary", "", "The rules");
    html(rules, "p", "", screen.rules);
    this.update(screen);
  }

  get #hasTurn() {
    return this.screen.isAwaited && !this.screen.questions.length;
  }

  /** @param {Omit<Move, "turn">} what */
  #move(what) {
    if (!this.#hasTurn) return;
    const move = { turn: this.screen.turn, ...what };
    this.draft.change({ sent: move });
    this.refuse("");
    this.send(move);
  }

  /** Says why a move was not taken. @param {string} problem */
  refuse(problem) {
    this.problem.textContent = problem;
  }

  /** Whether a part must be drawn anew. Others keep their focus and zoom. @param {string} part @param {unknown} data */
  #hasChanged(part, data) {
    const before = this.drawn[part];
    this.drawn[part] = JSON.stringify(data);
    return before !== this.drawn[part];
  }

  /** @param {Screen} screen */
  update(screen) {
    this.screen = screen;
    this.draft.settle(screen);
    if (this.box.value !== this.draft.now.text) this.box.value = this.draft.now.text;
    this.box.maxLength = screen.longest;
    if (this.#hasChanged("picture", screen.picture)) this.#drawBoard();
    if (this.#hasChanged("chat", [screen.chat, screen.notes])) this.#drawChat();
    if (this.#hasChanged("form", [screen.form, screen.form.takesSeveral && this.draft.now.chosen])) this.#drawForm();
    if (this.#hasChanged("shortcuts", screen.shortcuts)) this.#drawShortcuts();
    if (this.#hasChanged("questions", screen.questions.length && [screen.turn, screen.questions]))
      this.#drawQuestions();
    this.#showDraft();

    const whose = screen.isAwaited ? `Your turn, number ${screen.turn + 1}.` : "Waiting for your partner.";
    this.status.textContent = screen.questions.length ? "Please answer first." : whose;
    this.task.textContent = screen.questions.length ? "Your partner does not see your answers." : screen.task;
    this.element.classList.toggle("awaited", screen.isAwaited);
    for (const control of [this.sendButton, this.action?.submit, ...this.shortcuts.children]) {
      control?.toggleAttribute("disabled", !this.#hasTurn);
    }
  }

  #drawBoard() {
    const { picture } = this.screen;
    const choose = (/** @type {Panel} */ _, /** @type {number} */ place) =>
      this.action?.pick(picture.edges[place].source, picture.edges[place].target);
    const panel = new Panel({ ...PANEL, picture }, 0, 1, this.type, { point: () => {}, choose });
    panel.show(0, true);
    if (this.panel) panel.succeed(this.panel);
    else this.board.append(panel.element);
    this.panel = panel;
  }

  /** Lights the edges that the form has. */
  #showDraft() {
    const { chosen } = this.draft.now;
    const { edges } = this.screen.picture;
    const places = [...edges.keys()].filter((place) => chosen[edges[place].source]?.includes(edges[place].target));
    this.panel?.light(new Map(places.map((place) => [place, 0.6])), []);
  }

  #drawChat() {
    const chat = new Chat(this.screen.chat, { point: () => {}, choose: () => {} });
    chat.annotate(this.screen.notes ?? {});
    this.chat.replaceChildren(chat.element);
    chat.element.scrollTop = chat.element.scrollHeight;
  }

  #drawForm() {
    const submit = () => this.#move({ chosen: this.action?.chosen });
    this.action = new ActionForm(this.screen.form, this.draft, () => this.#showDraft(), submit);
    this.formPlace.replaceChildren(this.action.element);
  }

  #drawShortcuts() {
    this.shortcuts.replaceChildren();
    for (const press of this.screen.shortcuts) button(this.shortcuts, press, () => this.#move({ press }));
  }

  #drawQuestions() {
    const { questions, turn } = this.screen;
    this.asking.replaceChildren();
    if (!questions.length) return;
    this.asking.append(questionsForm(questions, (answers) => this.send({ turn, answers })));
    this.element.scrollIntoView({ block: "start" });
  }
}
