"""What the hidden hands may be: the odds from counting cards, and whole deals drawn at random.

Arrays here are by count of cards (0 to 4), then by other seat in the order of play, then by letter.
"""

import numpy as np

from envs.kernels import hooks
from envs.kernels.arrays import Float32Array, Generators, Int64Array, State
from envs.kernels.cards import count_of, one, total
from envs.kernels.hooks import Tables
from envs.kernels.intrinsics import scratch
from envs.kernels.jit import inner, kernel
from envs.kernels.rng import below, permute, uniform
from envs.kernels.state import HAND, LEFT, NONE, SHOWN, VIEWER, unseen_by

COUNTS = 5
IMPOSSIBLE = -1e4  # a log of odds
LARGEST_DECK = 54
SWAPS_A_CARD = 6
LOG_FACTORIALS = np.concatenate([[0], np.cumsum(np.log(np.arange(1, LARGEST_DECK + 1)))])


@inner
def log_choose(count: int, picked: int) -> float:
    if not 0 <= picked <= count:
        return IMPOSSIBLE
    return LOG_FACTORIALS[count] - LOG_FACTORIALS[picked] - LOG_FACTORIALS[count - picked]


@inner
def loose_cards(tables: Tables, own: State) -> int:
    """The unseen cards that are not known to be in any one hand."""
    loose = unseen_by(own, own[VIEWER], tables.deck)
    for place in range(1, tables.seats):
        loose -= own[SHOWN + (own[VIEWER] + place) % tables.seats]
    return loose


@kernel
def count_odds(tables: Tables, owns: Int64Array, odds: Float32Array) -> None:
    """The log odds of each count, if the loose cards lie at random."""
    for row in range(len(owns)):
        own = owns[row]
        loose = loose_cards(tables, own)
        for place in range(1, tables.seats):
            seat = (own[VIEWER] + place) % tables.seats
            room = own[LEFT + seat] - total(own[SHOWN + seat])
            for slot in range(tables.slots):
                copies, shown = count_of(loose, slot), count_of(own[SHOWN + seat], slot)
                for count in range(COUNTS):
                    ways = log_choose(copies, count - shown)
                    ways += log_choose(total(loose) - copies, room - count + shown)
                    odds[row, count, place - 1, slot] = ways


@inner
def logit_change(
    state: State, belief_logits: Float32Array, place: int, seats: int, slot: int, change: int
) -> float:
    """How a hand's weight changes as it gains or loses a card. Place 0 is the undealt cards."""
    if place == 0:
        return 0.0
    count = count_of(state[HAND + (state[VIEWER] + place) % seats], slot)
    return belief_logits[count + change, place - 1, slot] - belief_logits[count, place - 1, slot]


@inner
def move_card(state: State, place: int, seats: int, slot: int, change: int) -> None:
    if place:
        state[HAND + (state[VIEWER] + place) % seats] += change * one(slot)


@inner
def draw_world(
    tables: Tables, state: State, belief_logits: Float32Array, generators: Generators, stream: int
) -> None:
    """Fill in an own copy: deal the loose cards, then swap them by Metropolis's rule."""
    seats, loose = tables.seats, loose_cards(tables, state)
    cards = total(loose)
    slots, places, order = scratch(LARGEST_DECK), scratch(LARGEST_DECK), scratch(LARGEST_DECK)
    permute(order[:cards], generators, stream)
    card = 0
    for slot in range(tables.slots):
        for _ in range(count_of(loose, slot)):
            slots[order[card]], places[card] = slot, 0
            card += 1
    card = 0
    for place in range(1, seats):
        seat = (state[VIEWER] + place) % seats
        state[HAND + seat] = state[SHOWN + seat]
        for _ in range(state[LEFT + seat] - total(state[SHOWN + seat])):
            places[card] = place
            move_card(state, place, seats, slots[card], 1)
            card += 1
    for _ in range(SWAPS_A_CARD * cards):
        a, b = below(generators, stream, cards), below(generators, stream, cards)
        if places[a] != places[b] and slots[a] != slots[b]:
            changes = (a, a, -1), (a, b, 1), (b, b, -1), (b, a, 1)
            gain = 0.0
            for holder, moved, change in changes:
                gain += logit_change(
                    state, belief_logits, places[holder], seats, slots[moved], change
                )
            if gain >= 0 or uniform(generators, stream) < np.exp(gain):
                for holder, moved, change in changes:
                    move_card(state, places[holder], seats, slots[moved], change)
                slots[a], slots[b] = slots[b], slots[a]
    hooks.invent_secrets(tables, state, generators, stream)
    state[VIEWER] = NONE


@kernel
def draw_worlds(
    tables: Tables, states: Int64Array, belief_logits: Float32Array, generators: Generators
) -> None:
    """Turn copies of one own copy into full states. The logits add to each count's log odds."""
    for state in states:
        draw_world(tables, state, belief_logits, generators, 0)
