// The table. The server sends the whole deal as this seat saw it, and the page plays it out.

import { drawCard } from "./cards.js";

const PLACES = { 3: ["south", "west", "east"], 4: ["south", "east", "north", "west"] };
const WHO = { south: "You", east: "East", north: "North", west: "West" };
const WORDS = { pass: "Pass", run: "Run", stop: "Stop", bid1: "Bid 1", bid2: "Bid 2", bid3: "Bid 3" };
const CLAIMS = { jata: "Jata!", kkota: "Kkota!" };
const PROMPTS = {
  run: "You hold a red ten. Run? It shows the teams and doubles the score.",
  stop: "The other side has run. Stop? It doubles the score again.",
  bid: "Bid to be the landlord?",
  jata: "You hold two more of that rank. Claim it with a jata?",
  kkota: "You hold the last card of that rank. Take the trick with a kkota?",
};
const PAUSE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 1;
const PLAY_MILLISECONDS = 750;
const PASS_MILLISECONDS = 400;

const $ = (id) => document.getElementById(id);
let state = null;
let shown = 0; // how many of the deal's steps are on the table
let picked = new Set();
let busy = true;
let generation = 0; // a newer state cancels an older one's playback

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function button(label, className, action) {
  const element = make("button", className, label);
  element.addEventListener("click", action);
  return element;
}

const signed = (number) => (number > 0 ? `+${number}` : `${number}`.replace("-", "−"));
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
const offsetOf = (seat) => (seat - state.seat + state.names.length) % state.names.length;
const placeOf = (seat) => PLACES[state.names.length][offsetOf(seat)];
const position = () => (shown ? state.steps[shown - 1].after : state.start);
const choosing = () => !busy && state.legal_moves.length > 0;
const choosingCards = () => choosing() && position().phase === "play";
// Declining to run or claim is not shown: nearly all such passes are forced.
const isVisible = (step) => step.move !== "pass" || step.phase === "play" || step.phase === "bid";

function spelled(move) {
  const sasaki = state.game === "sasaki";
  const names = sasaki ? { T: "10", R: "red‑10" } : { T: "10", B: "black joker", R: "red joker" };
  return WORDS[move] ?? [...move].map((letter) => names[letter] ?? letter).join(" ");
}

async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  let response;
  try {
    response = await fetch(`/api/${path}`, body && { ...post, body: JSON.stringify({ moment: state.moment, ...body }) });
  } catch {
    throw new Error("the table does not answer: is kkota play still running");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error ?? "the table refused that");
  return answer;
}

function tell(text, bad = false) {
  $("feedback").replaceChildren(text);
  $("feedback").classList.toggle("bad", bad);
}

// Each seat's latest step in the trick, which stays until the next lead.
function stepsOnTable() {
  let latest = new Map();
  let before = state.start;
  for (const step of state.steps.slice(0, shown)) {
    if (step.phase === "play" && before.to_beat === null) latest = new Map();
    if (isVisible(step)) latest.set(step.seat, step);
    before = step.after;
  }
  return latest;
}

function drawSeat(seat, step, now) {
  const over = now.phase === "over";
  const total = state.totals[offsetOf(seat)] - (state.scores && !over ? state.scores[seat] : 0);
  const tags = now.notes[seat].map((note) => make("span", `tag ${note.split(" ").at(-1)}`, note));
  if (over) tags.push(make("span", "tag score", signed(state.scores[seat])));
  const backs = make("div", "backs", ...Array.from({ length: now.cards_left[seat] }, () => make("i", "")));
  const count = now.cards_left[seat];
  const plate = make(
    "div",
    "plate",
    make("div", "name", make("b", "", WHO[placeOf(seat)]), make("span", "total", `total ${signed(total)}`)),
    ...(seat === state.seat ? [] : [backs, make("div", "count", `${count} card${count === 1 ? "" : "s"}`)]),
    make("div", "tags", ...tags),
  );
  plate.title = state.names[seat];
  const pile = make("div", "pile");
  if (step) {
    const word = step.cards.length ? CLAIMS[step.phase] : WORDS[step.move];
    if (step.cards.length) pile.append(make("div", "fan", ...step.cards.map((card) => drawCard(card))));
    if (word) pile.append(make("span", step.move === "pass" ? "word" : "word loud", word));
    pile.classList.toggle("beaten", step.cards.length > 0 && now.to_beat_seat !== seat && !over);
    pile.classList.toggle("fresh", busy && step === state.steps[shown - 1]);
  }
  const element = make("div", `seat ${placeOf(seat)}`, plate, pile);
  element.classList.toggle("turn", now.turn === seat && (!busy || now.phase === "play" || now.phase === "bid"));
  return element;
}

function drawHand(now) {
  const cards = now.hand.map((card, place) => {
    const element = drawCard(card, "button");
    element.addEventListener("click", () => toggle(place));
    element.setAttribute("aria-pressed", "false");
    return element;
  });
  $("hand").replaceChildren(...cards);
}

function promptFor(now) {
  if (now.phase === "over") {
    const score = state.scores[state.seat];
    return score ? `You ${score > 0 ? "win" : "lose"} ${Math.abs(score)}.` : "No points this deal.";
  }
  if (now.phase !== "play") return PROMPTS[now.phase];
  return now.to_beat === null ? "Your lead." : `Beat ${spelled(now.to_beat)} from ${WHO[placeOf(now.to_beat_seat)]}, or pass.`;
}

function actionsFor(now) {
  if (now.phase === "over") return [button("Next deal", "main", () => send("deal", {}))];
  const say = (label, kind, move) => button(label, kind, () => send("move", { move }));
  const actions = [];
  if (now.phase === "play") actions.push(button("Play", "main", () => send("move", { picked: [...picked] })));
  for (const move of now.phase === "play" ? [] : state.legal_moves.filter((legal) => legal !== "pass")) {
    actions.push(say(WORDS[move] ?? `${CLAIMS[now.phase]} ${spelled(move)}`, "main", move));
  }
  if (state.legal_moves.includes("pass")) actions.push(say("Pass", "", "pass"));
  return [...actions, button("Hint", "quiet", showHint)];
}

function draw() {
  const now = position();
  const steps = stepsOnTable();
  document.body.dataset.game = state.game;
  document.body.dataset.waiting = busy ? "" : now.phase;
  $("status").textContent = [`Deal ${state.deal}`, ...now.status].join(" · ");
  $("seats").replaceChildren(...state.names.map((_, seat) => drawSeat(seat, steps.get(seat), now)));
  $("prompt").textContent = busy ? "" : promptFor(now);
  $("actions").replaceChildren(...(busy ? [] : actionsFor(now)));
  drawHand(now);
}

async function select(places) {
  picked = new Set(places);
  [...$("hand").children].forEach((card, place) => card.setAttribute("aria-pressed", picked.has(place)));
  const asked = picked;
  if (!picked.size) return;
  const answer = await request("check", { picked: [...picked] }).catch((error) => ({ reason: error.message }));
  if (asked === picked && !$("feedback").querySelector("button")) tell(sentence(answer.kind ?? answer.reason), !answer.kind);
}

function toggle(place) {
  if (!choosingCards()) return;
  tell("");
  select(picked.has(place) ? [...picked].filter((other) => other !== place) : [...picked, place]);
}

// From the right, since a barred three is always the leftmost.
function placesOf(move) {
  const letters = position().hand.map((card) => card.letter);
  return [...move].map((letter) => {
    const place = letters.lastIndexOf(letter);
    letters[place] = null;
    return place;
  });
}

function typeRank(letter) {
  const places = position().hand.flatMap((card, place) => (card.letter === letter ? [place] : []));
  const next = places.findLast((place) => !picked.has(place));
  tell("");
  select(next === undefined ? [...picked].filter((place) => !places.includes(place)) : [...picked, next]);
}

async function showHint() {
  const moment = state.moment;
  const { hints } = await request("hint").catch((error) => tell(sentence(error.message), true) ?? {});
  if (!hints || moment !== state.moment || !choosing()) return;
  const isCards = (move) => choosingCards() && !(move in WORDS);
  const choose = (move) => (isCards(move) ? select(placesOf(move)) : send("move", { move }));
  tell("");
  for (const [move, chance] of hints) {
    $("feedback").append(button(`${spelled(move)} · ${Math.round(100 * chance)}%`, "hint", () => choose(move)));
  }
  select(isCards(hints[0][0]) ? placesOf(hints[0][0]) : []);
}

async function show(next, from) {
  const own = ++generation;
  state = next;
  shown = from;
  picked = new Set();
  busy = true;
  tell("");
  if (![...$("level").options].some((option) => option.value === state.level)) $("level").add(new Option(state.level, state.level));
  $("game").value = state.game;
  $("level").value = state.level;
  draw();
  while (shown < state.steps.length) {
    const step = state.steps[shown++];
    if (!isVisible(step) || shown === state.steps.length) continue;
    draw();
    await new Promise((wake) => setTimeout(wake, PAUSE * (step.move === "pass" ? PASS_MILLISECONDS : PLAY_MILLISECONDS)));
    if (own !== generation) return;
  }
  busy = false;
  draw();
}

async function send(path, body) {
  if (busy && path !== "setup") return;
  const wasBusy = busy;
  busy = true;
  try {
    const next = await request(path, body);
    await show(next, path === "move" ? shown : 0);
  } catch (error) {
    busy = wasBusy;
    const current = await request("state").catch(() => state);
    if (current.moment !== state.moment || path === "setup") await show(current, current.steps.length);
    tell(sentence(error.message), true);
  }
}

function showRules() {
  const options = Object.entries(state.rules).map(([name, value]) => `${name} ${value}`);
  $("house-rules").textContent = `Options at this table: ${options.join(", ")}.`;
  $("rules").showModal();
}

function showLog() {
  const line = (step) => `${WHO[placeOf(step.seat)]}: ${CLAIMS[step.phase] ?? ""} ${spelled(step.move)}`;
  $("log-list").replaceChildren(...state.steps.slice(0, shown).filter(isVisible).map((step) => make("li", "", line(step))));
  $("log").showModal();
}

function moveFocus(by) {
  const cards = [...$("hand").children];
  const at = cards.indexOf(document.activeElement);
  cards.at(at < 0 ? Math.min(by, 0) : (at + by) % cards.length)?.focus();
}

function onKey(event) {
  const inControl = event.target.matches("select") || document.querySelector("dialog[open]");
  if (!state || inControl || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toUpperCase();
  const bid = `bid${key}`;
  if (key === "?") showRules();
  else if (key === "ENTER" && !event.target.matches("button:not(.card)")) $("actions").querySelector(".main")?.click();
  else if (!choosing()) return;
  else if (key === "P" && state.legal_moves.includes("pass")) send("move", { move: "pass" });
  else if (key === "H") showHint();
  else if (state.legal_moves.includes(bid)) send("move", { move: bid });
  else if (!choosingCards()) return;
  else if (key === "ESCAPE") tell("") ?? select([]);
  else if (key === "ARROWLEFT" || key === "ARROWRIGHT") moveFocus(key === "ARROWLEFT" ? -1 : 1);
  else if (/^[02-9TJQKABR]$/.test(key)) typeRank(key === "0" ? "T" : key);
  else return;
  event.preventDefault();
}

function changeSetup(event) {
  const levels = ["easy", "medium", "hard"];
  const level = event.target === $("game") && !levels.includes($("level").value) ? "medium" : $("level").value;
  event.target.blur();
  tell("Setting the table…");
  send("setup", { game: $("game").value, level });
}

document.addEventListener("keydown", onKey);
$("show-rules").addEventListener("click", showRules);
$("show-log").addEventListener("click", showLog);
$("game").addEventListener("change", changeSetup);
$("level").addEventListener("change", changeSetup);
request("state").then(
  (first) => show(first, first.steps.length),
  (error) => tell(sentence(error.message), true),
);
