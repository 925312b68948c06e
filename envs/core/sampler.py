"""Deals that fit one seat's knowledge, drawn at random."""

import zlib

import numpy as np

from envs.core.game import Game
from envs.core.states import States
from envs.engine.rng import streams
from envs.engine.sampling import determinize_each
from envs.native.arrays import Float32Array, Int64Array


class Sampler:
    """`logits` add to the log odds of each count, by count, other seat and letter.

    Without a seed, the information state gives one, so that a position has one answer.
    """

    def __init__(
        self, game: Game, info: Int64Array, logits: Float32Array, seed: int | None = None
    ) -> None:
        self.game, self.info, self.logits = game, info, logits
        if seed is None:
            seed = zlib.crc32(game.fingerprint(game.state_class(info)).tobytes())
        self.seed, self._generator = seed, streams(seed, 1)

    def draw(self, count: int) -> States:
        rows = np.tile(self.info, (count, 1))
        determinize_each(self.game.tables, rows, self.logits, self._generator)
        return States(self.game, rows)
