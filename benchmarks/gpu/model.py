"""`ActorCritic` and a larger critic as functions of weights that are stacked by shape."""

import torch
from torch.nn import functional

LOW = torch.bfloat16


def dense(weights, name, inputs):
    weight = weights[f"{name}.weight"][0]
    if f"{name}.scale" in weights:
        weight = weight * weights[f"{name}.scale"]
    return functional.linear(inputs.to(LOW), weight.to(LOW), weights[f"{name}.bias"][0].to(LOW))


def normalised(features):
    return functional.layer_norm(features, features.shape[-1:])


def tower(weights, name, inputs):
    """An embedding, and gated blocks. A block's gate and its up layer are one product."""
    features = dense(weights, name, inputs)
    width = features.shape[1]
    layers = (
        weights[f"{name}.in.weight"].to(LOW).view(-1, 2 * width, width).unbind(),
        weights[f"{name}.in.bias"].to(LOW).view(-1, 2 * width).unbind(),
        weights[f"{name}.out.weight"].to(LOW).unbind(),
        weights[f"{name}.out.bias"].to(LOW).unbind(),
    )
    for first, first_bias, second, second_bias in zip(*layers, strict=True):
        gate, up = functional.linear(normalised(features), first, first_bias).chunk(2, 1)
        features = features + functional.linear(functional.silu(gate) * up, second, second_bias)
    return normalised(features)


def logits_of(weights, features, moves, spread):
    """`spread` gives each move its decision's row."""
    queries, keys = (spread(dense(weights, name, features)).float() for name in ("query", "key"))
    return ((dense(weights, "move", moves).float() + queries).relu() * keys).sum(-1)


def policy(weights, decisions, moves, owners):
    features = tower(weights, "trunk", decisions)
    return logits_of(weights, features, moves, lambda rows: rows[owners[:, 0]])


def turned(by_seat, first):
    """From the seat `first` round the table."""
    return by_seat.gather(1, (first.long()[:, None] + torch.arange(3, device=first.device) + 3) % 3)


def large_critic(weights, rows):
    """Each seat's value over its stake, and the logit that it wins, from the first seat on."""
    features = tower(weights, "large", rows)
    outputs = dense(weights, "large_values", features).float()
    return outputs[:, :3], outputs[:, 3:6]


def small_critic(weights, rows):
    features = tower(weights, "small", rows[:, : len(weights["small.scale"])])
    return dense(weights, "small_values", features)[:, :3].float()
