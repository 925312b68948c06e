"""Playing a fixed chunk of deals between two agents, in every seating."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from agents.outside.checking import Misplay, blamed, checked_choice
from agents.outside.ledger import answering_for
from agents.outside.seeding import seeded
from agents.player import Player
from envs import BadInput, Batch, Decisions, Game, States
from envs.engine.state import PASS
from envs.native.arrays import BoolArray, Float64Array, Int8Array, Int16Array, Int64Array
from kkota.arena.deal_sets import DealSet
from kkota.arena.replaying import Sample
from kkota.arena.schedule import CHUNK, Span

TOURNAMENT_STREAM = 2  # keeps a tournament's deals apart from a run's with the same seed
SEATINGS = ("sides", "solo")
WIDEST_KEPT = 5
PROBED_DEALS = 64  # enough to show that a shuffle moves the sides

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
        rows = []
        for chunk in range(span.first // CHUNK, -(-span.end // CHUNK)):
            start, seeds = chunk * CHUNK, self._seeds(chunk)
            batch = Batch(self.game, min(CHUNK, span.end - start), seeds, False, [self.rules])
            rows.append(batch.states[max(0, span.first - start) :])
        return Batch.from_states(States(batch.game, np.concatenate(rows)))

    def seats_keep_sides(self) -> bool:
        """Whether the same seats are partners in every deal, as they must be to share a series."""
        deals = len(self.deal_set.setups) if self.deal_set else PROBED_DEALS
        sides = self.deal(Span(0, deals)).states_of().sides
        return self.game.deals_sides(self.rules) and bool((sides == sides[0]).all())

    def _seeds(self, *key: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.stream, *key))


def default_seating(game: Game, rules: Mapping[str, Any]) -> str:
    return "sides" if game.deals_sides(rules) else "solo"


def play_out(
    batch: Batch, players: Sequence[Player], seeds: np.random.SeedSequence, watch: Watcher
) -> None:
    with seeded(players, seeds):
        _finish(batch, players, watch)


def _finish(batch: Batch, players: Sequence[Player], watch: Watcher) -> None:
    """All controllers choose before any moves, so that swapping two leaves each batch as it was."""
    while len(batch.waiting()):
        deals, moves = [], []
        for controller, player in enumerate(players):
            if decisions := batch.pending(controller):
                deals.append(decisions.deals)
                with turn_of(batch, controller):
                    moves.append(checked_choice(player, decisions))
                watch(batch, controller, decisions, moves[-1])
        batch.step_unchecked(np.concatenate(moves), np.concatenate(deals))


def _finish_place(batch: Batch, players: Sequence[Player], place: int, watch: Watcher) -> None:
    """One deal of a series, at each table."""
    for controller, player in enumerate(players if place == 0 else ()):
        with turn_of(batch, controller):
            player.start_tables(len(batch))
    _finish(batch, players, watch)
    for controller, player in enumerate(players):
        with turn_of(batch, controller):
            player.end_deals(batch.seen_by(*np.nonzero(batch.controllers == controller)))


@contextmanager
def turn_of(batch: Batch, controller: int) -> Iterator[None]:
    """What goes wrong in it is that controller's failure."""
    try:
        with answering_for(controller), blamed(None):
            yield
    except Misplay as error:
        deal = error.deal
        record = None if deal is None else batch.record(deal) | {"seat": batch.view(deal).seat}
        raise AgentFailure(str(error), controller, record) from error.__cause__


def _seatings(seating: str, sides: BoolArray) -> tuple[Int64Array, Int64Array]:
    """By deal, game and seat: who has the seat (0 is A), and its score's weight for A."""
    alone = np.eye(sides.shape[1], dtype=int) + np.zeros((len(sides), 1, 1), int)
    held = np.stack([sides, ~sides], 1).astype(int)
    if seating == "sides":
        return 1 - held, held
    if seating == "solo":
        return np.hstack([1 - alone, alone]), np.hstack([alone, -alone])
    if seating == "guest":  # this and the next are the lab's
        return 1 - alone, alone
    pair = held[:, [1, 1]]  # A and B in both orders, against a third agent
    return np.where(pair, (pair.cumsum(2) + np.c_[[1, 0]]) % 2, 2), pair


def games_a_deal(game: Game, seating: str) -> int:
    return _seatings(seating, np.zeros((1, game.seats), bool))[0].shape[1]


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
    """Without a series, each seating is a batch. With one, each of its places is, with a table for
    each series and seating."""
    game, dealt = conditions.game, conditions.deal(span).states_of()
    controllers, weights = _seatings(seating, dealt.sides)
    deals, games, seats = shape = controllers.shape
    states, seated = dealt.repeat(games), controllers.reshape(-1, seats)
    numbers = np.arange(len(states)).reshape(-1, span.series or 1, games)
    batches, made = [], np.zeros((len(states), seats, len(game.phases), 2), np.int16)

    def started(rows: Int64Array) -> Batch:
        batches.append((rows, batch := Batch.from_states(states[rows])))
        batch.controllers[:] = seated[rows]
        return batch

    def count(_: Batch, __: int, asked: Decisions, moves: Int64Array) -> None:
        made[batches[-1][0][asked.deals], asked.seats, asked.phases, (moves != PASS) * 1] += 1

    if span.series:
        with seeded(players, conditions.seeds(span, 0)):
            for place in range(span.series):
                _finish_place(started(numbers[:, place].ravel()), players, place, count)
    else:
        for number, rows in enumerate(numbers[:, 0].T):
            play_out(started(rows), players, conditions.seeds(span, number), count)
    if sample:
        (sample.take_series if span.series else sample.take)([batch for _, batch in batches])
    for rows, batch in batches:
        states.rows[rows] = batch.states
    ends, scores = Batch.from_states(states), states.scores.reshape(shape)

    def records(deal: int) -> list[dict[str, Any]]:
        return [
            ends.record(deal * games + number) | {"players": players, "deal": span.first + deal}
            for number, players in enumerate(controllers[deal].tolist())
        ]

    points = points_of(results := (scores * weights).sum(2))[0]
    widest = np.argsort(-np.abs(points), kind="stable")[:WIDEST_KEPT].tolist()
    return MatchChunk(
        results=results,
        scores=scores.astype(np.int32),
        controllers=controllers.astype(np.int8),
        roles=game.role_indices(states.rows).reshape(shape).astype(np.int8),
        asked=made.sum(3, np.int16).reshape(*shape, -1),
        acted=made[..., 1].reshape(*shape, -1),
        widest=as_bytes([{"points": points[d], "games": records(d)} for d in widest if points[d]]),
        games=as_bytes([r for deal in range(deals) for r in records(deal)] if save_deals else []),
    )
