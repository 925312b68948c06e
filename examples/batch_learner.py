"""A whole learner on the public batch API: its own network, self-play, and a policy gradient."""

import argparse

import numpy as np
import torch
from torch import Tensor, nn

import envs


class Network(nn.Module):
    def __init__(self, game: envs.Game, width: int = 48) -> None:
        super().__init__()
        self.situation = nn.Linear(game.observation_layout.size, width)
        self.move = nn.Linear(game.move_layout.size, width)
        self.score = nn.Linear(width, 1)
        seen_by_critic = game.observation_layout.size + game.hidden_layout.size
        self.critic = nn.Sequential(
            nn.Linear(seen_by_critic, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def logits(self, decisions: envs.Decisions) -> Tensor:
        """A row for each decision: its legal moves' scores, padded with minus infinity."""
        rows = torch.from_numpy(decisions.rows)
        places = torch.arange(len(rows)) - torch.tensor(decisions.starts)[rows]
        situations = self.situation(torch.from_numpy(decisions.observations).float())
        moves = self.move(torch.from_numpy(decisions.move_features).float())
        scores = self.score((situations[rows] + moves).relu()).squeeze(1)
        padded = torch.full((len(decisions), int(places.max()) + 1), -torch.inf)
        return padded.index_put((rows, places), scores)

    def value(self, decisions: envs.Decisions, hidden: np.ndarray) -> Tensor:
        seen = np.concatenate([decisions.observations, hidden], 1)
        return self.critic(torch.from_numpy(seen).float()).squeeze(1)


def learn(network: Network, optimiser: torch.optim.Optimizer, batch: envs.Batch) -> None:
    """Play the batch to its end, and take one step."""
    deals, seats, log_chances, values = [], [], [], []
    while decisions := batch.pending():
        policy = torch.distributions.Categorical(logits=network.logits(decisions))
        picked = policy.sample()
        deals.append(decisions.deals)
        seats.append(decisions.seats)
        log_chances.append(policy.log_prob(picked))
        values.append(network.value(decisions, batch.hidden()))
        batch.step(decisions.moves[decisions.starts[:-1] + picked.numpy()])
    wins = np.sign(batch.scores[np.concatenate(deals), np.concatenate(seats)])
    errors = torch.from_numpy(wins) - torch.cat(values)
    loss = errors.square().mean() - (errors.detach() * torch.cat(log_chances)).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


@torch.no_grad()
def against_random(network: Network, game: str, deals: int = 1000) -> float:
    """Its mean score in one seat, with random players in the others."""
    batch, random = envs.make_batch(game, deals, seed=0, redeal=False), np.random.default_rng(0)
    own = np.arange(deals), np.arange(deals) % batch.game.seats
    batch.controllers[own] = 1
    while not batch.over.all():
        if others := batch.pending(0):
            picked = others.starts[:-1] + random.integers(np.diff(others.starts))
            batch.step(others.moves[picked], others.deals)
        if ours := batch.pending(1):
            picked = torch.distributions.Categorical(logits=network.logits(ours)).sample()
            batch.step(ours.moves[ours.starts[:-1] + picked.numpy()], ours.deals)
    return float(batch.scores[own].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=envs.GAMES, default="doudizhu")
    parser.add_argument("--updates", type=int, default=100)
    options = parser.parse_args()
    torch.manual_seed(0)
    network = Network(envs.get_game(options.game))
    optimiser = torch.optim.Adam(network.parameters(), 5e-3)
    print(f"untrained: {against_random(network, options.game):+.2f} points a deal")
    for update in range(1, options.updates + 1):
        learn(network, optimiser, envs.make_batch(options.game, 128, seed=update, redeal=False))
    print(f"trained:   {against_random(network, options.game):+.2f} points a deal")


if __name__ == "__main__":
    main()
