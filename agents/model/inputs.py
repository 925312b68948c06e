"""What a network is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.model.matmul import is_traced
from envs import BadInput, Decisions, Game
from envs.core.lazy import lazy
from envs.kernels import analysis, features
from envs.kernels.arrays import Int8Array, Int64Array
from envs.kernels.open_hands import SEAT_SIZE, TABLE_SIZE, describe_open_hands
from envs.kernels.state import LOG, STEPS, VIEWER


@dataclass(frozen=True)
class Source:
    """Enough to build each of some decisions' arrays, if it is ever read."""

    game: Game
    owns: Int64Array  # they need no logs
    moves: Int64Array
    starts: Int64Array
    logs: Callable[[], Int64Array]  # any states that hold the logs; nothing else of them is read
    log_rows: Int64Array

    def move_features(self) -> Int8Array:
        out = np.zeros((len(self.moves), self.game.move_layout.size), np.int8)
        features.describe_moves(self.game.tables, self.owns, self.moves, self.starts, out)
        return out

    def analysed(self, observations: Int8Array) -> tuple[Int8Array, Int8Array]:
        """The observations and the move features, each followed by its analysis."""
        size = observations.shape[1]
        by_decision = np.zeros((len(observations), size + analysis.DECISION_SIZE), np.int8)
        by_decision[:, :size] = observations
        width = self.game.move_layout.size + analysis.MOVE_SIZE
        by_move = np.zeros((len(self.moves), width), np.int8)
        given = self.owns, self.moves, self.starts
        analysis.analyse_decisions(self.game.tables, *given, by_decision, by_move)
        return by_decision, by_move

    def open_hands(self, hidden: Int8Array) -> tuple[Int8Array, Int64Array]:
        """What our critic reads, and each deciding seat's place among its values."""
        if hidden.shape != (len(self.owns), self.game.hidden_layout.size):
            raise BadInput("hidden must have a row a decision, laid out as game.hidden_layout")
        out = np.zeros((len(hidden), TABLE_SIZE + self.game.seats * SEAT_SIZE), np.int8)
        places, flags = np.empty(len(hidden), np.int64), np.ascontiguousarray(hidden, np.int8)
        describe_open_hands(self.game.tables, self.owns, flags, out, places)
        return out, places

    def history(self) -> Int8Array:
        lengths, seats = self.owns[:, STEPS].copy(), self.owns[:, VIEWER].copy()
        return self.game.histories(self.logs(), self.log_rows, lengths, seats)


@dataclass(frozen=True)
class Inputs:
    """Some decisions as tensors, each made on first use. It holds only what their seats know.

    Decision i has the legal moves `moves[starts[i]:starts[i + 1]]`.
    """

    int8_observations: Tensor
    _int8_moves: Tensor | None  # an export is given them
    starts: Tensor
    _source: Any = None  # a `Source`; an export has none

    @classmethod
    def of(cls, decisions: Decisions, device: torch.device | str = "cpu") -> "Inputs":
        logs = partial(getattr, decisions, "_owns"), np.arange(len(decisions))
        source = Source(decisions.game, decisions._heads, *decisions._legal, *logs)
        return cls.of_source(decisions.observations, source, device)

    @classmethod
    def of_source(
        cls, observations: Int8Array, source: Source, device: torch.device | str
    ) -> "Inputs":
        starts = torch.tensor(source.starts, device=device)
        return cls(torch.from_numpy(observations).to(device), None, starts, source)

    def __len__(self) -> int:
        return len(self.int8_observations)

    @property
    def move_count(self) -> int:
        return len(self.int8_moves if self._source is None else self._source.moves)

    @lazy
    def int8_moves(self) -> Tensor:
        given = self._int8_moves
        return self._tensor(self._source.move_features()) if given is None else given

    @lazy
    def analysed(self) -> tuple[Tensor, Tensor]:
        """`int8_observations` and `int8_moves`, each followed by its analysis."""
        if self._source is None:
            return self.int8_observations, self.int8_moves
        if is_traced():  # the graph would hold this position's
            raise BadInput("a kernel analyses the hands: trace Inputs(*inputs.analysed, starts)")
        by_decision, by_move = self._source.analysed(self.int8_observations.cpu().numpy())
        return self._tensor(by_decision), self._tensor(by_move)

    @lazy
    def observations(self) -> Tensor:
        return self.int8_observations.float()

    @lazy
    def moves(self) -> Tensor:
        return self.int8_moves.float()

    @lazy
    def rows(self) -> Tensor:
        """The decision of each row of `moves`."""
        counts = self.starts[1:] - self.starts[:-1]
        rows = torch.arange(counts.shape[0], device=counts.device)
        size = self.int8_moves.shape[0] if self._source is None else self.move_count
        return rows.repeat_interleave(counts, dim=0, output_size=size)

    @lazy
    def history(self) -> Tensor:
        return self._tensor(self._source.history()).float()

    @lazy
    def history_lengths(self) -> Tensor:
        return self._tensor(self._source.owns[:, STEPS].copy())

    def _tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self.starts.device)

    def _repeated(self, count: int) -> "Inputs":
        """With the decisions repeated, without their moves, until there are `count`."""
        if count == len(self):
            return self
        rows, source = np.arange(count) % len(self), self._source
        starts = source.starts[np.minimum(np.arange(count + 1), len(self))]
        owns, log_rows = source.owns[rows, :LOG], source.log_rows[rows]
        source = replace(source, owns=owns, starts=starts, log_rows=log_rows)
        observations = self.int8_observations.index_select(0, self._tensor(rows))
        return Inputs(observations, None, self._tensor(starts), source)

    def _with_moves(self, one_each: Tensor) -> "Inputs":
        starts = np.minimum(np.arange(len(self) + 1), len(one_each))
        moves = self._source.moves[one_each.cpu().numpy()]
        source = replace(self._source, moves=moves, starts=starts)
        return Inputs(self.int8_observations, None, self._tensor(starts), source)
