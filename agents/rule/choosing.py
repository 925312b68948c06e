"""From a game's merits of the legal moves to the move that is played."""

import numpy as np
import numpy.typing as npt

from envs import hooks
from envs.hooks import Tables
from envs.intrinsics import scratch
from envs.jit import Ints, inner, kernel, per_game
from envs.runner import conceal, play_forced_moves
from envs.state import MOST_LEGAL_MOVES, OVER, PHASE, TURN

Merits = npt.NDArray[np.float64]


@per_game
def judge(tables: Tables, own: Ints, moves: Ints, out: Merits) -> None:
    """Write each move's merit. A pass has 0."""


@inner
def best_move(tables: Tables, own: Ints, merits: Merits) -> int:
    legal = scratch(MOST_LEGAL_MOVES)
    count, best = hooks.legal_moves(tables, own, legal), 0
    judge(tables, own, legal[:count], merits)
    for index in range(count):
        if merits[index] > merits[best]:
            best = index
    return int(legal[best])


@kernel
def choose_moves(tables: Tables, owns: Ints, merits: Merits, moves: Ints) -> None:
    for row in range(len(owns)):
        moves[row] = best_move(tables, owns[row], merits)


@kernel
def play_until_choice(tables: Tables, state: Ints, seat: int, own: Ints, merits: Merits) -> None:
    play_forced_moves(tables, state)
    while state[PHASE] != OVER and state[TURN] != seat:
        conceal(tables, state, state[TURN], own)
        hooks.apply_move(tables, state, best_move(tables, own, merits))
        play_forced_moves(tables, state)
