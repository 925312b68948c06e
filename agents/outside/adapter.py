"""Anyone's agent as a `Player`: one instance a seat, Views in, checked moves out."""

import copy
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from agents.outside.checking import Misplay, action_ids
from agents.player import Player, Seed, latest_defined, way_to_ask
from envs import BadInput, Decisions, View
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception
from envs.native.arrays import Int64Array

ALL_SEATS = -1
ONLY_TABLE = np.zeros(1, np.int64)


class _TooSlow(BaseException):
    pass


def _ring(*_: object) -> None:
    raise _TooSlow


def too_slow(seconds: float) -> str:
    return f"took more than {seconds:g} second{'s' * (seconds != 1)} over a move"


def keeps_tables(agent: object) -> bool:
    """Whether one instance can play at many tables: it has their numbers, and no hook of a seat."""
    hook = latest_defined(agent, "start_tables", "end_deals", "start_series", "end_deal")
    return way_to_ask(agent) == "choose" and hook in ("start_tables", "end_deals")


class OutsideAgent(Player):
    """`make` gives the agent of a seat. A `Player` takes all its seats, and keeps its arrays."""

    renews = True
    singly = False  # whether each batch holds one decision
    _seated: dict[tuple[int, int], Any] | None = None  # in a series, by table and seat

    def __init__(self, make: Callable[[], Any], move_seconds: float | None = None) -> None:
        self.make, self.move_seconds, self.singly = make, move_seconds, move_seconds is not None
        self._instances: dict[int, Any] = {}
        super().__init__()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_instances": {}, "_seated": None}

    def reseed(self, seed: Seed) -> None:
        """New instances, so that no result depends on what a worker played before."""
        super().reseed(seed)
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
        seats, deals = decisions.seats.tolist(), decisions.deals.tolist()
        if self._seated is not None:
            places = enumerate(zip(deals, seats, strict=True))
            groups = [(self._seated_at(*place), [row]) for row, place in places]
        elif way_to_ask(shared := self.instance(seats[0])) == "choose":
            if not self.singly or shared.move_seconds:
                return self._on_arrays(shared, decisions)
            each = (decisions[row] for row in range(len(decisions)))
            return np.concatenate([self._on_arrays(shared, one) for one in each])
        else:
            groups = []
            for seat in sorted(set(seats)):
                agent, rows = self.instance(seat), np.flatnonzero(decisions.seats == seat).tolist()
                together = way_to_ask(agent) == "act_batch" and not self.singly
                groups += [(agent, rows)] if together else [(agent, [row]) for row in rows]
        views, moves = decisions.views(), np.empty(len(deals), np.int64)
        for agent, rows in groups:
            answers = self._ask(agent, [views[r] for r in rows], [deals[r] for r in rows])
            for row, answer in zip(rows, answers, strict=True):
                moves[row] = checked_move(decisions, row, views[row], answer)
        return moves

    def start_tables(self, count: int) -> None:
        self._seated = None if keeps_tables(shared := self.instance(0)) else {}
        if self._seated is None:
            self._called(partial(shared.start_tables, count), [0])

    def end_deals(self, finished: Decisions) -> None:
        tables = finished.deals.tolist()
        if self._seated is None and tables:
            self._called(partial(self.instance(0).end_deals, finished), tables)
            return
        for row, (table, seat) in enumerate(zip(tables, finished.seats.tolist(), strict=True)):
            if isinstance(agent := self._seated_at(table, seat), Player):
                own = Decisions(finished.game, finished[row].information_states, ONLY_TABLE)
                self._called(partial(agent.end_deals, own), [table])
            if hasattr(agent, "end_deal"):
                self._called(partial(agent.end_deal, *finished[row].views()), [table])

    def _seated_at(self, table: int, seat: int) -> Any:
        """Each is new, so it knows no other seat or series, whatever its hooks do."""
        assert self._seated is not None
        if (table, seat) not in self._seated:
            agent = self.make()
            agent = _copy_of(agent) if agent is self.instance(0) else agent
            if isinstance(agent, Player):
                agent.reseed(int(self.random.integers(2**62)))
                self._called(partial(agent.start_tables, 1), [table])
            if hasattr(agent, "start_series"):
                self._called(agent.start_series, [table])
            self._seated[table, seat] = agent
        return self._seated[table, seat]

    def _on_arrays(self, player: Player, decisions: Decisions) -> Int64Array:
        def call() -> Int64Array:
            return action_ids(player.choose(decisions), decisions)

        if player.move_seconds:  # it keeps a limit of its own
            return call()
        deals = decisions.deals.tolist()
        return self._called(call, deals, lambda row: self._on_arrays(player, decisions[row]))

    def _ask(self, agent: Any, views: list[View], deals: list[int]) -> Sequence[Any]:
        def call() -> list[Any]:
            if (way := way_to_ask(agent)) == "choose":  # a seat's own, in a series
                return list(action_ids(agent.choose(own := agent.decisions_of(views)), own))
            return list(agent.act_batch(list(views))) if way == "act_batch" else [agent.act(*views)]

        answers = self._called(
            call, deals, lambda row: self._ask(agent, [views[row]], [deals[row]])
        )
        if len(answers) != len(views):
            raise Misplay(f"gave {len(answers)} moves for {len(views)} views", deals[0])
        return answers

    def _called(
        self, call: Callable[[], Any], deals: list[int], alone: Callable[[int], Any] | None = None
    ) -> Any:
        try:
            return self.timed(call, deals)
        except Misplay:
            raise
        except (Exception, SystemExit) as error:
            if alone and len(deals) > 1:
                for row in range(len(deals)):  # find the one that it fails on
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


def agent_at(player: Player, seat: int) -> Any:
    """What has the optional methods, such as `belief`."""
    return player.instance(seat) if isinstance(player, OutsideAgent) else player


def _copy_of(agent: object) -> Any:
    try:
        return copy.deepcopy(agent)
    except Exception as error:
        cause = f"cannot be copied for each seat of a series ({describe_exception(error)})"
        raise Misplay(f"{cause}: name its class, or give it a __deepcopy__", None) from error


def checked_move(decisions: Decisions, row: int, view: View, answer: Any) -> int:
    game, is_list = decisions.game, isinstance(answer, list | tuple) and len(answer) > 0
    try:
        is_cards = is_list and all(isinstance(card, str) for card in answer)  # numbers may be ids
        move = game.action_id(answer) if is_cards else game.to_action(answer)
        if not view.action_mask[move]:
            raise game.illegal(game.state_class(decisions[row].information_states[0]), move)
    except BadInput as error:
        cause = f"chose the illegal move {brief(answer)} ({error})"
        raise Misplay(cause, int(decisions.deals[row])) from None
    return move
