"""The best end that a side can hope for. It only saves work, so another game does without."""

from envs.engine.cards import at_least, holds, total
from envs.engine.hooks import Tables
from envs.engine.state import NONE, State
from envs.games.doudizhu import rules as doudizhu
from envs.games.doudizhu.moves import JOKERS, DoudizhuTables
from envs.games.doudizhu.state import DoudizhuState
from envs.games.sasaki import rules as sasaki
from envs.games.sasaki.moves import SasakiTables
from envs.games.sasaki.state import SasakiState
from envs.native.compiler import hook, implements


@hook
def end_at_best(tables: Tables, state: State, side: int) -> None:
    """End the deal with scores that `side`, a bit a seat, cannot better against best play."""


@implements(end_at_best, DoudizhuTables)
def doudizhu_end(tables: Tables, state: DoudizhuState, side: int) -> None:
    """The side plays all its bombs, and any spring that is still open. Losers need play none."""
    for seat in range(tables.seats):
        if side >> seat & 1:
            state.bombs += total(at_least(state.hand[seat], 4)) + holds(state.hand[seat], JOKERS)
    state.landlord_plays = max(state.landlord_plays, 1)
    doudizhu.settle(state, side >> state.landlord & 1 == 1)


@implements(end_at_best, SasakiTables)
def sasaki_end(tables: Tables, state: SasakiState, side: int) -> None:
    """The side takes the next places. With hidden hands, the sides are not sure enough."""
    if state.viewer == NONE:
        for first in (side, ~side):
            for seat in range(tables.seats):
                if first >> seat & 1 and state.cards_left[seat]:
                    state.players_out += 1
                    state.place[seat] = state.players_out
        sasaki.settle(state)
