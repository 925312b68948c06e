"""A user's own deals, for a tournament."""

import hashlib
import os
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
from envs.records.deals import implied_rules


@dataclass(frozen=True)
class DealSet:
    name: str  # as it was typed
    path: str
    setups: Int64Array  # each distinct deal's, in the file's order
    fingerprints: Int64Array  # the same, in a form that no release changes

    def digest(self, first: int = 0, end: int | None = None) -> str:
        return hashlib.sha256(self.fingerprints[first:end].tobytes()).hexdigest()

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
    setups, shared, game = dict[bytes, Int64Array](), None, game.versions()[-1]
    for deal in read_deals(path):
        with placed(deal):
            require_game(deal, game)
            rules = game.rules(implied_rules(game, deal) | deal["rules"] | dict(given))
            shared = shared or rules
            for key, _ in shared.items() - rules.items():
                raise BadInput(f"its {key} differs from the first deal's: choose one with --rule")
            state = game.start(rules, deal)
        setup = state.row[: state.setup_size].tobytes()
        setups.setdefault(setup, game.fingerprint(state)[:SETUP_WORDS].copy())
        if len(setups) == most:
            break
    array = np.frombuffer(b"".join(setups), np.int64).reshape(len(setups), -1)
    deal_set = DealSet(str(path), os.path.abspath(path), array, np.array(list(setups.values())))
    return deal_set, game.changed_rules(rules) | dict(given)
