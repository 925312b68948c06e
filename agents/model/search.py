"""Search at move time: a sure win if there is one, or else the likeliest moves in drawn deals.

It is given own copies alone, so it cannot look at the true hands. The result is tied to the policy,
as π·exp(c·Q): the rollouts' values are too noisy to follow outright. The samples are seeded by the
view, so a view has one answer.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from agents.model.lookahead import LARGEST_BATCH, Sampler, once_each, played_on
from agents.model.neural import BelievingAgent, NetworkAgent
from agents.model.sure_wins import sure_moves
from agents.model.values import stakes_of
from envs import Decisions
from envs.kernels.arrays import Float32Array, Float64Array, Int64Array

SAMPLES = 128  # at the most
# Each round brings the samples to so many times the last's. Small rounds are mostly overhead.
FIRST_SAMPLES, GROWTH = 32, 4
CANDIDATES = 5
WIDEST_GAP = 20.0  # between the logits of the policy's move and a candidate's
DEPTH = 4  # decisions played out before the critic takes over, for each other seat
TRUST = 192.0  # c, for values in units of the stake
STEADY_SAMPLES = 80  # with this many samples, the values get half of that trust
DOUBT = 1.2  # standard errors: a candidate that is further behind drops out
BARRED = -1e9  # the score of a move that gives up a sure win


def trust_in(samples: int) -> float:
    return TRUST * samples / (samples + STEADY_SAMPLES)


@dataclass
class Race:
    """One decision's candidates, the policy's own first. They meet the same deals."""

    row: int
    indices: Int64Array  # in `decisions.moves`
    logits: Float64Array
    highest: float
    sampler: Sampler
    values: Float64Array = field(default_factory=lambda: np.empty((0, 0)))  # by candidate and deal

    def add(self, values: Float64Array) -> None:
        self.values = np.hstack([self.values.reshape(len(values), -1), values])

    def scores(self, last_samples: int) -> Float64Array:
        """As they would be after the last sample. The leader's is the policy's highest."""
        scores = self.logits + trust_in(last_samples) * self.values.mean(1)
        return np.asarray(scores - scores.max() + self.highest)

    def drop_laggards(self, last_samples: int) -> None:
        scores = self.scores(last_samples)
        differences = self.values - self.values[scores.argmax()]
        # One swing of a whole stake is allowed for, since a few samples may show none.
        errors = np.sqrt(differences.var(1) * differences.shape[1] + 1) / differences.shape[1]
        kept = scores + DOUBT * trust_in(last_samples) * errors >= scores.max()
        self.indices, self.logits = self.indices[kept], self.logits[kept]
        self.values = self.values[kept]


class SearchAgent(NetworkAgent):
    def __init__(self, base: NetworkAgent, samples: int) -> None:
        super().__init__(base.network, base.temperature)
        self.base = NetworkAgent(base.network)
        self.samples, self.objective, self.shaped = samples, base.objective, base.shaped

    def scores(self, decisions: Decisions) -> Float32Array:
        scores, sure = self.base.scores(decisions), sure_moves(decisions)
        scores[~sure & np.isin(decisions.rows, decisions.rows[sure])] = BARRED
        races, drawn = list(self._races(decisions, scores)), 0
        while races and drawn < self.samples:
            more = min(self.samples, max(FIRST_SAMPLES, GROWTH * drawn)) - drawn
            self._run(decisions, races, more)
            drawn += more
            for race in races:
                scores[race.indices] = race.scores(self.samples)
                race.drop_laggards(self.samples)
            races = [race for race in races if len(race.indices) > 1]
        return scores

    def _races(self, decisions: Decisions, scores: Float32Array) -> Iterator[Race]:
        beliefs = self.belief_logits(decisions).cpu().numpy()
        for row, first in enumerate(decisions.starts[:-1]):
            own = scores[first : decisions.starts[row + 1]].astype(np.float64)
            best = np.argsort(-own, kind="stable")[:CANDIDATES]
            best = best[own[best] >= own.max(initial=-np.inf) - WIDEST_GAP]
            if len(best) > 1:
                sampler = Sampler(decisions.game, decisions._owns[row], beliefs[row])
                yield Race(row, first + best, own[best], own.max(), sampler)

    def _run(self, decisions: Decisions, races: list[Race], samples: int) -> None:
        """Add so many deals to each race, in batches that stay small."""
        at_once = max(1, LARGEST_BATCH // 2 // CANDIDATES)
        for done in range(0, samples, at_once):
            count = min(at_once, samples - done)
            for first in range(0, len(races), at_once // count):
                some = races[first : first + at_once // count]
                values = self._rollouts(decisions, some, count)
                ends = np.cumsum([len(race.indices) for race in some])
                for race, own in zip(some, np.split(values, ends[:-1]), strict=True):
                    race.add(own)

    def _rollouts(self, decisions: Decisions, races: list[Race], count: int) -> Float64Array:
        """By candidate and deal, over the stake."""
        states = [np.tile(race.sampler.draw(count), (len(race.indices), 1)) for race in races]
        tried = np.concatenate([race.indices for race in races]).repeat(count)
        game, rows = decisions.game, decisions.rows[tried]
        choose, depth = partial(once_each, self.base.choose), DEPTH * (game.seats - 1)
        batch = played_on(game, np.concatenate(states), decisions.moves[tried], choose, depth)
        values = self._expected_rewards(batch)[np.arange(len(rows)), decisions.seats[rows]]
        stakes = stakes_of(game, decisions._heads, self.objective)[rows]
        return np.asarray(values / stakes, np.float64).reshape(-1, count)


class BelievingSearchAgent(SearchAgent, BelievingAgent):
    pass


def agent_of(base: NetworkAgent, samples: int) -> SearchAgent:
    believes = isinstance(base, BelievingAgent)
    return (BelievingSearchAgent if believes else SearchAgent)(base, samples)
