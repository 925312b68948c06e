"""TorchRL on the AEC environment: REINFORCE, with one policy in every seat.

It needs: pip install torchrl
"""

import argparse

import torch
from tensordict import TensorDictBase
from torch import nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical

import envs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=envs.GAMES, default="sasaki")
    parser.add_argument("--deals", type=int, default=100)
    options = parser.parse_args()
    torch.manual_seed(0)
    table = envs.make(options.game, actions="compact")
    players = table.possible_agents
    env = PettingZooWrapper(table, use_mask=True, categorical_actions=True, seed=0)
    inputs, actions = table.observation_layout.size, table.action_space(players[0]).n
    network = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, actions))
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)

    def choices(seat: TensorDictBase) -> MaskedCategorical:
        logits = network(seat["observation", "observation"].float())
        return MaskedCategorical(logits=logits, mask=seat["action_mask"])

    def policy(step: TensorDictBase) -> TensorDictBase:
        for player in players:
            on_turn = step[player, "mask"].item()
            step[player, "action"] = (
                choices(step[player]).sample() if on_turn else torch.tensor([0])
            )
        return step

    for deal in range(1, options.deals + 1):
        with torch.no_grad():
            steps = env.rollout(1000, policy)
        scores = [steps["next", player, "reward"].sum().item() for player in players]
        loss = torch.zeros(())
        for player, score in zip(players, scores, strict=True):
            turns = steps[player][steps[player, "mask"]]
            if len(turns):
                loss = loss - score * choices(turns).log_prob(turns["action"]).sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        print(f"deal {deal}: {len(steps)} steps, scores {scores}")


if __name__ == "__main__":
    main()
