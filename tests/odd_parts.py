"""Users' trunks, models, losses and rewards: awkward ones, and faulty ones."""

import os
import random
import sys
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn

import agents


class Awkward(nn.Module):
    """Frozen, tied, unused, lazy and scalar weights; buffers; dropout; a recurrent layer."""

    def __init__(self, game, width, memory=4):
        super().__init__()
        self.frozen = nn.Linear(game.observation_layout.size, width).requires_grad_(False)
        self.gru = nn.GRU(game.history_layout.size, memory, batch_first=True)
        self.lazy, self.unused = nn.LazyLinear(width), nn.Linear(3, 3)
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        self.second.weight = self.first.weight
        self.gain = nn.Parameter(torch.tensor(1.0))
        self.norm, self.dropout = nn.BatchNorm1d(width), nn.Dropout(0.2)
        self.register_buffer("mask", torch.tensor([0.1, -torch.inf]))
        self.register_buffer("seen", torch.tensor(0.0))

    def forward(self, inputs):
        assert self.training == torch.is_grad_enabled()
        if self.training:
            self.seen = self.seen + 1
        recalled = self.gru(inputs.history[:, :3])[0][:, 0]
        features = self.lazy(torch.cat([self.frozen(inputs.observations), recalled], 1))
        return self.gain * self.second(self.dropout(self.norm(self.first(features)).relu()))


class Attends(nn.Module):
    def __init__(self, game, width):
        super().__init__()
        self.embed = nn.Linear(game.history_layout.size, width)
        self.layer = nn.TransformerEncoderLayer(width, 2, 16, batch_first=True)
        self.observe = nn.Linear(game.observation_layout.size, width)

    def forward(self, inputs):
        steps = torch.cat(
            [self.observe(inputs.observations)[:, None], self.embed(inputs.history)], 1
        )
        padding = torch.arange(steps.shape[1]) > inputs.history_lengths[:, None]
        return self.layer(steps, src_key_padding_mask=padding)[:, 0]


class Packed(nn.Module):
    def __init__(self, game, width):
        super().__init__()
        self.lstm = nn.LSTM(game.history_layout.size, width, batch_first=True)

    def forward(self, inputs):
        lengths = inputs.history_lengths.clamp(min=1)
        packed = nn.utils.rnn.pack_padded_sequence(inputs.history, lengths, True, False)
        return self.lstm(packed)[1][0][0]


class Simple(nn.Module):
    def __init__(self, game, width):
        super().__init__()
        self.layer = nn.Linear(game.observation_layout.size, width)

    def forward(self, inputs):
        return self.layer(inputs.observations)


class TooNarrow(Simple):
    def forward(self, inputs):
        return super().forward(inputs)[:, 1:]


class OneRow(Simple):
    def forward(self, inputs):
        return super().forward(inputs)[:1]


class Pair(Simple):
    def forward(self, inputs):
        return super().forward(inputs), None


class TakesNothing(nn.Module):
    def __init__(self):
        super().__init__()


class NoModule:
    def __init__(self, game, width):
        pass


class Fickle(Simple):
    """It fails in the way that the environment's FAULT names, but only while it learns."""

    def forward(self, inputs):
        features, fault = super().forward(inputs), self.training and os.environ.get("FAULT")
        if fault == "raises":
            return features @ torch.ones(3, 3)  # the faulty line
        if fault == "gradient":
            return (features * 0).abs().sqrt()
        return features / 0 if fault == "infinite" else features


@dataclass(frozen=True)
class Returns(agents.Targets):
    returns: np.ndarray


class Reinforce:
    """From the documented methods alone. It draws from the global generators, and keeps a state."""

    def __init__(self, recipe, decay=0.5):
        self.decay, self.baseline = decay, 0.0

    def explore(self, scores, starts, generator):
        scores += np.random.gumbel(size=len(scores))
        return np.array([a + scores[a:b].argmax() for a, b in pairwise(starts)])

    def targets(self, rollout, generator):
        returns = rollout.as_values(rollout.returns())[:, 0]
        self.baseline += self.decay * (float(returns.mean()) - self.baseline)
        return Returns(np.ones(len(rollout)), returns - self.baseline)

    def loss(self, batch):
        noise = 1 + torch.randn(len(batch)).to(batch.logits.device) / 10
        loss = -(noise * batch.targets.returns * batch.log_probs[batch.chosen]).mean()
        return loss, {"loss/mine": loss, "baseline": self.baseline}

    def state_dict(self):
        return {"baseline": self.baseline}

    def load_state_dict(self, state):
        self.baseline = float(state["baseline"])


class VectorLoss(agents.PPO):
    def loss(self, batch):
        return batch.logits, {}


class BareLoss(agents.PPO):
    def loss(self, batch):
        return super().loss(batch)[0]


class NanLoss(agents.PPO):
    def loss(self, batch):
        return super().loss(batch)[0] * torch.nan, {}


class ExploresTooFar(agents.PPO):
    def explore(self, scores, starts, generator):
        return starts[1:]


class ShortTargets(agents.PPO):
    def targets(self, rollout, generator):
        return agents.Targets(np.ones(3))


def nothing(step):
    return np.zeros((len(step.moves), step.decisions.game.seats))


def noisy(step):
    return nothing(step) + random.random()


def by_decision_only(step):
    return np.zeros(len(step.moves))


def forgets_to_return(step):
    pass


def not_a_number(step):
    return nothing(step) + np.nan


def raises(step):
    return step.move


def raises_in_a_child(step):
    return nothing(step) + 1 / ("local_group" not in sys.argv[0])


class WithHeads(agents.PPO):
    """Weights of its own: in a module, a list and a bare tensor, frozen, and with an optimiser."""

    def __init__(self, recipe):
        super().__init__(recipe)
        width = recipe.network.width
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, 1))
        self.more, self.scale = [nn.Linear(width, 1)], torch.ones(1, requires_grad=True)
        self.target, self.own = nn.Linear(width, 1).requires_grad_(False), nn.Linear(width, 1)
        self.optimiser = torch.optim.Adam(self.own.parameters())

    def loss(self, batch):
        loss, numbers = super().loss(batch)
        features = batch.outputs.features.float()
        self.optimiser.zero_grad()
        (self.own(features.detach()) - 1).square().mean().backward()
        self.optimiser.step()
        self.target.bias += 0.01 * self.head[1].bias.detach()
        guess = self.scale * self.head(features) + self.more[0](features) + self.own(features)
        error = (guess - self.target(features)).float().square().mean()
        error = error + self.head.eval()(features).float().mean() / 100  # which reads the buffers
        self.head.train()
        return loss + error, numbers | {"head": self.head[1].bias}


class LateHead(agents.PPO):
    def loss(self, batch):
        return nn.Linear(16, 1)(batch.outputs.features).float().mean(), {}


class LazyHead(agents.PPO):
    def __init__(self, recipe):
        super().__init__(recipe)
        self.head = nn.LazyLinear(1)


class PlainList(Simple):
    def __init__(self, game, width):
        super().__init__(game, width)
        self.layers = [nn.Linear(width, width)]

    def forward(self, inputs):
        return self.layers[0](super().forward(inputs))
