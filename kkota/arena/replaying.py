"""Whether an agent is still the one that played a chunk. Files cannot prove that, but moves can."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from agents.outside.checking import checked_choice
from agents.outside.seeding import seeded
from agents.player import Player
from envs import Batch, Decisions, Game, States
from envs.native.arrays import Int64Array
from envs.records.deals import state_of

GAMES = 32  # of a chunk
FEWEST_CHANGES = 5  # from the moves of play, where a near-tie or a rare whim may differ
CLEAR = 4  # standard errors


@dataclass
class Sample:
    """Some whole games of a chunk, with each seat's controller as its `players`."""

    game: Game
    size: int = GAMES
    records: list[dict[str, Any]] = field(default_factory=list)
    rows: list[Int64Array] = field(default_factory=list)

    def take(self, batches: Sequence[Batch]) -> None:
        for number, batch in enumerate(batches):
            share = self.size // len(batches)
            deals = np.roll(np.flatnonzero(batch.over), -number * share)[:share].tolist()
            self.rows += list(batch.states_of(deals).rows)
            self.records += [
                batch.record(d) | {"players": batch.controllers[d].tolist()} for d in deals
            ]

    def to_array(self) -> Any:
        return np.frombuffer(json.dumps(self.records).encode(), np.uint8)

    @classmethod
    def from_array(cls, game: Game, array: Any) -> "Sample":
        records = json.loads(array.tobytes())
        plain = ({k: v for k, v in record.items() if k != "players"} for record in records)
        loaded = [state_of(record) for record in plain]
        if any(played not in game.versions()[: game.version + 1] for played, _ in loaded):
            return cls(game)
        return cls(game, len(records), records, [state.row for _, state in loaded])

    def choices_of(self, controller: int) -> tuple[Decisions, Int64Array] | None:
        """Its real choices, and the moves that it made."""
        if not self.rows:
            return None
        seats = np.array([record["players"] for record in self.records]) == controller
        states, _, moves = States(self.game, np.array(self.rows)).choices(seats)
        return (Decisions.of_states(states), moves) if len(moves) else None


def _asked(player: Player, decisions: Decisions, seed: int = 0) -> Int64Array:
    """Another seed takes them in the other order too, for an agent that seeds itself."""
    order = slice(None, None, -1 if seed else 1)
    with seeded([player], np.random.SeedSequence(seed)):
        return checked_choice(player, decisions[order])[order]


def replies_of(player: Player, decisions: Decisions, moves: Int64Array) -> Int64Array:
    """Two rows of answers to the sample, under a seed that can be given again."""
    first = _asked(player, decisions)
    return np.stack([first, first if (first == moves).all() else _asked(player, decisions)])


def has_changed(player: Player, samples: Iterable[tuple[Decisions, Int64Array]]) -> bool:
    """Each sample has the rows of `replies_of`, or else one row with the moves of play.

    An agent that repeats itself has changed if its moves have. One that draws from an unseeded
    generator has changed if its old and new answers differ clearly more than two of one age do.
    """
    excess, changes, is_noisy, witness = np.zeros((2, 2)), 0.0, False, None
    for decisions, old in samples:
        first = _asked(player, decisions)
        if (old == first).all():
            continue
        new = np.stack([first, _asked(player, decisions, int(len(old) == 1))])
        across, within = (old[:, None] != new).mean((0, 1)), (new[0] != new[1], old[0] != old[-1])
        for sums, noise in zip(excess[: len(old)], within, strict=False):
            sums += (across - noise).sum(), np.square(across - noise).sum()
        changes += across.sum() / (1 if len(old) > 1 else FEWEST_CHANGES)
        is_noisy |= bool(np.any(within))
        witness = (decisions, first) if not within[0].any() else None
    if not (
        np.any(excess[:, 0] > CLEAR * np.sqrt(excess[:, 1])) or (changes >= 1 and not is_noisy)
    ):
        return False
    player.close()  # it may draw its whims once in each process, and then its moves prove nothing
    return witness is None or bool((_asked(player, witness[0]) == witness[1]).all())
