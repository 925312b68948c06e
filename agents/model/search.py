"""Search at move time: try the likeliest moves in deals drawn from the belief.

It is given own copies alone, so it cannot look at the true hands. The result is tied to the policy,
as π·exp(c·Q): the rollouts' values are too noisy to follow outright. The samples are seeded by the
view, so a view has one answer.
"""

from collections.abc import Iterator

import numpy as np

from agents.model.lookahead import LARGEST_BATCH, played_on, worlds_of
from agents.model.neural import BelievingAgent, NetworkAgent
from agents.model.values import stakes_of
from agents.player import softmax_of_each
from envs import Decisions
from envs.kernels.arrays import Float32Array, Int64Array

SAMPLES = 128
CANDIDATES = 4
LEAST_PROB = 0.002  # of a candidate
DEPTH = 12  # decisions played out before the critic takes over
TRUST = 24.0  # c, for values in units of the stake
STEADY_SAMPLES = 16  # with this many samples, the values get half of that trust


class SearchAgent(NetworkAgent):
    def __init__(self, base: NetworkAgent, samples: int) -> None:
        super().__init__(base.network, base.temperature)
        self.base = NetworkAgent(base.network)
        self.samples, self.objective, self.shaped = samples, base.objective, base.shaped

    def scores(self, decisions: Decisions) -> Float32Array:
        scores = self.base.scores(decisions)
        candidates = _candidates(scores, decisions)
        rows = decisions.rows[candidates]
        gains = np.zeros(len(candidates))
        for part, states in self._trials(decisions, rows):
            moves = decisions.moves[candidates[part]]
            batch = played_on(decisions.game, states, moves, self.base.choose, DEPTH)
            values = self._expected_rewards(batch)
            np.add.at(gains, part, values[np.arange(len(part)), decisions.seats[rows[part]]])
        stakes = stakes_of(decisions.game, decisions._owns[rows], self.objective)
        gains *= TRUST / (self.samples + STEADY_SAMPLES) / stakes
        # The policy's own choice keeps its score, so no move that was not tried can pass it.
        firsts = np.searchsorted(rows, rows)
        scores[candidates] += gains - gains[firsts]
        return scores

    def _trials(
        self, decisions: Decisions, rows: Int64Array
    ) -> Iterator[tuple[Int64Array, Int64Array]]:
        """Batches of states, each with the candidate that it tries. Rivals meet the same deals."""
        game, belief_logits = decisions.game, self.belief_logits(decisions).cpu().numpy()
        parts, states = [], []
        for row in np.unique(rows):
            own, tried = decisions._owns[row], np.flatnonzero(rows == row)
            for drawn in worlds_of(game, own, belief_logits[row], self.samples):
                parts.append(np.repeat(tried, len(drawn)))
                states += [drawn] * len(tried)
                if sum(map(len, parts)) >= LARGEST_BATCH // 4:
                    yield np.concatenate(parts), np.concatenate(states)
                    parts, states = [], []
        if parts:
            yield np.concatenate(parts), np.concatenate(states)


class BelievingSearchAgent(SearchAgent, BelievingAgent):
    pass


def _candidates(scores: Float32Array, decisions: Decisions) -> Int64Array:
    """Indices of the likeliest moves, best first, for each decision that has more than one."""
    rows, starts = decisions.rows, decisions.starts
    order = np.lexsort((-scores, rows))
    likely = softmax_of_each(scores, starts)[order] >= LEAST_PROB
    picked = order[likely & (np.arange(len(order)) - starts[rows] < CANDIDATES)]
    return picked[np.bincount(rows[picked])[rows[picked]] > 1]


def agent_of(base: NetworkAgent, samples: int) -> SearchAgent:
    believes = isinstance(base, BelievingAgent)
    return (BelievingSearchAgent if believes else SearchAgent)(base, samples)
