"""Our model: a trunk on one seat's knowledge, under three heads. It plays every seat."""

from collections.abc import Callable

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from agents.model.inputs import Inputs
from agents.model.layers import Embedding, Linear
from agents.model.matmul import is_traced, padded, unpadded
from agents.model.move_kernels import can_score, scores_of
from envs import Game
from envs.kernels.analysis import DECISION
from envs.kernels.layout import Layout
from envs.kernels.worlds import COUNTS

HEAD_GAIN = 0.05  # so that it starts with an even policy, and values near zero


class ResidualTrunk(nn.Module):
    analysis = False  # in an older pickle

    def __init__(self, game: Game, width: int, layers: int = 3, analysis: bool = False) -> None:
        super().__init__()
        self.analysis = analysis
        layout = game.observation_layout
        self.observation = Embedding(layout + DECISION if analysis else layout, width)
        self.layers = nn.ModuleList(Linear(width, width) for _ in range(layers - 1))
        # A house rule that training never turns on then leaves the network as it is.
        self.observation.weight.data[:, game.observation_layout["rules"]] = 0

    def forward(self, inputs: Inputs) -> Tensor:
        seen = inputs.analysed[0] if self.analysis else inputs.int8_observations
        features = self.observation(padded(seen), relu=True)
        for layer in self.layers:
            features = features + layer(features, relu=True)
        return unpadded(features, len(inputs))


class Actor(nn.Module):
    """It scores each legal move from that move's own features, so nothing is 27,000 wide."""

    def __init__(
        self,
        game: Game,
        width: int,
        move_width: int,
        trunk: Callable[[Game, int], nn.Module],
        move_layout: Layout,
    ) -> None:
        super().__init__()
        self._belief_shape = (COUNTS - 1, game.seats - 1, game.tables.slots)
        self.trunk = trunk(game, width)
        self.move = Embedding(move_layout, move_width)
        self.query = Linear(width, move_width)
        self.key = Linear(width, move_width, HEAD_GAIN)
        self.belief = Linear(width, int(np.prod(self._belief_shape)), HEAD_GAIN)

    def forward(self, inputs: Inputs) -> Tensor:
        features = self.trunk(inputs)
        return functional.layer_norm(features, features.shape[1:])

    def move_scores(self, features: Tensor, inputs: Inputs) -> Tensor:
        """The features shift each move's hidden layer, and say how to read it."""
        features = padded(features)
        queries, keys = (
            unpadded(layer(features), len(inputs)).float() for layer in (self.query, self.key)
        )
        moves = self.moves_of(inputs)
        if is_traced() or not can_score(moves):
            return self.plain_move_scores(queries, keys, inputs)
        weights = self.move.scaled_weight().T
        return scores_of(moves, inputs.starts, weights, queries + self.move.bias, keys)

    def moves_of(self, inputs: Inputs) -> Tensor:
        return inputs.int8_moves

    def plain_move_scores(self, queries: Tensor, keys: Tensor, inputs: Inputs) -> Tensor:
        """The same in torch alone, for other devices."""
        rows = inputs.rows
        return ((self.move(self.moves_of(inputs)) + queries[rows]).relu() * keys[rows]).sum(1)

    def belief_logits(self, features: Tensor) -> Tensor:
        """What to add to the counted log odds: by decision, count, other seat and letter."""
        steps = unpadded(self.belief(padded(features)), len(features)).float()
        return functional.pad(steps.view(-1, *self._belief_shape), (0, 0, 0, 0, 1, 0)).cumsum(1)


class ActorCritic(Actor):
    """On the public features alone. Its critic reads the trunk and the hidden hands."""

    def __init__(
        self,
        game: Game,
        width: int,
        move_width: int = 64,
        critic_width: int = 128,
        trunk: Callable[[Game, int], nn.Module] = ResidualTrunk,
    ) -> None:
        super().__init__(game, width, move_width, trunk, game.move_layout)
        self.hidden = Embedding(game.hidden_layout, critic_width)
        self.critic_input = Linear(width, critic_width)
        self.critic = Linear(critic_width, critic_width)
        self.value = Linear(critic_width, game.seats, HEAD_GAIN)

    def values(self, features: Tensor, hidden: Tensor) -> Tensor:
        """Each seat's expected reward over the stake, from the deciding seat round the table."""
        layer = self.hidden(padded(hidden)).add_(self.critic_input(padded(features))).relu_()
        return unpadded(self.value(layer + self.critic(layer, relu=True)), len(hidden))
