// Cards by rank alone: the keypad, and the heaps that it fills.

import { button, make } from "./dom.js";

export const countOf = (cards, letter) => [...cards].filter((one) => one === letter).length;
export const sorted = (game, cards) => [...game.letters].map((letter) => letter.repeat(countOf(cards, letter))).join("");
export const nameOf = (game, letter) => game.looks[letter] ?? letter;

function tile(game, letter, action, label) {
  const name = nameOf(game, letter);
  const kind = `tile ${letter === "R" ? "red" : ""} ${name.endsWith("joker") ? "joker" : ""}`;
  const face = name === "red 10" ? "10♥" : name;
  const element = action ? button(face, kind, action) : make("span", kind, face);
  if (!action) element.setAttribute("role", "img");
  element.setAttribute("aria-label", `${label} ${name}`.trim());
  return element;
}

// `left` says how many more of a letter there are.
export function keypad(game, left, add, erase) {
  const keys = [...game.letters].map((letter) => {
    const key = tile(game, letter, () => add(letter), "Add");
    key.id = `key-${letter}`;
    key.append(make("small", "", `${Math.max(left(letter), 0)} left`));
    key.classList.toggle("spent", left(letter) < 1);
    return key;
  });
  const back = Object.assign(button("←", "tile", erase), { id: "erase", ariaLabel: "Remove the last card" });
  return [...keys, back];
}

// With `remove`, it is the heap that the keypad fills, and a tap on one of its cards removes it.
export function heap(game, { id, label, cards, choose, remove }) {
  const name = make("b", "", label);
  const title = choose ? Object.assign(button(name, "title", choose), { id: `heap-${id}`, ariaPressed: Boolean(remove) }) : make("div", "title", name);
  title.append(make("span", "note", `${cards.length} card${cards.length === 1 ? "" : "s"}`));
  const tiles = [...sorted(game, cards)].map((letter) => tile(game, letter, remove && (() => remove(letter)), remove ? "Remove" : ""));
  tiles.forEach((one, place) => (one.id = `${id}-${place}`));
  const row = make("div", "tiles", ...tiles);
  if (!remove && choose) row.addEventListener("click", choose);
  return make("div", remove ? "heap active" : "heap", title, row);
}
