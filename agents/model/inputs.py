"""What a network is given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from envs import Decisions, Game
from envs.kernels.arrays import Int8Array, Int64Array


@dataclass(frozen=True)
class Histories:
    """Enough to build some decisions' history arrays, if they are ever read."""

    game: Game
    states: Int64Array  # any that hold the logs, of which nothing else is read
    rows: Int64Array
    lengths: Int64Array
    seats: Int64Array

    def __getitem__(self, picked: Int64Array) -> "Histories":
        arrays = self.rows[picked], self.lengths[picked], self.seats[picked]
        return Histories(self.game, self.states, *arrays)

    def build(self) -> Int8Array:
        return self.game.histories(self.states, self.rows, self.lengths, self.seats)


@dataclass(frozen=True)
class Inputs:
    """Some decisions as tensors, each made on first use. It holds only what their seats know.

    Decision i has the legal moves `moves[starts[i]:starts[i + 1]]`.
    """

    int8_observations: Tensor
    int8_moves: Tensor
    starts: Tensor
    _histories: Any = None  # a `Histories`; an export has none

    @classmethod
    def of(cls, decisions: Decisions, device: torch.device | str = "cpu") -> "Inputs":
        arrays = decisions.observations, decisions.move_features, decisions._legal[1].copy()
        logs = decisions._owns, np.arange(len(decisions)), decisions.history_lengths
        return cls.of_arrays(*arrays, Histories(decisions.game, *logs, decisions.seats), device)

    @classmethod
    def of_arrays(
        cls,
        observations: Int8Array,
        moves: Int8Array,
        starts: Int64Array,
        histories: Histories,
        device: torch.device | str,
    ) -> "Inputs":
        a, b, c = (torch.from_numpy(array).to(device) for array in (observations, moves, starts))
        return cls(a, b, c, histories)

    def __len__(self) -> int:
        return len(self.int8_observations)

    @cached_property
    def observations(self) -> Tensor:
        return self.int8_observations.float()

    @cached_property
    def moves(self) -> Tensor:
        return self.int8_moves.float()

    @cached_property
    def rows(self) -> Tensor:
        """The decision of each row of `moves`."""
        counts = self.starts[1:] - self.starts[:-1]
        rows = torch.arange(counts.shape[0], device=counts.device)
        return rows.repeat_interleave(counts, dim=0, output_size=self.int8_moves.shape[0])

    @cached_property
    def history(self) -> Tensor:
        return torch.from_numpy(self._histories.build()).to(self.starts.device).float()

    @cached_property
    def history_lengths(self) -> Tensor:
        return torch.tensor(self._histories.lengths, device=self.starts.device)

    def _repeated(self, count: int) -> "Inputs":
        """With the decisions repeated, without their moves, until there are `count`."""
        if count == len(self):
            return self
        rows = np.arange(count) % len(self)
        starts = torch.cat([self.starts, self.starts[-1:].expand(count - len(self))])
        observations = self.int8_observations.index_select(0, torch.as_tensor(rows).to(starts))
        return Inputs(observations, self.int8_moves, starts, self._histories[rows])

    def _with_moves(self, one_each: Tensor) -> "Inputs":
        starts = torch.arange(len(self) + 1, device=one_each.device).clamp(max=len(one_each))
        return replace(self, int8_moves=self.int8_moves[one_each], starts=starts)
