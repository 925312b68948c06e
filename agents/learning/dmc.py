"""Deep Monte Carlo (Zha et al., 2021): a move's score is the mean reward that followed it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.learning.algorithm import Loss, Minibatch, Targets
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from agents.network.network import VALUE_LOGITS
from agents.player import segment_argmax
from envs.native.arrays import Float32Array, Int64Array


@dataclass(frozen=True)
class DMCTargets(Targets):
    returns: Any  # by seat, as the critic's values are


class DMC:
    """Deep Monte Carlo: it regresses the chosen move's output on the return, and is ε-greedy."""

    logit_scale = VALUE_LOGITS

    def __init__(self, recipe: Recipe) -> None:
        self.settings = recipe.dmc

    def explore(
        self, logits: Float32Array, starts: Int64Array, random: np.random.Generator
    ) -> Int64Array:
        """For each decision, the index in `logits` of the best move, or now and then of any."""
        counts = np.diff(starts)
        explores = random.random(len(counts)) < self.settings.exploration
        return np.where(
            explores, starts[:-1] + random.integers(counts), segment_argmax(logits, starts)
        )

    def targets(self, rollout: Rollout, random: np.random.Generator) -> DMCTargets:
        """Each seat's final reward, over the stake."""
        return DMCTargets(np.ones(len(rollout)), rollout.as_values(rollout.returns()))

    def loss(self, batch: Minibatch) -> Loss:
        """The squared errors of the chosen move's output, and of the critic."""
        returns = batch.targets.returns
        move_loss = (batch.outputs.logits(batch.chosen) - returns[:, 0]).square().mean()
        # The critic only watches, so that search can use it: the method itself has none.
        values = batch.outputs.detached().values(batch.states)
        value_loss = (values - returns).square().mean()
        return move_loss + value_loss, {"loss/moves": move_loss, "loss/value": value_loss}
