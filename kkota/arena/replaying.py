"""Whether an agent is still the one that played a chunk. Files cannot prove that, but moves can."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from agents.outside.checking import blamed, checked_choice
from agents.outside.seeding import seeded
from agents.player import Player
from envs import Batch, Decisions, Game, States
from envs.native.arrays import Int64Array
from envs.records.deals import state_of

GAMES = 32  # of a chunk
FEWEST_CHANGES = 5  # from the moves of play, where a near-tie or a rare whim may differ
CLEAR = 4  # standard errors


class Choices(NamedTuple):
    """An agent's real choices in a sample, and the moves that it made."""

    decisions: Decisions
    moves: Int64Array
    series: Sequence[tuple[Int64Array, Decisions]] = ()  # by place: its rows, and how it ended


@dataclass
class Sample:
    """Some whole games of a chunk, with each seat's controller as its `players`.

    Those of a series have their `table`, and come place by place.
    """

    game: Game
    size: int = GAMES
    records: list[dict[str, Any]] = field(default_factory=list)
    rows: list[Int64Array] = field(default_factory=list)

    def take(self, batches: Sequence[Batch]) -> None:
        for number, batch in enumerate(batches):
            share = self.size // len(batches)
            for deal in np.roll(np.flatnonzero(batch.over), -number * share)[:share].tolist():
                self._add(batch, deal)

    def take_series(self, places: Sequence[Batch]) -> None:
        """Whole ones, since a move may depend on all the deals before it."""
        count = min(len(places[0]), -(-self.size // len(places)))
        for batch in places:
            for table, deal in enumerate(np.linspace(0, len(batch) - 1, count, dtype=int).tolist()):
                self._add(batch, deal, table=table)

    def _add(self, batch: Batch, deal: int, **keys: int) -> None:
        self.rows += list(batch.states_of([deal]).rows)
        self.records += [batch.record(deal) | {"players": batch.controllers[deal].tolist(), **keys}]

    def to_array(self) -> Any:
        return np.frombuffer(json.dumps(self.records).encode(), np.uint8)

    @classmethod
    def from_array(cls, game: Game, array: Any) -> "Sample":
        records = json.loads(array.tobytes())
        loaded = [state_of({k: v for k, v in one.items() if k != "table"}) for one in records]
        if any(played not in game.versions()[: game.version + 1] for played, _ in loaded):
            return cls(game)
        return cls(game, len(records), records, [state.row for _, state in loaded])

    def choices_of(self, controller: int) -> Choices | None:
        if not self.rows:
            return None
        seats = np.array([record["players"] for record in self.records]) == controller
        ends = States(self.game, np.array(self.rows))
        states, games, moves = ends.choices(seats)
        decisions, series = Decisions.of_states(states), []
        if tables := self.records[-1].get("table", -1) + 1:
            decisions.deals, own = games % tables, np.nonzero(seats[:tables])
            for first in range(0, len(ends), tables):
                rows = np.flatnonzero((first <= games) & (games < first + tables))
                series.append((rows, Decisions.of_states(ends[first : first + tables], *own)))
        return Choices(decisions, moves, series) if len(moves) else None


def _asked(player: Player, choices: Choices, seed: int = 0) -> Int64Array:
    """Another seed takes single deals in the other order too, for an agent that seeds itself."""
    (decisions, moves, series), order = choices, slice(None, None, -1 if seed else 1)
    with seeded([player], np.random.SeedSequence(seed)), blamed(None):
        if not series:
            return checked_choice(player, decisions[order])[order]
        moves = moves.copy()
        player.start_tables(int(series[0][1].deals.max()) + 1)
        for rows, finished in series:
            if len(rows):
                moves[rows] = checked_choice(player, decisions[rows])
            player.end_deals(finished)
        return moves


def replies_of(player: Player, choices: Choices) -> Int64Array:
    """Two rows of answers to the sample, under a seed that can be given again."""
    first = _asked(player, choices)
    return np.stack([first, first if (first == choices.moves).all() else _asked(player, choices)])


def has_changed(player: Player, samples: Iterable[tuple[Choices, Int64Array]]) -> bool:
    """Each sample has the rows of `replies_of`, or else one row with the moves of play.

    An agent that repeats itself has changed if its moves have. One that draws from an unseeded
    generator has changed if its old and new answers differ clearly more than two of one age do.
    """
    excess, changes, is_noisy, witness = np.zeros((2, 2)), 0.0, False, None
    for choices, old in samples:
        first = _asked(player, choices)
        if (old == first).all():
            continue
        new = np.stack([first, _asked(player, choices, int(len(old) == 1))])
        across, within = (old[:, None] != new).mean((0, 1)), (new[0] != new[1], old[0] != old[-1])
        for sums, noise in zip(excess[: len(old)], within, strict=False):
            sums += (across - noise).sum(), np.square(across - noise).sum()
        changes += across.sum() / (1 if len(old) > 1 else FEWEST_CHANGES)
        is_noisy |= bool(np.any(within))
        witness = (choices, first) if not within[0].any() else None
    if not (
        np.any(excess[:, 0] > CLEAR * np.sqrt(excess[:, 1])) or (changes >= 1 and not is_noisy)
    ):
        return False
    player.close()  # it may draw its whims once in each process, and then its moves prove nothing
    return witness is None or bool((_asked(player, witness[0]) == witness[1]).all())
