"""Determinization: whole deals, drawn at random, that fit what one seat knows.

Logits are by count of cards (0 to 4), then by other seat in the order of play, then by letter.
"""

import numpy as np

from envs.engine import hooks
from envs.engine.cards import LARGEST_DECK, count_of, one, total
from envs.engine.hooks import Tables
from envs.engine.rng import below, permute, uniform
from envs.engine.state import NONE, InformationState, State, unseen_by
from envs.native.arrays import Float32Array, Generators, Int64Array
from envs.native.compiler import inner, kernel
from envs.native.intrinsics import scratch
from envs.native.records import named

COUNTS = 5
SWAPS_A_CARD = 6


@inner
def loose_cards(tables: Tables, info: InformationState) -> int:
    """The unseen cards that are not known to be in any one hand."""
    loose = unseen_by(info, info.viewer, tables.deck)
    for place in range(1, tables.seats):
        loose -= info.shown[(info.viewer + place) % tables.seats]
    return loose


@inner
def logit_change(
    state: State, belief_logits: Float32Array, place: int, seats: int, letter: int, change: int
) -> float:
    """How a hand's weight changes as it gains or loses a card. Place 0 is the undealt cards."""
    if place == 0:
        return 0.0
    count = count_of(state.hand[(state.viewer + place) % seats], letter)
    return (
        belief_logits[count + change, place - 1, letter] - belief_logits[count, place - 1, letter]
    )


@inner
def move_card(state: State, place: int, seats: int, letter: int, change: int) -> None:
    if place:
        state.hand[(state.viewer + place) % seats] += change * one(letter)


@inner
def determinize(
    tables: Tables, state: State, belief_logits: Float32Array, generators: Generators, stream: int
) -> None:
    """Fill in an information state: deal the loose cards, then swap them by Metropolis's rule."""
    seats, loose = tables.seats, loose_cards(tables, state)
    cards = total(loose)
    letters, places, order = scratch(LARGEST_DECK), scratch(LARGEST_DECK), scratch(LARGEST_DECK)
    permute(order[:cards], generators, stream)
    card = 0
    for letter in range(tables.letters):
        for _ in range(count_of(loose, letter)):
            letters[order[card]], places[card] = letter, 0
            card += 1
    card = 0
    for place in range(1, seats):
        seat = (state.viewer + place) % seats
        state.hand[seat] = state.shown[seat]
        for _ in range(state.cards_left[seat] - total(state.shown[seat])):
            places[card] = place
            move_card(state, place, seats, letters[card], 1)
            card += 1
    for _ in range(SWAPS_A_CARD * cards):
        a, b = below(generators, stream, cards), below(generators, stream, cards)
        if places[a] != places[b] and letters[a] != letters[b]:
            changes = (a, a, -1), (a, b, 1), (b, b, -1), (b, a, 1)
            gain = 0.0
            for holder, moved, change in changes:
                gain += logit_change(
                    state, belief_logits, places[holder], seats, letters[moved], change
                )
            if gain >= 0 or uniform(generators, stream) < np.exp(gain):
                for holder, moved, change in changes:
                    move_card(state, places[holder], seats, letters[moved], change)
                letters[a], letters[b] = letters[b], letters[a]
    for seat in range(seats):
        state.dealt[seat] = state.hand[seat] + state.played[seat]
    hooks.invent_secrets(tables, state, generators, stream)
    state.viewer = NONE


@kernel
def determinize_each(
    tables: Tables, states: Int64Array, belief_logits: Float32Array, generators: Generators
) -> None:
    """Turn copies of one information state into full states."""
    for row in range(len(states)):
        determinize(tables, named(tables, states[row]), belief_logits, generators, 0)
