"""Our critic on the positions that moves would lead to."""

from dataclasses import dataclass

import numpy as np
import torch

from agents.model.analyst import Analyst
from agents.model.values import rewards_of, stakes_of
from agents.player import rotated
from envs import States
from envs.kernels.afterstates import describe_afterstates
from envs.kernels.arrays import Float32Array, Int64Array
from envs.kernels.state import LOG, OVER, PHASE, SCORE

AT_ONCE = 1024  # so that the layers stay in the cache


@dataclass(frozen=True)
class AfterstateCritic:
    model: Analyst
    objective: str
    bfloat16: bool

    def __call__(
        self, ends: States, deals: Int64Array, steps: Int64Array, moves: Int64Array
    ) -> Float32Array:
        """Each absolute seat's expected reward, had the deals taken these moves at these steps."""
        values = np.empty((len(deals), ends.game.seats), np.float32)
        order = np.lexsort((steps, deals))
        for first in range(0, len(order), AT_ONCE):
            some = order[first : first + AT_ONCE]
            values[some] = self._values(ends, deals[some], steps[some], moves[some])
        return values

    @torch.no_grad()
    def _values(
        self, ends: States, deals: Int64Array, steps: Int64Array, moves: Int64Array
    ) -> Float32Array:
        game, count, layer = ends.game, len(deals), self.model.open_hands
        heads, firsts = np.empty((count, LOG), np.int64), np.zeros(count, np.int64)
        hands, device = np.zeros((count, layer.in_features), np.int8), layer.weight.device
        describe_afterstates(game.tables, ends.rows, deals, steps, moves, heads, hands, firsts)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16):
            values = self.model.open_values(torch.from_numpy(hands).to(device))
        expected = rotated(values.float().cpu().numpy(), -firsts)
        expected *= stakes_of(game, heads, self.objective)[:, None]
        final = rewards_of(heads[:, SCORE : SCORE + game.seats], self.objective)
        return np.where(heads[:, PHASE, None] == OVER, final, expected)
