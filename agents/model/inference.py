"""What the others' moves say of their hands: a deal is likely if a policy would have played it so.

The belief judges each letter of each hand alone. Replaying a drawn deal judges it whole.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from agents.model.lookahead import LARGEST_BATCH, Sampler, with_logs
from agents.player import softmax_of_each
from envs import Decisions, Game
from envs.kernels import runner
from envs.kernels.arrays import Float32Array, Float64Array, Int64Array, State
from envs.kernels.state import HAND, LOG, STEPS, TURN, VIEWER

# The others may not play as the policy does, so no move rules a deal out, and each counts in part.
LEAST_PROBABILITY = 1e-5
LIKELIHOOD_POWER = 0.5  # shared among the other seats
OVERLAP = 0.3  # the part of the belief that the likelihood repeats

Scores = Callable[[Decisions], Float32Array]


def log_likelihoods(game: Game, scores: Scores, own: State, heads: Int64Array) -> Float64Array:
    """For each drawn deal: of all the choices that the other seats have made, under the policy."""
    steps, totals = int(own[STEPS]), np.zeros(len(heads))
    at_once = max(1, 4 * LARGEST_BATCH // max(1, steps))  # few steps are another seat's choice
    for first in range(0, len(heads), at_once):
        states = with_logs(heads[first : first + at_once], own[None, : LOG + steps])
        others = np.tile(np.arange(game.seats) != own[VIEWER], (len(states), 1))
        before = np.empty((len(states) * steps, LOG + steps), np.int64)
        chosen = np.empty((len(before), 2), np.int64)
        if count := runner.replay_choices(game.tables, states, others, before, chosen):
            deals, moves = chosen[:count].T
            past = Decisions.of_states(game, before, np.arange(count), before[:count, TURN].copy())
            probs = softmax_of_each(scores(past).astype(np.float64), past.starts)
            made = np.bincount(past.rows, probs * (past.moves == moves[past.rows]))
            np.add.at(totals, first + deals, np.log(made + LEAST_PROBABILITY))
    return totals


@dataclass(frozen=True)
class Worlds:
    """Distinct deals, without their logs, in an order of which every start is a fair sample.

    This is priority sampling (Duffield, Lund and Thorup, 2007): likely deals tend to come first.
    """

    heads: Int64Array
    weights: Float64Array
    priorities: Float64Array

    @classmethod
    def of(cls, heads: Int64Array, weights: Float64Array, random: np.random.Generator) -> "Worlds":
        priorities = weights / (1 - random.random(len(weights)))
        order = np.argsort(-priorities, kind="stable")
        return cls(heads[order], weights[order], priorities[order])

    def __len__(self) -> int:
        return len(self.heads)

    def shares(self, count: int) -> tuple[Float64Array, Float64Array]:
        """Of each of the first deals in a mean, and each share's variance: 0 if they are all."""
        threshold = self.priorities[count] if count < len(self) else 0.0
        weights = np.maximum(self.weights[:count], threshold)
        shares = weights / weights.sum()
        return shares, shares**2 * (1 - self.weights[:count] / weights)


def likely_worlds(sampler: Sampler, scores: Scores, draws: int) -> Worlds:
    game, drawn = sampler.game, sampler.heads(draws)
    hands = np.ascontiguousarray(drawn[:, HAND : HAND + game.seats]).view(f"V{8 * game.seats}")
    _, distinct, counts = np.unique(hands, return_index=True, return_counts=True)
    heads = drawn[distinct]
    logs = LIKELIHOOD_POWER / (game.seats - 1) * log_likelihoods(game, scores, sampler.own, heads)
    logs -= OVERLAP * sampler.log_weights(heads)
    weights = counts * np.exp(np.maximum(logs - logs.max(), -50))  # never 0, for `shares`
    return Worlds.of(heads, weights, np.random.default_rng(sampler.seed))
