"""From the critic's points to the chance of a score above zero, by a logistic fit to self-play."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from numpy.polynomial.polynomial import polyvander
from scipy.special import expit

from envs import States
from envs.engine.cards import total
from envs.native.arrays import Float32Array, Float64Array

FIT = Path(__file__).with_name("winning.json")  # benchmarks/coach.py writes it


@cache
def fits() -> dict[str, Float64Array]:
    """The coefficients, by game, then role and term."""
    return {game: np.array(rows) for game, rows in json.loads(FIT.read_bytes()).items()}


def terms(states: States, points: Float32Array) -> Float64Array:
    """By deal, seat and term. Late in a deal, the same points are surer."""
    lead = np.arctan(points / states.game.seat_stakes(states.rows))
    left = states.cards_left.sum(1, keepdims=True) / total(states.game.tables.deck)
    products = polyvander(lead, 3)[..., None] * polyvander(left, 2)[..., None, :]
    return np.asarray(products.reshape(*lead.shape, -1))


def chances(states: States, points: Float32Array) -> Float64Array:
    """By deal and seat."""
    weights = fits()[states.game.name][states.game.role_indices(states.rows)]
    likely = expit((terms(states, points) * weights).sum(-1))
    return np.where(states.over[:, None], points > 0, likely)
