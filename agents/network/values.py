"""What the critic's values count, and in what unit."""

import numpy as np
import torch
from torch import Tensor

from agents.network.network import Network
from agents.player import rotated
from envs import Decisions, States
from envs.native.arrays import Float32Array, Int64Array


def rewards_of(scores: Int64Array, objective: str) -> Float32Array:
    return np.asarray(np.sign(scores) if objective == "wins" else scores, np.float32)


def stakes_of(deals: States | Decisions, objective: str) -> Float32Array:
    """The unit of the critic's values. Dividing by it keeps doubled deals from drowning others."""
    return (np.ones(len(deals)) if objective == "wins" else deals.stakes).astype(np.float32)


def as_rewards(values: Tensor, states: States, objective: str) -> Float32Array:
    """The critic's values by absolute seat, and in the rewards' own unit."""
    by_seat = rotated(values.cpu().numpy(), -np.maximum(states.turns, 0))
    return by_seat * stakes_of(states, objective)[:, None]


@torch.no_grad()
def expected_rewards(network: Network, states: States, objective: str) -> Float32Array:
    """By deal and absolute seat: the true reward where a deal has ended, or else the critic's."""
    expected = as_rewards(network.values(states), states, objective)
    return np.where(states.over[:, None], rewards_of(states.scores, objective), expected)
