"""A summary of each seat's moves so far. None of it affects the rules.

It is kept up move by move, so that an observation need not walk the log.
"""

from envs.engine.cards import count_of, one
from envs.engine.state import NONE, PASS
from envs.games.doudizhu.moves import (
    CHAIN,
    PAIR,
    PAIR_CHAIN,
    RANKS,
    SINGLE,
    TRIO_PAIR,
    DoudizhuTables,
)
from envs.games.doudizhu.state import DoudizhuState
from envs.native.compiler import inner

FAMILIES = 6  # singles, pairs, trios, chains of singles, chains of pairs, the rest
MOST_LEADS = 4


@inner
def family_of(kind: int) -> int:
    if kind <= PAIR:
        return kind - SINGLE
    if kind <= TRIO_PAIR:
        return 2
    return 3 + kind - CHAIN if kind <= PAIR_CHAIN else 5


@inner
def note_move(tables: DoudizhuTables, state: DoudizhuState, move: int) -> None:
    """Call it before a move of phase `play` is made."""
    seat, landlord = state.turn, state.landlord
    if move == PASS:
        top = tables.moves[state.top]
        lowest = state.passed_on if landlord in (seat, state.top_seat) else state.passed_on_partner
        family = family_of(top.kind)
        lowest[seat] += max(0, RANKS - top.rank - count_of(lowest[seat], family)) * one(family)
        state.just_passed |= 1 << seat
    else:
        play = tables.moves[move]
        if state.top == NONE and count_of(state.led[seat], family_of(play.kind)) < MOST_LEADS:
            state.led[seat] += one(family_of(play.kind))
        state.last_play[seat] = play.cards
        state.just_passed &= ~(1 << seat)
