"""Search at move time: try the likeliest moves in deals drawn from the belief.

It is given own copies alone, so it cannot look at the true hands. The result is tied to the policy,
as π·exp(c·Q): the rollouts' values are too noisy to follow outright. The samples are seeded by the
view, so a view has one answer.
"""

import zlib
from collections.abc import Iterator

import numpy as np

from agents.model.neural import BelievingAgent, NetworkAgent
from agents.model.values import expected_rewards, rewards_of, stakes_of
from agents.player import softmax_of_each
from envs import Batch, Decisions
from envs.kernels import worlds
from envs.kernels.arrays import Float32Array, Int64Array
from envs.kernels.rng import streams

SAMPLES = 128
CANDIDATES = 4
LEAST_PROB = 0.002  # of a candidate
DEPTH = 12  # decisions played out before the critic takes over
TRUST = 24.0  # c, for values in units of the stake
STEADY_SAMPLES = 16  # with this many samples, the values get half of that trust
LARGEST_BATCH = 4096


class SearchAgent(NetworkAgent):
    def __init__(self, base: NetworkAgent, samples: int) -> None:
        super().__init__(base.network, base.temperature)
        self.base = NetworkAgent(base.network)
        self.samples, self.objective = samples, base.objective

    def scores(self, decisions: Decisions) -> Float32Array:
        scores = self.base.scores(decisions)
        candidates = _candidates(scores, decisions)
        rows = decisions.rows[candidates]
        gains = np.zeros(len(candidates))
        for part, states in self._trials(decisions, rows):
            values = self._play_out(states, decisions.moves[candidates[part]])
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
            generator = streams(zlib.crc32(own.tobytes()), 1)
            for first in range(0, self.samples, LARGEST_BATCH):
                drawn = np.tile(own, (min(LARGEST_BATCH, self.samples - first), 1))
                worlds.draw_worlds(game.tables, drawn, belief_logits[row], generator)
                parts.append(np.repeat(tried, len(drawn)))
                states += [drawn] * len(tried)
                if sum(map(len, parts)) >= LARGEST_BATCH // 4:
                    yield np.concatenate(parts), np.concatenate(states)
                    parts, states = [], []
        if parts:
            yield np.concatenate(parts), np.concatenate(states)

    def _play_out(self, states: Int64Array, moves: Int64Array) -> Float32Array:
        """Every seat's reward: the true one where the deal ends in time, or else the critic's."""
        batch = Batch._of_trusted(self.network.game, states)
        batch.step(moves)
        for _ in range(DEPTH):
            if decisions := batch.pending():
                batch._step_trusted(self.base.choose(decisions), decisions._deals)
        rewards = rewards_of(batch.scores, self.objective)
        if decisions := batch.pending():
            stakes = stakes_of(batch.game, decisions._owns, self.objective)
            with self.reading(decisions) as outputs:
                values = expected_rewards(outputs, batch.hidden(), decisions.seats, stakes)
            rewards[decisions.deals] = values
        return rewards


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
