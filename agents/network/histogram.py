"""A value as a histogram, learned by cross-entropy: HL-Gauss (Imani and White, 2018).

Bombs give scores a long tail. The bins are even in asinh(value), so they are fine near zero and
still reach that tail.
"""

from math import exp

import torch
from torch import Tensor, nn
from torch.nn import functional

from agents.network.layers import HEAD_GAIN, Linear

REACH = 5.5  # in asinh, which is 122 stakes
BLUR = 0.75  # a target's standard deviation, in bins


class Histograms(Linear):
    """A head with so many bins for each seat. It gives logits by row, seat and bin."""

    grid: Tensor

    def __init__(self, inputs: int, seats: int, bins: int) -> None:
        super().__init__(inputs, seats * bins, HEAD_GAIN)
        self.register_buffer("grid", torch.linspace(-REACH, REACH, bins), persistent=False)
        self.blur = BLUR * 2 * REACH / (bins - 1)
        # Even odds for the outer bins would swing the first means.
        self.bias = nn.Parameter(-2 * self.grid.abs().repeat(seats))

    def forward(self, inputs: Tensor, relu: bool = False) -> Tensor:
        return super().forward(inputs).float().unflatten(1, (-1, len(self.grid)))

    def means(self, logits: Tensor) -> Tensor:
        # The blur raises the mean of sinh by this factor, which would compound in the returns.
        return (logits.softmax(2) * self.grid.sinh()).sum(2) / exp(self.blur**2 / 2)

    def errors(self, logits: Tensor, wanted: Tensor) -> Tensor:
        """By row and seat: the KL divergence from the wanted value's blur."""
        distances = (self.grid - wanted.asinh()[..., None]) / self.blur
        blurred = (-distances.square() / 2).softmax(2)
        return functional.kl_div(logits.log_softmax(2), blurred, reduction="none").sum(2)
