"""The part of a deal's state that all games share. A state is one row of int64.

A seat's *own copy* is the same row with all that the seat cannot know blanked.
"""

import numpy as np

from envs.kernels.arrays import Record, State
from envs.kernels.cards import total, without
from envs.kernels.jit import inner

NONE = -1
PASS = 0  # the action id, and the kind of move
OVER, PLAY = 0, 1  # phases; a game numbers its own from 2
MOST_LEGAL_MOVES = 1024
LONGEST_LOG = 1024

# The set-up, from which a deal can be played again. Fields of four words have one a seat.
OPTIONS = 0  # a bit for each option that is not at its default
DEALT = 1
GAME_SETUP = 5  # three words for the game's own use
SETUP_SIZE = 8

PHASE = 8
TURN = 9
TOP = 10  # the move to beat
TOP_SEAT = 11
PASSES = 12  # since the top move
STEPS = 13  # the log's length
VIEWER = 14  # whose own copy this is
HAND = 16
LEFT = 20  # how many cards
PLAYED = 24
SHOWN = 28  # cards that everyone knows to be in the hand
SCORE = 32
GAME_FIELDS = 36  # twenty words for the game's own use
LOG = 56

MOVE = np.dtype(
    [
        ("cards", np.int64),
        ("kind", np.int8),
        ("rank", np.int8),  # the lowest of the main part
        ("length", np.int8),  # ranks in the main part
        ("copies", np.int8),  # cards of each rank in the main part
        ("count", np.int8),  # cards in all
        ("barred_by", np.int8),  # the option bits that take this move out of the game
        ("group", np.int16),
    ],
    align=True,
)


@inner
def clear_play(state: State) -> None:
    """Forget all but the set-up."""
    for field in range(SETUP_SIZE, LOG + state[STEPS]):
        state[field] = 0
    state[TOP] = state[TOP_SEAT] = state[VIEWER] = NONE


@inner
def log_move(state: State, move: int) -> None:
    leads = state[PHASE] == PLAY and state[TOP] == NONE
    state[LOG + state[STEPS]] = move | state[TURN] << 16 | state[PHASE] << 20 | leads << 24
    state[STEPS] += 1


@inner
def logged_move(entry: int) -> int:
    return entry & 0xFFFF


@inner
def logged_seat(entry: int) -> int:
    return entry >> 16 & 15


@inner
def logged_phase(entry: int) -> int:
    return entry >> 20 & 15


@inner
def logged_lead(entry: int) -> int:
    return entry >> 24


@inner
def lay_down(state: State, move: int, play: Record) -> None:
    """The seat on turn puts `play` on top."""
    seat = state[TURN]
    state[HAND + seat] -= play.cards
    state[PLAYED + seat] += play.cards
    state[SHOWN + seat] = without(state[SHOWN + seat], play.cards)
    state[LEFT + seat] -= total(play.cards)
    state[TOP], state[TOP_SEAT], state[PASSES] = move, seat, 0


@inner
def start_trick(state: State, leader: int) -> None:
    state[PHASE], state[TURN] = PLAY, leader
    state[TOP], state[TOP_SEAT], state[PASSES] = NONE, NONE, 0


@inner
def end_deal(state: State) -> None:
    state[PHASE] = OVER
    state[TURN] = state[TOP] = state[TOP_SEAT] = NONE


@inner
def unseen_by(state: State, seat: int, deck: int) -> int:
    """The cards that are neither played nor in `seat`'s hand."""
    played = state[PLAYED] + state[PLAYED + 1] + state[PLAYED + 2] + state[PLAYED + 3]
    return deck - played - state[HAND + seat]


@inner
def relative(seat: int, viewer: int, seats: int) -> int:
    """`seat` counted from `viewer` in the order of play."""
    return seat - viewer if seat >= viewer else seat - viewer + seats
