"""Imitation: the cross-entropy of the moves in saved deals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from agents.learning.algorithm import Loss, Minibatch, Targets
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from agents.player import segment_argmax


@dataclass(frozen=True)
class ImitationTargets(Targets):
    returns: Any  # by seat, as the critic's values are
    scored: Any  # whether the deal was played to its end, with every hand known


class Imitation:
    """Behavioural cloning of saved deals. The critic learns from those that show every hand."""

    def __init__(self, recipe: Recipe) -> None:
        """It has no settings."""

    def targets(self, rollout: Rollout, random: np.random.Generator) -> ImitationTargets:
        """Each seat's final reward, for the critic."""
        scored = (rollout.hands_known & rollout.ends.over)[rollout.deals]
        returns = rollout.as_values(rollout.final_rewards[rollout.deals])
        return ImitationTargets(np.ones(len(rollout)), returns, scored)

    def loss(self, batch: Minibatch) -> Loss:
        """The cross-entropy of the saved moves, and the critic's squared error."""
        targets = batch.targets
        move_loss = -(targets.weights * batch.log_probs[batch.chosen]).mean()
        # The critic learns for search and later self-play, and leaves the trunk to the moves.
        errors = batch.outputs.detached().values(batch.states) - targets.returns
        value_loss = (targets.scored * errors.square().mean(1)).mean()
        best = segment_argmax(
            batch.logits.detach().cpu().numpy(), batch.inputs.starts.cpu().numpy()
        )
        return move_loss + value_loss, {
            "loss/moves": move_loss,
            "loss/value": value_loss,
            "imitation/accuracy": (torch.from_numpy(best) == batch.chosen.cpu()).float().mean(),
        }
