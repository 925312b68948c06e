"""Distillation (Hinton et al., 2015): a student learns a teacher's policy and values.

The student makes the moves of some deals itself, as in DAgger (Ross et al., 2011), so that it is
also taught in the positions that its own mistakes lead to.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.learning.algorithm import Loss, Minibatch, Targets, segment_log_softmax
from agents.learning.ppo import critic_weights, spreads_by_phase
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from agents.player import segment_argmax, segment_sample
from envs.native.arrays import Float32Array, Int64Array


@dataclass(frozen=True)
class DistillationTargets(Targets):
    values: Any  # by seat, as the critic's are
    value_weights: Any


class Distillation:
    """The KL divergence from the teacher's policy, and the critic's distance from the teacher's."""

    def __init__(self, recipe: Recipe) -> None:
        self.settings = recipe.distillation

    def explore(
        self, logits: Float32Array, starts: Int64Array, random: np.random.Generator
    ) -> Int64Array:
        """Sample the policy, which is the teacher's or the student's."""
        return segment_sample(logits, starts, random)

    def targets(self, rollout: Rollout, random: np.random.Generator) -> DistillationTargets:
        """The values of the teacher's critic, or the final rewards if it has none."""
        rewards = np.where(np.isnan(rollout.values), rollout.returns(), rollout.values)
        values = rollout.as_values(rewards)
        spreads = spreads_by_phase(values[:, 0], rollout.phases)
        return DistillationTargets(np.ones(len(rollout)), values, critic_weights(spreads))

    def loss(self, batch: Minibatch) -> Loss:
        """Both policies are softened alike, which keeps the student's logits at the right scale."""
        heat = self.settings.temperature
        wanted, own = (
            segment_log_softmax(logits / heat, batch.rows, len(batch))
            for logits in (batch.old_logits, batch.logits)
        )
        move_loss = heat * (wanted.exp() * (wanted - own)).sum() / len(batch)
        # The critic learns for search and later self-play, and leaves the trunk to the moves.
        errors = batch.outputs.detached().values(batch.states) - batch.targets.values
        value_loss = (batch.targets.value_weights * errors.square().mean(1)).mean()
        starts = batch.inputs.starts.cpu().numpy()
        best, own_best = (segment_argmax(x.detach().cpu().numpy(), starts) for x in (wanted, own))
        return move_loss + value_loss, {
            "loss/moves": move_loss,
            "loss/value": value_loss,
            "distillation/agreement": (best == own_best).mean(),
        }
