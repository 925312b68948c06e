"""A trunk, a whole model, a loss and a reward of one's own. docs/your-ideas.md explains each.

kkota train --game sasaki --set network.trunk=examples/my_parts.py:Recurrent
"""

import numpy as np
import torch
from torch import Tensor, nn

import agents
from envs import Game


class Recurrent(nn.Module):
    """Reads every move so far, beside the observation."""

    def __init__(self, game: Game, width: int, memory: int = 32) -> None:
        super().__init__()
        self.lstm = nn.LSTM(game.history_layout.size, memory, batch_first=True)
        self.mix = nn.Linear(game.observation_layout.size + memory, width)

    def forward(self, inputs: agents.Inputs) -> Tensor:
        steps, _ = self.lstm(inputs.history)
        latest = steps[torch.arange(len(steps)), (inputs.history_lengths - 1).clamp(min=0)]
        return self.mix(torch.cat([inputs.observations, latest], 1)).relu()


class Plain(nn.Module):
    """Kkota's own trunk, in plain torch."""

    def __init__(self, game: Game, width: int, layers: int = 3) -> None:
        super().__init__()
        self.first = nn.Linear(game.observation_layout.size, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(layers - 1))

    def forward(self, inputs: agents.Inputs) -> Tensor:
        features = self.first(inputs.observations).relu()
        for layer in self.layers:
            features = features + layer(features).relu()
        return features


class Bilinear(nn.Module):
    """A whole model, in which a move's score is linear in its features."""

    def __init__(self, game: Game, width: int) -> None:
        super().__init__()
        self.trunk = Plain(game, width)
        self.policy = nn.Linear(width, game.move_layout.size)
        self.critic = nn.Linear(width + game.hidden_layout.size, game.seats)

    def forward(self, inputs: agents.Inputs) -> Tensor:
        return self.trunk(inputs)

    def move_scores(self, features: Tensor, inputs: agents.Inputs) -> Tensor:
        return (self.policy(features)[inputs.rows] * inputs.moves).sum(1) / 10

    def values(self, features: Tensor, hidden: Tensor) -> Tensor:
        return self.critic(torch.cat([features, hidden], 1))


class SmallLogits(agents.Foresight):
    """PPO, with a penalty on large logits."""

    def loss(self, batch: agents.Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        loss, numbers = super().loss(batch)
        penalty = batch.logits.square().mean()
        return loss + 0.01 * penalty, numbers | {"loss/logits": penalty}


def no_running(step: agents.Step, cost: float = 10) -> np.ndarray:
    """In Sasaki, a seat that runs pays `cost` points."""
    game, seats = step.decisions.game, step.decisions.seats
    rewards = np.zeros((len(seats), game.seats))
    rewards[np.arange(len(seats)), seats] = -cost * (step.moves == game.action_id("run"))
    return rewards


class Remembering(nn.Module):
    """Carries a GRU's state through a series of deals. Train it with `pool.series`."""

    def __init__(self, game: Game, width: int, memory_size: int = 32) -> None:
        super().__init__()
        self.memory_size = memory_size
        self.cell = nn.GRUCell(game.observation_layout.size + game.seats, memory_size)
        self.mix = nn.Linear(game.observation_layout.size + memory_size, width)

    def remember(self, finished: agents.Inputs) -> Tensor:
        seen = torch.cat([finished.observations, finished.scores.sign()], 1)
        return self.cell(seen, finished.memory)

    def forward(self, inputs: agents.Inputs) -> Tensor:
        return self.mix(torch.cat([inputs.observations, inputs.memory], 1)).relu()
