"""Deep Monte Carlo (Zha et al., 2021): a move's score is the mean reward that followed it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.learning.algorithm import Loss, Minibatch, Targets
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from agents.model.network import VALUE_LOGITS
from agents.player import best_of_each
from envs.kernels.arrays import Float32Array, Int64Array


@dataclass(frozen=True)
class DMCTargets(Targets):
    returns: Any  # by seat, as the critic's values are


class DMC:
    logit_scale = VALUE_LOGITS

    def __init__(self, recipe: Recipe) -> None:
        self.settings = recipe.dmc

    def explore(
        self, scores: Float32Array, starts: Int64Array, random: np.random.Generator
    ) -> Int64Array:
        counts = np.diff(starts)
        explores = random.random(len(counts)) < self.settings.exploration
        return np.where(
            explores, starts[:-1] + random.integers(counts), best_of_each(scores, starts)
        )

    def targets(self, rollout: Rollout, random: np.random.Generator) -> DMCTargets:
        return DMCTargets(np.ones(len(rollout)), rollout.as_values(rollout.returns()))

    def loss(self, batch: Minibatch) -> Loss:
        returns = batch.targets.returns
        move_loss = (batch.outputs.move_scores(batch.chosen) - returns[:, 0]).square().mean()
        # The critic only watches, so that search can use it: the method itself has none.
        values = batch.outputs.detached().values(batch.hidden)
        value_loss = (values - returns).square().mean()
        return move_loss + value_loss, {"loss/moves": move_loss, "loss/value": value_loss}
