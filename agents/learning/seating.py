"""Who sits where in an update's deals: the learner, and the members of a pool."""

import numpy as np

from agents.learning.settings import PoolSettings, weighted
from envs import Batch
from envs.native.arrays import Int64Array

NO_MEMBER = -1  # at the learner's seats


def seat_pool(
    batch: Batch, pool: PoolSettings, random: np.random.Generator
) -> tuple[Int64Array, Int64Array]:
    """By deal: who has each seat, as an index in `pool.names`, and the learner's own seat.

    Each run of `pool.series` deals keeps one seating.
    """
    game, firsts = batch.game, batch.states[:: pool.series]
    members, tables = np.full((len(firsts), game.seats), NO_MEMBER), np.arange(len(firsts))
    if not pool.names:
        return members.repeat(pool.series, 0), np.zeros(len(batch), np.int64)
    own_seats = random.integers(game.seats, size=len(tables))
    own, sides = np.arange(game.seats) == own_seats[:, None], game.sides(firsts)
    dealt = sides.any(1, keepdims=True)  # before an auction, every other seat is an opponent
    partners = dealt & (sides == sides[tables, own_seats, None]) & ~own
    groups = [(pool.partners, partners), (pool.opponents, ~partners & ~own)]
    if pool.series > 1 and game.side_letter is not None:
        groups = [(pool.names, ~own)]  # the teams change, and a seat must not give them away
    pooled, first = random.random((len(tables), 1)) >= pool.self_play, 0
    for names, seats in groups:
        if names:
            drawn = _drawn([weighted(name)[1] for name in names], len(tables), random)
            np.copyto(members, first + drawn[:, None], where=seats & pooled)
        first += len(names)
    return members.repeat(pool.series, 0), own_seats.repeat(pool.series)


def _drawn(weights: list[float], count: int, random: np.random.Generator) -> Int64Array:
    if len(set(weights)) == 1:
        return random.integers(len(weights), size=count)
    return random.choice(len(weights), count, p=np.divide(weights, sum(weights)))
