"""Checking any player's moves, and naming it when it fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from agents.player import Player
from envs import BadInput, Decisions
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception
from envs.native.arrays import Int64Array


class Misplay(BadInput):
    """An agent gave no legal move in the batch's deal `deal`, or failed in no one deal."""

    def __init__(self, cause: str, deal: int | None) -> None:
        super().__init__(cause)
        self.deal = deal

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Misplay, (str(self), self.deal)


def _illegal(moves: Any, decisions: Decisions, row: int) -> Misplay:
    cause = f"chose the illegal action {brief(moves.tolist()[row])}"
    return Misplay(cause, int(decisions.deals[row]))


def action_ids(answer: Any, decisions: Decisions) -> Int64Array:
    moves = np.asarray(answer).reshape(len(decisions))
    ids = moves.astype(np.int64)
    if moves.dtype.kind not in "iu" and (ids != moves).any():
        raise _illegal(moves, decisions, int((ids != moves).argmax()))
    return ids


@contextmanager
def blamed(deal: int | None) -> Iterator[None]:
    """Whatever a player raises is its misplay."""
    try:
        yield
    except Misplay:
        raise
    except Exception as error:
        raise Misplay(f"raised {describe_exception(error)}", deal) from error


def checked_choice(player: Player, decisions: Decisions) -> Int64Array:
    """Anyone may subclass `Player`, so its moves are checked too."""
    with blamed(int(decisions.deals[0]) if decisions else None):
        moves = action_ids(player.choose(decisions), decisions)
    if (row := decisions.first_illegal(moves)) is not None:
        raise _illegal(moves, decisions, row)
    return moves


def plain_value(answer: Any) -> dict[str, float] | None:
    """A class that is older than the method `value` may mean something else by that name."""
    is_value = isinstance(answer, dict) and answer.keys() >= {"points", "win"}
    return {key: float(answer[key]) for key in ("points", "win")} if is_value else None


@contextmanager
def named(name: str) -> Iterator[None]:
    """`blamed`, with an error that names the agent."""
    try:
        with blamed(None):
            yield
    except Misplay as error:
        raise Misplay(f"{name} {error}", error.deal) from error.__cause__


def choice_of(name: str, player: Player, decisions: Decisions) -> Int64Array:
    with named(name):
        return checked_choice(player, decisions)
