"""Deep Monte Carlo (Zha et al., 2021): a move's score is the mean reward that followed it."""

import numpy as np
import torch
from torch import Tensor

from agents.network import Inputs, Network
from agents.player import Array, Moves, best_of_each, turned
from agents.selfplay import Rollout
from agents.settings import Recipe


class DMC:
    def __init__(self, recipe: Recipe) -> None:
        self.settings = recipe.dmc

    def explore(self, scores: Array, starts: Moves, random: np.random.Generator) -> Moves:
        counts = np.diff(starts)
        explores = random.random(len(counts)) < self.settings.exploration
        return np.where(
            explores, starts[:-1] + random.integers(counts), best_of_each(scores, starts)
        )

    def targets(
        self, rollout: Rollout, random: np.random.Generator
    ) -> tuple[Array, dict[str, Array]]:
        returns = turned(rollout.rewards[rollout.deals], rollout.seats) / rollout.stakes[:, None]
        weights = np.ones(len(rollout), np.float32)
        return np.arange(len(rollout)), {"returns": returns, "weights": weights}

    def loss(
        self,
        network: Network,
        situation: Tensor,
        inputs: Inputs,
        chosen: Tensor,
        targets: dict[str, Tensor],
        progress: float,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        returns = targets["returns"]
        one_each = torch.arange(len(chosen) + 1, device=chosen.device)
        played = inputs._replace(moves=inputs.moves[chosen], starts=one_each)
        move_loss = (network.move_scores(situation, played) - returns[:, 0]).square().mean()
        # The critic only watches, so that search can use it: the method itself has none.
        values = network.values(situation.detach(), targets["hidden"])
        value_loss = (values - returns).square().mean()
        return move_loss + value_loss, {"loss/moves": move_loss, "loss/value": value_loss}
