"""PPO that also teaches a memory who is at the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch.nn import functional

from agents.learning.algorithm import Loss, Minibatch
from agents.learning.ppo import PPO, PPOTargets
from agents.learning.rollout import Rollout
from agents.learning.seating import NO_MEMBER


@dataclass(frozen=True)
class GuessingTargets(PPOTargets):
    members: Any  # the pool's first that has a seat


class Guessing(PPO):
    """The memory's first numbers become the log odds of the pool's members, in their order."""

    def targets(self, rollout: Rollout, random: np.random.Generator) -> GuessingTargets:
        """PPO's, with the label."""
        seated = np.ma.masked_equal(rollout.members, NO_MEMBER).min(1).filled(NO_MEMBER)
        targets = vars(super().targets(rollout, random))
        return GuessingTargets(**targets, members=seated[rollout.deals])

    def loss(self, batch: Minibatch) -> Loss:
        """PPO's, plus the guess's cross-entropy."""
        loss, numbers = super().loss(batch)
        errors = functional.cross_entropy(
            batch.inputs.memory, batch.targets.members, ignore_index=NO_MEMBER, reduction="none"
        )
        error = (batch.targets.weights * errors).mean()
        return loss + error, numbers | {"loss/guess": error}
