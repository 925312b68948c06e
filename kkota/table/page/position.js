// A position: set it up, then follow the real deal from it with advice, or play it out.

import { request } from "./api.js";
import { $, button, capital, keepingFocus, make, menu, sentence, tell } from "./dom.js";
import { countOf, heap, keypad, nameOf, sorted } from "./heaps.js";
import { drawOptions } from "./options.js";
import { blankForm, dealOf, heapsOf, KNOWLEDGE, questions, seatName } from "./position-form.js";

const OPPONENTS = [["hard", "Hard"], ["medium", "Medium"], ["easy", "Easy"], ["solver", "The solver, which sees all hands"]];
const STORE = "kkota-position";

let games = {};
// All that was entered, which a reload keeps: a form for each game, and where the person was.
let kept = { game: null, forms: {}, following: false, opponent: "hard" };
let cleared = null; // the form before Clear, until something new is entered
let active = "hand0"; // the heap that the keypad fills
let now = null; // the server's account of the deal, while it is followed
let next = { seat: 0, cards: "" }; // the real move that is being entered
let rulesAreOpen = false;
let busy = false;

const game = () => games[kept.game];
const form = () => (kept.forms[kept.game] ??= blankForm({ ...game().menu.presets.Standard, ...game().rules }));
const named = (id, element) => Object.assign(element, { id });
const note = (text) => make("p", "note", text);
const filling = () => (now ? next.cards : (form().heaps[active] ?? ""));

function fill(cards) {
  if (now) next.cards = cards;
  else [form().heaps[active], cleared] = [cards, null];
  tell("");
  draw();
}

function left(letter) {
  if (now) return countOf(now.may_hold[next.seat], letter) - countOf(next.cards, letter);
  const ids = heapsOf(game(), form()).map(([id]) => id);
  const placed = ids.filter((id) => (id === "kitty") === (active === "kitty")).map((id) => form().heaps[id] ?? "");
  return countOf(game().deck, letter) - countOf(placed.join(""), letter);
}

function add(letter) {
  if (left(letter) > 0) return fill(filling() + letter);
  const name = nameOf(game(), letter);
  tell(now ? `${seatName(game(), next.seat)} cannot hold ${countOf(next.cards, letter) ? "another" : "any"} ${name}.` : `The deck has no other ${name}. Remove one first.`, true);
}

const erase = () => fill(filling().slice(0, -1));
const remove = (letter) => fill(filling().replace(letter, ""));

// A refusal changes nothing that was entered.
async function ask(path, more, then) {
  if (busy) return;
  const wait = (waits) => (document.body.inert = busy = waits);
  const { id } = document.activeElement;
  wait(true);
  tell("Thinking…");
  try {
    const answer = await request(`position/${path}`, { deal: dealOf(game(), form()), ...more }).finally(() => wait(false));
    if (id) $(id).focus({ preventScroll: true });
    tell("");
    then(answer);
  } catch (error) {
    tell(sentence(error.message.replace(/\.$/, "")), true);
  }
}

function advise(move = {}) {
  return ask("advice", move, (answer) => {
    if (move.move) form().steps.push(answer.moves);
    [now, next] = [answer, { seat: answer.turn ?? 0, cards: "" }];
    draw();
    $("sheet").scrollTop = 0;
    $("sheet").focus();
  });
}

const addMove = (move, seat = next.seat) => advise({ seat, move });
const addCards = () => (next.cards ? addMove(sorted(game(), next.cards)) : tell("Tap the cards that were played first.", true));
const playOut = () => ask("play", { level: kept.opponent }, () => location.assign("/"));
const save = () => ask("save", {}, ({ file }) => tell(`It is saved as ${file}.`));

function takeBack() {
  if (!form().steps.pop()) return tell("No move has been added.", true);
  advise();
}

function clear() {
  [kept.forms[kept.game], cleared] = cleared ? [cleared, null] : [blankForm(form().rules), form()];
  tell("");
  draw();
}

function otherUses() {
  return [
    menu("opponent", "Play it out against", OPPONENTS, kept.opponent, (level) => ((kept.opponent = level), draw())),
    make("div", "buttons", named("play-out", button("Play it out", "", playOut)), named("save", button("Save as a deal file", "", save))),
  ];
}

function setupSheet() {
  const heaps = heapsOf(game(), form());
  if (!heaps.some(([id]) => id === active)) active = "hand0";
  const options = make("div", "");
  drawOptions(options, game().menu, form().rules, (rules) => ((form().rules = rules), draw()));
  const preset = options.querySelector("[aria-pressed=true]")?.textContent.toLowerCase() ?? "your own";
  const rules = Object.assign(make("details", "", named("rules", make("summary", "", `The rules: ${preset}`)), options), { open: rulesAreOpen });
  rules.addEventListener("toggle", () => (rulesAreOpen = rules.open));
  const empty = game().name === "doudizhu" ? "For a puzzle for two, leave one hand empty." : "Leave a hand empty if that player is out.";
  const forget = button("Forget those moves", "", () => ((form().steps = []), tell(""), draw()));
  return [
    ...(form().steps.length ? [note("This is where you began. The moves that you added still follow it."), make("div", "buttons", forget)] : []),
    menu("knows", "Besides your hand, enter", KNOWLEDGE, form().knows, (knows) => ((form().knows = knows), draw())),
    note(`Choose a row, then tap or type its cards. ${form().knows === "hands" ? empty : "Tap a card in it to remove it."}`),
    ...heaps.map(([id, label]) => heap(game(), { id, label, cards: form().heaps[id] ?? "", choose: () => ((active = id), draw()), remove: id === active && remove })),
    rules,
    ...questions(game(), form(), draw),
    ...otherUses(),
  ];
}

function adviceSheet() {
  const { advice, turn } = now;
  const task = now.phase !== "play" ? `a chance of a ${now.phase} on ${now.to_beat}` : now.to_beat ? `to beat ${now.to_beat}` : "a lead";
  const title = turn === null ? "The deal is over." : `${turn ? `${seatName(game(), turn)}’s` : "Your"} turn: ${task}`;
  const hints = advice?.hints.map(([move, label], at) => button(capital(label), at ? "advised" : "advised main", () => addMove(move, turn)));
  const movers = now.cards_left.flatMap((count, seat) => {
    const choose = () => ((next.seat = seat), draw());
    const element = named(`mover${seat}`, button(`${seatName(game(), seat)} (${count})`, "", choose));
    return count ? [Object.assign(element, { ariaPressed: seat === next.seat })] : [];
  });
  const entry = [
    note(`${advice ? "Tap the move that was made, or enter another." : "Enter the next move."} Players that you skip have passed.`),
    make("div", "buttons", ...movers),
    heap(game(), { id: "move", label: `${seatName(game(), next.seat)} played`, cards: next.cards, remove }),
  ];
  return [
    make("h2", "", title),
    ...(advice ? [note(advice.caption), make("div", "buttons", ...hints), named("outlook", make("p", "", advice.outlook)), ...advice.notes.map(note)] : []),
    ...(turn === null ? [] : entry),
    heap(game(), { id: "own", label: "Your hand", cards: now.may_hold[0] }),
    ...(now.told.length ? [note(`Since the position: ${now.told.join(" · ")}`)] : []),
    ...otherUses(),
  ];
}

function commands() {
  const command = (label, action, kind = "") => named(`do-${label.split(" ")[0]}`, button(label, kind, action));
  if (!now) return [command("Get advice", () => advise(), "main"), command(cleared ? "Undo the clearing" : "Clear all", clear, "quiet")];
  const moves = now.turn === null ? [] : [command("Played", addCards, "main"), command("Passed", () => addMove("pass"))];
  return [...moves, command("Undo", takeBack, "quiet"), command("Edit", () => ((now = null), tell(""), draw()), "quiet")];
}

function draw() {
  kept.following = Boolean(now);
  document.body.dataset.screen = now ? "advice" : "setup";
  keepingFocus(() => {
    $("sheet").replaceChildren(...(now ? adviceSheet() : setupSheet()));
    $("keypad").replaceChildren(...(now?.turn === null ? [] : keypad(game(), left, add, erase)));
    $("commands").replaceChildren(...commands());
  });
  try {
    localStorage.setItem(STORE, JSON.stringify(kept));
  } catch {} // a browser may refuse to store
}

function onKey(event) {
  if (!kept.game || busy || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const key = event.key === "0" ? "T" : event.key.toUpperCase();
  let command = null;
  if (key.length === 1 && game().letters.includes(key)) command = () => add(key);
  else if (key === "BACKSPACE") command = erase;
  else if (key === "P" && now) command = () => addMove("pass");
  else if (key === "ENTER" && !event.target.matches("a, summary, button:not([aria-pressed=true])")) command = now ? addCards : () => advise();
  if (!command) return;
  event.preventDefault();
  if (!event.repeat) command();
}

async function start() {
  const answer = await request("games");
  games = answer.games;
  try {
    kept = { ...kept, ...JSON.parse(localStorage.getItem(STORE)) };
  } catch {} // as above
  const isSameGame = kept.game === answer.current || performance.getEntriesByType("navigation")[0].type === "reload";
  if (!isSameGame || !games[kept.game]) [kept.game, kept.following] = [answer.current, false];
  $("game").replaceChildren(...Object.values(games).map(({ name, title }) => new Option(title, name, false, name === kept.game)));
  const { following } = kept;
  draw();
  if (following) await advise();
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => event.detail && document.activeElement.matches("button") && document.activeElement.blur());
$("game").addEventListener("change", () => {
  [kept.game, now, cleared] = [$("game").value, null, null];
  tell("");
  draw();
});
start().catch((error) => tell(sentence(error.message), true));
