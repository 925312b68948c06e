// What a person has entered of a position: the questions about it, and the deal file that it makes.

import { capital, checkbox, menu } from "./dom.js";
import { sorted } from "./heaps.js";

export const KNOWLEDGE = [
  ["played", "The cards played"],
  ["by-seat", "Who played what"],
  ["unseen", "The unseen cards"],
  ["hands", "Every hand"],
];

export const blankForm = (rules) => ({ rules, knows: "played", heaps: {}, answers: {}, steps: [] });
export const seatName = (game, seat) => (seat ? capital(game.places[seat]) : "You");
const seatsOf = (game) => [...game.places.keys()];
const numbers = (...values) => values.map((value) => [value, `${value}`]);
const upTo = (last) => numbers(...Array(last + 1).keys());
const cardsIn = (form, id) => form.heaps[id] ?? "";

// The seats whose hands are entered. A landlord's open hand is one of them.
function isKnown(form, seat) {
  return !seat || form.knows === "hands" || (form.rules.open_hand && form.answers.open_hand && seat === (form.answers.landlord ?? 0));
}

// Pairs of an id and a label. No card is in two of them, but for the kitty's.
export function heapsOf(game, form) {
  const seats = seatsOf(game);
  const hands = seats.filter((seat) => isKnown(form, seat)).map((seat) => [`hand${seat}`, seat ? `${seatName(game, seat)}’s hand` : "Your hand"]);
  const others = {
    played: [["played", "Played before that, by anyone"]],
    "by-seat": seats.map((seat) => [`played${seat}`, `Played before that by ${seat ? seatName(game, seat) : "you"}`]),
    unseen: [["unseen", "Unseen: in the other hands"]],
  };
  const kitty = form.rules.show_kitty && form.knows !== "hands" ? [["kitty", "The kitty, if you remember it"]] : [];
  return [...hands, ["top", "The play to beat, if any"], ...(others[form.knows] ?? []), ...kitty];
}

// Each has a key, a label, and its choices or else none for a yes or a no. `ask` gives its answer.
function askAll(game, form, ask) {
  const { rules } = form;
  const seats = seatsOf(game);
  const who = (some) => some.map((seat) => [seat, seatName(game, seat)]);
  const isDoudizhu = game.name === "doudizhu";
  const keys = { turn: ask("turn", "Whose turn is it?", who(seats)) };
  if (cardsIn(form, "top")) {
    keys.to_beat = sorted(game, cardsIn(form, "top"));
    keys.to_beat_seat = ask("owner", "Who made the play to beat?", who(seats), (keys.turn || seats.length) - 1);
  }
  if (isDoudizhu) keys.landlord = ask("landlord", "Who is the landlord?", who(seats));
  keys.cards_left = seats.map((seat) => {
    if (isKnown(form, seat)) return cardsIn(form, `hand${seat}`).length;
    const dealt = game.hand_size + (seat === keys.landlord ? 3 : 0);
    const laid = (form.knows === "by-seat" ? cardsIn(form, `played${seat}`).length : 0) + (seat === keys.to_beat_seat ? keys.to_beat.length : 0);
    return ask(`left${seat}`, `Cards that ${seatName(game, seat)} holds`, upTo(dealt), Math.max(dealt - laid, 0));
  });
  const unless = (key, ...question) => {
    const answer = ask(key, ...question);
    if (answer !== null) keys[key] = answer;
  };
  if (isDoudizhu) {
    if (rules.bidding) keys.bid = ask("bid", rules.auction === "rob" ? "The bid, doubled for each rob" : "The bid", rules.auction === "rob" ? numbers(1, 2, 4, 8) : numbers(1, 2, 3));
    unless("bombs", "Bombs and rockets played", [[null, "None earlier"], ...upTo(14).slice(1)]);
    if (rules.doubling !== "none") keys.factors = seats.map((seat) => ask(`factor${seat}`, `${seat ? `${seatName(game, seat)}’s` : "Your"} factor from the doubles`, numbers(1, 2, 4, 8, 16)));
    if (rules.open_hand && ask("open_hand", "The landlord showed its hand")) keys.open_hand = true;
    if (rules.spring) unless("landlord_plays", "The landlord has played", [[null, "Not sure"], [1, "Only once"], [2, "Twice or more"]]);
    return keys;
  }
  keys.red_team = seats.filter((seat) => ask(`red${seat}`, seat ? `${seatName(game, seat)} is known to be red` : "You have played a red ten"));
  keys.multiplier = ask("multiplier", "Before play", [[1, "Nobody ran"], [2, "Someone ran"], [4, "A run and a stop"]]);
  const out = seats.filter((seat) => !keys.cards_left[seat]);
  if (out.length === 2) keys.places = ask("first", "Who went out first?", who(out)) === out[0] ? out : out.reverse();
  if (keys.to_beat?.length < 3) keys.phase = ask("phase", "That turn is", [["play", "An ordinary one"], ["jata", "A chance of a jata"], ["kkota", "A chance of a kkota"]]);
  if (rules.bar_opening_threes && !keys.turn && keys.cards_left.every((left) => left === game.hand_size)) {
    unless("barred_threes", "Of the 3♥ and the 3♠, you hold", [[null, "Not sure"], [1, "One"], [2, "Both"]]);
  }
  return keys;
}

function answerTo(form, key, choices, usual = choices?.[0][0]) {
  const answer = form.answers[key];
  return choices ? (choices.some(([value]) => value === answer) ? answer : usual) : Boolean(answer);
}

export function questions(game, form, onChange) {
  const rows = [];
  askAll(game, form, (key, label, choices, usual) => {
    const answer = answerTo(form, key, choices, usual);
    const set = (value) => ((form.answers[key] = value), onChange());
    rows.push(choices ? menu(`ask-${key}`, label, choices, answer, set) : checkbox(`ask-${key}`, label, answer, set));
    return answer;
  });
  return rows;
}

export function dealOf(game, form) {
  const keys = askAll(game, form, (key, _, choices, usual) => answerTo(form, key, choices, usual));
  const text = (id, more = "") => sorted(game, cardsIn(form, id) + more);
  const hands = seatsOf(game).map((seat) => (!seat || form.knows === "hands" ? text(`hand${seat}`) : null));
  if (keys.open_hand && hands[keys.landlord] === null) keys.open_hand = text(`hand${keys.landlord}`);
  if (form.knows === "unseen") keys.unseen = text("unseen");
  if (form.knows === "played") keys.played = text("played", keys.to_beat);
  if (form.knows === "by-seat") keys.played = hands.map((_, seat) => text(`played${seat}`, seat === keys.to_beat_seat ? keys.to_beat : ""));
  if (heapsOf(game, form).at(-1)[0] === "kitty" && text("kitty")) keys.kitty = text("kitty");
  return { game: game.name, rules: form.rules, hands, ...keys, moves: form.steps.at(-1) ?? [] };
}
