"""Playing a fixed chunk of deals between two agents, in every seating."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from agents.outside.checking import Misplay, checked_choice
from agents.outside.ledger import answering_for
from agents.outside.seeding import seeded
from agents.player import Player
from envs import BadInput, Batch, Decisions, Game
from envs.engine.state import PASS
from envs.native.arrays import (
    BoolArray,
    Float64Array,
    Int8Array,
    Int16Array,
    Int64Array,
    NumberArray,
)
from kkota.arena.deal_sets import DealSet
from kkota.arena.replaying import Sample
from kkota.arena.schedule import CHUNK, Span

TOURNAMENT_STREAM = 2  # keeps a tournament's deals apart from a run's with the same seed
SEATINGS = ("sides", "solo")
WIDEST_KEPT = 5

JsonLines = npt.NDArray[np.uint8]
Watcher = Callable[[Batch, int, Decisions, Int64Array], None]  # the controller, and what it chose


class AgentFailure(BadInput):
    """An agent raised, ran out of time or moved illegally. `record` is the deal up to there."""

    def __init__(self, message: str, controller: int, record: dict[str, Any] | None) -> None:
        super().__init__(message)
        self.controller, self.record = controller, record

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return AgentFailure, (str(self), self.controller, self.record)


@dataclass(frozen=True)
class MatchChunk:
    """A match's chunk of deals. Arrays are by deal, then game, then seat, then phase."""

    results: Int64Array  # A's
    scores: npt.NDArray[np.int32]
    controllers: Int8Array
    roles: Int8Array
    asked: Int16Array  # real choices
    acted: Int16Array  # those that were not a pass
    widest: JsonLines  # the deals with the most points either way
    games: JsonLines  # every game, if they are to be saved


class Conditions(NamedTuple):
    game: Game
    rules: Mapping[str, Any]
    seed: int
    stream: int = TOURNAMENT_STREAM
    deal_set: DealSet | None = None  # in place of random deals

    def seeds(self, span: Span, *key: int) -> np.random.SeedSequence:
        """For the agents."""
        chunk, offset = divmod(span.first, CHUNK)
        return self._seeds(chunk, *key, *[offset] * bool(offset))

    def deal(self, span: Span) -> Batch:
        if self.deal_set:
            return self.deal_set.batch(self.game, span.first, span.end)
        chunk, offset = divmod(span.first, CHUNK)
        batch = Batch(self.game, offset + span.deals, self._seeds(chunk), False, [self.rules])
        return Batch.from_states(batch.states_of()[offset:]) if offset else batch

    def _seeds(self, *key: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.stream, *key))


def default_seating(game: Game, rules: Mapping[str, Any]) -> str:
    return "sides" if game.deals_sides(rules) else "solo"


def play_out(
    batch: Batch, players: Sequence[Player], seeds: np.random.SeedSequence, watch: Watcher
) -> None:
    """All controllers choose before any moves, so that swapping two leaves each batch as it was."""
    with seeded(players, seeds):
        while len(batch.waiting()):
            deals, moves = [], []
            for controller, player in enumerate(players):
                if decisions := batch.pending(controller):
                    deals.append(decisions.deals)
                    moves.append(_ask(batch, player, controller, decisions))
                    watch(batch, controller, decisions, moves[-1])
            batch.step_unchecked(np.concatenate(moves), np.concatenate(deals))


def failure_of(batch: Batch, controller: int, error: Misplay) -> AgentFailure:
    if error.deal is None:
        return AgentFailure(str(error), controller, None)
    record = batch.record(error.deal) | {"seat": batch.view(error.deal).seat}
    return AgentFailure(str(error), controller, record)


def _ask(batch: Batch, player: Player, controller: int, decisions: Decisions) -> Int64Array:
    try:
        with answering_for(controller):
            return checked_choice(player, decisions)
    except Misplay as error:
        raise failure_of(batch, controller, error) from error.__cause__


def _seatings(
    game: Game, seating: str, sides: BoolArray
) -> Iterator[tuple[BoolArray, NumberArray]]:
    """For each game of a deal: who has each seat (0 is A), and each score's weight for A."""
    if seating == "sides":
        for held in (sides, ~sides):
            yield ~held, held
    else:
        for sign in (1, -1):
            for seat in range(game.seats):
                alone = np.broadcast_to(np.arange(game.seats) == seat, sides.shape)
                yield ~alone if sign > 0 else alone, sign * alone


def points_of(results: Int64Array) -> tuple[Float64Array, Float64Array]:
    """A's points and win rate for each deal, from its result in each game of the deal."""
    return results.mean(1), (np.sign(results).mean(1) + 1) / 2


def as_bytes(records: Sequence[Any]) -> JsonLines:
    lines = "".join(json.dumps(record) + "\n" for record in records)
    return np.frombuffer(lines.encode(), np.uint8)


def from_bytes(array: JsonLines) -> list[Any]:
    return [json.loads(line) for line in array.tobytes().splitlines()]


def with_names(games: Iterable[dict[str, Any]], names: Sequence[str]) -> list[dict[str, Any]]:
    """A chunk holds controllers, since a name can change as a tournament is extended."""
    return [game | {"players": [names[c] for c in game["players"]]} for game in games]


def play_chunk(
    conditions: Conditions,
    seating: str,
    players: Sequence[Player],
    span: Span,
    save_deals: bool = False,
    sample: Sample | None = None,
) -> MatchChunk:
    game, deals, phases = conditions.game, span.deals, len(conditions.game.phases)
    sides = game.sides(conditions.deal(span).states)
    batches, results, counts = [], [], []
    for number, (controllers, weights) in enumerate(_seatings(game, seating, sides)):
        batch = conditions.deal(span)
        batch.controllers[:] = controllers
        cells = [np.zeros(0, np.int64)]  # of each choice: its deal, seat and phase, and if no pass

        def count(_: Batch, __: int, asked: Decisions, moves: Int64Array, to: Any = cells) -> None:
            to.append(
                2 * ((asked.deals * game.seats + asked.seats) * phases + asked.phases)
                + (moves != PASS)
            )

        play_out(batch, players, conditions.seeds(span, number), count)
        batches.append(batch)
        results.append((batch.scores * weights).sum(1))
        by_cell = np.bincount(np.concatenate(cells), minlength=2 * deals * game.seats * phases)
        made = by_cell.astype(np.int16).reshape(deals, game.seats, phases, 2)
        counts.append((made.sum(3, np.int16), made[..., 1]))

    if sample:
        sample.take(batches)

    def records(deal: int) -> list[dict[str, Any]]:
        return [
            batch.record(deal)
            | {"players": batch.controllers[deal].tolist(), "deal": span.first + deal}
            for batch in batches
        ]

    points = points_of(np.stack(results, 1))[0]
    widest = np.argsort(-np.abs(points), kind="stable")[:WIDEST_KEPT].tolist()
    asked, acted = np.stack(counts, 2)
    return MatchChunk(
        results=np.stack(results, 1),
        scores=np.stack([batch.scores for batch in batches], 1).astype(np.int32),
        controllers=np.stack([batch.controllers for batch in batches], 1).astype(np.int8),
        roles=np.stack([game.role_indices(batch.states) for batch in batches], 1).astype(np.int8),
        asked=asked,
        acted=acted,
        widest=as_bytes([{"points": points[d], "games": records(d)} for d in widest if points[d]]),
        games=as_bytes([r for deal in range(deals) for r in records(deal)] if save_deals else []),
    )
