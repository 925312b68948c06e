"""Best play with every hand open."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents.solver.minimax import ENDLESS, UNDECIDED, Minimax, is_in_play
from envs import BadInput, Game
from envs.engine.state import NONE, OVER, State

LIMIT = 200_000_000  # positions
MOST_ENTRIES = 1 << 24  # of 16 bytes
SLICE = 500_000  # positions in one call of the kernel, which Ctrl-C has to wait for


class TooHard(BadInput):
    """The solver has reached its limit of work."""


class Work:
    """The positions that may still be looked at. `show` is told the share that is used."""

    def __init__(self, limit: int, show: Callable[[float], object] = float) -> None:
        self.limit, self.left, self.show = limit, limit, show


def legal_moves(game: Game, state: State) -> list[int]:
    moves: list[int] = np.flatnonzero(game.look(state, state.turn)[2].view(bool)).tolist()
    return moves


class OpenPlay(Minimax):
    """The play of the cards from a full state, for one seat's score."""

    def __init__(self, game: Game, state: State, seat: int, work: Work) -> None:
        needed = min(work.left, 1 << 8 + int(state.cards_left.sum()) // 2)
        super().__init__(game, state.row, seat, min(1 << needed.bit_length() + 1, MOST_ENTRIES))
        self.game, self.work = game, work

    def _try(self, move: int, goal: int, positions: int) -> int:
        if (work := self.work).left <= 0:
            raise TooHard(f"the solver stops at its limit of {work.limit:,} positions")
        self.task["work"] = allowed = min(positions, work.left)
        bound = self.reach(move, goal)
        work.left -= allowed - int(self.task["work"])
        work.show(1 - max(work.left, 0) / work.limit)
        return bound

    def test(self, move: int, goal: int) -> int:
        """As `reach`. Each slice of work starts again, and finds the earlier ones in the table."""
        while (bound := self._try(move, goal, SLICE)) == UNDECIDED:
            pass
        return bound

    def score(self, move: int = NONE) -> int:
        low, high, goal = -ENDLESS, ENDLESS, 1
        while low < high:
            bound = self.test(move, goal)
            low, high, goal = (bound, high, bound + 1) if bound >= goal else (low, bound, bound)
        return low

    def best_move(self, state: State, score: int) -> int:
        """One that keeps the `score` of a state on the line: the longest that is quick to prove."""
        self.root[:], ours = state.row, bool(self.task["side"] >> state.turn & 1)
        moves, goal, positions = legal_moves(self.game, state), score + (not ours), 64
        moves.sort(key=lambda move: -self.tables.moves[move]["count"])
        while len(moves) > 1:
            for move in moves.copy():
                if (bound := self._try(move, goal, positions)) != UNDECIDED:
                    if (bound >= goal) == ours:
                        return move
                    moves.remove(move)
            positions = min(8 * positions, SLICE)
        return moves[0]

    def line(self, state: State, score: int) -> list[int]:
        state, line = state.copy(), []
        while state.phase != OVER:
            line.append(self.best_move(state, score))
            self.game.play(state, line[-1])
        return line


class _Calls:
    """Before the play, the sides may be open, so each seat takes its own best score.

    The calls only pick the landlord and multiply the scores, so few plays need solving.
    """

    def __init__(self, game: Game, work: Work) -> None:
        self.game, self.work, self.lines = game, work, dict[bytes, list[int]]()

    def ends(self, state: State) -> dict[int, State]:
        """After each move."""
        ends = {move: state.copy() for move in legal_moves(self.game, state)}
        for move, after in ends.items():
            self.game.play(after, move)
            ends[move] = self.end(after)
        return ends

    def end(self, state: State) -> State:
        if state.phase == OVER:
            return state
        if not is_in_play(state):
            return max(self.ends(state).values(), key=lambda end: int(end.score[state.turn]))
        if (hands := state.hand.tobytes()) not in self.lines:
            play = OpenPlay(self.game, state, state.turn, self.work)
            self.lines[hands] = play.line(state, play.score())
        self.game.replay(state, np.r_[self.game.moves_of(state), self.lines[hands]])
        return state


def best_move(game: Game, state: State, limit: int = LIMIT) -> int:
    """For the seat on turn. It takes less work than `solve_state`."""
    if not is_in_play(state):
        return int(game.moves_of(_Calls(game, Work(limit)).end(state))[state.steps])
    play = OpenPlay(game, state, state.turn, Work(limit))
    return play.best_move(state, play.score())


def solve_state(
    game: Game, state: State, limit: int = LIMIT, show: Callable[[float], object] = float
) -> dict[str, Any]:
    """What `kkota.solve` gives."""
    if state.phase == OVER:
        raise BadInput("the deal is over: to solve it from an earlier point, leave out some moves")
    seat, work = state.turn, Work(limit, show)
    if is_in_play(state):
        play = OpenPlay(game, state, seat, work)
        line = play.line(state, points := play.score())
        play.root[:] = state.row
        try:
            winning = [m for m in legal_moves(game, state) if points > 0 and play.test(m, 1) > 0]
        except TooHard as error:
            found = f"seat {seat} scores {points:+d} with {game.action_name(line[0])}"
            raise TooHard(f"{found}, but before it has tried every other move, {error}") from None
    else:
        ends = _Calls(game, work).ends(state)
        winning = [move for move, end in ends.items() if end.score[seat] > 0]
        end = max(ends.values(), key=lambda end: int(end.score[seat]))
        points, line = int(end.score[seat]), game.moves_of(end)[state.steps :].tolist()
    names = [list(map(game.action_name, moves)) for moves in (winning, line)]
    return {"winning": names[0], "move": names[1][0], "points": points, "line": names[1]}
