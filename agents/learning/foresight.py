"""PPO with all-action advantages: the critic values the likeliest moves, played or not.

They are a control variate. The luck of which move was drawn drops out of the returns and of the
policy's gradient, as in Expected Sarsa. The critic's errors add no bias: on average they cancel.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from agents.learning.algorithm import Minibatch
from agents.learning.ppo import PPO, PPOTargets, spreads_by_phase
from agents.learning.rollout import Rollout
from envs import Batch, States
from envs.native.arrays import Float32Array, FloatArray, Int64Array

LEAST_PROB = 0.02
AT_ONCE = 1024  # so that the critic's layers stay in the cache


@dataclass(frozen=True)
class ForesightTargets(PPOTargets):
    """These are by decision and candidate. `advantages` keeps what the critic did not foresee."""

    candidate_offsets: Any  # from the move that was played
    candidate_log_probs: Any
    candidate_advantages: Any  # times their probabilities


class Foresight(PPO):
    """What `algorithm = "ppo"` runs. It is plain PPO with a pool, or with `ppo.foresight = 0`."""

    def targets(self, rollout: Rollout, random: np.random.Generator) -> PPOTargets:
        """PPO's, with the advantages that the critic foresees for the likeliest moves."""
        if not self.settings.foresight or not rollout.critic:
            return super().targets(rollout, random)
        places, probs = _candidates(rollout.probs, rollout.starts, self.settings.foresight)
        played = (places == rollout.chosen[:, None]) & (probs > 0)
        q = np.zeros((*places.shape, rollout.values.shape[1]), np.float32)  # then by seat
        q[played] = rollout.returns(0, rollout.step_rewards)[played.any(1)]  # the next values
        rows, columns = np.nonzero((probs > 0) & ~played)
        q[rows, columns] = _values_after(rollout, rows, places[rows, columns])
        totals = probs.sum(1, keepdims=True)
        means = np.einsum("dc,dcs->ds", probs, q) / np.maximum(totals, LEAST_PROB)
        values = np.where(totals > 0, means, rollout.values)
        gains = q - values[:, None]
        control = np.einsum("dc,dcs->ds", played.astype(np.float32), gains)

        returns = rollout.returns(self.settings.gae_lambda, control)
        advantages = rollout.own(returns + control - values) / rollout.stakes
        spreads = spreads_by_phase(advantages, rollout.phases)
        units = rollout.stakes * spreads
        unforeseen = advantages / spreads - rollout.own(control) / units
        foreseen = probs * gains[np.arange(len(rollout)), :, rollout.seats] / units[:, None]
        sizes = np.abs(foreseen).sum(1) / 2
        return ForesightTargets(
            **vars(self.sampled(rollout, returns, unforeseen, spreads, random, sizes)),
            candidate_offsets=places - rollout.chosen[:, None],
            candidate_log_probs=np.log(np.where(probs > 0, probs, 1)),
            candidate_advantages=foreseen,
        )

    def objective(self, batch: Minibatch, log_ratios: Tensor) -> Tensor:
        """PPO's, plus the same clipped objective for each of those moves."""
        played, targets = super().objective(batch, log_ratios), batch.targets
        if not isinstance(targets, ForesightTargets):
            return played
        log_probs = batch.log_probs[batch.chosen[:, None] + targets.candidate_offsets]
        log_ratios = log_probs - targets.candidate_log_probs
        return played + self.clipped_objective(log_ratios, targets.candidate_advantages).sum(1)


def _values_after(rollout: Rollout, rows: Int64Array, places: Int64Array) -> Float32Array:
    """By absolute seat, had each of these decisions taken its legal move in that place."""
    assert rollout.critic is not None
    values = np.empty((len(rows), rollout.values.shape[1]), np.float32)
    moves = rollout.legal_moves[rollout.starts[rows] + places]
    order = np.argsort(rollout.deals[rows], kind="stable")
    for first in range(0, len(rows), AT_ONCE):
        some = order[first : first + AT_ONCE]
        batch = Batch.from_states(States(rollout.ends.game, rollout.states[rows[some]]))
        batch.step_unchecked(moves[some], np.arange(len(some)))
        values[some] = rollout.critic(batch.states_of())
    return values


def _candidates(
    probs: FloatArray, starts: Int64Array, most: int
) -> tuple[Int64Array, Float32Array]:
    """Their places among the legal moves, and their probabilities, by decision.

    A lone one has nothing to be compared with, and is left out.
    """
    likely = np.flatnonzero(probs >= LEAST_PROB)
    rows = np.searchsorted(starts, likely, "right") - 1
    order = np.argsort(rows - probs[likely].astype(np.float64) / 2, kind="stable")
    likely, counts = likely[order], np.bincount(rows, minlength=len(starts) - 1)
    columns = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    kept = (columns < most) & (counts[rows] > 1)
    rows, columns, likely = rows[kept], columns[kept], likely[kept]
    places, odds = (
        np.zeros((len(counts), most), np.int64),
        np.zeros((len(counts), most), np.float32),
    )
    places[rows, columns], odds[rows, columns] = likely - starts[rows], probs[likely]
    return places, odds
