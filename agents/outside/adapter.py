"""Anyone's agent as a `Player`: one instance a seat, Views in, checked moves out."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from agents.outside.checking import Misplay
from agents.outside.scopes import Scope
from agents.outside.time_limit import TooSlow, within
from agents.player import Player, Seed, way_to_ask
from envs import BadInput, Decisions, View
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception
from envs.native.arrays import Int64Array

ALL_SEATS = -1


class OutsideAgent(Player):
    """`make` gives the agent of a seat. A `Player` takes all its seats, and keeps its arrays."""

    def __init__(
        self, make: Callable[[], Any], move_seconds: float | None = None, scope: Scope | None = None
    ) -> None:
        self.make, self.move_seconds, self.scope = make, move_seconds, scope
        self.renews = True
        self._instances: dict[int, Any] = {}
        super().__init__()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_instances": {}}

    def reseed(self, seed: Seed) -> None:
        """New instances, so that no result depends on what a worker played before."""
        self._seed = seed
        if self.renews:
            self._instances = {}
        if isinstance(shared := self._instances.get(ALL_SEATS), Player):
            shared.reseed(seed)

    def check_rules(self, rules: Mapping[str, Any]) -> None:
        if isinstance(agent := self.instance(0), Player):
            agent.check_rules(rules)

    def instance(self, seat: int) -> Any:
        if seat not in self._instances and ALL_SEATS not in self._instances:
            agent = self.make()
            if isinstance(agent, Player):
                agent.reseed(self._seed)
            self._instances[ALL_SEATS if isinstance(agent, Player) else seat] = agent
        return self._instances.get(ALL_SEATS, self._instances.get(seat))

    def running(self) -> AbstractContextManager[None]:
        return self.scope.entered() if self.scope else nullcontext()

    def choose(self, decisions: Decisions) -> Int64Array:
        seats, deals = decisions.seats, decisions.deals.tolist()
        agents = {seat: self.instance(seat) for seat in np.unique(seats).tolist()}
        shared = self._instances.get(ALL_SEATS)
        with self.running():
            if shared and way_to_ask(shared) == "choose" and self.move_seconds is None:
                return np.asarray(shared.choose(decisions))
            views, moves = decisions.views(), np.empty(len(deals), np.int64)
            for seat, agent in agents.items():
                rows = np.flatnonzero(seats == seat).tolist()
                # A time limit is for each move, so under one a batch holds one view.
                together = way_to_ask(agent) == "act_batch" and self.move_seconds is None
                for group in [rows] if together else [[row] for row in rows]:
                    answers = self._ask(agent, [views[r] for r in group], [deals[r] for r in group])
                    for row, answer in zip(group, answers, strict=True):
                        moves[row] = checked_move(decisions, row, views[row], answer)
        return moves

    def _ask(self, agent: Any, views: list[View], deals: list[int]) -> Sequence[Any]:
        def call() -> list[Any]:
            if way_to_ask(agent) == "act_batch":
                return list(agent.act_batch(list(views)))
            return [agent.act(views[0])]

        try:
            answers = within(self.move_seconds, call)
        except TooSlow:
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


def checked_move(decisions: Decisions, row: int, view: View, answer: Any) -> int:
    game = decisions.game
    try:
        move = game.to_action(answer)
        if not view.action_mask[move]:
            raise game.illegal(game.state_class(decisions[row].information_states[0]), move)
    except BadInput as error:
        cause = f"chose the illegal move {brief(answer)} ({error})"
        raise Misplay(cause, int(decisions.deals[row])) from None
    return move
