// The seats, and what each has on the table.

import { drawCard } from "./cards.js";
import { $, capital, CLAIMS, make, signed } from "./dom.js";

const SPOKEN = ["play", "bid", "double", "show"];

// Declining to run or claim is not shown: nearly all such passes are forced.
export const isVisible = (step) => step.move !== "pass" || SPOKEN.includes(step.phase);
export const fan = (cards) => make("div", "fan", ...cards.map((card) => drawCard(card)));

// Each seat's latest step in the trick, which stays until the next lead.
function stepsOnTable(state, shown) {
  let latest = new Map();
  let before = state.start;
  if (before.to_beat) latest.set(before.to_beat_seat, { seat: before.to_beat_seat, move: before.to_beat, cards: state.first_top });
  for (const step of state.steps.slice(0, shown)) {
    if (step.phase === "play" && before.to_beat === null) latest = new Map();
    if (isVisible(step)) latest.set(step.seat, step);
    before = step.after;
  }
  return latest;
}

function drawPlate(state, seat, now) {
  const over = now.phase === "over";
  const offset = (seat - state.seat + state.names.length) % state.names.length;
  const total = state.totals[offset] - (state.scores && !over ? state.scores[seat] : 0);
  const notes = now.notes[seat].filter((note, _, all) => note !== "peasant" || !all.includes("your partner"));
  const tags = notes.map((note) => make("span", `tag ${note.split(" ").at(-1)}`, note));
  if (over) tags.push(make("span", "tag score", signed(state.scores[seat])));
  const count = now.cards_left[seat];
  const backs = make("div", "backs", ...Array.from({ length: count }, () => make("i", "")));
  const name = offset ? capital(state.places[seat]) : "You";
  const plate = make(
    "div",
    "plate",
    make("div", "name", make("b", "", name), make("span", "total", `total ${signed(total)}`)),
    offset && !over && !now.face_up[seat] ? backs : "",
    make("div", "tags", offset && !over ? make("span", "count", `${count} card${count === 1 ? "" : "s"}`) : "", ...tags),
  );
  plate.title = state.names[seat];
  return plate;
}

function drawPile(step, now, fresh) {
  const pile = make("div", "pile");
  if (!step) return pile;
  const word = step.cards.length ? CLAIMS[step.phase] : capital(step.move.replace(/\d/, " $&"));
  if (step.cards.length) pile.append(fan(step.cards));
  if (word) pile.append(make("span", step.move === "pass" ? "word" : "word loud", word));
  pile.classList.toggle("beaten", step.cards.length > 0 && now.to_beat_seat !== step.seat && now.phase !== "over");
  pile.classList.toggle("fresh", fresh);
  return pile;
}

export function drawSeats(state, shown, now, busy) {
  const steps = stepsOnTable(state, shown);
  const seats = state.places.map((place, seat) => {
    const left = now.phase === "over" ? state.hands_left[seat] : [];
    const pile = left.length
      ? make("div", "pile left", make("span", "count", "left with"), fan(left))
      : drawPile(steps.get(seat), now, busy && steps.get(seat) === state.steps[shown - 1]);
    const element = make("div", `seat ${place}`, drawPlate(state, seat, now), pile);
    element.classList.toggle("turn", now.turn === seat && (!busy || SPOKEN.includes(now.phase)));
    return element;
  });
  $("seats").replaceChildren(...seats);
  const hands = now.phase === "over" ? [] : Object.entries(now.face_up).filter(([, cards]) => cards.length);
  $("face-up").replaceChildren(...hands.map(([seat, cards]) => make("div", "", `${capital(state.places[seat])} holds`, fan(cards))));
}
