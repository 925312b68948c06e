"""Matrix multiplication by the fastest route that the CPU has.

Torch sends bfloat16 products to oneDNN, and float32 ones to MKL, which runs at half of oneDNN's
speed on AMD's AVX-512. oneDNN compiles a kernel for each new shape, so padding keeps them few.
"""

import torch
from torch import Tensor
from torch.nn import functional

from agents.model.hardware import cpu_has

# The direct call is private, and older versions of torch may lack it.
HAS_AVX512 = (
    torch.backends.mkldnn.is_available()
    and cpu_has("avx512_vl")
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
FEWEST_ROWS = 32  # below this, MKL is as fast, and compiles nothing


def is_traced() -> bool:
    """A trace or an export sees torch's own operations alone, and must not fix the shapes."""
    return torch.jit.is_tracing() or torch.compiler.is_compiling()


def in_bfloat16(inputs: Tensor) -> bool:
    return inputs.is_cpu and torch.is_autocast_enabled("cpu") and not is_traced()


def _can_call_onednn(inputs: Tensor) -> bool:
    """The direct call has no gradient."""
    large = not is_traced() and len(inputs) >= FEWEST_ROWS
    return bool(HAS_AVX512) and inputs.is_cpu and large and not torch.is_grad_enabled()


def round_rows(inputs: Tensor) -> int:
    """How many rows to pad the inputs to: one of eight sizes between two powers of two."""
    rows = len(inputs)
    if not (in_bfloat16(inputs) or _can_call_onednn(inputs)):
        return rows
    return rows + -rows % max(FEWEST_ROWS, (1 << rows.bit_length()) // 16)


def padded(inputs: Tensor) -> Tensor:
    extra = 0 if is_traced() else round_rows(inputs) - len(inputs)
    return functional.pad(inputs, (0, 0, 0, extra)) if extra else inputs


def unpadded(outputs: Tensor, rows: int) -> Tensor:
    whole = is_traced() or len(outputs) == rows
    return outputs if whole else outputs[:rows]  # a slice's gradient is a copy


def dense(inputs: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """`inputs @ weight.T + bias`. The inputs may be whole numbers."""
    number = torch.bfloat16 if in_bfloat16(inputs) else torch.float32
    if not inputs.is_floating_point():
        inputs = inputs.to(number)
    if _can_call_onednn(inputs):
        given = (None if part is None else part.to(number) for part in (inputs, weight, bias))
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            *given, "relu" if relu else "none", [], ""
        )
        return outputs
    outputs = functional.linear(inputs, weight, bias)
    return outputs.relu_() if relu else outputs
