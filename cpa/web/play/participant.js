// A participant's way from the link to the completion code.

import { html } from "../viewer/dom.js";
import { Connection, Refusal } from "./connection.js";
import { button, form } from "./controls.js";
import { Table } from "./table.js";

/** @import { Move, Screen, Stage } from "./types.js" */

const OUTDATED = 409;
const HURRY_SECONDS = 60;

const query = new URLSearchParams(location.search);
const trouble = html(document.body, "div", "cpa-trouble");
trouble.setAttribute("role", "status");
const main = html(document.body, "main");
const connection = new Connection(query.get("participant") ?? query.get("PROLIFIC_PID") ?? "", (words) => {
  trouble.textContent = words;
});

/** @type {?Table} */
let table = null;
let showClock = () => {};

/** @param {string} title @param {string} text */
function card(title, text) {
  table = null;
  showClock = () => {};
  main.replaceChildren();
  const element = html(main, "section", "cpa-card");
  html(element, "h1", "", title);
  html(element, "p", "", text);
  return element;
}

/** Resolves once its form is sent. @param {HTMLElement} parent @param {string} label */
function confirmed(parent, label) {
  return new Promise((resolve) =>
    button(
      form(parent, "", () => resolve(null)),
      label,
      null,
    ),
  );
}

/** @param {Stage} stage @param {(seconds: number) => void} show */
function countDown(stage, show) {
  const end = performance.now() / 1000 + (stage.secondsLeft ?? Number.POSITIVE_INFINITY);
  showClock = () => show(Math.max(Math.ceil(end - performance.now() / 1000), 0));
  showClock();
}

/** @param {Move} move */
async function send(move) {
  try {
    await connection.tell("move", move);
  } catch (error) {
    if (error instanceof Refusal && error.status !== OUTDATED) table?.refuse(error.message);
  }
}

const hurry = html(null, "div", "cpa-hurry");

/** @param {Stage} stage @param {Screen} screen */
function showGame(stage, screen) {
  if (table) table.update(screen);
  else {
    main.replaceChildren(hurry);
    table = new Table(main, screen, send);
    const leave = () => confirm("Leave the game? It then ends for both of you.") && connection.tell("leave");
    button(main, "Leave the game", leave).classList.add("quiet");
  }
  document.title = screen.isAwaited ? "Your turn" : "Study";
  countDown(stage, (seconds) => {
    const who = screen.isAwaited ? "you do" : "your partner does";
    hurry.textContent = seconds < HURRY_SECONDS ? `The game ends in ${seconds} s if ${who} not go on.` : "";
  });
}

/** @param {Stage} stage */
function showWaiting(stage) {
  const clock = html(card("Waiting for a partner", "Please keep this page open."), "p");
  countDown(stage, (seconds) => {
    const time = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
    clock.textContent = `If nobody comes within ${time}, you get your completion code all the same.`;
  });
}

/** Returns once there may be another stage to show. @param {Stage} stage */
async function show(stage) {
  const text = stage.text ?? "";
  if (stage.stage === "consent") {
    const element = card("Before you take part", text);
    const agreement = confirmed(element, "I agree to take part");
    html(element, "p", "cpa-quiet", "If you do not agree, close this page. Nothing about you has been stored.");
    await agreement;
    connection.makeToken();
    await connection.tell("consent");
  } else if (stage.stage === "instructions") {
    await confirmed(card("How to play", text), "Start");
    await connection.tell("ready");
  } else if (stage.stage === "waiting") showWaiting(stage);
  else if (stage.screen) showGame(stage, stage.screen);
}

async function takePart() {
  let stage = await connection.stage("");
  while (stage.stage !== "done") {
    await show(stage);
    stage = await connection.stage(stage.seen ?? "");
  }
  document.title = "Study";
  const element = card("Thank you", stage.text ?? "");
  html(element, "p", "", "Your completion code is");
  html(element, "code", "cpa-code", stage.code);
}

setInterval(() => showClock(), 1000);
takePart().catch((error) => {
  card("Sorry", error instanceof Refusal ? error.message : "This page has failed. Reload it: nothing is lost.");
});
