"""Proximal policy optimisation (Schulman et al., 2017), with a critic that values every seat."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.learning.algorithm import Loss, Minibatch, Targets
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from agents.player import segment_sample
from envs.native.arrays import Float32Array, FloatArray, Int64Array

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


def spreads_by_phase(advantages: FloatArray, phases: Int64Array) -> Float32Array:
    """For each decision, the typical size of an advantage in its phase.

    A bid's is several times a card play's. On one scale, bids would drown the rest of the gradient,
    and the entropy bonus would be too weak to keep them explored.
    """
    squares = np.square(advantages)
    totals = np.bincount(phases, squares) + PRIOR_DECISIONS * (squares.mean() + 1e-16)
    return np.sqrt(totals / (np.bincount(phases) + PRIOR_DECISIONS)).astype(np.float32)[phases]


def critic_weights(spreads: Float32Array) -> Float32Array:
    """Errors count against their phase's spread, or bids would take over the critic."""
    weights: Float32Array = np.square(np.median(spreads) / spreads)
    return weights


def explained_variance(predicted: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """1 for a perfect critic, and 0 for one that knows only the mean."""
    both, shares = torch.stack([true - predicted, true]), weights / weights.sum().clamp(min=1e-8)
    variances = (shares * (both - (shares * both).sum(1, keepdim=True)).square()).sum(1)
    return 1 - variances[0] / variances[1].clamp(min=1e-8)


@dataclass(frozen=True)
class PPOTargets(Targets):
    """What `PPO.targets` gives. Subclass it to add a label."""

    advantages: Any
    old_log_probs: Any
    old_values: Any  # the deciding seat's, over the stake
    returns: Any  # by seat, as the critic's values are
    value_weights: Any


class PPO:
    """PPO with the clipped objective, generalised advantage estimation and an entropy bonus."""

    def __init__(self, recipe: Recipe) -> None:
        self.settings = recipe.ppo

    def explore(
        self, logits: Float32Array, starts: Int64Array, random: np.random.Generator
    ) -> Int64Array:
        """Sample the policy: for each decision, an index in `logits`."""
        return segment_sample(logits, starts, random)

    def targets(self, rollout: Rollout, random: np.random.Generator) -> PPOTargets:
        """The λ-returns, and the deciding seat's advantages, normalised within each phase."""
        returns = rollout.returns(self.settings.gae_lambda)
        advantages = rollout.own(returns - rollout.values) / rollout.stakes
        spreads = spreads_by_phase(advantages, rollout.phases)
        return self.sampled(rollout, returns, advantages / spreads, spreads, random)

    def sampled(
        self,
        rollout: Rollout,
        returns: Float32Array,
        advantages: Float32Array,
        spreads: Float32Array,
        random: np.random.Generator,
        other_gradients: Float32Array | float = 0,
    ) -> PPOTargets:
        # The targets, with weights that keep the share `keep` of the decisions.
        probs = rollout.probs[rollout.starts[:-1] + rollout.chosen]
        sizes = np.abs(advantages) * (1 - probs) + other_gradients
        weights = sample_by_size(sizes, self.settings.keep, random)
        return PPOTargets(
            weights=weights,
            advantages=advantages,
            old_log_probs=np.log(np.maximum(probs, 1e-30)),
            old_values=rollout.own(rollout.values) / rollout.stakes,
            returns=rollout.as_values(returns),
            value_weights=weights * critic_weights(spreads),
        )

    def clipped_objective(self, log_ratios: Tensor, advantages: Tensor) -> Tensor:
        """min(r·A, clip(r, 1 - ε, 1 + ε)·A), for the ratio r of new to old probability."""
        ratios = log_ratios.clamp(max=2).exp()
        clipped = ratios.clamp(1 - self.settings.clip, 1 + self.settings.clip)
        return torch.minimum(ratios * advantages, clipped * advantages)

    def objective(self, batch: Minibatch, log_ratios: Tensor) -> Tensor:
        """What the policy is to raise, by decision."""
        return self.clipped_objective(log_ratios, batch.targets.advantages)

    def loss(self, batch: Minibatch) -> Loss:
        """One number to lower, and some for the curves."""
        settings, targets, weights = self.settings, batch.targets, batch.targets.weights
        log_probs = batch.log_probs
        log_ratios = log_probs[batch.chosen] - targets.old_log_probs
        policy_loss = -(weights * self.objective(batch, log_ratios)).mean()
        entropy = -(log_probs.exp() * log_probs * weights[batch.rows]).sum() / len(batch)
        value_loss = (
            targets.value_weights * (batch.values - targets.returns).square().mean(1)
        ).mean()
        entropy_weight = settings.entropy * (1 - batch.progress * (1 - settings.final_entropy))
        loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy

        ratios = log_ratios.detach().clamp(max=2).exp()
        explained = explained_variance(targets.old_values, targets.returns[:, 0], weights)
        return loss, {
            "loss/policy": policy_loss,
            "loss/value": value_loss,
            "policy/entropy": entropy,
            "policy/kl": (weights * (ratios - 1 - log_ratios)).mean(),
            "policy/clipped": (weights * ((ratios - 1).abs() > settings.clip)).mean(),
            "critic/explained_variance": explained,
        }
