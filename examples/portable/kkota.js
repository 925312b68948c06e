// A model that `kkota export` wrote, as a player for Node and browsers. See docs/portable.md.
import * as ort from "onnxruntime-web";

ort.env.wasm.numThreads = 1;

// The rules that decide what may be said in a phase.
const RULES_OF_PHASE = { bid: ["bidding", "auction"], double: ["doubling"], show: ["open_hand"] };

function refuse(value, cause) {
  throw new Error(`${JSON.stringify(value)} ${cause}`);
}

function placeIn(list, value) {
  return list.includes(value) ? list.indexOf(value) : refuse(value, `is none of ${[...list].join(", ")}`);
}

// For each type of input: the function from a position's value to the input's numbers.
function encoders(metadata) {
  const letters = [...metadata.letters];
  const seats = [...Array(metadata.inputs.cards_left.shape[0]).keys()];
  const number = (value) => {
    if (value === null) return -1;
    return Number.isInteger(value) || typeof value === "boolean" ? +value : refuse(value, "is no whole number");
  };
  const cards = (text) => {
    if (text !== null && typeof text !== "string") refuse(text, "is not text");
    const counts = letters.map(() => 0);
    for (const card of text ?? "") if (++counts[placeIn(letters, card)] > 4) refuse(text, "has five of a card");
    return counts;
  };
  const move = (text) => [metadata.words.indexOf(text), ...cards(metadata.words.includes(text) ? "" : text)];
  const phase = (name) => placeIn(metadata.phases, name);
  const each = (encode) => (value) => (Array.isArray(value) ? value.map(encode) : encode(value));
  const list = (value) => (Array.isArray(value) ? value : refuse(value, "is not a list"));
  return {
    number: each(number),
    cards: each(cards),
    phase,
    seats: (given) => {
      const places = list(given).map((seat) => placeIn(seats, seat));
      return seats.map((seat) => places.indexOf(seat) + 1);
    },
    moves: (moves) => list(moves).map(move),
    history: (steps) => list(steps).map(([seat, name, text]) => [placeIn(seats, seat), phase(name), ...move(text)]),
    rules: (rules) => {
      for (const name in rules) placeIn(Object.keys(metadata.rules), name);
      return Object.entries(metadata.rules).map(([name, values]) => placeIn(values, rules[name] ?? values[0]));
    },
  };
}

/** The model's inputs for a position, which has the keys of a View. */
export function inputsOf(metadata, position) {
  if (position?.game !== metadata.game) {
    throw new Error(`this model plays ${metadata.game}, and the position's game is ${position?.game}`);
  }
  const encode = encoders(metadata);
  const inputs = {};
  for (const [name, { type, shape }] of Object.entries(metadata.inputs)) {
    const atStart = name.startsWith("start_");
    const size = shape.reduce((product, length) => product * length);
    try {
      const value = atStart ? position.start?.[name.slice("start_".length)] : position[name];
      const isRequired = !atStart || (position.start && name === "start_unseen");
      if (isRequired && (atStart ? !value : value === undefined)) throw new Error("it is missing");
      const data = atStart && !value ? new Int32Array(size) : Int32Array.from([encode[type](value)].flat(2));
      if (size > 0 && data.length !== size) refuse(value, `does not fit the shape [${shape}]`);
      inputs[name] = new ort.Tensor("int32", data, size > 0 ? shape : [value.length, shape[1]]);
    } catch (error) {
      throw new Error(`${name.replace("start_", "start.")}: ${error.message}`);
    }
  }
  return inputs;
}

// The model would answer any numbers of the right shape, so this catches the usual slips.
function check(metadata, position) {
  const { seat, phase, rules, hand, start, cards_left: left, legal_moves: moves } = position;
  const need = (holds, cause) => {
    if (!holds) throw new Error(cause);
  };
  const cardsOf = (move) => (metadata.words.includes(move) ? [] : [...move]);
  const copies = (text, card) => text.split(card).length;
  need(hand && hand.length === left[seat], `the hand does not have the cards_left of seat ${seat}`);
  need(moves.length, "legal_moves: there is none to choose from");
  for (const move of moves) {
    const isHeld = cardsOf(move).every((card) => copies(move, card) <= copies(hand, card));
    need(move && isHeld, `legal_moves: the hand does not hold ${JSON.stringify(move)}`);
  }
  need(!position.to_beat === (position.to_beat_seat === null), "to_beat and to_beat_seat need each other");
  need(phase === "bid" || position.landlord !== null, "landlord: it is needed once the auction is over");
  const dealt = [...left];
  for (const [player, , move] of position.history) dealt[player] += cardsOf(move).length;
  const counted = dealt.reduce((sum, count) => sum + count);
  const cards = start ? start.unseen.length + dealt[seat] : metadata.deck.length;
  const kittyWaits = !start && phase !== "play" && counted + 3 === cards;
  const wanted = start ? "start.unseen and the own cards make" : "without a start they must make";
  need(counted === cards || kittyWaits, `cards_left and history make ${counted} cards, but ${wanted} ${cards}`);
  for (const name of RULES_OF_PHASE[phase] ?? []) {
    const value = rules[name] ?? metadata.rules[name][0];
    need(metadata.trained_rules[name].includes(value), `this model never learned to ${phase} under ${name}=${value}`);
  }
}

/**
 * `model` is the bytes of NAME.onnx, and `metadata` is NAME.json, parsed. The result is an async
 * function from a position to its `move`, `policy` (by legal move), `points` and `win`.
 */
export async function loadPlayer(model, metadata) {
  if (metadata?.format !== 1) throw new Error("this is not the metadata of an exported model, in format 1");
  const session = await ort.InferenceSession.create(model, { executionProviders: ["wasm"] });
  if (session.inputNames.join() !== Object.keys(metadata.inputs).join()) {
    throw new Error(`the metadata is for ${metadata.game}, and this model is not`);
  }
  return async (position) => {
    const inputs = inputsOf(metadata, position);
    check(metadata, position);
    const outputs = await session.run(inputs);
    const policy = [...outputs.policy.data];
    const move = position.legal_moves[policy.indexOf(Math.max(...policy))];
    return { move, policy, points: outputs.points.data[0], win: outputs.win.data[0] };
  };
}
