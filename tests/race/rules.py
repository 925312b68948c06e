from typing import NamedTuple

import numpy as np

from envs.engine import hooks
from envs.engine.cards import holds, one, pack
from envs.engine.fields import number
from envs.engine.options import option
from envs.engine.rng import permute
from envs.engine.state import MOVE, NONE, PASS, State, end_deal, lay_down, start_trick
from envs.native.compiler import implements
from envs.native.intrinsics import scratch

SEATS, HAND_SIZE, DECK_SIZE, LETTERS = 3, 10, 32, "3456789T"
KINDS = ("pass", "single", "pair")


class RaceTables(NamedTuple):
    seats: int
    deck: int
    letters: int
    moves: np.ndarray
    chains: np.ndarray


PLAYS = [(n * one(rank), n, rank, 1, n, n, 0, 0) for n in (1, 2) for rank in range(len(LETTERS))]
MOVES = np.array([(0, PASS, 0, 0, 0, 0, 0, 0), *PLAYS], MOVE)
TABLES = RaceTables(SEATS, pack(4 * LETTERS, LETTERS), len(LETTERS), MOVES, MOVES[:0])


class RaceState(State, tables=TABLES, longest_deal=SEATS * SEATS * HAND_SIZE):
    stake = option(1, 2, 5)
    leader = option("first", "second", "third")
    tricks = number()


@implements(hooks.shuffle, RaceTables)
def shuffle(tables, state, generators, stream):
    order = scratch(DECK_SIZE)
    permute(order, generators, stream)
    for place in range(SEATS * HAND_SIZE):
        state.dealt[place // HAND_SIZE] += one(order[place] // 4)


@implements(hooks.begin, RaceTables)
def begin(tables, state):
    for seat in range(SEATS):
        state.hand[seat], state.cards_left[seat] = state.dealt[seat], HAND_SIZE
    start_trick(state, state.leader)


@implements(hooks.legal_moves, RaceTables)
def legal_moves(tables, state, out, enough):
    out[0], count, top = PASS, int(state.top != NONE), tables.moves[state.top]
    for move in range(1, len(tables.moves)):
        play = tables.moves[move]
        beats = state.top == NONE or (play.kind == top.kind and play.rank > top.rank)
        if beats and holds(state.hand[state.turn], play.cards):
            out[count], count = move, count + 1
    return count


@implements(hooks.apply_move, RaceTables)
def apply_move(tables, state, move):
    seat = state.turn
    if move == PASS:
        state.passes += 1
    else:
        lay_down(state, move, tables.moves[move])
    state.turn = (seat + 1) % SEATS
    if state.cards_left[seat] == 0:
        for other in range(SEATS):
            state.score[other] = state.stake * (SEATS - 1 if other == seat else -1)
        end_deal(state)
    elif state.passes == SEATS - 1:
        state.tricks += 1
        start_trick(state, state.top_seat)
