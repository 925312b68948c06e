"""A user's own deals, for a tournament."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from envs import BadInput, Batch, Game, States, read_deals
from envs.core.fingerprint import SETUP_WORDS
from envs.engine.state import NONE
from envs.native.arrays import Int64Array
from envs.records.deal_files import placed, require_game


@dataclass(frozen=True)
class DealSet:
    path: str
    setups: Int64Array  # each distinct deal's, in the file's order
    sha256: str

    def batch(self, game: Game, first: int, end: int) -> Batch:
        setups = self.setups[first:end]
        rows = np.pad(setups, ((0, 0), (0, game.state_size - setups.shape[1])))
        for row in rows:
            game.replay(game.state_class(row))
        batch = Batch.from_states(States(game, rows))
        batch.step_unchecked(np.full(len(rows), NONE), np.arange(len(rows)))
        return batch


def read_deal_set(
    path: str | Path, game: Game, given: Mapping[str, Any], most: int
) -> tuple[DealSet, dict[str, Any]]:
    """With the rules: the `given` options, and the file's for the others."""
    setups, digest, shared = dict[bytes, None](), hashlib.sha256(), None
    for deal in read_deals(path):
        with placed(deal):
            require_game(deal, game)
            rules = game.rules(game.implied_rules(deal) | deal["rules"] | dict(given))
            shared = shared or rules
            for key, _ in shared.items() - rules.items():
                raise BadInput(f"its {key} differs from the first deal's: choose one with --rule")
            state = game.start(rules, deal)
        if (setup := state.row[: state.setup_size].tobytes()) not in setups:
            setups[setup] = None
            digest.update(game.fingerprint(state)[:SETUP_WORDS].tobytes())
        if len(setups) == most:
            break
    array = np.frombuffer(b"".join(setups), np.int64).reshape(len(setups), -1)
    return DealSet(str(path), array, digest.hexdigest()), game.changed_rules(rules) | dict(given)
