"""The decisions of one update, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.model.network import Inputs
from envs import Game
from envs.kernels.arrays import Float32Array, Int8Array, Int64Array
from envs.kernels.state import PASS, PLAY


@dataclass(frozen=True)
class Choices:
    """Some decisions and what was chosen. Arrays are by decision, but for `move_features`."""

    deals: Int64Array
    seats: Int64Array
    phases: Int64Array
    stakes: Float32Array
    own_copies: Int64Array  # without their logs
    observations: Int8Array
    hidden: Int8Array
    moves: Int64Array  # the action id that was played
    chosen: Int64Array  # its place among the decision's legal moves
    move_counts: Int64Array
    move_features: Int8Array  # by legal move
    move_scores: Float32Array  # the network's when it chose, by legal move
    values: Float32Array  # the critic's then, in the rewards' unit, by absolute seat

    def __len__(self) -> int:
        return len(self.deals)


@dataclass(frozen=True)
class Rollout(Choices):
    """The learner's decisions in whole deals, in the order played."""

    step_sizes: list[int]  # decisions in each step of the batch
    final_rewards: Float32Array  # by deal and seat
    frames: int

    @classmethod
    def of(cls, steps: Sequence[Choices], final_rewards: Float32Array, frames: int) -> "Rollout":
        arrays: dict[str, Any] = {
            field.name: np.concatenate([getattr(step, field.name) for step in steps])
            for field in fields(Choices)
        }
        sizes = list(map(len, steps))
        return cls(**arrays, step_sizes=sizes, final_rewards=final_rewards, frames=frames)

    @cached_property
    def starts(self) -> Int64Array:
        """Decision i has the legal moves from `starts[i]` to `starts[i + 1]`."""
        return np.concatenate([[0], np.cumsum(self.move_counts)])

    def inputs(self, picked: Int64Array, device: torch.device) -> tuple[Inputs, Tensor]:
        """Some decisions as tensors, and where each one's chosen move is among their moves."""
        counts = self.move_counts[picked]
        starts = np.concatenate([[0], np.cumsum(counts)])
        moves = np.arange(starts[-1]) + np.repeat(self.starts[picked] - starts[:-1], counts)
        arrays = self.observations[picked], self.move_features.take(moves, 0), starts
        inputs = Inputs(*(torch.from_numpy(array).to(device) for array in arrays))
        return inputs, torch.from_numpy(starts[:-1] + self.chosen[picked]).to(device)

    def choice_counts(self, game: Game) -> dict[str, tuple[int, int]]:
        """By phase, other than play: how often the learner acted, and how often it could."""
        asked = {game.phases[p]: self.phases == p for p in range(PLAY + 1, len(game.phases))}
        acted = self.moves != PASS
        return {name: (int((at & acted).sum()), int(at.sum())) for name, at in asked.items()}
