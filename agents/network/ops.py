"""The two operations that take a network's time. Each is plain torch, or tuned for this CPU.

oneDNN compiles a kernel for each new shape, so padding keeps the shapes few where it runs.
"""

import torch
from torch import Tensor
from torch.nn import functional

from agents.network.cpu import matmul, move_head


def plain_dense(inputs: Tensor, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    outputs = functional.linear(inputs, weight, bias)
    return outputs.relu_() if relu else outputs


def dense(inputs: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """`inputs @ weight.T + bias`. The inputs may be whole numbers."""
    number = torch.bfloat16 if in_bfloat16(inputs) else torch.float32
    if not inputs.is_floating_point():
        inputs = inputs.to(number)
    if not is_traced() and matmul.can_multiply(inputs):
        return matmul.dense(inputs, weight, bias, relu, number)
    return plain_dense(inputs, weight, bias, relu)


def plain_move_logits(
    moves: Tensor, starts: Tensor, weight: Tensor, queries: Tensor, keys: Tensor
) -> Tensor:
    rows = segment_rows(starts, moves.shape[0])
    return ((dense(moves, weight) + queries[rows]).relu() * keys[rows]).sum(1)


def move_logits(
    moves: Tensor, starts: Tensor, weight: Tensor, queries: Tensor, keys: Tensor
) -> Tensor:
    """`relu(weight @ move + query) · key`, for each move with its decision's query and key."""
    tuned = not is_traced() and move_head.can_run(moves)
    return (move_head.logits if tuned else plain_move_logits)(moves, starts, weight, queries, keys)


def segment_rows(starts: Tensor, size: int) -> Tensor:
    """The decision of each of `size` moves."""
    counts = starts[1:] - starts[:-1]
    rows = torch.arange(counts.shape[0], device=counts.device)
    return rows.repeat_interleave(counts, dim=0, output_size=size)


def is_traced() -> bool:
    """A trace or an export sees torch's own operations alone, and must not fix the shapes."""
    return torch.jit.is_tracing() or torch.compiler.is_compiling()


def in_bfloat16(inputs: Tensor) -> bool:
    return inputs.is_cpu and torch.is_autocast_enabled("cpu") and not is_traced()


def round_rows(inputs: Tensor) -> int:
    """How many rows to pad the inputs to: one of eight sizes between two powers of two."""
    rows = inputs.shape[0]
    if not (in_bfloat16(inputs) or matmul.can_multiply(inputs)):
        return rows
    return rows + -rows % max(matmul.FEWEST_ROWS, (1 << rows.bit_length()) // 16)


def padded(inputs: Tensor) -> Tensor:
    extra = 0 if is_traced() else round_rows(inputs) - inputs.shape[0]
    return functional.pad(inputs, (0, 0, 0, extra)) if extra else inputs


def unpadded(outputs: Tensor, rows: int) -> Tensor:
    whole = is_traced() or outputs.shape[0] == rows
    return outputs if whole else outputs[:rows]  # a slice's gradient is a copy
