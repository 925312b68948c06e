"""A network that reads plain cards, traced into an ONNX model for one position."""

import io
import json
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.encoders.cards_1 import features_of, joined
from agents.encoders.plain_cards import ENCODER, RAGGED, TYPES, version_read
from agents.network.inputs import Inputs
from agents.network.network import Network
from agents.portable.file import (
    CHECKSUM,
    KEY,
    OUTPUTS,
    checksum_of,
    inputs_of,
    interface_of,
    onnx_modules,
)
from envs import Batch

OPSET = 18  # the first with a scatter that takes the maximum


class Graph(nn.Module):
    """It takes the inputs in the order of `TYPES`, and gives the `OUTPUTS`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.model: Any = network.model
        self.game, self.logit_scale = network.game, network.logit_scale

    def forward(self, *given: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        named = zip(TYPES[self.game.name], given, strict=True)
        plain = {name: value if name in RAGGED else value[None] for name, value in named}
        rows = [torch.zeros(plain[name].shape[0], dtype=torch.long) for name in RAGGED]
        decision, moves = map(joined, features_of(self.game)(plain, *rows))
        # `ActorCritic` for one decision. Its own code would export with loops.
        model, inputs = self.model, Inputs.of_tensors(ENCODER, decision, moves, torch.zeros(2))
        features = model(inputs)
        logits = (model.move(moves) + model.query(features)).relu() @ model.key(features)[0]
        values = model.own_values(features)[0]
        points = values[:1] * features_of(self.game).stakes(plain)[0]
        return (logits * self.logit_scale).softmax(0), points, values[-1:].sigmoid()


def to_onnx(network: Network) -> tuple[bytes, dict[str, Any]]:
    """The model, and its metadata."""
    onnx, game, file = onnx_modules()[0], version_read(network.game), io.BytesIO()
    batch = Batch(game, 1, 0)
    batch.play_random(9)
    example = inputs_of(batch.pending())
    axes = {"history": {0: "steps"}, "legal_moves": {0: "moves"}, "policy": {0: "moves"}}
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Torch's newer exporter takes far longer, and needs two more packages.
        torch.onnx.export(
            Graph(network).eval(),
            tuple(map(torch.from_numpy, example.values())),
            file,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=OUTPUTS,
            dynamic_axes=axes,
            opset_version=OPSET,
            do_constant_folding=False,  # or the scaled weights would no longer fit in 16 bits
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        weights = onnx.numpy_helper.to_array(tensor)
        if np.array_equal(weights, half := weights.astype(np.float16)):
            name, short = tensor.name, tensor.name + ".half"
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [short], [name], to=1))
            tensor.CopyFrom(onnx.numpy_helper.from_array(half, short))
    metadata = interface_of(game) | {
        "trained_rules": network.trained_rules.including(game, []).values
    }
    onnx.helper.set_model_props(model, {KEY: json.dumps(metadata), CHECKSUM: checksum_of(model)})
    return model.SerializeToString(), metadata
