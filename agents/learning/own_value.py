"""What the head for a seat's own value learns, under any algorithm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from agents.learning.algorithm import Targets
from agents.learning.ppo import spreads_by_phase
from agents.learning.rollout import Rollout


@dataclass(frozen=True)
class OwnValueTargets(Targets):
    returns: Any  # by seat, as the critic's values are
    wins: Any

    @classmethod
    def of(cls, rollout: Rollout, gae_lambda: float) -> "OwnValueTargets":
        returns = rollout.as_values(rollout.returns(gae_lambda))
        weights = 1 / (np.square(spreads_by_phase(returns[:, 0], rollout.phases)) + 0.1)
        seen = np.c_[returns, rollout.final_rewards[rollout.deals, rollout.seats] > 0]
        wanted = np.where(np.isnan(rollout.own_values), seen, rollout.own_values)
        return cls(weights, wanted[:, :-1], wanted[:, -1])

    def errors(self, values: Tensor, win_logits: Tensor) -> Tensor:
        wins = self.wins.to(win_logits.dtype)
        surprise = functional.binary_cross_entropy_with_logits(win_logits, wins, reduction="none")
        return 2 * (values - self.returns).square().mean(1) * self.weights + surprise
