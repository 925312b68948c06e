"""Our model: a trunk on one seat's knowledge, its heads, and a critic that sees all hands."""

from collections.abc import Callable
from functools import partial

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from agents.encoders import ANALYSIS, PUBLIC, get_encoder
from agents.network.inputs import Inputs
from agents.network.layers import Embedding, Linear, Residual, normalised
from agents.network.ops import move_logits, padded, unpadded
from envs import Game
from envs.engine.sampling import COUNTS

HEAD_GAIN = 0.05  # so that it starts with an even policy, and values near zero

Trunk = Callable[[Game, int], nn.Module]


class ResidualTrunk(nn.Module):
    """Our trunk: an embedding of an encoder's features, then residual layers.

    `encoder` names the features. If none is named, `analysis` chooses between `analysis-1` and
    the observation alone.
    """

    def __init__(
        self,
        game: Game,
        width: int,
        layers: int = 3,
        analysis: bool = False,
        encoder: str = "",
        gated: bool = False,
    ) -> None:
        super().__init__()
        self.encoder_name = encoder or (ANALYSIS if analysis else PUBLIC)
        layout = get_encoder(self.encoder_name).decision_layout(game)
        self.observation = Embedding(layout, width)
        self.layers = Residual(width, layers - 1, gated)

    def forward(self, inputs: Inputs) -> Tensor:
        features = padded(inputs.decision_features(self.encoder_name))
        return unpadded(self.layers(self.observation(features)), len(inputs))


class ActorCritic(nn.Module):
    """One model for every seat and phase. Subclass it to change a head.

    It gives each legal move a logit from that move's own features, so nothing is 27,000 wide.
    """

    def __init__(
        self,
        game: Game,
        width: int,
        move_width: int = 64,
        critic_width: int = 128,
        trunk: Trunk = ResidualTrunk,
        encoder: str = PUBLIC,
        critic_layers: int = 3,
        gated: bool = False,
    ) -> None:
        super().__init__()
        self.encoder_name, encoding = encoder, get_encoder(encoder)
        self.critic_reads_trunk = encoding.critic_reads_trunk
        self._belief_shape = (COUNTS - 1, game.seats - 1, len(game.letters))
        self.trunk = trunk(game, width)
        self.move = Embedding(encoding.move_layout(game), move_width)
        self.query = Linear(width, move_width)
        self.key = Linear(width, move_width, HEAD_GAIN)
        self.belief = Linear(width, int(np.prod(self._belief_shape)), HEAD_GAIN)
        if not self.critic_reads_trunk:
            self.own_value_head = Linear(width, game.seats + 1, HEAD_GAIN)
        self.critic_embedding = Embedding(encoding.critic_layout(game), critic_width)
        if self.critic_reads_trunk:
            self.critic_input = Linear(width, critic_width)
        depth = critic_layers - 1 - self.critic_reads_trunk  # the trunk counts as one
        self.critic_layers = Residual(critic_width, depth, gated)
        self.seat_values = Linear(critic_width, game.seats, HEAD_GAIN)

    def forward(self, inputs: Inputs) -> Tensor:
        """The trunk's features, normalised: decisions × width."""
        return normalised(self.trunk(inputs))

    def move_scores(self, features: Tensor, inputs: Inputs) -> Tensor:
        """A logit for each legal move: `relu(W · move + query) · key`."""
        features = padded(features)
        queries, keys = (
            unpadded(layer(features), len(inputs)).float() for layer in (self.query, self.key)
        )
        moves, weight = inputs.move_features(self.encoder_name), self.move.scaled_weight()
        return move_logits(moves, inputs.starts, weight, queries + self.move.bias, keys)

    def belief_logits(self, features: Tensor) -> Tensor:
        """What to add to the counted log odds: decisions × counts × other seats × letters."""
        steps = unpadded(self.belief(padded(features)), len(features)).float()
        return functional.pad(steps.view(-1, *self._belief_shape), (0, 0, 0, 0, 1, 0)).cumsum(1)

    def values(self, features: Tensor, hidden: Tensor) -> Tensor:
        """Each seat's expected reward over the stake, in the order that `hidden` has the seats."""
        layer = self.critic_embedding(padded(hidden))
        if self.critic_reads_trunk:
            layer = layer.add_(self.critic_input(padded(features)))
        layer = self.critic_layers(layer)
        layer = normalised(layer) if self.critic_layers.gated else layer
        return unpadded(self.seat_values(layer), len(hidden))

    def own_values(self, features: Tensor) -> Tensor:
        """From the deciding seat's knowledge: each seat's value, then the logit that it wins."""
        return unpadded(self.own_value_head(padded(features)), len(features))


class Analyst(ActorCritic):
    """`ActorCritic` with the defaults of a run, which reads the encoder `analysis-1`."""

    def __init__(
        self,
        game: Game,
        width: int,
        move_width: int = 128,
        critic_width: int = 128,
        trunk: Trunk | None = None,
    ) -> None:
        trunk = trunk or partial(ResidualTrunk, encoder=ANALYSIS)
        super().__init__(game, width, move_width, critic_width, trunk, ANALYSIS)
