"""From a game's merits of the legal moves to the move that is played."""

from envs.encoding.decomposition import decompose
from envs.engine import hooks
from envs.engine.hooks import Tables
from envs.engine.runner import conceal, play_on
from envs.engine.state import MOST_LEGAL_MOVES, NONE, OVER, InformationState, State, unseen_by
from envs.native.arrays import Float64Array, Int64Array
from envs.native.compiler import hook, inner, kernel
from envs.native.intrinsics import scratch
from envs.native.records import named, scratch_state


@hook
def judge(tables: Tables, info: InformationState, moves: Int64Array, out: Float64Array) -> None:
    """Write each move's merit. A game with no player of its own sheds its hand in few plays."""
    hand, unseen = info.hand[info.viewer], unseen_by(info, info.viewer, tables.deck)
    for index in range(len(moves)):
        play = tables.moves[moves[index]]
        out[index] = -decompose(tables, hand - play.cards, unseen).plays - 0.01 * play.rank


@inner
def best_move(tables: Tables, info: State, merits: Float64Array) -> int:
    legal = scratch(MOST_LEGAL_MOVES)
    count, best = hooks.legal_moves(tables, info, legal, len(legal)), 0
    judge(tables, info, legal[:count], merits)
    for index in range(count):
        if merits[index] > merits[best]:
            best = index
    return int(legal[best])


@kernel
def choose_moves(
    tables: Tables, infos: Int64Array, merits: Float64Array, moves: Int64Array
) -> None:
    for row in range(len(infos)):
        moves[row] = best_move(tables, named(tables, infos[row]), merits)


@kernel
def play_until_choice(tables: Tables, row: Int64Array, seat: int, merits: Float64Array) -> None:
    state, info = named(tables, row), scratch_state(tables)
    play_on(tables, state, NONE)
    while state.phase != OVER and state.turn != seat:
        conceal(tables, state, state.turn, info)
        play_on(tables, state, best_move(tables, info, merits))
