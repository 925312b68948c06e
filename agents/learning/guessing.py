"""PPO with a head that guesses who else is at the table, which teaches a memory what to keep."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import nn
from torch.nn import functional

from agents.learning.algorithm import Loss, Minibatch
from agents.learning.ppo import PPO, PPOTargets
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from envs import BadInput


@dataclass(frozen=True)
class GuessingTargets(PPOTargets):
    present: Any  # by member of the pool: whether it has a seat


class Guessing(PPO):
    """The head reads the memory itself. Through a trained trunk, too little gradient arrives."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        if not recipe.network.memory:
            raise BadInput("guessing reads our trunk's memory: set network.memory, such as to 32")
        self.head = nn.Linear(recipe.network.memory, len(recipe.pool.names))

    def targets(self, rollout: Rollout, random: np.random.Generator) -> GuessingTargets:
        """PPO's, with the label."""
        seated = rollout.members[rollout.deals, :, None] == np.arange(self.head.out_features)
        return GuessingTargets(**vars(super().targets(rollout, random)), present=seated.any(1))

    def loss(self, batch: Minibatch) -> Loss:
        """PPO's, plus the guess's cross-entropy."""
        loss, numbers = super().loss(batch)
        logits, present = self.head(batch.inputs.memory).float(), batch.targets.present.float()
        errors = functional.binary_cross_entropy_with_logits(logits, present, reduction="none")
        error = (batch.targets.weights * errors.sum(1)).mean()
        return loss + 0.3 * error, numbers | {"loss/guess": error}
