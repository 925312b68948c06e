"""Proximal policy optimisation, with a critic that sees all hands and values every seat."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from agents.learning.algorithm import Loss, Minibatch, Targets
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from agents.player import best_of_each, softmax_of_each
from envs.kernels.arrays import Float32Array, FloatArray, Int64Array

PRIOR_DECISIONS = 32  # a rare phase borrows this many from the others


def sample_by_size(sizes: FloatArray, share: float, random: np.random.Generator) -> Float32Array:
    """Weights that keep about `share` of the decisions, those with large gradients more often.

    They undo the preference, so the gradient, and the critic's, stay unbiased.
    """
    if share == 1:
        return np.ones(len(sizes), np.float32)
    sizes = sizes + sizes.mean() / 2 + 1e-12
    probs = np.minimum(1, sizes * (share / sizes.mean()))
    kept = random.random(len(sizes)) < probs
    return (kept * probs.mean() / probs).astype(np.float32)


def spreads_by_phase(advantages: Float32Array, phases: Int64Array) -> Float32Array:
    """For each decision, the typical size of an advantage in its phase.

    A bid's is several times a card play's. On one scale, bids would drown the rest of the gradient,
    and the entropy bonus would be too weak to keep them explored.
    """
    squares = np.square(advantages)
    totals = np.bincount(phases, squares) + PRIOR_DECISIONS * (squares.mean() + 1e-16)
    return np.sqrt(totals / (np.bincount(phases) + PRIOR_DECISIONS)).astype(np.float32)[phases]


@dataclass(frozen=True)
class PPOTargets(Targets):
    advantages: Any
    old_log_probs: Any
    returns: Any  # by seat, as the critic's values are
    value_weights: Any


class PPO:
    def __init__(self, recipe: Recipe) -> None:
        self.settings = recipe.ppo

    def explore(
        self, scores: Float32Array, starts: Int64Array, random: np.random.Generator
    ) -> Int64Array:
        return best_of_each(scores + random.gumbel(size=len(scores)), starts)

    def targets(self, rollout: Rollout, random: np.random.Generator) -> PPOTargets:
        returns = rollout.returns(self.settings.gae_lambda)
        advantages = (returns - rollout.values)[np.arange(len(rollout)), rollout.seats]
        advantages /= rollout.stakes
        spreads = spreads_by_phase(advantages, rollout.phases)
        advantages /= spreads
        chosen = rollout.starts[:-1] + rollout.chosen
        probs = softmax_of_each(rollout.move_scores, rollout.starts)[chosen]
        weights = sample_by_size(np.abs(advantages) * (1 - probs), self.settings.keep, random)
        return PPOTargets(
            weights=weights,
            advantages=advantages,
            old_log_probs=np.log(np.maximum(probs, 1e-30)),
            returns=rollout.as_values(returns),
            # Errors count against their phase's noise, or bids would take over the critic.
            value_weights=weights * np.square(np.median(spreads) / spreads),
        )

    def loss(self, batch: Minibatch) -> Loss:
        settings, targets, log_probs = self.settings, batch.targets, batch.log_probs
        weights, advantages = targets.weights, targets.advantages
        log_ratios = log_probs[batch.chosen] - targets.old_log_probs
        ratios = log_ratios.clamp(max=2).exp()
        clipped = ratios.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -(weights * torch.minimum(ratios * advantages, clipped * advantages)).mean()
        entropy = -(log_probs.exp() * log_probs * weights[batch.rows]).sum() / len(batch)
        errors = batch.values - targets.returns
        value_loss = (targets.value_weights * errors.square().mean(1)).mean()
        entropy_weight = settings.entropy * (1 - batch.progress * (1 - settings.final_entropy))
        loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
        return loss, {
            "loss/policy": policy_loss,
            "loss/value": value_loss,
            "policy/entropy": entropy,
            "policy/kl": (weights * (ratios - 1 - log_ratios)).mean(),
            "policy/clipped": (weights * (ratios != clipped)).mean(),
        }
