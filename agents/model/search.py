"""Search at move time: a sure win if there is one, or else the likeliest moves in likely deals.

It is given own copies alone, so it cannot look at the true hands. The result is tied to the policy,
as π·exp(c·Q): the rollouts' values are too noisy to follow outright. The samples are seeded by the
view, so a view has one answer.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from agents.model.inference import Worlds, likely_worlds
from agents.model.lookahead import LARGEST_BATCH, Sampler, play_on, played_on, with_logs
from agents.model.neural import BelievingAgent, NetworkAgent
from agents.model.sure_wins import sure_moves
from agents.model.values import stakes_of
from envs import Decisions
from envs.kernels.arrays import Float32Array, Float64Array, Int64Array

SAMPLES = 32  # at the most
DRAWS = 4  # for each sample, since most deals prove unlikely
# Each round brings the samples to so many times the last's. Small rounds are mostly overhead.
FIRST_SAMPLES, GROWTH = 8, 4
CANDIDATES = 8
WIDEST_GAP = 32.0  # between the logits of the policy's move and a candidate's
DEPTH = 8  # decisions played out before the critic takes over
AT_ONCE = 0.3  # the share of a rollout's value that the critic gives right after the move
TRUST = 256.0  # c, for values in units of the stake
STEADY_SAMPLES = 32  # with this many samples, the values get half of that trust
DOUBT = 1.2  # standard errors: a candidate that is further behind drops out
BARRED = -1e9  # the score of a move that gives up a sure win


def trust_in(samples: int) -> float:
    return TRUST * samples / (samples + STEADY_SAMPLES)


@dataclass
class Race:
    """One decision's candidates, the policy's own first. They meet the same deals."""

    indices: Int64Array  # in `decisions.moves`
    logits: Float64Array
    highest: float
    worlds: Worlds
    values: Float64Array  # by candidate and deal

    @property
    def is_open(self) -> bool:
        return len(self.indices) > 1 and self.values.shape[1] < len(self.worlds)

    def scores(self, trust: float) -> Float64Array:
        """The leader's is the policy's highest."""
        shares, _ = self.worlds.shares(self.values.shape[1])
        scores = self.logits + trust * self.values @ shares
        return np.asarray(scores - scores.max() + self.highest)

    def drop_laggards(self, trust: float) -> None:
        scores, (shares, variances) = self.scores(trust), self.worlds.shares(self.values.shape[1])
        gaps = self.values - self.values[scores.argmax()]
        # One swing of a whole stake is allowed for, since a few samples may show none.
        errors = np.sqrt((gaps - (gaps @ shares)[:, None]) ** 2 @ variances + variances.max())
        kept = scores + DOUBT * trust * errors >= scores.max()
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
        waiting, trust = self._races(decisions, scores), trust_in(self.samples)
        while races := list(islice(waiting, max(1, LARGEST_BATCH // 2 // self.samples))):
            done = 0
            while races and done < self.samples:
                done = min(self.samples, max(FIRST_SAMPLES, GROWTH * done))
                self._run(decisions, races, done)
                for race in races:
                    scores[race.indices] = race.scores(trust)
                    race.drop_laggards(trust)
                races = [race for race in races if race.is_open]
        return scores

    def _races(self, decisions: Decisions, scores: Float32Array) -> Iterator[Race]:
        beliefs = self.belief_logits(decisions).cpu().numpy()
        for row, first in enumerate(decisions.starts[:-1]):
            own = scores[first : decisions.starts[row + 1]].astype(np.float64)
            best = np.argsort(-own, kind="stable")[:CANDIDATES]
            best = best[own[best] >= own.max(initial=-np.inf) - WIDEST_GAP]
            if len(best) > 1:
                sampler = Sampler(decisions.game, decisions._owns[row], beliefs[row])
                worlds = likely_worlds(sampler, self.base.scores, DRAWS * self.samples)
                yield Race(first + best, own[best], own.max(), worlds, np.empty((len(best), 0)))

    def _run(self, decisions: Decisions, races: list[Race], samples: int) -> None:
        """Bring each race to so many deals, in batches that stay small."""
        new = [(race, race.worlds.heads[race.values.shape[1] : samples]) for race in races]
        tried = [race.indices.repeat(len(heads)) for race, heads in new]
        drawn = np.concatenate([np.tile(heads, (len(race.indices), 1)) for race, heads in new])
        batches = 1 + len(drawn) // (LARGEST_BATCH // 2)
        parts = (np.array_split(rows, batches) for rows in (np.concatenate(tried), drawn))
        values = np.hstack([self._rollouts(decisions, *part) for part in zip(*parts, strict=True)])
        for race, own in zip(races, np.split(values, np.cumsum([*map(len, tried)])), strict=False):
            race.values = np.hstack([race.values, own.reshape(len(race.indices), -1)])

    def _rollouts(self, decisions: Decisions, tried: Int64Array, heads: Int64Array) -> Float64Array:
        """Over the stake, for each of these indices in `decisions.moves`, in its own deal."""
        game, rows = decisions.game, decisions.rows[tried]
        states, choose = with_logs(heads, decisions._owns[rows]), self.base.choose
        batch = played_on(game, states, decisions.moves[tried], choose, depth=0)
        at_once = self._expected_rewards(batch)
        play_on(batch, choose, DEPTH)
        rewards = AT_ONCE * at_once + (1 - AT_ONCE) * self._expected_rewards(batch)
        stakes = stakes_of(game, decisions._heads, self.objective)[rows]
        return np.asarray(rewards[np.arange(len(rows)), decisions.seats[rows]] / stakes, np.float64)


class BelievingSearchAgent(SearchAgent, BelievingAgent):
    pass


def agent_of(base: NetworkAgent, samples: int) -> SearchAgent:
    believes = isinstance(base, BelievingAgent)
    return (BelievingSearchAgent if believes else SearchAgent)(base, samples)
