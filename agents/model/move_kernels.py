"""The move head as compiled kernels, forward and backward: `Network.move_scores` on a CPU.

A decision's moves differ from one to the next in a few features. So each move's hidden layer is the
one before it plus a few rows of the weights, and no array of moves by width is ever made.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from envs.kernels.arrays import Float32Array, Int8Array, Int64Array
from envs.kernels.intrinsics import COMPARED_BYTES, lowest_bit, scratch, unequal_bytes
from envs.kernels.jit import float_kernel, inner

MOST_FEATURES = 256
AT_ONCE = 4  # rows of the weights that one pass over a hidden layer adds
ZERO = np.float32(0)


@inner
def list_changes(
    before: Int8Array, after: Int8Array, features: Int64Array, amounts: Int64Array
) -> int:
    """Write the features that differ, and by how much; return how many. Zeros pad the list."""
    count = 0
    for start in range(0, len(after), COMPARED_BYTES):
        at = min(start, len(after) - COMPARED_BYTES)  # the last block overlaps
        bits = unequal_bytes(before, after, at) >> start - at
        while bits:
            feature = start + lowest_bit(bits)
            features[count], amounts[count] = feature, after[feature] - before[feature]
            count, bits = count + 1, bits & bits - 1
    for padding in range(count, count + AT_ONCE):
        features[padding] = amounts[padding] = 0
    return count


@inner
def add_rows(
    layer: Float32Array,
    weights: Float32Array,
    features: Int64Array,
    amounts: Int64Array,
    count: int,
) -> None:
    for at in range(0, count, AT_ONCE):
        a, b = weights[features[at]], weights[features[at + 1]]
        c, d = weights[features[at + 2]], weights[features[at + 3]]
        of_a, of_b = np.float32(amounts[at]), np.float32(amounts[at + 1])
        of_c, of_d = np.float32(amounts[at + 2]), np.float32(amounts[at + 3])
        for unit in range(len(layer)):
            layer[unit] += of_a * a[unit] + of_b * b[unit] + of_c * c[unit] + of_d * d[unit]


@float_kernel
def score_moves(
    moves: Int8Array,
    starts: Int64Array,
    blank: Int8Array,
    weights: Float32Array,
    layers: Float32Array,
    keys: Float32Array,
    scores: Float32Array,
) -> None:
    """`layers` come as the queries, and end as the hidden layer of each decision's last move."""
    features, amounts = scratch(MOST_FEATURES), scratch(MOST_FEATURES)
    for row in range(len(layers)):
        layer, key = layers[row], keys[row]
        for move in range(starts[row], starts[row + 1]):
            before = moves[move - 1] if move > starts[row] else blank
            count = list_changes(before, moves[move], features, amounts)
            add_rows(layer, weights, features, amounts, count)
            score = ZERO
            for unit in range(len(layer)):
                score += (ZERO if layer[unit] < ZERO else layer[unit]) * key[unit]
            scores[move] = score


@float_kernel
def add_gradients(
    moves: Int8Array,
    starts: Int64Array,
    blank: Int8Array,
    weights: Float32Array,
    layers: Float32Array,
    keys: Float32Array,
    by_scores: Float32Array,
    by_weights: Float32Array,
    by_queries: Float32Array,
    by_keys: Float32Array,
) -> None:
    """Walk back from each last move. A change of features reaches every move from there on."""
    features, amounts = scratch(MOST_FEATURES), scratch(MOST_FEATURES)
    for row in range(len(layers)):
        layer, key, onward, by_key = layers[row], keys[row], by_queries[row], by_keys[row]
        for move in range(starts[row + 1] - 1, starts[row] - 1, -1):
            slope = by_scores[move]
            for unit in range(len(layer)):
                active = slope if layer[unit] > ZERO else ZERO
                by_key[unit] += active * layer[unit]
                onward[unit] += active * key[unit]
            before = moves[move - 1] if move > starts[row] else blank
            count = list_changes(moves[move], before, features, amounts)
            for at in range(count):
                by_weight, amount = by_weights[features[at]], np.float32(amounts[at])
                for unit in range(len(layer)):
                    by_weight[unit] -= amount * onward[unit]
            if move > starts[row]:
                add_rows(layer, weights, features, amounts, count)


def can_score(moves: Tensor) -> bool:
    return moves.is_cpu and COMPARED_BYTES <= moves.shape[1] <= MOST_FEATURES - AT_ONCE


class MoveScores(torch.autograd.Function):
    """`weights` are by feature. Decision i has the moves from `starts[i]` to `starts[i + 1]`."""

    @staticmethod
    def forward(
        ctx: Any, moves: Tensor, starts: Tensor, weights: Tensor, queries: Tensor, keys: Tensor
    ) -> Tensor:
        blank, scores = moves.new_zeros(moves.shape[1]), weights.new_empty(len(moves))
        ctx.given = moves, starts, blank, weights, queries.clone(), keys
        score_moves(*_arrays(*ctx.given, scores))
        return scores

    @staticmethod
    def backward(ctx: Any, *by_outputs: Tensor) -> tuple[Tensor | None, ...]:
        moves, starts, blank, weights, layers, keys = ctx.given
        gradients = [part.new_zeros(part.shape) for part in (weights, layers, keys)]
        given = moves, starts, blank, weights, layers.clone(), keys
        add_gradients(*_arrays(*given, *by_outputs, *gradients))
        return None, None, *gradients


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]
