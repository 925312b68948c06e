"""One scale for a round robin, and the cycles that it hides."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from envs.native.arrays import Float64Array

Pair = tuple[int, int]


def rating_weights(agents: int, pairs: Sequence[Pair]) -> Float64Array:
    """`points @ weights` gives the ratings whose differences fit the matches best, summing to 0.

    It is linear, so each deal has ratings of its own, and their errors need no resampling.
    """
    weights = np.zeros((len(pairs), agents))
    for match, (a, b) in enumerate(pairs):
        weights[match, a], weights[match, b] = 1 / agents, -1 / agents
    return weights


def cycles(agents: int, wins: Sequence[Pair]) -> list[list[int]]:
    """A cycle of decided wins, each agent beating the next, from each strong component."""
    beats = np.zeros((agents, agents), bool)
    for winner, loser in wins:
        beats[winner, loser] = True
    _, components = connected_components(beats, connection="strong")
    found = []
    for component in np.flatnonzero(np.bincount(components) > 1):
        inside = components == component
        path = [int(inside.argmax())]
        while path[-1] not in path[:-1]:
            path.append(int((beats[path[-1]] & inside).argmax()))
        found.append(path[path.index(path[-1]) : -1])
    return found
