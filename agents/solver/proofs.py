"""What a seat can be sure of, from its own knowledge alone."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from agents.solver.minimax import ANY_PLAYS, ENDLESS, UNDECIDED, Minimax, is_in_play
from agents.solver.solving import OpenPlay, TooHard, Work
from envs import Decisions, Game
from envs.engine.cards import at_least, total
from envs.engine.sampling import loose_cards
from envs.engine.state import NONE, InformationState
from envs.native.arrays import Int64Array

# Short proofs are looked for first: these are the plays that the others get, and the work allowed.
ROUNDS = ((0, 200_000), (2, 20_000), (ANY_PLAYS, 100_000))
LATE = 30  # cards in all hands; with more, the last round would only run out of work
ENTRIES = 1 << 15
KNOWN_WORK, EARLY_KNOWN_WORK = 2_000_000, 100_000  # where every card is known

Moves = tuple[int, ...]


@dataclass(frozen=True)
class Proof:
    """The score that each legal move ensures. Off turn, there is one for the position itself."""

    moves: Moves
    floors: Int64Array  # -ENDLESS where nothing is proved
    is_highest: bool = False  # only another seat's bomb could raise the best of them
    needs_passes: bool = False  # of a known partner
    exact: Int64Array | None = None  # where every card is known: the scores of best play

    @property
    def best(self) -> int:
        return int(self.floors.max())

    def places(self, moves: ArrayLike) -> Int64Array:
        return np.searchsorted(self.moves, moves)


def proofs_of(decisions: Decisions) -> dict[int, Proof]:
    """By decision, where there is one."""
    infos, (moves, starts) = decisions.information_states, decisions.legal_moves()
    proofs = {}
    for row in np.flatnonzero(is_in_play(decisions.game.state_class(infos))).tolist():
        own = tuple(moves[starts[row] : starts[row + 1]].tolist()) or (NONE,)
        if proof := _proof(decisions.game, infos[row].tobytes(), own):
            proofs[row] = proof
    return proofs


@lru_cache(1024)  # the coach asks for a move, a value and a cost in one position
def _proof(game: Game, row: bytes, moves: Moves) -> Proof | None:
    info = game.state_class(np.frombuffer(row, np.int64).copy())
    minimax = Minimax(game, info.row, info.viewer, ENTRIES)
    known = _with_open_hands(game, info, moves) if _knows_every_card(game, info) else None
    if known and np.count_nonzero(info.cards_left) == 2:
        return known
    # Best play counts on a partner who may not know the cards, so a proof without it is safer.
    safe = _in_every_deal(minimax, info, moves)
    if known and safe and not safe.needs_passes:
        return replace(safe, exact=known.exact)
    return known or safe


def _in_every_deal(minimax: Minimax, info: InformationState, moves: Moves) -> Proof | None:
    """A proof holds whatever a partner does. Without one, one that needs its passes will do."""
    rounds = ROUNDS[: len(ROUNDS) - (info.cards_left.sum() > LATE)]
    for passers in dict.fromkeys((0, minimax.partners)):
        minimax.task["passers"], floors, tried = passers, np.full(len(moves), -ENDLESS), 0
        while tried < len(rounds):
            goal = max(int(floors.max()), 0) + 1
            minimax.task["plays"], minimax.task["work"] = rounds[tried]
            for index in reversed(range(len(moves))):
                if goal <= (bound := minimax.reach(moves[index], goal)) != UNDECIDED:
                    floors[index] = bound
            tried = 0 if floors.max() >= goal else tried + 1
        if floors.max() > 0:
            # No entry of the table has so many plays, so only the rules' own bound can answer.
            minimax.task["plays"], minimax.task["work"] = ANY_PLAYS - 1, 1
            is_highest = bool(minimax.reach(NONE, goal) < goal)
            return Proof(moves, floors, is_highest=is_highest, needs_passes=bool(passers))
    return None


def _knows_every_card(game: Game, info: InformationState) -> bool:
    """Whether the cards that the viewer has not seen can lie in only one way."""
    loose, others = int(loose_cards(game.tables, info)), set(range(game.seats)) - {info.viewer}
    holders = [seat for seat in others if info.cards_left[seat] > total(int(info.shown[seat]))]
    return len(holders) <= 1 or total(at_least(loose, 1)) == 1


def _with_open_hands(game: Game, info: InformationState, moves: Moves) -> Proof | None:
    """If the work runs out, it has the wins that were found."""
    (row,) = Decisions(game, info.row[None], np.zeros(1, np.int64)).determinize(1).rows
    work = Work(KNOWN_WORK if info.cards_left.sum() <= LATE else EARLY_KNOWN_WORK)
    play = OpenPlay(game, game.state_class(row), info.viewer, work)
    floors = np.full(len(moves), -ENDLESS)
    with suppress(TooHard):
        for index, move in enumerate(moves if play.test(NONE, 1) > 0 else ()):
            floors[index] = bound if (bound := play.test(move, 1)) > 0 else -ENDLESS
        exact = np.array(list(map(play.score, moves)))
        return Proof(moves, exact, exact=exact)
    return Proof(moves, floors) if floors.max() > 0 else None
