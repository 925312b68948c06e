"""What a learning algorithm is given, and what it gives."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor

from agents.learning.rollout import Rollout
from agents.model.network import Inputs, Network, log_softmax_of_each
from envs.kernels.arrays import Float32Array, Int64Array


@dataclass(frozen=True)
class Targets:
    """What a loss needs, by decision: arrays, and then tensors. Subclass it to add fields."""

    weights: Any  # decisions with a weight of 0 are left out

    def picked(self, rows: Int64Array, device: torch.device) -> Self:
        arrays = {field.name: getattr(self, field.name)[rows] for field in fields(self)}
        return replace(self, **{k: torch.as_tensor(v, device=device) for k, v in arrays.items()})


@dataclass(frozen=True)
class Minibatch:
    """Some decisions for one step of the optimiser. Each head runs once, and only if it is read."""

    network: Network
    inputs: Inputs
    features: Tensor  # the trunk's output
    hidden: Tensor  # what each deciding seat could not see
    chosen: Tensor  # by decision: the index of its move in `logits`
    targets: Any
    progress: float  # from 0 to 1 over the run

    def __len__(self) -> int:
        return len(self.chosen)

    @cached_property
    def logits(self) -> Tensor:
        """The score of each legal move, decision after decision."""
        return self.network.move_scores(self.features, self.inputs)

    @cached_property
    def rows(self) -> Tensor:
        """The decision of each entry of `logits`."""
        return self.inputs.rows()

    @cached_property
    def log_probs(self) -> Tensor:
        return log_softmax_of_each(self.logits, self.rows, len(self))

    @cached_property
    def values(self) -> Tensor:
        """By decision and seat, from the deciding seat round the table, over the stake."""
        return self.network.values(self.features, self.hidden)


Loss = tuple[Tensor, dict[str, Tensor]]  # one number to lower, and some for the curves, by tag


class Algorithm(Protocol):
    """Each worker makes its own, from the run's `Recipe`."""

    def explore(
        self, scores: Float32Array, starts: Int64Array, random: np.random.Generator
    ) -> Int64Array:
        """For each decision, the index in `scores` of the move to play."""

    def targets(self, rollout: Rollout, random: np.random.Generator) -> Targets: ...

    def loss(self, batch: Minibatch) -> Loss: ...
