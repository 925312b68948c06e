"""Which leads let another seat go out. It reads full states: it judges agents, and is none."""

from envs import hooks
from envs.hooks import Tables
from envs.intrinsics import scratch
from envs.jit import Bools, Ints, kernel
from envs.state import HAND, LEFT, LOG, MOST_LEGAL_MOVES, OVER, PHASE, PLAY, STEPS, TURN


@kernel
def mark_exits(
    tables: Tables, states: Ints, rows: Ints, moves: Ints, trial: Ints, exits: Bools
) -> None:
    """For each move and seat: whether that seat's whole hand is a play that beats the move."""
    answers = scratch(MOST_LEGAL_MOVES)
    for index in range(len(moves)):
        state = states[rows[index]]
        for field in range(LOG):
            trial[field] = state[field]
        trial[STEPS] = 0
        hooks.apply_move(tables, trial, moves[index])
        if trial[PHASE] == OVER:
            continue
        for seat in range(tables.seats):
            if seat != state[TURN] and trial[LEFT + seat]:
                trial[PHASE], trial[TURN] = PLAY, seat
                for answer in answers[: hooks.legal_moves(tables, trial, answers)]:
                    exits[index, seat] |= tables.moves[answer].cards == trial[HAND + seat]
