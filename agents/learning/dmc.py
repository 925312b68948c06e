"""Deep Monte Carlo (Zha et al., 2021): a move's score is the mean reward that followed it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from agents.learning.algorithm import Loss, Minibatch, Targets
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from agents.player import best_of_each, rotated
from envs.kernels.arrays import Float32Array, Int64Array


@dataclass(frozen=True)
class DMCTargets(Targets):
    returns: Any  # by seat, as the critic's values are


class DMC:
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
        returns = rotated(rollout.final_rewards[rollout.deals], rollout.seats)
        return DMCTargets(np.ones(len(rollout), np.float32), returns / rollout.stakes[:, None])

    def loss(self, batch: Minibatch) -> Loss:
        network, inputs, returns = batch.network, batch.inputs, batch.targets.returns
        one_each = torch.arange(len(batch) + 1, device=network.device)
        played = inputs._replace(moves=inputs.moves[batch.chosen], starts=one_each)
        move_loss = (network.move_scores(batch.features, played) - returns[:, 0]).square().mean()
        # The critic only watches, so that search can use it: the method itself has none.
        values = network.values(batch.features.detach(), batch.hidden)
        value_loss = (values - returns).square().mean()
        return move_loss + value_loss, {"loss/moves": move_loss, "loss/value": value_loss}
