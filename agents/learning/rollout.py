"""The decisions of one update, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.model.afterstates import AfterstateCritic
from agents.model.inputs import Inputs, Source
from agents.player import rotated
from envs import Decisions, States
from envs.core.lazy import lazy
from envs.kernels.arrays import BoolArray, Float32Array, Int8Array, Int64Array
from envs.kernels.state import LOG, PASS, PLAY


@dataclass(frozen=True)
class Choices:
    """Some decisions and what was chosen. Arrays are by decision, unless they are by legal move."""

    deals: Int64Array
    seats: Int64Array
    phases: Int64Array
    stakes: Float32Array
    observations: Int8Array
    hidden: Int8Array
    history_lengths: Int64Array
    moves: Int64Array  # the action id that was played
    chosen: Int64Array  # its place among the decision's legal moves
    move_counts: Int64Array
    legal_moves: Int64Array
    move_scores: Float32Array  # the network's when it chose, by legal move
    values: Float32Array  # the critic's then, in the rewards' unit, by absolute seat
    own_copies: Int64Array  # without their logs

    @classmethod
    def made(
        cls,
        decisions: Decisions,
        picked: Int64Array,
        hidden: Int8Array,
        stakes: Float32Array,
        move_scores: Float32Array,
        values: Float32Array,
    ) -> "Choices":
        """`picked` indexes `decisions.moves`."""
        return Choices(
            deals=decisions._deals,
            seats=decisions.seats,
            phases=decisions.phases,
            stakes=stakes,
            observations=decisions.observations,
            hidden=hidden,
            history_lengths=decisions.history_lengths,
            moves=decisions._legal[0][picked],
            chosen=picked - decisions.starts[:-1],
            move_counts=np.diff(decisions.starts),
            legal_moves=decisions._legal[0],
            move_scores=move_scores,
            values=values,
            own_copies=decisions._heads[:, :LOG].copy(),
        )

    def __len__(self) -> int:
        return len(self.deals)


@dataclass(frozen=True)
class Rollout(Choices):
    """The learner's decisions in whole deals, each deal's in the order played."""

    step_sizes: list[int]  # decisions in each step of the batch
    step_rewards: Float32Array  # by seat: the shaped reward until the learner's next decision
    ends: States  # by deal
    final_rewards: Float32Array  # by deal and seat
    open_hands: BoolArray  # by deal: whether `hidden` is true, as it always is in self-play
    frames: int
    critic: AfterstateCritic | None = None  # if it can value any seat's turn, from the deal alone

    @classmethod
    def of(cls, steps: Sequence[Choices], **others: Any) -> "Rollout":
        arrays: dict[str, Any] = {
            field.name: np.concatenate([getattr(step, field.name) for step in steps])
            for field in fields(Choices)
        }
        return cls(step_sizes=list(map(len, steps)), **(arrays | others))

    def returns(self, gae_lambda: float = 1, luck: Float32Array | None = None) -> Float32Array:
        """Every seat's λ-return at each decision, whoever made it, by absolute seat.

        A seat that is out decides no more, but its score still flows back through the others.
        `luck`, by decision and seat, is taken out.
        """
        ahead, returns, end = self.final_rewards.copy(), np.empty_like(self.values), len(self.deals)
        earned = self.step_rewards if luck is None else self.step_rewards - luck
        for size in reversed(self.step_sizes):
            step = slice(end - size, end)
            deals = self.deals[step]
            returns[step] = ahead[deals] + earned[step]
            ahead[deals] = gae_lambda * returns[step] + (1 - gae_lambda) * self.values[step]
            end -= size
        return returns

    def next_values(self) -> Float32Array:
        """By absolute seat: the values at the deal's next decision, or else its final rewards."""
        return self.returns(0, self.step_rewards)

    def values_after(self, rows: Int64Array, places: Int64Array) -> Float32Array:
        """What `next_values` would be, had each decision taken its legal move in that place."""
        assert self.critic is not None
        moves = self.legal_moves[self.starts[rows] + places]
        return self.critic(self.ends, self.deals[rows], self.history_lengths[rows], moves)

    def as_values(self, returns: Float32Array) -> Float32Array:
        """As the critic gives them: from the deciding seat round the table, over the stake."""
        return rotated(returns, self.seats) / self.stakes[:, None]

    @lazy
    def starts(self) -> Int64Array:
        """Decision i has the legal moves from `starts[i]` to `starts[i + 1]`."""
        return np.concatenate([[0], np.cumsum(self.move_counts)])

    @lazy
    def move_features(self) -> Int8Array:
        """By legal move."""
        return self._source(np.arange(len(self)), self.legal_moves, self.starts).move_features()

    def _source(self, picked: Int64Array, moves: Int64Array, starts: Int64Array) -> Source:
        logs = partial(getattr, self.ends, "rows"), self.deals[picked]
        return Source(self.ends.game, self.own_copies[picked], moves, starts, *logs)

    def inputs(self, picked: Int64Array, device: torch.device) -> tuple[Inputs, Tensor]:
        """Some decisions as tensors, and where each one's chosen move is among their moves."""
        counts = self.move_counts[picked]
        starts = np.concatenate([[0], np.cumsum(counts)])
        moves = np.arange(starts[-1]) + np.repeat(self.starts[picked] - starts[:-1], counts)
        source = self._source(picked, self.legal_moves[moves], starts)
        inputs = Inputs.of_source(self.observations[picked], source, device)
        return inputs, torch.from_numpy(starts[:-1] + self.chosen[picked]).to(device)

    def choice_counts(self) -> dict[str, tuple[int, int]]:
        """By phase, other than play: how often the learner acted, and how often it could."""
        game = self.ends.game
        asked = {game.phases[p]: self.phases == p for p in range(PLAY + 1, len(game.phases))}
        acted = self.moves != PASS
        return {name: (int((at & acted).sum()), int(at.sum())) for name, at in asked.items()}
