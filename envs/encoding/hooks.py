"""What the public encodings ask of a game. It must give `observe`; the rest suit a plain game."""

from envs.engine.cards import higher_runs
from envs.engine.hooks import Tables
from envs.engine.state import InformationState, State
from envs.native.arrays import Int8Array
from envs.native.compiler import hook


@hook
def observe(tables: Tables, info: InformationState, out: Int8Array) -> None:
    """Write the observation into zeros."""
    raise NotImplementedError


@hook
def reveal(tables: Tables, state: State, viewer: int, out: Int8Array) -> None:
    """Write what `viewer` cannot see, other than the hands, into zeros."""


@hook
def by_rank(tables: Tables, cards: int) -> int:
    """The same cards with one letter a rank."""
    return cards


@hook
def top_pair(tables: Tables, hand: int) -> int:
    """The two cards that make the strongest play, if `hand` has them as such. Or else 0."""
    return 0


@hook
def trios_carry(tables: Tables) -> bool:
    """Whether a trio is a plain play that carries a single or a pair, and no stronger kind."""
    return False


@hook
def threats(tables: Tables, state: State, move: int, rivals: int) -> tuple[int, int]:
    """How many ranks among `rivals` beat a play in kind, and how many by a stronger kind."""
    play = tables.moves[move]
    return higher_runs(by_rank(tables, rivals), play.copies, play.length, play.rank), 0
