"""A user's parts, which release 2's frozen runs name. Their tensors' names are the user's."""

import torch
from torch import nn

import agents


class Bonus:
    """Changes one head of a shipped model."""

    def __init__(self, game, width):
        super().__init__(game, width, move_width=8, critic_width=8)
        self.bonus = nn.Linear(game.move_layout.size, 1)

    def move_scores(self, features, inputs):
        return super().move_scores(features, inputs) + self.bonus(inputs.moves).squeeze(1)


class MyAnalyst(Bonus, agents.Analyst):
    def values(self, features, hidden):
        return super().values(features, hidden) / 2


class MyActorCritic(Bonus, agents.ActorCritic):
    pass


class Namesake(nn.Module):
    """Its layers have the names that those of release 2's own models have."""

    def __init__(self, game, width):
        super().__init__()
        self.trunk = nn.Linear(game.observation_layout.size, width)
        self.move = nn.Linear(game.move_layout.size, width)
        self.prospects = nn.Linear(width, width)
        self.hidden = nn.Linear(game.hidden_layout.size, width)
        self.critic = nn.Linear(2 * width, width)
        self.value = nn.Linear(width, game.seats)

    def forward(self, inputs):
        return self.trunk(inputs.observations).tanh()

    def move_scores(self, features, inputs):
        return (self.prospects(features)[inputs.rows] * self.move(inputs.moves)).sum(1)

    def values(self, features, hidden):
        return self.value(self.critic(torch.cat([features, self.hidden(hidden)], 1)).tanh())


class Trunk(nn.Module):
    def __init__(self, game, width):
        super().__init__()
        self.hidden = agents.ResidualTrunk(game, width, layers=2, analysis=True)
        self.value = nn.Linear(width, width)

    def forward(self, inputs):
        return self.value(self.hidden(inputs))
