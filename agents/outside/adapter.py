"""Anyone's agent as a `Player`: one instance a seat, Views in, checked moves out."""

import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from agents.outside.checking import Misplay, action_ids
from agents.player import Player, Seed, way_to_ask
from envs import BadInput, Decisions, View
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception
from envs.native.arrays import Int64Array

ALL_SEATS = -1


class _TooSlow(BaseException):
    pass


def _ring(*_: object) -> None:
    raise _TooSlow


def too_slow(seconds: float) -> str:
    return f"took more than {seconds:g} second{'s' * (seconds != 1)} over a move"


class OutsideAgent(Player):
    """`make` gives the agent of a seat. A `Player` takes all its seats, and keeps its arrays."""

    renews = True
    singly = False  # whether each batch holds one decision

    def __init__(self, make: Callable[[], Any], move_seconds: float | None = None) -> None:
        self.make, self.move_seconds, self.singly = make, move_seconds, move_seconds is not None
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

    def unseen_rules(self, rules: Mapping[str, Any]) -> dict[str, Any]:
        agent = self.instance(0)
        return agent.unseen_rules(rules) if isinstance(agent, Player) else {}

    def instance(self, seat: int) -> Any:
        if seat not in self._instances and ALL_SEATS not in self._instances:
            agent = self.make()
            if isinstance(agent, Player):
                agent.reseed(self._seed)
            self._instances[ALL_SEATS if isinstance(agent, Player) else seat] = agent
        return self._instances.get(ALL_SEATS, self._instances.get(seat))

    def choose(self, decisions: Decisions) -> Int64Array:
        shared = self._instances.get(ALL_SEATS) or self.instance(int(decisions.seats[0]))
        if isinstance(shared, Player) and way_to_ask(shared) == "choose":
            if not self.singly or shared.move_seconds:
                return self._on_arrays(shared, decisions)
            each = (decisions[row] for row in range(len(decisions)))
            return np.concatenate([self._on_arrays(shared, one) for one in each])
        seats, deals = decisions.seats, decisions.deals.tolist()
        agents = {seat: self.instance(seat) for seat in np.unique(seats).tolist()}
        views, moves = decisions.views(), np.empty(len(deals), np.int64)
        for seat, agent in agents.items():
            rows = np.flatnonzero(seats == seat).tolist()
            together = way_to_ask(agent) == "act_batch" and not self.singly
            for group in [rows] if together else [[row] for row in rows]:
                answers = self._ask(agent, [views[r] for r in group], [deals[r] for r in group])
                for row, answer in zip(group, answers, strict=True):
                    moves[row] = checked_move(decisions, row, views[row], answer)
        return moves

    def _on_arrays(self, player: Player, decisions: Decisions) -> Int64Array:
        def call() -> Int64Array:
            return action_ids(player.choose(decisions), decisions)

        if player.move_seconds:  # it keeps a limit of its own
            return call()
        deals = decisions.deals.tolist()
        return self._called(call, deals, lambda row: self._on_arrays(player, decisions[row]))

    def _ask(self, agent: Any, views: list[View], deals: list[int]) -> Sequence[Any]:
        def call() -> list[Any]:
            if way_to_ask(agent) == "act_batch":
                return list(agent.act_batch(list(views)))
            return [agent.act(views[0])]

        answers = self._called(
            call, deals, lambda row: self._ask(agent, [views[row]], [deals[row]])
        )
        if len(answers) != len(views):
            raise Misplay(f"gave {len(answers)} moves for {len(views)} views", deals[0])
        return answers

    def _called(
        self, call: Callable[[], Any], deals: list[int], alone: Callable[[int], Any]
    ) -> Any:
        try:
            return self.timed(call, deals)
        except Misplay:
            raise
        except (Exception, SystemExit) as error:
            for row in range(len(deals)) if len(deals) > 1 else ():  # find the one that it fails on
                alone(row)
            raise Misplay(f"raised {describe_exception(error)}", deals[0]) from error

    def timed(self, call: Callable[[], Any], deals: list[int]) -> Any:
        """Where no alarm can end the call, it fails once it has ended."""
        if (seconds := self.move_seconds) is None:
            return call()
        rings = (
            hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
        )
        earlier, started = rings and signal.signal(signal.SIGALRM, _ring), time.monotonic()
        try:
            if rings:
                signal.setitimer(signal.ITIMER_REAL, seconds)
            answer = call()
            if time.monotonic() - started <= seconds:
                return answer
        except _TooSlow:
            pass
        finally:
            if rings:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.signal(signal.SIGALRM, earlier)
        raise Misplay(too_slow(seconds), deals[0])


def checked_move(decisions: Decisions, row: int, view: View, answer: Any) -> int:
    game, is_list = decisions.game, isinstance(answer, list | tuple) and len(answer) > 0
    is_cards = is_list and all(isinstance(card, str) for card in answer)
    try:
        move = game.to_action(" ".join(answer) if is_cards else answer)
        if not view.action_mask[move]:
            raise game.illegal(game.state_class(decisions[row].information_states[0]), move)
    except BadInput as error:
        cause = f"chose the illegal move {brief(answer)} ({error})"
        raise Misplay(cause, int(decisions.deals[row])) from None
    return move
