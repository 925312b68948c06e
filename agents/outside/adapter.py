"""Anyone's agent as a `Player`: one instance a seat, Views in, checked moves out."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from agents.outside.checking import Misplay
from agents.player import Player, Seed
from envs import BadInput, Decisions, View
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception
from envs.kernels.arrays import Int64Array


class _TooSlow(BaseException):
    pass


def _within(seconds: float, call: Callable[[], Any]) -> Any:
    """A thread, not an alarm signal, so that it works on Windows and off the main thread."""
    outcome: list[tuple[Any, BaseException | None]] = []

    def run() -> None:
        try:
            outcome.append((call(), None))
        except BaseException as error:
            outcome.append((None, error))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome:
        stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
        stop(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_TooSlow))
        raise _TooSlow
    result, error = outcome[0]
    if error is not None:
        raise error
    return result


class OutsideAgent(Player):
    """`make` gives the agent of a seat."""

    def __init__(self, make: Callable[[], Any], move_seconds: float | None = None) -> None:
        self.make, self.move_seconds = make, move_seconds
        self.renews = True
        self._instances: dict[int, Any] = {}
        super().__init__()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_instances": {}}

    def reseed(self, seed: Seed) -> None:
        """New instances, so that no result depends on what a worker played before."""
        if self.renews:
            self._instances = {}

    def instance(self, seat: int) -> Any:
        if seat not in self._instances:
            self._instances[seat] = self.make()
        return self._instances[seat]

    def choose(self, decisions: Decisions) -> Int64Array:
        views, seats, deals = decisions.views(), decisions.seats, decisions.deals.tolist()
        moves = np.empty(len(views), np.int64)
        for seat in np.unique(seats).tolist():
            agent, rows = self.instance(seat), np.flatnonzero(seats == seat).tolist()
            # A time limit is for each move, so under one a batch holds one view.
            together = hasattr(agent, "act_batch") and self.move_seconds is None
            for group in [rows] if together else [[row] for row in rows]:
                answers = self._ask(agent, [views[r] for r in group], [deals[r] for r in group])
                for row, answer in zip(group, answers, strict=True):
                    moves[row] = _checked(decisions, row, views[row], answer)
        return moves

    def _ask(self, agent: Any, views: list[View], deals: list[int]) -> Sequence[Any]:
        def call() -> list[Any]:
            if hasattr(agent, "act_batch"):
                return list(agent.act_batch(list(views)))
            return [agent.act(views[0])]

        try:
            answers = call() if self.move_seconds is None else _within(self.move_seconds, call)
        except _TooSlow:
            cause = f"took more than {self.move_seconds:g} seconds over a move"
            raise Misplay(cause, deals[0]) from None
        except (Exception, SystemExit) as error:
            if len(views) > 1:  # find the view that it fails on
                for view, deal in zip(views, deals, strict=True):
                    self._ask(agent, [view], [deal])
            raise Misplay(f"raised {describe_exception(error)}", deals[0]) from error
        if len(answers) != len(views):
            raise Misplay(f"gave {len(answers)} moves for {len(views)} views", deals[0])
        return answers


def _checked(decisions: Decisions, row: int, view: View, answer: Any) -> int:
    game = decisions.game
    try:
        move = game.to_action(answer)
        if not view.action_mask[move]:
            raise game.illegal(decisions.own_copies[row], move)
    except BadInput as error:
        cause = f"chose the illegal move {brief(answer)} ({error})"
        raise Misplay(cause, int(decisions.deals[row])) from None
    return move
