"""The move head as compiled kernels, forward and backward: `ops.move_logits` on a CPU.

A decision's moves differ from one to the next in a few features. So each move's hidden layer is the
one before it plus a few rows of the weights, and no array of moves by width is ever made.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from agents.network.cpu.lanes import LANES, Lanes, add_scaled, dot, gated, load, store
from envs.native.arrays import Float32Array, Int8Array, Int64Array
from envs.native.compiler import inner, kernel
from envs.native.intrinsics import COMPARED_BYTES, lowest_bit, unequal_bytes


@inner
def changes(before: Int8Array, after: Int8Array, start: int) -> int:
    """A bit for each of the features from `start` on that differs."""
    at = min(start, len(after) - COMPARED_BYTES)  # the last block overlaps
    return int(np.int64(np.uint64(unequal_bytes(before, after, at)) >> np.uint64(start - at)))


@inner
def first_change(before: Int8Array, after: Int8Array, start: int, bits: int) -> tuple[int, Any]:
    """Its feature, and its amount."""
    feature = start + lowest_bit(bits)
    return feature, np.float32(after[np.uint64(feature)] - before[np.uint64(feature)])


@kernel
def write_logits(
    moves: Int8Array,
    starts: Int64Array,
    blank: Int8Array,
    weights: Float32Array,
    layers: Float32Array,
    keys: Float32Array,
    out: Float32Array,
) -> None:
    """`layers` come as the queries, and end as the hidden layer of each decision's last move."""
    width = layers.shape[1]
    for row in range(len(layers)):
        for at in range(0, width, LANES):
            units, before = load(layers[row], at), blank
            for move in range(starts[row], starts[row + 1]):
                after = moves[move]
                for start in range(0, len(after), COMPARED_BYTES):
                    bits = changes(before, after, start)
                    while bits:
                        feature, amount = first_change(before, after, start, bits)
                        units = add_scaled(units, amount, load(weights, feature * width + at))
                        bits &= bits - 1
                out[move] += dot(gated(units, units), load(keys[row], at))
                before = after
            store(layers[row], at, units)


@inner
def add_into(array: Float32Array, at: int, scale: float, lanes: Lanes) -> Lanes:
    total = add_scaled(load(array, at), scale, lanes)
    store(array, at, total)
    return total


@kernel
def add_gradients(
    moves: Int8Array,
    starts: Int64Array,
    blank: Int8Array,
    weights: Float32Array,
    layers: Float32Array,
    keys: Float32Array,
    by_logits: Float32Array,
    by_weights: Float32Array,
    by_queries: Float32Array,
    by_keys: Float32Array,
) -> None:
    """Walk back from each last move. A change of features reaches every move from there on."""
    width = layers.shape[1]
    for row in range(len(layers)):
        for at in range(0, width, LANES):
            units, key = load(layers[row], at), keys[row]
            for move in range(starts[row + 1] - 1, starts[row] - 1, -1):
                add_into(by_keys[row], at, by_logits[move], gated(units, units))
                onward = add_into(by_queries[row], at, by_logits[move], gated(units, load(key, at)))
                before, after = moves[move - 1] if move > starts[row] else blank, moves[move]
                for start in range(0, len(after), COMPARED_BYTES):
                    bits = changes(before, after, start)
                    while bits:
                        feature, amount = first_change(before, after, start, bits)
                        add_into(by_weights, feature * width + at, amount, onward)
                        units = add_scaled(units, -amount, load(weights, feature * width + at))
                        bits &= bits - 1


def can_run(moves: Tensor) -> bool:
    return moves.is_cpu and moves.shape[1] >= COMPARED_BYTES


def logits(moves: Tensor, starts: Tensor, weight: Tensor, queries: Tensor, keys: Tensor) -> Tensor:
    weights = weight.T  # by feature
    if extra := -keys.shape[1] % LANES:
        weights, queries, keys = (functional.pad(x, (0, extra)) for x in (weights, queries, keys))
    out: Tensor = MoveLogits.apply(moves, starts, weights.flatten(), queries, keys)
    return out


class MoveLogits(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, moves: Tensor, starts: Tensor, weights: Tensor, queries: Tensor, keys: Tensor
    ) -> Tensor:
        blank, out = moves.new_zeros(moves.shape[1]), weights.new_zeros(len(moves))
        ctx.given = moves, starts, blank, weights, queries.clone(), keys
        write_logits(*_arrays(*ctx.given, out))
        return out

    @staticmethod
    def backward(ctx: Any, *by_outputs: Tensor) -> tuple[Tensor | None, ...]:
        gradients = [part.new_zeros(part.shape) for part in ctx.given[3:]]
        add_gradients(*_arrays(*ctx.given, *by_outputs, *gradients))
        return None, None, *gradients


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]
