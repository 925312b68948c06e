"""A model that adapts in a series: it infers the others' type, and has an expert for each type."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.encoders import get_encoder
from agents.network.inputs import Inputs
from agents.network.layers import Embedding, Linear
from agents.network.model import HEAD_GAIN, ActorCritic
from agents.network.ops import padded, unpadded
from envs import Game
from envs.engine.state import PLAY

WIDTH = 64


class Experts(torch.nn.Module):
    """Each shifts the logits of card play by rank and by kind, which conventions are about.

    They read the encoder's features, since a trained trunk has dropped what only they need.
    """

    def __init__(self, game: Game, encoder: str, types: int) -> None:
        super().__init__()
        self.encoder, layout = encoder, get_encoder(encoder).decision_layout(game)
        plays = game.tables.moves
        ranks = np.where(plays["count"] > 0, plays["rank"] + 1, 0).astype(np.int64)
        self._places = np.c_[ranks, ranks.max() + 1 + plays["kind"]]  # by move: its two shifts
        self._size = int(self._places.max()) + 1
        self.reader, self.evidence = Embedding(layout, WIDTH), Linear(WIDTH, types, HEAD_GAIN)
        self.situation = Embedding(layout, WIDTH)
        self.shifts = Linear(WIDTH, types * self._size, 0)

    def _through(self, first: Linear, second: Linear, inputs: Inputs) -> Tensor:
        units = first(padded(inputs.decision_features(self.encoder)), relu=True)
        return unpadded(second(units), len(inputs)).float()

    def evidence_of(self, finished: Inputs) -> Tensor:
        """What a finished deal adds to each type's log odds."""
        return self._through(self.reader, self.evidence, finished)

    def forward(self, inputs: Inputs) -> Tensor:
        """What to add to each legal move's logit."""
        shifts = self._through(self.situation, self.shifts, inputs)
        by_type, source = shifts.unflatten(1, (-1, self._size)), inputs.source
        mixed = (inputs.memory.softmax(1)[..., None] * by_type).sum(1)
        phases = source.game.state_class(source.information_states).phase
        mixed = mixed * torch.as_tensor(phases[:, None] == PLAY, device=mixed.device)
        places = self._places.take(source.moves, 0, mode="clip")  # a call is beyond the plays
        return mixed[inputs.rows[:, None], torch.as_tensor(places, device=mixed.device)].sum(1)


class Adapting(ActorCritic):
    """Our model with `network.memory`, which is the log odds of so many types."""

    def __init__(self, game: Game, width: int, memory: int, **keywords: Any) -> None:
        super().__init__(game, width, **keywords)
        self.memory_size, self.experts = memory, Experts(game, self.encoder_name, memory)

    def remember(self, finished: Inputs) -> Tensor:
        return finished.memory + self.experts.evidence_of(finished)

    def move_scores(self, features: Tensor, inputs: Inputs) -> Tensor:
        return super().move_scores(features, inputs) + self.experts(inputs)
