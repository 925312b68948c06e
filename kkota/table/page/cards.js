// Playing cards, drawn as SVG.

const SUIT_PATHS = {
  H: "M0 9C-14-1-10-10-4.5-10C-2-10-.5-8 0-6C.5-8 2-10 4.5-10C10-10 14-1 0 9Z",
  D: "M0-10.5L8 0L0 10.5L-8 0Z",
  S: "M0-10C-14 0-9 6-4.5 6C-3 6-1.7 5.2-1 4L-3 10H3L1 4C1.7 5.2 3 6 4.5 6C9 6 14 0 0-10Z",
  C: "M-2.8-1.8A4.6 4.6 0 1 1 2.8-1.8A4.6 4.6 0 1 1 1 3.8L3 10H-3L-1 3.8A4.6 4.6 0 1 1-2.8-1.8Z",
};
const SUIT_NAMES = { H: "hearts", D: "diamonds", S: "spades", C: "clubs" };
const RANK_NAMES = { J: "jack", Q: "queen", K: "king", A: "ace" };
const CROWNS = {
  K: "M-15 8L-18-9L-8-1L0-14L8-1L18-9L15 8Z",
  Q: "M-14 8L-18-6L-10 0L-7-11L0-2L7-11L10 0L18-6L14 8Z",
  J: "M-15 8Q-14-8 2-7L16-15L11-3Q16 1 15 8Z",
};
const JESTER = "M-16 12Q-14-2-25 2Q-20-14-7-4Q-6-18 0-24Q6-18 7-4Q20-14 25 2Q14-2 16 12Z";

const sides = (...rows) => rows.flatMap((y) => [[-1, y], [1, y]]);
const PIPS = {
  2: [[0, -1], [0, 1]],
  3: [[0, -1], [0, 0], [0, 1]],
  4: sides(-1, 1),
  5: [...sides(-1, 1), [0, 0]],
  6: sides(-1, 0, 1),
  7: [...sides(-1, 0, 1), [0, -0.5]],
  8: [...sides(-1, 0, 1), [0, -0.5], [0, 0.5]],
  9: [...sides(-1, -0.33, 0.33, 1), [0, 0]],
  10: [...sides(-1, -0.33, 0.33, 1), [0, -0.66], [0, 0.66]],
};

function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

const path = (d, transform, more = {}) => shape("path", { d, transform, ...more });
const pip = (suit, x, y, size) =>
  path(SUIT_PATHS[suit], `translate(${x} ${y}) scale(${size} ${y > 70 ? -size : size})`);
const bothWays = (make) => [shape("g", {}, ...make()), shape("g", { transform: "rotate(180 50 70)" }, ...make())];
const rankOf = (card) => (card.letter === "T" || card.letter === "R" ? "10" : card.letter);

function face(card) {
  if (!card.suit) {
    const word = () => [..."JOKER"].map((letter, row) => shape("text", { x: 13, y: 19 + 15 * row, class: "joker" }, letter));
    return [...bothWays(word), path(JESTER, "translate(50 72)"), shape("rect", { x: 33, y: 86, width: 34, height: 5, rx: 2 })];
  }
  const rank = rankOf(card);
  const corner = () => [shape("text", { x: 14, y: 25, class: rank === "10" ? "ten" : "" }, rank), pip(card.suit, 14, 39, 0.85)];
  let middle = [pip(card.suit, 50, 70, 2.2)];
  if (rank in CROWNS) {
    const half = () => [path(CROWNS[rank], "translate(50 42)", { class: "crown" }), pip(card.suit, 50, 60, 0.75)];
    middle = [shape("rect", { x: 28, y: 20, width: 44, height: 100, rx: 3, class: "court" }), ...bothWays(half)];
  } else if (rank in PIPS) {
    middle = PIPS[rank].map(([x, y]) => pip(card.suit, 50 + 13.5 * x, 70 + 40 * y, 0.88));
  }
  return [...bothWays(corner), ...middle];
}

export function nameOf(card) {
  if (!card.suit) return card.letter === "R" ? "red joker" : "black joker";
  return `${RANK_NAMES[card.letter] ?? rankOf(card)} of ${SUIT_NAMES[card.suit]}`;
}

export function drawCard(card, tag = "span") {
  const element = document.createElement(tag);
  const red = card.suit ? "HD".includes(card.suit) : card.letter === "R";
  element.className = red ? "card red" : "card";
  if (card.mark) element.classList.add(card.mark);
  element.dataset.letter = card.letter;
  element.setAttribute("aria-label", nameOf(card) + (card.mark ? `, from the ${card.mark}` : ""));
  if (tag === "span") element.setAttribute("role", "img");
  element.append(shape("svg", { viewBox: "0 0 100 140", "aria-hidden": "true" }, ...face(card)));
  return element;
}
