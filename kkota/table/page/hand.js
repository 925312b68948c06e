// The person's cards, and which of them are selected: by click, by dragging or by typing.

import { drawCard } from "./cards.js";
import { $ } from "./dom.js";

export class Hand {
  cards = [];
  picked = new Set();
  open = false; // whether cards may be selected now
  #drag = null;

  constructor(onChange) {
    this.onChange = onChange;
    $("hand").addEventListener("pointerdown", (event) => this.#startDrag(event));
    $("hand").addEventListener("pointermove", (event) => this.#dragTo(event));
    $("hand").addEventListener("pointerup", () => this.#endDrag());
    $("hand").addEventListener("pointercancel", () => this.#endDrag());
    // A click without a pointer is a key's, or a screen reader's.
    $("hand").addEventListener("click", (event) => event.detail || this.#toggle(this.#placeOf(event.target)));
  }

  draw(cards, open) {
    [this.cards, this.open, this.#drag] = [cards, open, null];
    $("hand").replaceChildren(...cards.map((card) => drawCard(card, "button")));
    this.mark([]);
  }

  mark(places) {
    this.picked = new Set(places);
    [...$("hand").children].forEach((card, place) => card.setAttribute("aria-pressed", this.picked.has(place)));
  }

  select(places) {
    this.mark(places);
    this.onChange();
  }

  // From the right, since a barred three is always the leftmost.
  placesOf(move) {
    const letters = this.cards.map((card) => card.letter);
    return [...move].map((letter) => {
      const place = letters.lastIndexOf(letter);
      letters[place] = null;
      return place;
    });
  }

  // One more card of that letter, or none once all are selected. A red ten is a ten too. False if there is none.
  type(letter) {
    const of = (fits) => this.cards.flatMap((card, place) => (fits(card) ? [place] : []));
    const places = [...of((card) => letter === "T" && card.letter === "R" && card.suit), ...of((card) => card.letter === letter)];
    if (!places.length) return false;
    const next = places.findLast((place) => !this.picked.has(place));
    this.select(next === undefined ? [...this.picked].filter((place) => !places.includes(place)) : [...this.picked, next]);
    return true;
  }

  moveFocus(by) {
    const cards = [...$("hand").children];
    const at = cards.indexOf(document.activeElement);
    cards.at(at < 0 ? Math.min(by, 0) : (at + by) % cards.length)?.focus();
  }

  #placeOf(element) {
    return [...$("hand").children].indexOf(element?.closest(".card"));
  }

  #toggle(place) {
    if (!this.open || place < 0) return;
    this.select(this.picked.has(place) ? [...this.picked].filter((other) => other !== place) : [...this.picked, place]);
  }

  #startDrag(event) {
    const first = this.#placeOf(event.target);
    if (!this.open || first < 0 || event.button) return;
    $("hand").setPointerCapture(event.pointerId);
    this.#drag = { first, before: this.picked };
    this.#spread(first);
  }

  #dragTo(event) {
    const place = this.#placeOf(document.elementFromPoint(event.clientX, event.clientY));
    if (this.#drag && place >= 0) this.#spread(place);
  }

  // All the cards from the first to this one do what the first did.
  #spread(last) {
    const { first, before } = this.#drag;
    const inside = (place) => place >= Math.min(first, last) && place <= Math.max(first, last);
    this.mark([...this.cards.keys()].filter((place) => (inside(place) ? !before.has(first) : before.has(place))));
  }

  #endDrag() {
    if (this.#drag) this.onChange();
    this.#drag = null;
  }
}
