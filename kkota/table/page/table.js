// The table. The server sends the whole deal as this seat saw it, and the page plays it out.

import { request, whatHappened } from "./api.js";
import { drawLog, showRules } from "./dialogs.js";
import { $, button, capital, CLAIMS, make, sentence, tell } from "./dom.js";
import { Hand } from "./hand.js";
import { drawOptions } from "./options.js";
import { drawSeats, fan, isVisible } from "./seats.js";

const LEVELS = ["easy", "medium", "hard"];
const REFUSALS = { call: "Don’t call", rob: "Don’t rob", double: "Don’t double", show: "Don’t show" };
const PLAY_MILLISECONDS = 750;
const PASS_MILLISECONDS = 400;
const SETTLE_MILLISECONDS = 550; // before new buttons show: longer than a double click

const hand = new Hand(onSelection);
const skip = button("Skip to the result", "main", () => show(state));
const levels = {}; // by game, as last seen
let state = null;
let shown = 0; // how many of the deal's steps are on the table
let busy = true;
let generation = 0; // a newer state cancels an older one's playback
let setups = 0; // asked for so far
let rulesSent = Promise.resolve();
let askedAt = 0; // when the choice was shown
let byKeys = false; // whether the last thing pressed was a key

const position = () => (shown ? state.steps[shown - 1].after : state.start);
const choosing = () => !busy && state.legal_moves.length > 0;
const inPosition = () => state.about_position !== null;
const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

function setBusy(value) {
  busy = value;
  document.body.dataset.waiting = busy ? "" : state.fault ? "fault" : position().phase;
}

function actionsFor(now) {
  if (busy) return now.cards_left[state.seat] || now.phase === "over" ? [] : [skip];
  if (state.fault) return [button("Go on with a stand-in", "main", () => send("stand-in"))];
  if (now.phase === "over") {
    const review = button("Review", "", () => window.open(state.review, "review"));
    return [button(inPosition() ? "Play it again" : "Next deal", "main", () => send("deal")), ...(state.study ? [] : [review])];
  }
  const action = (label, move, body = () => ({ move })) => {
    const element = button(label, "", () => send("move", body()));
    element.dataset.move = move;
    return element;
  };
  const others = state.legal_moves.filter((move) => move !== "pass");
  const actions =
    now.phase === "play"
      ? [action("Play", "cards", () => ({ picked: [...hand.picked] }))]
      : others.map((move) => action(capital(`${CLAIMS[now.phase] ?? ""} ${state.spoken[move]}`.trim()), move));
  actions[0].className = "main";
  if (state.legal_moves.includes("pass")) actions.push(action(REFUSALS[others[0]] ?? "Pass", "pass"));
  const again = inPosition() && shown ? [button("Start again", "quiet", () => send("deal"))] : [];
  return [...actions, ...(state.study ? [] : [button("Hint", "quiet", showHint)]), ...again];
}

// The gold button is the one that Enter presses, so it takes the focus from the buttons near it.
function gild(move) {
  for (const action of $("actions").children) action.classList.toggle("main", action.dataset.move === move);
  if (document.activeElement.matches("#actions *, #feedback *")) $("actions").querySelector(".main")?.focus();
}

function draw() {
  const now = position();
  const over = now.phase === "over";
  document.body.dataset.game = state.game;
  document.body.classList.toggle("over", over);
  document.body.classList.toggle("position", inPosition());
  document.body.classList.toggle("study", state.study);
  $("about").textContent = over ? "" : state.about_position;
  $("status").textContent = [inPosition() ? `Against ${state.level}` : `Deal ${state.deal}`, ...now.status].join(" · ");
  $("kitty").replaceChildren(...(now.kitty.length ? ["kitty", fan(now.kitty)] : []));
  drawSeats(state, shown, now, busy);
  const reasons = state.story.slice(0, -1).map((line) => make("p", "", line));
  $("result").replaceChildren(...(over ? [...reasons, make("p", "bad", state.unsaved ?? "")] : []));
  $("prompt").textContent = over ? state.story.at(-1) : busy ? "" : (state.question ?? sentence(state.fault));
  const actions = actionsFor(now);
  if (actions[0] !== $("actions").firstChild) $("actions").replaceChildren(...actions); // or a click on Skip could be lost
  drawLog(state, shown);
  drawRules();
  hand.draw(now.hand, choosing() && now.phase === "play");
}

function drawRules(rules = state.next_rules) {
  if ($("choose-rules").open) drawOptions($("options"), state.menu, rules, changeRules);
  const waits = JSON.stringify(state.rules) !== JSON.stringify(state.next_rules);
  const now = button("Deal again now", "main", () => ($("rules").close(), send("deal")));
  const note = ["The new rules apply from the next deal. Those below are this deal’s. ", state.may_deal && !state.scores ? now : ""];
  $("rules-note").replaceChildren(...(waits ? note : []));
}

// One request at a time, so that the last choice is the one that stays.
function changeRules(rules) {
  const { game } = state;
  drawRules(rules);
  const own = (rulesSent = rulesSent.then(async () => {
    try {
      const { next_rules, may_deal } = await request("rules", { game, rules });
      if (game === state.game) Object.assign(state, { next_rules, may_deal });
      if (own === rulesSent) drawRules();
    } catch (error) {
      drawRules();
      $("rules-note").textContent = sentence(error.message);
    }
  }));
}

// A move may overtake a question, whose refusal then tells nothing.
function ask(path, body = {}) {
  const { moment } = state;
  return request(path, { moment, ...body }).catch((error) => (!busy && moment === state.moment ? recover(error) : null));
}

async function onSelection() {
  const asked = hand.picked;
  tell("");
  gild("cards");
  if (!asked.size) return;
  const answer = await ask("check", { picked: [...asked] });
  if (answer && asked === hand.picked) tell(sentence(answer.kind ?? answer.reason), !answer.kind);
}

// A hint only selects. Nothing is played until the person says so.
async function showHint() {
  const asked = state;
  const answer = await ask("hint");
  if (!answer || asked !== state || !choosing()) return;
  const choose = (move) => {
    const isCards = hand.open && move !== "pass";
    hand.mark(isCards ? hand.placesOf(move) : []);
    gild(isCards ? "cards" : move);
  };
  const refusal = $("actions").querySelector("[data-move=pass]")?.textContent;
  const hints = answer.hints.map(([move, label]) => button(capital(label.replace(/^pass/, refusal)), "hint", () => choose(move)));
  tell("");
  $("feedback").append(make("span", "caption", answer.caption), ...hints, make("span", "outlook", answer.outlook));
  choose(answer.hints[0][0]);
}

async function show(next, from = next.steps.length) {
  const own = ++generation;
  const settled = pause(state ? SETTLE_MILLISECONDS : 0);
  [state, shown] = [next, from];
  setBusy(true);
  tell("");
  if (state.level && !inPosition() && ![...$("level").options].some((option) => option.value === state.level)) $("level").add(new Option(state.level, state.level));
  $("game").value = state.game;
  if (!inPosition()) $("level").value = levels[state.game] = state.level;
  draw();
  while (shown < state.steps.length) {
    const step = state.steps[shown++];
    if (!isVisible(step) && shown < state.steps.length) continue;
    draw();
    if (shown === from + 1) $("actions").replaceChildren(); // the second click of a double one must not skip
    if (shown < state.steps.length) await pause(step.move === "pass" ? PASS_MILLISECONDS : PLAY_MILLISECONDS);
    if (own !== generation) return;
  }
  // The result waits anew, since Next deal comes where Skip was.
  await (state.scores && from < shown ? pause(SETTLE_MILLISECONDS) : settled);
  if (own !== generation) return;
  askedAt = performance.now();
  setBusy(false);
  tell("");
  draw();
}

// Whether the server's deal was another than the one shown.
async function catchUp() {
  const known = state;
  const current = await request("state").catch(() => known);
  if (known !== state || current.moment === state.moment) return false;
  $("notice").textContent = whatHappened(state.moment, current.moment);
  await show(current);
  return true;
}

async function recover(error) {
  if (!(await catchUp())) tell(sentence(error.message), true);
}

async function send(path, body = {}) {
  if (busy) return;
  setBusy(true);
  $("notice").textContent = "";
  const own = generation;
  try {
    const next = await request(path, { moment: state.moment, seconds: (performance.now() - askedAt) / 1000, ...body });
    if (own === generation) await show(next, path === "deal" ? 0 : shown);
  } catch (error) {
    if (own === generation) setBusy(false);
    await recover(error);
  }
}

async function changeSetup(event) {
  const newGame = event.target === $("game");
  const usual = LEVELS.includes(state.level) ? state.level : "medium";
  const level = inPosition() ? null : newGame ? (levels[$("game").value] ?? usual) : $("level").value;
  const own = ++setups;
  if (!byKeys) event.target.blur(); // so that Enter goes to the game
  $("notice").textContent = "Setting the table…";
  try {
    const kept = inPosition() ? "" : newGame ? `Your ${state.title} deal and score are kept for when you come back.` : "The new opponents play from here on.";
    const next = await request("setup", { game: $("game").value, level });
    if (own !== setups) return;
    $("notice").textContent = kept;
    await show(next);
  } catch (error) {
    $("notice").textContent = sentence(error.message);
    await show(state);
  }
}

function typeCard(letter) {
  if (!hand.type(letter)) tell("You hold no such card.", true);
}

// What a key does now, if anything. A key of the game that can do nothing says why.
function commandFor(key, target) {
  if (key === "?") return () => showRules(state);
  if (key === "ENTER") return target.matches("a, button:not(.card), select") ? null : () => $("actions").querySelector(".main")?.click();
  if (hand.open && key === "ESCAPE") return () => hand.select([]);
  if (hand.open && /^ARROW(LEFT|RIGHT)$/.test(key) && !target.matches("select")) return () => hand.moveFocus(key === "ARROWLEFT" ? -1 : 1);
  const call = choosing() && state.legal_moves.find((move) => /^[crds]/.test(move) && move[0] === key.toLowerCase());
  if (call && state.game === "doudizhu") return () => send("move", { move: call });
  if (!/^[HP0-9TJQKABR]$/.test(key)) return null;
  if (!choosing()) return () => tell(position().phase === "over" ? "The deal is over." : "It is not your turn.", true);
  if (key === "H") return state.study ? null : showHint;
  if (key === "P") return () => send("move", { move: "pass" });
  if (position().phase === "bid" && "123".includes(key)) return () => send("move", { move: `bid${key}` });
  if (!hand.open) return () => tell("No cards are needed here: Enter presses the gold button, and P passes.", true);
  return key === "1" ? null : () => typeCard(key === "0" ? "T" : key);
}

function onKey(event) {
  byKeys = true;
  if (event.repeat && event.key === "Enter") return event.preventDefault(); // a held key is one press
  if (!state || document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  const command = commandFor(event.key.toUpperCase(), event.target);
  // In a list, a letter would pick the entry that starts with it.
  if (command || (event.target.matches("select") && /^\w$/.test(event.key))) event.preventDefault();
  if (!command || (event.repeat && !event.key.startsWith("Arrow"))) return;
  if (!event.target.matches(".card")) event.target.blur(); // or Enter would press that control again
  command();
}

document.addEventListener("keydown", onKey);
document.addEventListener("pointerdown", () => (byKeys = false));
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
window.addEventListener("focus", () => state && !busy && catchUp());
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", () => document.activeElement.blur());
$("show-rules").addEventListener("click", () => showRules(state));
$("choose-rules").addEventListener("toggle", () => drawRules());
$("show-log").addEventListener("click", () => $("log").showModal());
$("game").addEventListener("change", changeSetup);
$("leave").addEventListener("click", changeSetup);
$("level").addEventListener("change", changeSetup);
request("state").then(show, (error) => tell(sentence(error.message), true));
