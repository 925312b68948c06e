"""Our critic on the positions that moves would lead to."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from agents.model.values import rewards_of, stakes_of
from agents.player import rotated
from envs import States
from envs.kernels.afterstates import describe_afterstates
from envs.kernels.arrays import Float32Array, Int8Array, Int64Array
from envs.kernels.open_hands import SEAT_SIZE, TABLE_SIZE
from envs.kernels.state import LOG, OVER, PHASE, SCORE


@dataclass(frozen=True)
class AfterstateCritic:
    open_values: Callable[[Int8Array], Float32Array]
    at_once: int
    objective: str

    def __call__(
        self, ends: States, deals: Int64Array, steps: Int64Array, moves: Int64Array
    ) -> Float32Array:
        """Each absolute seat's expected reward, had the deals taken these moves at these steps."""
        values = np.empty((len(deals), ends.game.seats), np.float32)
        order = np.lexsort((steps, deals))
        for first in range(0, len(order), self.at_once):
            some = order[first : first + self.at_once]
            values[some] = self._values(ends, deals[some], steps[some], moves[some])
        return values

    def _values(
        self, ends: States, deals: Int64Array, steps: Int64Array, moves: Int64Array
    ) -> Float32Array:
        game, count = ends.game, len(deals)
        heads, firsts = np.empty((count, LOG), np.int64), np.zeros(count, np.int64)
        hands = np.zeros((count, TABLE_SIZE + game.seats * SEAT_SIZE), np.int8)
        describe_afterstates(game.tables, ends.rows, deals, steps, moves, heads, hands, firsts)
        expected = rotated(self.open_values(hands), -firsts)
        expected *= stakes_of(game, heads, self.objective)[:, None]
        final = rewards_of(heads[:, SCORE : SCORE + game.seats], self.objective)
        return np.where(heads[:, PHASE, None] == OVER, final, expected)
