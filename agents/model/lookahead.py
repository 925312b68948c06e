"""Looking ahead from a seat's own knowledge, in deals whose hidden hands are drawn."""

import zlib
from collections.abc import Callable
from itertools import count

import numpy as np

from envs import Batch, Decisions, Game, States
from envs.batch import PAUSED
from envs.kernels import worlds
from envs.kernels.arrays import Float32Array, Int64Array, State
from envs.kernels.rng import streams
from envs.kernels.state import LOG, VIEWER

LARGEST_BATCH = 4096
# A card that one hand gains, another lacks, so the hands' logits partly repeat each other.
TEMPERING = np.float32(2 / 3)

Choose = Callable[[Decisions], Int64Array]


def with_logs(heads: Int64Array, owns: Int64Array) -> Int64Array:
    """Full states. `owns` has one own copy for each of the `heads`, or one for all."""
    states = np.empty((len(heads), owns.shape[1]), np.int64)
    states[:, :LOG], states[:, LOG:] = heads, owns[:, LOG:]
    return states


class Sampler:
    """Deals, drawn by a belief. The own copy seeds them, so it has one answer."""

    def __init__(self, game: Game, own: State, belief_logits: Float32Array) -> None:
        self.game, self.own, self.seed = game, own, zlib.crc32(own.tobytes())
        self._logits, self._generator = belief_logits * TEMPERING, streams(self.seed, 1)

    def heads(self, count: int) -> Int64Array:
        """States without their logs, which are all alike and take most of the room."""
        drawn = np.tile(self.own[:LOG], (count, 1))
        worlds.draw_worlds(self.game.tables, drawn, self._logits, self._generator)
        return drawn

    def draw(self, count: int) -> Int64Array:
        return with_logs(self.heads(count), self.own[None])

    def log_weights(self, heads: Int64Array) -> Float32Array:
        """How much the belief favours each of these deals, beyond what counting the cards does."""
        others = (self.own[VIEWER] + np.arange(1, self.game.seats)) % self.game.seats
        counts = States(self.game, heads).hands[:, others]
        return np.asarray(np.take_along_axis(self._logits, counts, 0).sum((1, 2)))


def all_worlds(decisions: Decisions, logits: Float32Array, samples: int) -> Int64Array:
    """`samples` rows for each decision in turn."""
    each = zip(decisions._owns, logits, strict=True)
    return np.concatenate([Sampler(decisions.game, *one).draw(samples) for one in each])


def played_on(
    game: Game,
    states: Int64Array,
    moves: Int64Array,
    choose: Choose,
    depth: int | None = None,
    paused: tuple[Int64Array, Int64Array] | None = None,
) -> Batch:
    """After `moves`, which are legal or NONE, `choose` plays `depth` decisions, or to the end.

    A deal also stops at a choice of its seat in `paused`, which has deals and seats.
    """
    batch = Batch._of_trusted(game, states)
    if paused:
        batch.controllers[paused] = PAUSED
    batch._step_trusted(moves, np.arange(len(moves)))
    play_on(batch, choose, depth)
    return batch


def play_on(batch: Batch, choose: Choose, depth: int | None) -> None:
    for _ in count() if depth is None else range(depth):
        if not (decisions := batch.pending()):
            break
        batch._step_trusted(choose(decisions), decisions._deals)
