"""The chance that each other seat can beat a play in kind, if the loose cards lie at random.

Singles are exact. For the rest, ranks count as independent.
"""

from math import comb

import numpy as np

from envs.encoding.hooks import by_rank
from envs.engine.cards import CHAIN_RANKS, LARGEST_DECK, at_least, count_of, run_starts, total
from envs.engine.hooks import Tables, is_known_partner
from envs.engine.sampling import loose_cards
from envs.engine.state import State
from envs.native.arrays import Float32Array, Record
from envs.native.compiler import inner
from envs.native.intrinsics import leading_zeros, lowest_bit

# The odds are two tables by place, copies and rank, and room for `write_tails`.
# Place 0 stands for all who may be opponents.
HOLDS, CANNOT_BEAT, TAIL = 0, 256, 512
ODDS_SIZE = TAIL + 32
INVERSES = 1 / np.maximum(1, np.arange(LARGEST_DECK + 1))
OPPONENTS = 0
LEVELS, ROUNDING = 16, 1e-4  # of a chance, as a feature
WAYS = np.array(
    [[comb(n, k) for k in range(LARGEST_DECK + 1)] for n in range(LARGEST_DECK + 1)], float
)


@inner
def at(table: int, place: int, copies: int, rank: int) -> int:
    return table + (place * 4 + copies - 1) * 16 + rank & 1023  # so Numba knows its sign


@inner
def write_tails(odds: Float32Array, drawn: int, cards: int) -> None:
    """At `TAIL + 5 * n + k`: the chance that `drawn` of `cards` have k or more of n given ones."""
    for k in range(5):
        odds[TAIL + k] = k == 0
    for n in range(4):
        row, inverse = TAIL + 5 * n, INVERSES[max(0, cards - n)]
        odds[row + 5] = 1
        for k in range(1, 5):
            one_short = odds[row + k - 1] - odds[row + k]
            odds[row + 5 + k] = odds[row + k] + one_short * max(0, drawn - k + 1) * inverse


@inner
def write_odds(tables: Tables, info: State, odds: Float32Array) -> None:
    loose = by_rank(tables, loose_cards(tables, info))
    cards = total(loose)
    odds[CANNOT_BEAT:TAIL] = 1
    for place in range(1, tables.seats):
        seat = (info.viewer + place) % tables.seats
        shown = by_rank(tables, info.shown[seat])
        drawn = info.cards_left[seat] - total(shown)
        write_tails(odds, drawn, cards)
        no_single = no_pair = no_trio = no_four = 1.0
        others = cards
        for rank in range(tables.letters - 1, -1, -1):
            count, sure = count_of(loose, rank), count_of(shown, rank)
            for copies, none in enumerate((no_single, no_pair, no_trio, no_four), 1):
                odds[at(CANNOT_BEAT, place, copies, rank)] = none
                odds[at(HOLDS, place, copies, rank)] = odds[
                    TAIL + 5 * count + max(0, copies - sure)
                ]
            others -= count
            no_single *= sure == 0
            no_single *= WAYS[others, drawn] / max(WAYS[others + count, drawn], 1.0)
            no_pair *= 1 - odds[at(HOLDS, place, 2, rank)]
            no_trio *= 1 - odds[at(HOLDS, place, 3, rank)]
            no_four *= 1 - odds[at(HOLDS, place, 4, rank)]
        if not is_known_partner(tables, info, seat):
            for index in range(64):
                odds[CANNOT_BEAT + index] *= odds[CANNOT_BEAT + 64 * place + index]


@inner
def cannot_beat(odds: Float32Array, place: int, play: Record, unseen_ranks: int) -> float:
    if play.copies == 0:
        return 1.0
    if play.length == 1:
        return float(odds[at(CANNOT_BEAT, place, play.copies, play.rank)])
    none, first = 1.0, play.rank + 1
    starts = run_starts(unseen_ranks & CHAIN_RANKS * 15, play.copies, play.length) >> 4 * first
    while starts:
        start, holds = first + lowest_bit(starts) // 4, 1.0
        for rank in range(start, start + play.length):
            holds *= odds[at(HOLDS, place, play.copies, rank)]
        none, starts = none * (1 - holds), starts & starts - 1
    return none


@inner
def holds_chance(odds: Float32Array, place: int, copies: int, rank: int) -> float:
    return float(odds[at(HOLDS, place, copies, rank)])


@inner
def stands(odds: Float32Array, copies: int, rank: int) -> float:
    """The chance that no opponent can beat so many cards of one rank."""
    return float(odds[at(CANNOT_BEAT, OPPONENTS, copies, rank)])


@inner
def best_stands(odds: Float32Array, copies: int, ranks: int) -> float:
    """The same for the highest such play in `ranks`, or 0 if it has none."""
    held = at_least(ranks, copies)
    return stands(odds, copies, (63 - leading_zeros(held | 1)) >> 2) if held else 0.0


@inner
def level_of(chance: float) -> int:
    """Only a chance of 0 or 1 gets the first or the last level."""
    return int(chance * (LEVELS - 1) + 1 + (2 * chance - 1) * ROUNDING)
