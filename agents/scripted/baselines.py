"""The simple baselines."""

from functools import cache

import numpy as np

from agents.player import Player, segment_argmax
from envs import Decisions, Game
from envs.native.arrays import Int64Array


class RandomAgent(Player):
    """Uniform over the legal moves."""

    def choose(self, decisions: Decisions) -> Int64Array:
        starts = decisions.starts
        return decisions.moves[starts[:-1] + self.random.integers(np.diff(starts))]


@cache
def _costs(game: Game) -> Int64Array:
    moves = game.tables.moves
    costs = np.empty(game.num_actions, np.int64)
    strong = np.maximum(moves["kind"] - game.first_strong_kind + 1, 0)
    wordy = moves["count"] == 0
    order = np.lexsort((moves["cards"], moves["count"], moves["rank"], strong, wordy))
    costs[order] = np.arange(game.num_actions)
    return costs


class GreedyAgent(Player):
    """The cheapest play that it can make, on anyone's. It claims, but never bids or declares.

    Cheapest means an ordinary kind before a stronger one, then the lowest rank, then fewest cards.
    """

    def choose(self, decisions: Decisions) -> Int64Array:
        costs = _costs(decisions.game)[decisions.moves]
        return decisions.moves[segment_argmax(-costs, decisions.starts)]
