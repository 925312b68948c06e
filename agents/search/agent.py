"""Search at move time: what the solver proves, and then the likeliest moves in likely deals.

It is given information states alone, so it cannot look at the true hands. The result is tied to
the policy, as π·exp(c·Q): the rollouts' values are too noisy to follow outright.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from agents.network.agent import BelievingAgent, NetworkAgent
from agents.network.trained_rules import PHASES
from agents.network.values import stakes_of
from agents.network.verdicts import bar_worse_moves
from agents.search.likelihood import Determinizations, likely_deals, past_policy
from agents.search.parameters import SearchParameters
from envs import Batch, Decisions, States
from envs.core.sampler import Sampler
from envs.native.arrays import Float32Array, Float64Array, Int64Array

ROLLOUTS_AT_ONCE = 2048


@dataclass
class Elimination:
    """Successive elimination of one decision's candidates, which all meet the same deals."""

    indices: Int64Array  # in `decisions.moves`, the policy's own first
    prior: Float64Array  # their logits
    highest: float
    deals: Determinizations
    values: Float64Array  # by candidate and deal

    @property
    def is_open(self) -> bool:
        return len(self.indices) > 1 and self.values.shape[1] < len(self.deals)

    def logits(self, q_weight: float) -> Float64Array:
        """The leader's is the policy's highest."""
        shares, _ = self.deals.shares(self.values.shape[1])
        logits = self.prior + q_weight * self.values @ shares
        return np.asarray(logits - logits.max() + self.highest)

    def drop_laggards(self, logits: Float64Array, logits_an_error: float) -> None:
        shares, variances = self.deals.shares(self.values.shape[1])
        gaps = self.values - self.values[logits.argmax()]
        # One swing of a whole stake is allowed for, since a few samples may show none.
        errors = np.sqrt((gaps - (gaps @ shares)[:, None]) ** 2 @ variances + variances.max())
        kept = logits + logits_an_error * errors >= logits.max()
        self.indices, self.prior = self.indices[kept], self.prior[kept]
        self.values = self.values[kept]


class SearchAgent(NetworkAgent):
    def __init__(self, base: NetworkAgent, parameters: SearchParameters) -> None:
        super().__init__(base.network, base.temperature)
        self.base, self.parameters = NetworkAgent(base.network), parameters
        self.objective, self.shaped = base.objective, base.shaped

    def end_deals(self, finished: Decisions) -> None:
        """It keeps no memory, since its rollouts play seats whose memories it cannot know."""

    def logits(self, decisions: Decisions) -> Float32Array:
        settings, logits = self.parameters, self.base.logits(decisions)
        if settings.solver:
            bar_worse_moves(self.base, decisions, logits, self.objective)
        waiting, samples = self._eliminations(decisions, logits), settings.samples
        q_weight = settings.q_weight * samples / (samples + settings.half_weight_samples)
        while going := list(islice(waiting, max(1, ROLLOUTS_AT_ONCE // samples))):
            done = 0
            while going and done < samples:
                done = min(samples, max(settings.first_samples, settings.growth * done))
                self._play_round(decisions, going, done)
                for one in going:
                    logits[one.indices] = latest = one.logits(q_weight)
                    one.drop_laggards(latest, settings.z_cutoff * q_weight)
                going = [one for one in going if one.is_open]
        return logits

    def _eliminations(self, decisions: Decisions, logits: Float32Array) -> Iterator[Elimination]:
        settings, infos = self.parameters, decisions.information_states
        beliefs = self.belief_logits(decisions, settings.belief_weight)
        is_call = np.isin(decisions.game.phases, [*PHASES.values()])[decisions.phases]
        for row, first in enumerate(decisions.starts[:-1]):
            prior = logits[first : decisions.starts[row + 1]].astype(np.float64)
            best = np.argsort(-prior, kind="stable")[: settings.candidates]
            best = best[prior[best] >= prior.max(initial=-np.inf) - settings.logit_gap]
            if len(best) > 1 and (settings.calls or not is_call[row]):
                sampler = Sampler(decisions.game, infos[row], beliefs[row])
                deals = likely_deals(sampler, past_policy(self.base), settings)
                untried = np.empty((len(best), 0))
                yield Elimination(first + best, prior[best], prior.max(), deals, untried)

    def _play_round(self, decisions: Decisions, going: list[Elimination], samples: int) -> None:
        """Bring each to so many deals, in batches that stay small."""
        new = [(one, one.deals.states.rows[one.values.shape[1] : samples]) for one in going]
        tried = [one.indices.repeat(len(rows)) for one, rows in new]
        drawn = np.concatenate([np.tile(rows, (len(one.indices), 1)) for one, rows in new])
        batches = 1 + len(drawn) // ROLLOUTS_AT_ONCE
        parts = (np.array_split(rows, batches) for rows in (np.concatenate(tried), drawn))
        values = np.hstack([self._rollouts(decisions, *part) for part in zip(*parts, strict=True)])
        for one, own in zip(going, np.split(values, np.cumsum([*map(len, tried)])), strict=False):
            one.values = np.hstack([one.values, own.reshape(len(one.indices), -1)])

    def _rollouts(self, decisions: Decisions, tried: Int64Array, drawn: Int64Array) -> Float64Array:
        """Over the stake, for each of these indices in `decisions.moves`, in its own deal."""
        batch = Batch.from_states(States(decisions.game, drawn))
        deals, rows, share = (
            np.arange(len(drawn)),
            decisions.rows[tried],
            self.parameters.critic_weight,
        )
        batch.step_unchecked(decisions.moves[tried], deals)
        at_once = self.critic_values(batch.states_of())
        batch.play_out(self.base.choose, self.parameters.depth)
        rewards = share * at_once + (1 - share) * self.critic_values(batch.states_of())
        stakes = stakes_of(decisions, self.objective)[rows]
        return np.asarray(rewards[deals, decisions.seats[rows]] / stakes, np.float64)


class BelievingSearchAgent(SearchAgent, BelievingAgent):
    pass


def agent_of(base: NetworkAgent, parameters: SearchParameters) -> SearchAgent:
    believes = isinstance(base, BelievingAgent)
    return (BelievingSearchAgent if believes else SearchAgent)(base, parameters)
