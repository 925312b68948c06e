"""What the others' moves say of their hands: a deal is likely if a policy would have played it so.

The belief judges each letter of each hand alone. Replaying a drawn deal judges it whole.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from agents.network.agent import NetworkAgent
from agents.player import segment_softmax
from agents.search.parameters import SearchParameters
from envs import Decisions, States
from envs.core.sampler import Sampler
from envs.native.arrays import Float32Array, Float64Array, Int64Array

DECISIONS_AT_ONCE = 16_384  # at the most: few steps are another seat's choice

Policy = Callable[[Decisions], Float32Array]  # a logit for each legal move


def log_likelihoods(
    policy: Policy, states: States, viewer: int, settings: SearchParameters
) -> Float64Array:
    """For each determinization: of all the choices that the other seats have made."""
    totals, others = np.zeros(len(states)), np.arange(states.game.seats) != viewer
    at_once = max(1, DECISIONS_AT_ONCE // states.fields.steps.max(initial=1))
    for first in range(0, len(states), at_once):
        before, deals, moves = states[first : first + at_once].choices(others)
        if past := Decisions.of_states(before):
            logits = policy(past).astype(np.float64) / settings.likelihood_temperature
            probs = segment_softmax(logits, past.starts)
            made = np.bincount(past.rows, probs * (past.moves == moves[past.rows]))
            np.add.at(totals, first + deals, np.log(made + settings.least_probability))
    return totals


@dataclass(frozen=True)
class Determinizations:
    """Distinct deals, in an order of which every start is a fair sample.

    This is priority sampling (Duffield, Lund and Thorup, 2007): likely deals tend to come first.
    """

    states: States
    weights: Float64Array
    priorities: Float64Array

    @classmethod
    def of(cls, states: States, weights: Float64Array, random: np.random.Generator) -> Self:
        priorities = weights / (1 - random.random(len(weights)))
        order = np.argsort(-priorities, kind="stable")
        return cls(states[order], weights[order], priorities[order])

    def __len__(self) -> int:
        return len(self.states)

    def shares(self, count: int) -> tuple[Float64Array, Float64Array]:
        """Of each of the first deals in a mean, and each share's variance: 0 if they are all."""
        threshold = self.priorities[count] if count < len(self) else 0.0
        weights = np.maximum(self.weights[:count], threshold)
        shares = weights / weights.sum()
        return shares, shares**2 * (1 - self.weights[:count] / weights)


def past_policy(agent: NetworkAgent) -> Policy:
    """Flat in a phase that the network never saw, so that those moves say nothing of a hand."""

    def policy(past: Decisions) -> Float32Array:
        logits = agent.logits(past)
        logits[agent.unseen_choices(past)[past.rows]] = 0
        return logits

    return policy


def log_weights(
    sampler: Sampler, policy: Policy, states: States, settings: SearchParameters
) -> Float64Array:
    """For each deal that the sampler might draw. They are right but for a constant."""
    seats, viewer = sampler.game.seats, sampler.game.state_class(sampler.info).viewer
    held = states.hands[:, (viewer + np.arange(1, seats)) % seats]
    believed = np.take_along_axis(sampler.logits, held, 0).sum((1, 2))
    likelihoods = log_likelihoods(policy, states, viewer, settings) / (seats - 1)
    return np.asarray(settings.likelihood_weight * likelihoods - settings.belief_overlap * believed)


def _judged_draws(
    sampler: Sampler, policy: Policy, settings: SearchParameters, samples: int
) -> tuple[States, Float64Array, Int64Array]:
    """The distinct deals that are drawn, their log weights, and which of them each draw is."""
    game, drawn = sampler.game, sampler.draw(settings.draws * samples)
    hands = np.ascontiguousarray(drawn.fields.hand).view(f"V{8 * game.seats}").ravel()
    _, distinct, which = np.unique(hands, return_index=True, return_inverse=True)
    states = drawn[distinct]
    return states, log_weights(sampler, policy, states, settings), which


def likely_deals(sampler: Sampler, policy: Policy, settings: SearchParameters) -> Determinizations:
    states, logs, which = _judged_draws(sampler, policy, settings, settings.samples)
    # Never 0, for `shares`.
    weights = np.bincount(which) * np.exp(np.maximum(logs - logs.max(), -50))
    return Determinizations.of(states, weights, np.random.default_rng(sampler.seed))


def independent_deals(
    sampler: Sampler, policy: Policy, settings: SearchParameters, samples: int
) -> States:
    """Each is picked by its weight from draws of its own, so that an interval over them holds."""
    states, logs, which = _judged_draws(sampler, policy, settings, samples)
    which = which.reshape(samples, settings.draws)
    noise = np.random.default_rng(sampler.seed).gumbel(size=which.shape)
    return states[which[np.arange(samples), (logs[which] + noise).argmax(1)]]
