"""Anyone's agent as a `Player`: one instance a seat, Views in, checked moves out."""

import ctypes
import os
import random
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from agents import names, user_classes
from agents.loading import check_game, digest_of, load, names_class
from agents.player import Moves, Player, Seed
from envs import BadInput, Decisions, Game, View
from envs.errors import brief


class Misplay(BadInput):
    """An agent gave no legal move in the batch's deal `deal`."""

    def __init__(self, cause: str, deal: int) -> None:
        super().__init__(cause)
        self.deal = deal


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


@contextmanager
def seeded_globals(seed: np.random.SeedSequence) -> Iterator[None]:
    """Seed the global generators that outside agents draw from, and put them back after."""
    torch = sys.modules.get("torch")
    saved = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    number = int(seed.generate_state(1)[0])
    random.seed(number)
    np.random.seed(number)
    if torch:
        torch.default_generator.manual_seed(number)
    try:
        yield
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])
        if torch:
            torch.set_rng_state(saved[2])


class OutsideAgent(Player):
    """`source` is the name of a class, or an object that then plays every seat."""

    def __init__(self, source: Any, move_seconds: float | None = None) -> None:
        self.source, self.move_seconds = source, move_seconds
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
            self._instances[seat] = (
                load(self.source) if isinstance(self.source, str) else self.source
            )
        return self._instances[seat]

    def choose(self, decisions: Decisions) -> Moves:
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
            raise Misplay(f"raised {user_classes.describe_exception(error)}", deals[0]) from error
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


def checked_choice(player: Player, decisions: Decisions) -> Moves:
    """Anyone may subclass `Player`, so its moves are checked too."""
    try:
        moves = np.asarray(player.choose(decisions)).reshape(len(decisions))
        rows = decisions.rows
        legal = np.bincount(rows, decisions.moves == moves[rows])
    except Misplay:
        raise
    except Exception as error:
        cause = f"raised {user_classes.describe_exception(error)}"
        raise Misplay(cause, int(decisions.deals[0])) from error
    if not legal.all():
        row = legal.argmin()
        raise Misplay(f"chose the illegal action {moves[row]}", int(decisions.deals[row]))
    return moves.astype(np.int64)


def choice_of(name: str, player: Player, decisions: Decisions) -> Moves:
    """`checked_choice`, with an error that names the agent."""
    try:
        return checked_choice(player, decisions)
    except Misplay as error:
        raise Misplay(f"{name} {error}", error.deal) from error.__cause__


def as_player(source: Any, game: Game, move_seconds: float | None = None) -> Player:
    """A name or an object, checked and ready to play `game` in a batch."""
    if isinstance(source, str | os.PathLike):
        source = os.fspath(source)
        agent, name = load(source, game.name), names.parse(source).name
        if not names_class(name):
            assert isinstance(agent, Player)
            return agent
        player = OutsideAgent(source, move_seconds)
        file = user_classes.find_class(name)[1]
        player.digest = digest_of(file) if file and file.is_file() else None
        return player
    if isinstance(source, type) or not callable(getattr(source, "act", None)):
        raise BadInput(f"{brief(source)} is neither an agent's name nor an object with act(view)")
    check_game(source, type(source).__name__, game)
    ours = isinstance(source, Player) and type(source).act is Player.act
    return source if ours else OutsideAgent(source, move_seconds)


def seat_opponents(sources: Sequence[Any], game: Game, rules: Mapping[str, Any]) -> list[Player]:
    """A player for each other seat, in the order of play. One source may take them all."""
    others = game.seats - 1
    if len(sources) not in (1, others):
        raise BadInput(f"name one opponent, or {others}: one for each other seat, in order of play")
    players = [as_player(source, game) for source in sources]
    for player in players:
        player.check_rules(rules)
    return players * (others // len(players))
