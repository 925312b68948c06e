"""What the losses hold a network's outputs against, for some decisions."""

from dataclasses import dataclass

import torch
from torch import Tensor

from agents.learning.algorithm import Targets
from agents.learning.prospects import Prospects
from agents.learning.rollout import Rollout
from agents.model.belief import counted_odds, true_counts
from envs.kernels.arrays import Int64Array


@dataclass(frozen=True)
class Lesson:
    targets: Targets
    prospects: Prospects
    counted_odds: Tensor
    true_counts: Tensor
    known: Tensor  # whether those counts are true

    @classmethod
    def of(
        cls,
        rollout: Rollout,
        targets: Targets,
        prospects: Prospects,
        picked: Int64Array,
        device: torch.device,
    ) -> "Lesson":
        game = rollout.ends.game
        arrays = (
            counted_odds(game, rollout.own_copies[picked]),
            true_counts(game, rollout.hidden[picked]),
            rollout.open_hands[rollout.deals[picked]],
        )
        tensors = (torch.from_numpy(array).to(device) for array in arrays)
        return cls(targets.picked(picked, device), prospects.picked(picked, device), *tensors)
