"""The part of a deal's state that all games share, and the steps that all their rules take."""

import numpy as np

from envs.engine.cards import total, without
from envs.engine.fields import Fields, by_seat, number, public_cards, step_log
from envs.native.arrays import Int64Array, Record
from envs.native.compiler import inner
from envs.native.records import zero_play

NONE = -1
PASS = 0  # the action id, and the kind of move
OVER, PLAY = 0, 1  # phases; a game numbers its own from 2
MOST_LEGAL_MOVES = 1024


class State(Fields):
    """One deal. Each game's subclass adds its options, and any fields of its own.

    A seat's *information state* is the same, with all that the seat cannot know blanked. Sets of
    cards are packed, as `cards.py` says.

    A deal may begin at a *position*. Its log then has only the moves since, and `dealt` is the
    cards that a seat held there, with those that it is known to have played.
    """

    dealt: Int64Array = by_seat(setup=True)
    from_position: int = number(setup=True)
    gone: int = number(setup=True)  # cards played before the position, by nobody knows whom
    phase: int = number(kept=True)
    turn: int = number(kept=True)
    top: int = number(kept=True)  # the move to beat
    top_seat: int = number(kept=True)
    passes: int = number(kept=True)  # since the top move
    steps: int = number()  # the log's length
    viewer: int = number()  # whose information state this is
    hand: Int64Array = by_seat()
    cards_left: Int64Array = by_seat(kept=True)
    played: Int64Array = public_cards()
    shown: Int64Array = public_cards()  # cards that everyone knows to be in the hand
    score: Int64Array = by_seat()
    log: Int64Array = step_log()  # an entry for each step; all of it is public

    # Some twins of the kept fields, which `Fields` adds.
    start_top: int
    start_top_seat: int
    start_passes: int
    start_cards_left: Int64Array
    start_played: Int64Array


InformationState = State

MOVE = np.dtype(
    [
        ("cards", np.int64),
        ("kind", np.int8),
        ("rank", np.int8),  # the lowest of the main part
        ("length", np.int8),  # ranks in the main part
        ("copies", np.int8),  # cards of each rank in the main part
        ("count", np.int8),  # cards in all
        ("optional", np.int8),  # whether a house rule takes this move out of the game
        ("group", np.int16),
    ],
    align=True,
)


@inner
def clear_play(state: State) -> None:
    """Forget all but the options and the set-up."""
    zero_play(state)
    state.top = state.top_seat = state.viewer = NONE


@inner
def log_move(state: State, move: int) -> None:
    leads = state.phase == PLAY and state.top == NONE
    state.log[state.steps] = move | state.turn << 16 | state.phase << 20 | leads << 24
    state.steps += 1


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
    seat = state.turn
    state.hand[seat] -= play.cards
    state.played[seat] += play.cards
    state.shown[seat] = without(state.shown[seat], play.cards)
    state.cards_left[seat] -= total(play.cards)
    state.top, state.top_seat, state.passes = move, seat, 0


@inner
def start_trick(state: State, leader: int) -> None:
    state.phase, state.turn = PLAY, leader
    state.top, state.top_seat, state.passes = NONE, NONE, 0


@inner
def end_deal(state: State) -> None:
    state.phase = OVER
    state.turn = state.top = state.top_seat = NONE


@inner
def played_by_all(state: State) -> int:
    played = state.gone
    for seat in range(len(state.played)):
        played += state.played[seat]
    return played


@inner
def sits_out(state: State, seat: int) -> bool:
    """Whether `seat` had no cards at the position where the deal began."""
    return bool(state.from_position and state.start_cards_left[seat] == 0)


@inner
def unseen_by(state: State, seat: int, deck: int) -> int:
    """The cards that are neither played nor in `seat`'s hand."""
    return deck - played_by_all(state) - state.hand[seat]


@inner
def relative(seat: int, viewer: int, seats: int) -> int:
    """`seat` counted from `viewer` in the order of play."""
    return seat - viewer if seat >= viewer else seat - viewer + seats
