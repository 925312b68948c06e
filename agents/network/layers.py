"""Dense layers that take the fastest route."""

import numpy as np
import torch
from torch import Tensor, nn

from agents.network.ops import dense
from envs.encoding.layout import Layout

# Fields that a run may never turn on. They then change nothing when someone does.
START_AT_ZERO = {"rules", "more_rules", "position", "spare"}


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int, gain: float = 1) -> None:
        self.gain = gain
        super().__init__(inputs, outputs)

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, 0, self.gain * self.in_features**-0.5)
        nn.init.zeros_(self.bias)

    def forward(self, inputs: Tensor, relu: bool = False) -> Tensor:
        return dense(inputs, self.weight, self.bias, relu)


class Embedding(Linear):
    """A first layer on int8 features. Scaling its weights is cheaper than scaling its input."""

    scale: Tensor

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__(layout.size, width)
        scale = torch.from_numpy(np.minimum(1, 2 / layout.high).astype(np.float32))
        self.register_buffer("scale", scale, persistent=False)
        for name in layout.keys() & START_AT_ZERO:
            self.weight.data[:, layout[name]] = 0

    def scaled_weight(self) -> Tensor:
        return self.weight * self.scale

    def forward(self, inputs: Tensor, relu: bool = False) -> Tensor:
        return dense(inputs, self.scaled_weight(), self.bias, relu)
