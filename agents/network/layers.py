"""Dense layers that take the fastest route."""

import operator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from agents.network.ops import dense
from envs.encoding.layout import Layout

# Fields that a run may never turn on. They then change nothing when someone does.
START_AT_ZERO = {"rules", "more_rules", "position", "spare"}
BLOCK_GAIN = 0.3  # so that a new network is close to its embedding


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int, gain: float = 1) -> None:
        self.gain = gain
        super().__init__(inputs, outputs)

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, 0, self.gain * self.in_features**-0.5)
        nn.init.zeros_(self.bias)

    def forward(self, inputs: Tensor, relu: bool = False) -> Tensor:
        return dense(inputs, self.weight, self.bias, relu)


class GatedBlock(nn.Module):
    """What a residual SwiGLU block (Shazeer, 2020) adds to its inputs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate, self.up = Linear(width, width), Linear(width, width)
        self.down = Linear(width, width, BLOCK_GAIN)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = normalised(inputs)
        outputs: Tensor = self.down(functional.silu(self.gate(inputs)) * self.up(inputs))
        return outputs


class Residual(nn.ModuleList):
    """The layers that follow an embedding: gated blocks, or, after a ReLU, single ReLU layers."""

    def __init__(self, width: int, count: int, gated: bool) -> None:
        super().__init__(GatedBlock(width) if gated else Linear(width, width) for _ in range(count))
        self.gated = gated

    def forward(self, embedded: Tensor) -> Tensor:
        features = embedded if self.gated else embedded.relu_()
        for layer in self:
            features = features + (layer(features) if self.gated else layer(features, relu=True))
        return features


def normalised(features: Tensor) -> Tensor:
    """ONNX needs a fixed width, and in a trace a size is a tensor."""
    return functional.layer_norm(features, [operator.index(features.shape[-1])])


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
