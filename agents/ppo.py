"""Proximal policy optimisation, with a critic that sees all hands and values every seat."""

import numpy as np
import torch
from torch import Tensor

from agents.network import Inputs, Network, log_softmax_of_each
from agents.player import Array, Moves, best_of_each, softmax_of_each, turned
from agents.selfplay import Rollout
from agents.settings import Recipe

PRIOR_DECISIONS = 32  # a rare phase borrows this many from the others


def lambda_returns(
    step_sizes: list[int], deals: Array, values: Array, rewards: Array, gae_lambda: float
) -> Array:
    """Every seat's λ-return at each decision, whoever made it.

    A seat that is out makes no more decisions, but its score still flows back through the others'.
    """
    ahead, returns, end = rewards.copy(), np.empty_like(values), len(deals)
    for size in reversed(step_sizes):
        step = slice(end - size, end)
        returns[step] = ahead[deals[step]]
        ahead[deals[step]] = gae_lambda * returns[step] + (1 - gae_lambda) * values[step]
        end -= size
    return returns


def sample_by_size(sizes: Array, share: float, random: np.random.Generator) -> tuple[Array, Array]:
    """Keep about `share` of the decisions, those with large gradients more often.

    The weights undo the preference, so the gradient, and the critic's, stay unbiased.
    """
    if share == 1:
        return np.arange(len(sizes)), np.ones(len(sizes), np.float32)
    sizes = sizes + sizes.mean() / 2 + 1e-12
    chances = np.minimum(1, sizes * (share / sizes.mean()))
    kept = np.flatnonzero(random.random(len(sizes)) < chances)
    return kept, (chances.mean() / chances).astype(np.float32)


def spreads_by_phase(advantages: Array, phases: Array) -> Array:
    """For each decision, the typical size of an advantage in its phase.

    A bid's is several times a card play's. On one scale, bids would drown the rest of the gradient,
    and the entropy bonus would be too weak to keep them explored.
    """
    squares = np.square(advantages)
    totals = np.bincount(phases, squares) + PRIOR_DECISIONS * (squares.mean() + 1e-16)
    return np.sqrt(totals / (np.bincount(phases) + PRIOR_DECISIONS)).astype(np.float32)[phases]


class PPO:
    def __init__(self, recipe: Recipe) -> None:
        self.settings = recipe.ppo

    def explore(self, scores: Array, starts: Moves, random: np.random.Generator) -> Moves:
        return best_of_each(scores + random.gumbel(size=len(scores)), starts)

    def targets(
        self, rollout: Rollout, random: np.random.Generator
    ) -> tuple[Array, dict[str, Array]]:
        """The decisions to learn from, and what the loss needs for each decision."""
        returns = lambda_returns(
            rollout.step_sizes,
            rollout.deals,
            rollout.values,
            rollout.rewards,
            self.settings.gae_lambda,
        )
        advantages = (returns - rollout.values)[np.arange(len(rollout)), rollout.seats]
        advantages /= rollout.stakes
        spreads = spreads_by_phase(advantages, rollout.phases)
        advantages /= spreads
        chosen = rollout.starts[:-1] + rollout.chosen
        chances = softmax_of_each(rollout.move_scores, rollout.starts)[chosen]
        kept, weights = sample_by_size(
            np.abs(advantages) * (1 - chances), self.settings.keep, random
        )
        return kept, {
            "advantages": advantages,
            "weights": weights,
            "value_weights": weights * np.square(np.median(spreads) / spreads),
            "old_log_chances": np.log(np.maximum(chances, 1e-30)),
            "returns": turned(returns, rollout.seats) / rollout.stakes[:, None],
        }

    def loss(
        self,
        network: Network,
        situation: Tensor,
        inputs: Inputs,
        chosen: Tensor,
        targets: dict[str, Tensor],
        progress: float,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        settings, count, weights = self.settings, len(chosen), targets["weights"]
        scores, rows = network.move_scores(situation, inputs), inputs.rows()
        log_chances = log_softmax_of_each(scores, rows, count)
        log_ratios = log_chances[chosen] - targets["old_log_chances"]
        ratios, advantages = log_ratios.clamp(max=2).exp(), targets["advantages"]
        clipped = ratios.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -(weights * torch.minimum(ratios * advantages, clipped * advantages)).mean()
        entropy = -(log_chances.exp() * log_chances * weights[rows]).sum() / count
        errors = network.values(situation, targets["hidden"]) - targets["returns"]
        value_loss = (targets["value_weights"] * errors.square().mean(1)).mean()
        entropy_weight = settings.entropy * (1 - progress * (1 - settings.final_entropy))
        loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
        return loss, {
            "loss/policy": policy_loss,
            "loss/value": value_loss,
            "policy/entropy": entropy,
            "policy/kl": (weights * (ratios - 1 - log_ratios)).mean(),
            "policy/clipped": (weights * (ratios != clipped)).mean(),
        }
