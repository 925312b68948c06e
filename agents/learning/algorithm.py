"""What a learning algorithm is given, and what it gives."""

from dataclasses import dataclass, fields, replace
from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor

from agents.learning.rollout import Rollout
from agents.network.inputs import Inputs
from agents.network.network import Network, Outputs
from envs import States
from envs.core.lazy import lazy
from envs.native.arrays import Float32Array, Int64Array


@dataclass(frozen=True)
class Targets:
    """What a loss needs, by decision: arrays, and then tensors. Subclass it to add fields."""

    weights: Any  # decisions with a weight of 0 are left out

    def picked(self, rows: Int64Array, device: torch.device) -> Self:
        def tensor(array: Any) -> Tensor:
            picked = torch.as_tensor(array[rows])
            return (picked.float() if picked.is_floating_point() else picked).to(device)

        return replace(self, **{f.name: tensor(getattr(self, f.name)) for f in fields(self)})


def segment_log_softmax(logits: Tensor, rows: Tensor, count: int) -> Tensor:
    highest = logits.new_zeros(count)
    highest.scatter_reduce_(0, rows, logits.detach(), "amax", include_self=False)
    shifted = logits - highest.index_select(0, rows)
    totals = logits.new_zeros(count).index_add_(0, rows, shifted.exp())
    return shifted - totals.log().index_select(0, rows)


@dataclass(frozen=True)
class Minibatch:
    """Some decisions for one step of the optimiser. Each head runs once, and only if it is read.

    Attributes:
        inputs: What the trunk was given.
        outputs: Its `features` are what the trunk gave.
        chosen: By decision: the index in `logits` of the move that was played.
        old_logits: By legal move: the rollout's `move_scores`.
        targets: The algorithm's own, for these decisions, as tensors.
        network: The whole module.
        progress: From 0 to 1 over the run.
    """

    inputs: Inputs
    outputs: Outputs
    states: States  # with all hands open
    chosen: Tensor
    old_logits: Tensor
    targets: Any
    network: Network
    progress: float

    def __len__(self) -> int:
        return len(self.chosen)

    @lazy
    def logits(self) -> Tensor:
        """The logit of each legal move, decision after decision."""
        return self.outputs.logits()

    @property
    def rows(self) -> Tensor:
        """The decision of each entry of `logits`."""
        return self.inputs.rows

    @lazy
    def log_probs(self) -> Tensor:
        """The log of each legal move's probability."""
        return segment_log_softmax(self.logits, self.rows, len(self))

    @lazy
    def values(self) -> Tensor:
        """By decision and seat, from the deciding seat round the table, over the stake."""
        return self.outputs.values(self.states)


Loss = tuple[Tensor, dict[str, Tensor]]  # one number to lower, and some for the curves, by tag


class Algorithm(Protocol):
    """Each worker makes its own, from the run's `Recipe`."""

    def explore(
        self, logits: Float32Array, starts: Int64Array, random: np.random.Generator
    ) -> Int64Array:
        """For each decision, the index in `logits` of the move to play."""

    def targets(self, rollout: Rollout, random: np.random.Generator) -> Targets: ...

    def loss(self, batch: Minibatch) -> Loss: ...
