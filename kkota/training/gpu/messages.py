"""What a player sends: questions for the network while it plays, and then a minibatch."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from agents.learning.lesson import Lesson
from agents.learning.worker import Report
from agents.model.inputs import Inputs

DESCRIBED = np.empty(0, np.int8)  # in place of the hidden hands, which `Features` has described


@dataclass(frozen=True)
class Features:
    """All that our network reads of some decisions. The answer is scores and values."""

    observations: Tensor
    moves: Tensor
    move_counts: Tensor
    open_hands: Tensor
    places: Tensor

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        return cls(*(torch.cat([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def inputs(self) -> Inputs:
        starts = functional.pad(self.move_counts.cumsum(0), (1, 0))
        return Inputs(self.observations, self.moves, starts, None, (self.open_hands, self.places))


@dataclass(frozen=True)
class Afterstates:
    """The answer is the critic's values."""

    open_hands: Tensor


@dataclass(frozen=True)
class Played:
    """One minibatch. Its features are on the GPU already, so it only says which they are."""

    rows: Tensor  # among the decisions that were asked about
    move_rows: Tensor
    chosen: Tensor
    lesson: Lesson
    report: Report

    def inputs(self, asked: Sequence[Features]) -> Inputs:
        whole, rows = Features.joined(asked), self.rows
        critics = whole.open_hands[rows], whole.places[rows]
        actors = whole.observations[rows], whole.moves[self.move_rows], whole.move_counts[rows]
        return Features(*actors, *critics).inputs()
