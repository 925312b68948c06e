"""What the critic's values count, and in what unit."""

import numpy as np

from agents.model.network import Outputs
from agents.player import rotated
from envs import Game
from envs.kernels.arrays import Float32Array, Int8Array, Int64Array


def rewards_of(scores: Int64Array, objective: str) -> Float32Array:
    return np.asarray(np.sign(scores) if objective == "wins" else scores, np.float32)


def stakes_of(game: Game, states: Int64Array, objective: str) -> Float32Array:
    """The unit of the critic's values. Dividing by it keeps doubled deals from drowning others."""
    stakes = np.ones(len(states)) if objective == "wins" else game.stakes(states)
    return stakes.astype(np.float32)


def expected_rewards(
    outputs: Outputs, hidden: Int8Array, seats: Int64Array, stakes: Float32Array
) -> Float32Array:
    """The critic's values, by absolute seat and in the rewards' own unit."""
    return rotated(outputs.values(hidden).cpu().numpy(), -seats) * stakes[:, None]
