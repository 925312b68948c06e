"""Matrix products by a direct call of oneDNN.

Torch sends float32 products to MKL, which runs at half of oneDNN's speed on AMD's AVX-512.
"""

import torch
from torch import Tensor

from agents.network.hardware import cpu_has

# The direct call is private, and older versions of torch may lack it.
HAS_AVX512 = (
    torch.backends.mkldnn.is_available()
    and cpu_has("avx512_vl")
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
FEWEST_ROWS = 32  # below this, MKL is as fast, and compiles nothing


def can_multiply(inputs: Tensor) -> bool:
    """The direct call has no gradient."""
    suits = HAS_AVX512 and inputs.is_cpu and inputs.shape[0] >= FEWEST_ROWS
    return bool(suits) and not torch.is_grad_enabled()


def dense(
    inputs: Tensor, weight: Tensor, bias: Tensor | None, relu: bool, number: torch.dtype
) -> Tensor:
    given = (None if part is None else part.to(number) for part in (inputs, weight, bias))
    activation = "relu" if relu else "none"
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(*given, activation, [], "")  # noqa: SLF001
    return outputs
