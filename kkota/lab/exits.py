"""Which leads let another seat go out. It reads full states: it judges agents, and is none."""

from envs.engine import hooks
from envs.engine.hooks import Tables
from envs.engine.state import MOST_LEGAL_MOVES, OVER, PLAY
from envs.native.arrays import BoolArray, Int64Array
from envs.native.compiler import kernel
from envs.native.intrinsics import scratch
from envs.native.records import copy_without_log, named, scratch_state


@kernel
def mark_exits(
    tables: Tables, states: Int64Array, rows: Int64Array, moves: Int64Array, exits: BoolArray
) -> None:
    """For each move and seat: whether that seat's whole hand is a play that beats the move."""
    answers, trial = scratch(MOST_LEGAL_MOVES), scratch_state(tables)
    for index in range(len(moves)):
        state = named(tables, states[rows[index]])
        copy_without_log(state, trial)
        hooks.apply_move(tables, trial, moves[index])
        if trial.phase == OVER:
            continue
        for seat in range(tables.seats):
            if seat != state.turn and trial.cards_left[seat]:
                trial.phase, trial.turn = PLAY, seat
                for answer in answers[: hooks.legal_moves(tables, trial, answers, len(answers))]:
                    exits[index, seat] |= tables.moves[answer].cards == trial.hand[seat]
