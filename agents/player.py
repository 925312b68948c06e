"""What an agent is: the protocol for anyone's, and the base class of ours."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
import numpy.typing as npt

from envs import BadInput, Decisions, Game, View, get_game
from envs.checks.errors import brief
from envs.engine.rng import checked_seed
from envs.native.arrays import FloatArray, Int64Array

Number = TypeVar("Number", bound=np.generic)
Seed = int | np.random.SeedSequence | None


@runtime_checkable
class Agent(Protocol):
    """All that an outside agent needs. It may add `act_batch`, `policy` and `belief`."""

    def act(self, view: View) -> str | int:
        """One of `view.legal_moves`, in notation or as an action id."""


class Player(ABC):
    """An agent that decides on a batch's arrays. `act` is a batch of one."""

    game: Game | None = None  # the only game that it plays, if there is one
    digest: str | None = None  # the SHA-256 of the files that it was loaded from
    seeded = False
    portable = False  # whether a copy in another process is surely the same agent
    move_seconds: float | None = None  # the time limit, for a player that can keep one

    def __init__(self, seed: Seed = None) -> None:
        self.reseed(seed)

    def reseed(self, seed: Seed) -> None:
        if seed is not None and not isinstance(seed, np.random.SeedSequence):
            seed = checked_seed(seed)
        self.random, self.seeded = np.random.default_rng(seed), seed is not None

    def check_rules(self, rules: Mapping[str, Any]) -> None:  # noqa: B027
        """Refuse rules under which it cannot play."""

    def unseen_rules(self, rules: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the rules that it never trained under."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Stop any process that it started. It may be asked again later."""

    def start_tables(self, count: int) -> None:  # noqa: B027
        """Forget all earlier deals. From now on, `decisions.deals` number so many tables."""

    def end_deals(self, finished: Decisions) -> None:  # noqa: B027
        """A row for each of its seats at each table: what that seat knows of the finished deal."""

    @abstractmethod
    def choose(self, decisions: Decisions) -> Int64Array:
        """An action id for each decision."""

    def act(self, view: View) -> str:
        """A move for one View, in notation."""
        overridden = type(self).act_batch is not Player.act_batch
        return (self.act_batch if overridden else self._act_on_arrays)([view])[0]

    def act_batch(self, views: Sequence[View]) -> list[str]:
        """A move for each View, in notation."""
        only_act = type(self).act_batch is Player.act_batch and way_to_ask(self) == "act"
        return list(map(self.act, views)) if only_act else self._act_on_arrays(views)

    def _act_on_arrays(self, views: Sequence[View]) -> list[str]:
        if not views:
            return []
        decisions = self.decisions_of(views)
        decisions.require_moves()
        return [decisions.game.action_name(move) for move in self.choose(decisions).tolist()]

    def decisions_of(self, views: Sequence[View]) -> Decisions:
        if not isinstance(views[0], View):
            raise BadInput(f"an agent acts on a View, not on {brief(views[0], 40)}")
        game = self.game or get_game(views[0].game)
        return Decisions.from_views(game.versions()[0], views)


def latest_defined(agent: object, *methods: str) -> str:
    """Of several methods for one job, the one that overrides the others; or else the first."""
    for holder in (agent, *type(agent).__mro__):
        own = getattr(holder, "__dict__", ())
        if found := [method for method in methods if method in own]:
            return found[0]
    return next((method for method in methods if hasattr(agent, method)), methods[-1])


def way_to_ask(agent: object) -> str:
    """`choose`, `act_batch` or `act`: whichever plays the agent as its class means it."""
    if not isinstance(agent, Player):
        return latest_defined(agent, "act_batch", "act")
    inherited = all(
        getattr(getattr(agent, method), "__func__", None) is getattr(Player, method)
        for method in ("act_batch", "act")
    )
    return "choose" if inherited else latest_defined(agent, "act_batch", "act")


def segment_argmax(logits: npt.NDArray[np.number], starts: Int64Array) -> Int64Array:
    """The index of the first highest logit in each ragged row."""
    highest = np.maximum.reduceat(logits, starts[:-1])
    tied = np.flatnonzero(logits == np.repeat(highest, np.diff(starts)))
    return tied[np.searchsorted(tied, starts[:-1])]


def segment_sample(
    logits: FloatArray, starts: Int64Array, random: np.random.Generator
) -> Int64Array:
    """An index in each ragged row, drawn from its softmax."""
    return segment_argmax(logits + random.gumbel(size=len(logits)), starts)


def segment_softmax(logits: FloatArray, starts: Int64Array) -> FloatArray:
    counts = np.diff(starts)
    weights = np.exp(logits - np.repeat(np.maximum.reduceat(logits, starts[:-1]), counts))
    return np.asarray(weights / np.repeat(np.add.reduceat(weights, starts[:-1]), counts))


def rotated(by_seat: npt.NDArray[Number], first_seats: Int64Array) -> npt.NDArray[Number]:
    """Each row, read round the table from its entry in `first_seats`."""
    seats = by_seat.shape[1]
    return np.take_along_axis(by_seat, (first_seats[:, None] + np.arange(seats)) % seats, 1)
