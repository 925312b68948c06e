"""Test vectors: positions with their inputs, and what the network gives for them in torch."""

from typing import Any

import numpy as np
import torch

from agents.network.agent import NetworkAgent
from agents.network.inputs import Inputs
from agents.network.network import Network
from agents.network.values import stakes_of
from agents.portable.file import inputs_of
from envs import Batch, Decisions

DROPPED = 0.02  # the chance at each step that a deal loses its history


def varied_decisions(network: Network, deals: int) -> Decisions:
    """Those of its own play under the rules of its last run, shuffled."""
    batch = Batch(network.game, deals, 0, False, list(network.trained_rules.latest) or [{}])
    agent, random, infos = NetworkAgent(network, 1, seed=0), np.random.default_rng(0), []
    while decisions := batch.pending():
        infos.append(decisions.information_states)
        batch.step(agent.picks(decisions, agent.logits(decisions)), decisions.deals)
        batch.drop_history(np.flatnonzero(random.random(deals) < DROPPED), len(infos) % 2 == 0)
    rows = random.permutation(np.concatenate(infos))
    return Decisions(network.game, rows, np.arange(len(rows)))


def of_each_phase(decisions: Decisions, most: int) -> Decisions:
    """So many with their history, and so many without."""
    kinds = 2 * decisions.phases + decisions.from_position
    return decisions[np.concatenate([np.flatnonzero(kinds == k)[:most] for k in np.unique(kinds)])]


@torch.no_grad()
def vectors_of(network: Network, decisions: Decisions) -> list[dict[str, Any]]:
    outputs = network(Inputs.of(decisions))
    logits = (outputs.logits() * network.logit_scale).split(np.diff(decisions.starts).tolist())
    values, win_logits = outputs.own_values()
    points = values[:, 0].numpy() * stakes_of(decisions, "points")
    return [
        {
            "position": view.to_dict(),
            "inputs": {name: value.tolist() for name, value in inputs_of(decisions[row]).items()},
            "move": view.legal_moves[logits[row].argmax()],
            "policy": logits[row].softmax(0).tolist(),
            "points": points[row].item(),
            "win": win_logits[row].sigmoid().item(),
        }
        for row, view in enumerate(decisions.views())
    ]
