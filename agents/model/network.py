"""One network for all seats. It scores each legal move from that move's own features."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from agents.model.matmul import dense, padded, round_rows
from agents.model.move_kernels import MoveScores, can_score
from agents.model.settings import NetworkSettings
from envs import Decisions, Game
from envs.kernels.layout import Layout
from envs.kernels.worlds import COUNTS


class Inputs(NamedTuple):
    """Some decisions, as tensors. Decision i has `moves[starts[i]:starts[i + 1]]`."""

    observations: Tensor
    moves: Tensor
    starts: Tensor

    @classmethod
    def of(cls, decisions: Decisions, device: torch.device) -> "Inputs":
        arrays = decisions.observations, decisions.move_features, decisions.starts.copy()
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))

    def rows(self) -> Tensor:
        """The decision of each row of `moves`."""
        return torch.repeat_interleave(self.starts.diff(), output_size=len(self.moves))


class Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Zeros, which leave torch's global generator alone. `Network.initialise` draws them."""
        nn.init.zeros_(self.weight)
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

    def scaled_weight(self) -> Tensor:
        return self.weight * self.scale

    def forward(self, inputs: Tensor, relu: bool = False) -> Tensor:
        return dense(inputs, self.scaled_weight(), self.bias, relu)


class Network(nn.Module):
    """A trunk on one seat's observation, with three heads: moves, belief and critic."""

    def __init__(self, game: Game, settings: NetworkSettings) -> None:
        super().__init__()
        self.game, self.settings = game, settings
        width, move_width, critic_width = settings.width, settings.move_width, settings.critic_width
        self.observation = Embedding(game.observation_layout, width)
        self.trunk = nn.ModuleList(Linear(width, width) for _ in range(settings.layers - 1))
        self.move = Embedding(game.move_layout, move_width)
        self.query = Linear(width, move_width)
        self.key = Linear(width, move_width)
        self.belief = Linear(width, (COUNTS - 1) * (game.seats - 1) * game.tables.slots)
        self.hidden = Embedding(game.hidden_layout, critic_width)
        self.critic_input = Linear(width, critic_width)
        self.critic = Linear(critic_width, critic_width)
        self.value = Linear(critic_width, game.seats)

    @torch.no_grad()
    def initialise(self, seed: int) -> None:
        generator = torch.Generator().manual_seed(seed)
        for layer in self.modules():
            if isinstance(layer, Linear):
                gain = 0.05 if layer in (self.key, self.belief, self.value) else 1
                layer.weight.normal_(0, gain * layer.in_features**-0.5, generator=generator)
        # A house rule that training never turns on then leaves the network as it is.
        self.observation.weight[:, self.game.observation_layout["rules"]] = 0

    @property
    def device(self) -> torch.device:
        return self.value.weight.device

    def features(self, observations: Tensor) -> Tensor:
        """A row for each observation. Rows of padding may follow, which each head drops."""
        state = self.observation(padded(observations, round_rows(observations)), relu=True)
        for layer in self.trunk:
            state = state + layer(state, relu=True)
        return functional.layer_norm(state, state.shape[1:])

    def move_scores(self, features: Tensor, inputs: Inputs) -> Tensor:
        """The features shift each move's hidden layer, and say how to read it."""
        count = len(inputs.observations)
        queries, keys = (layer(features)[:count].float() for layer in (self.query, self.key))
        if not can_score(inputs.moves):
            return self.plain_move_scores(queries, keys, inputs)
        weights = self.move.scaled_weight().T.contiguous()
        return MoveScores.apply(
            inputs.moves, inputs.starts, weights, queries + self.move.bias, keys
        )

    def plain_move_scores(self, queries: Tensor, keys: Tensor, inputs: Inputs) -> Tensor:
        """The same in torch alone, for other devices."""
        rows = inputs.rows()
        return ((self.move(inputs.moves) + queries[rows]).relu() * keys[rows]).sum(1)

    def values(self, features: Tensor, hidden: Tensor) -> Tensor:
        """Each seat's expected reward over the stake, from the deciding seat round the table."""
        state = self.hidden(padded(hidden, len(features)))
        state = state.add_(self.critic_input(features)).relu_()
        return self.value(state + self.critic(state, relu=True))[: len(hidden)].float()

    def belief_logits(self, features: Tensor, count: int) -> Tensor:
        """What to add to the counted log odds: by decision, count, other seat and letter."""
        shape = (count, COUNTS - 1, self.game.seats - 1, self.game.tables.slots)
        steps = self.belief(features)[:count].float().view(shape)
        return functional.pad(steps, (0, 0, 0, 0, 1, 0)).cumsum(1)


def log_softmax_of_each(scores: Tensor, rows: Tensor, count: int) -> Tensor:
    highest = scores.new_zeros(count)
    highest.scatter_reduce_(0, rows, scores.detach(), "amax", include_self=False)
    shifted = scores - highest.index_select(0, rows)
    totals = scores.new_zeros(count).index_add_(0, rows, shifted.exp())
    return shifted - totals.log().index_select(0, rows)
