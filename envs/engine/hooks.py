"""A game's rules, as the shared kernels call them. A game gives the first four, and any others."""

from typing import Any

from envs.engine.state import MOST_LEGAL_MOVES, InformationState, State
from envs.native.arrays import Generators, Int64Array
from envs.native.compiler import hook
from envs.native.intrinsics import scratch

# A game's own NamedTuple class, with at least `seats`, `deck`, `letters`, `moves` and `chains`.
Tables = Any


@hook
def shuffle(tables: Tables, state: State, generators: Generators, stream: int) -> None:
    """Write a random set-up into a state that holds only its options."""
    raise NotImplementedError


@hook
def begin(tables: Tables, state: State) -> None:
    """Go from the set-up, with all else cleared, to the first decision."""
    raise NotImplementedError


@hook
def legal_moves(tables: Tables, state: State, out: Int64Array, enough: int) -> int:
    """Write the moves of the seat on turn in rising order, and return how many.

    It may stop once it has `enough`.
    """
    raise NotImplementedError


@hook
def apply_move(tables: Tables, state: State, move: int) -> None:
    """Play a legal move. The runner keeps the log."""
    raise NotImplementedError


@hook
def resume(tables: Tables, state: State) -> None:
    """At a position, fill in whatever follows from the kept fields and the hands."""


@hook
def allows(tables: Tables, state: State, move: int) -> bool:
    """Whether `move` is legal."""
    legal = scratch(MOST_LEGAL_MOVES)
    for index in range(legal_moves(tables, state, legal, MOST_LEGAL_MOVES)):
        if legal[index] == move:
            return True
    return False


@hook
def blank_secrets(tables: Tables, info: InformationState) -> None:
    """Blank those of the game's own fields that the viewer cannot know."""


@hook
def invent_secrets(tables: Tables, state: State, generators: Generators, stream: int) -> None:
    """Fill those in again, for an information state whose hands were drawn."""


@hook
def side_of(tables: Tables, state: State, seat: int) -> int:
    """A number that partners share."""
    return seat


@hook
def is_known_partner(tables: Tables, info: InformationState, seat: int) -> bool:
    """Whether the viewer knows that `seat` is on its side."""
    return seat == info.viewer


@hook
def score_key(tables: Tables, state: State) -> int:
    """Those of the game's own fields that play changes and that still matter, as one number."""
    return 0
