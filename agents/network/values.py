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


def seat_stakes(states: States, objective: str) -> Float32Array:
    """The unit of the critic's values, by deal and absolute seat.

    Dividing by it keeps doubled deals from drowning others.
    """
    stakes = states.game.seat_stakes(states.rows).astype(np.float32)
    return np.ones_like(stakes) if objective == "wins" else stakes


def stakes_of(decisions: Decisions, objective: str) -> Float32Array:
    """That of each deciding seat."""
    public = States(decisions.game, decisions.information_states)
    return seat_stakes(public, objective)[np.arange(len(decisions)), decisions.seats]


def as_rewards(values: Tensor, states: States, objective: str) -> Float32Array:
    """The critic's values by absolute seat, and in the rewards' own unit."""
    by_seat = rotated(values.cpu().numpy(), -np.maximum(states.turns, 0))
    return by_seat * seat_stakes(states, objective)


@torch.no_grad()
def expected_rewards(network: Network, states: States, objective: str) -> Float32Array:
    """By deal and absolute seat: the true reward where a deal has ended, or else the critic's."""
    expected = as_rewards(network.values(states), states, objective)
    return np.where(states.over[:, None], rewards_of(states.scores, objective), expected)
