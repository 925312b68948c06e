"""Looking ahead from a seat's own knowledge, in deals whose hidden hands are drawn."""

import zlib
from collections.abc import Callable
from itertools import count

import numpy as np

from envs import Batch, Decisions, Game
from envs.batch import PAUSED
from envs.kernels import worlds
from envs.kernels.arrays import Float32Array, Int64Array, State
from envs.kernels.rng import streams
from envs.kernels.state import LOG

LARGEST_BATCH = 4096
# A card that one hand gains, another lacks, so the hands' logits partly repeat each other.
TEMPERING = np.float32(2 / 3)

Choose = Callable[[Decisions], Int64Array]


class Sampler:
    """Full states, drawn by a belief. The own copy seeds them, so it has one answer."""

    def __init__(self, game: Game, own: State, belief_logits: Float32Array) -> None:
        self._game, self._own, self._logits = game, own, belief_logits * TEMPERING
        self._generator = streams(zlib.crc32(own.tobytes()), 1)

    def draw(self, count: int) -> Int64Array:
        drawn = np.tile(self._own, (count, 1))
        worlds.draw_worlds(self._game.tables, drawn, self._logits, self._generator)
        return drawn


def all_worlds(decisions: Decisions, logits: Float32Array, samples: int) -> Int64Array:
    """`samples` rows for each decision in turn."""
    each = zip(decisions._owns, logits, strict=True)
    return np.concatenate([Sampler(decisions.game, *one).draw(samples) for one in each])


def once_each(choose: Choose, decisions: Decisions) -> Int64Array:
    """For a `choose` that draws nothing. Many drawn deals look the same to the seat on turn."""
    owns = decisions._owns
    used = np.ascontiguousarray(owns[:, : LOG + decisions.history_lengths.max()])
    keys = used.view(f"V{used[0].nbytes}").ravel()
    _, distinct, places = np.unique(keys, return_index=True, return_inverse=True)
    return choose(Decisions(decisions.game, owns[distinct], decisions._deals[distinct]))[places]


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
    for _ in count() if depth is None else range(depth):
        if not (decisions := batch.pending()):
            break
        batch._step_trusted(choose(decisions), decisions._deals)
    return batch
