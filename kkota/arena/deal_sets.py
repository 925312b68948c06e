"""A user's own deals, for a tournament."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from envs import BadInput, Game, read_deals
from envs.kernels.arrays import Int64Array
from envs.kernels.state import SETUP_SIZE
from envs.records.deal_files import placed, require_game


@dataclass(frozen=True)
class DealSet:
    path: str
    setups: Int64Array  # each distinct deal's, in the file's order

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.setups.tobytes()).hexdigest()


def read_deal_set(
    path: str | Path, game: Game, given: Mapping[str, Any], most: int
) -> tuple[DealSet, dict[str, Any]]:
    """With the rules: the `given` options, and the file's for the others."""
    setups, shared = dict[bytes, None](), None
    for deal in read_deals(path):
        with placed(deal):
            require_game(deal, game)
            bits = game.option_bits(game.implied_rules(deal) | deal["rules"] | dict(given))
            rules = game.rules(game.changed_rules(bits))
            shared = shared or rules
            for key, _ in shared.items() - rules.items():
                raise BadInput(f"its {key} differs from the first deal's: choose one with --rule")
            setups[game.start(bits, deal)[:SETUP_SIZE].tobytes()] = None
        if len(setups) == most:
            break
    array = np.frombuffer(b"".join(setups), np.int64).reshape(-1, SETUP_SIZE)
    return DealSet(str(path), array), game.changed_rules(bits) | dict(given)
