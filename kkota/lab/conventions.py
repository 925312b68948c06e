"""Conventions: the rank of a seat's first play tells a secret, in a code that partners share.

Where sides are secret, a marked rank says "I am red", and the others spare their own side's plays.
Elsewhere it says "I am strong", and the partner stands aside. Codes differ in the ranks they mark.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from envs import BadInput, States
from envs.checks.errors import brief
from envs.engine.cards import counts
from envs.engine.state import NONE, PLAY, logged_move, logged_phase, logged_seat
from envs.native.arrays import BoolArray, Float64Array, Int64Array

if TYPE_CHECKING:
    from agents import Step

RANKS = "3456789TJQKA2BR"
# Those of zoo-v2, which also has the opposite of each. Up to the ace, any two agree on half.
CODES = ("3579JK", "3478JQ", "367TJA")
STRONG = 10  # about one peasant in six has so many points


@cache
def marked(code: str) -> BoolArray:
    """By rank. It has one more entry, so that the index -1, for no play, is not marked."""
    if not code or not set(code.upper()) <= set(RANKS):
        raise BadInput(f"a code is some of the ranks {RANKS}, not {brief(code)}")
    return np.array([rank in code.upper() for rank in RANKS] + [False])


def secrets(states: States) -> BoolArray:
    """By deal and seat: whether it is red, or else whether it was dealt a strong hand.

    The four highest ranks count 1 to 4 points a card, and a bomb counts 4 more.
    """
    if states.game.side_letter is not None:
        return states.sides
    dealt = counts(states.fields.dealt, len(states.game.letters))
    return np.asarray(dealt[..., -4:] @ np.arange(1, 5) + 4 * (dealt == 4).sum(2) >= STRONG)


def first_ranks(states: States) -> Int64Array:
    """By deal and seat: the rank of its first play in turn, or -1 if it has made none."""
    fields, moves = states.fields, states.game.tables.moves
    log = fields.log[:, : fields.steps.max(initial=1)]
    is_play = (moves["count"][logged_move(log)] > 0) & (logged_phase(log) == PLAY)
    deals, steps = np.nonzero(is_play & (np.arange(log.shape[1]) < fields.steps[:, None]))
    entries, seats = log[deals, steps], states.game.seats
    keys, firsts = np.unique(deals * seats + logged_seat(entries), return_index=True)
    ranks = np.full(len(states) * seats, NONE)
    ranks[keys] = moves["rank"][logged_move(entries[firsts])]
    return ranks.reshape(-1, seats)


def speaks(states: States, firsts: Int64Array) -> BoolArray:
    """By deal: whether a play by the seat on turn would be its signal. A landlord has none."""
    own = np.arange(len(states)), states.turns
    has_partner = (states.game.side_letter is not None) | ~states.sides[own]
    is_first = (states.fields.phase == PLAY) & (firsts[own] == NONE) & ~states.from_position
    return np.asarray(has_partner & is_first)


def _told_to_pass(states: States, firsts: Int64Array, said: BoolArray) -> BoolArray:
    """By deal, for the seat on turn. `said` has the seats whose first play was marked."""
    rows, owners, sides = np.arange(len(states)), states.to_beat_seats, states.sides
    own_side = sides[rows, states.turns]
    answers = (states.fields.phase == PLAY) & (owners != NONE) & ~states.from_position
    if states.game.side_letter is not None:
        heard = (firsts[rows, owners] != NONE) & (said[rows, owners] == own_side)
        return np.asarray(answers & heard & ~states.game.sides_shown(states.rows))
    partners = sides == own_side[:, None]
    partners[rows, states.turns] = False
    return np.asarray(answers & (said & partners).any(1))


def _marks(code: str, members: Int64Array) -> BoolArray:
    """By deal and rank."""
    codes = np.array([marked(one) for one in code.split("+")])
    coded = np.where((members >= 0) & (members < len(codes)), members, 0)
    return np.asarray(codes[coded.max(1)])


def reward(step: "Step", code: str, speaking: float = 0.3, listening: float = 0.5) -> Float64Array:
    """A seat pays for a false signal, and for each play that it makes when it was told to pass.

    Both fines are in stakes, and going out is free. Codes that are joined by `+` are those of a
    pool's first members, and a deal then has the code of the member at its table.
    """
    before, seats, rows = step.before, step.decisions.seats, np.arange(len(step.moves))
    plays, firsts = before.game.tables.moves[step.moves], first_ranks(before)
    marks = _marks(str(code), step.members)
    lies = speaks(before, firsts) & (marks[rows, plays["rank"]] != secrets(before)[rows, seats])
    ignores = _told_to_pass(before, firsts, marks[rows[:, None], firsts])
    keeps_some = (plays["count"] > 0) & (plays["count"] < before.cards_left[rows, seats])
    rewards = np.zeros((len(rows), before.game.seats))
    rewards[rows, seats] = -(speaking * lies + listening * ignores) * keeps_some * before.stakes
    return rewards
