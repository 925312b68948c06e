"""What each seat's moves have told the table. None of it affects the rules.

It is kept up move by move, so that an observation need not walk the log.
"""

from envs.games.doudizhu.moves import (
    CHAIN,
    PAIR,
    PAIR_CHAIN,
    RANKS,
    SINGLE,
    TRIO_PAIR,
    DoudizhuTables,
)
from envs.kernels.arrays import State
from envs.kernels.cards import count_of, one
from envs.kernels.jit import inner
from envs.kernels.state import GAME_FIELDS, NONE, PASS, TOP, TOP_SEAT, TURN

FAMILIES = 6  # singles, pairs, trios, chains of singles, chains of pairs, the rest
MOST_LEADS = 4

# A word for each seat. All but the first hold a count for each family.
LAST_PLAY, LED, PASSED_ON, PASSED_ON_PARTNER = range(GAME_FIELDS + 6, GAME_FIELDS + 18, 3)
SAID = GAME_FIELDS + 18  # four bits a seat: pass, bid1, bid2, bid3
JUST_PASSED = GAME_FIELDS + 19  # a bit a seat


@inner
def family_of(kind: int) -> int:
    if kind <= PAIR:
        return kind - SINGLE
    if kind <= TRIO_PAIR:
        return 2
    return 3 + kind - CHAIN if kind <= PAIR_CHAIN else 5


@inner
def note_move(tables: DoudizhuTables, state: State, move: int, landlord: int) -> None:
    """Call it before the move is made."""
    seat = state[TURN]
    if landlord == NONE:
        state[SAID] |= 1 << 4 * seat + move
    elif move == PASS:
        top = tables.moves[state[TOP]]
        field = (PASSED_ON if landlord in (seat, state[TOP_SEAT]) else PASSED_ON_PARTNER) + seat
        family = family_of(top.kind)
        state[field] += max(0, RANKS - top.rank - count_of(state[field], family)) * one(family)
        state[JUST_PASSED] |= 1 << seat
    else:
        play = tables.moves[move]
        if state[TOP] == NONE and count_of(state[LED + seat], family_of(play.kind)) < MOST_LEADS:
            state[LED + seat] += one(family_of(play.kind))
        state[LAST_PLAY + seat] = play.cards
        state[JUST_PASSED] &= ~(1 << seat)
