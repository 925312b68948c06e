"""Who plays, and how they learn. Importing this registers the single-seat environments."""

import warnings
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium

from agents.naming.loading import load
from agents.outside.text import TextAgent
from agents.player import Agent, Player
from agents.search.parameters import SearchParameters
from envs.games.registry import ENVIRONMENTS

if TYPE_CHECKING:
    from agents.learning.algorithm import Minibatch, Targets
    from agents.learning.distillation import Distillation
    from agents.learning.dmc import DMC
    from agents.learning.foresight import Foresight
    from agents.learning.guessing import Guessing
    from agents.learning.imitation import Imitation
    from agents.learning.ppo import PPO, PPOTargets
    from agents.learning.rewards import Step
    from agents.learning.rollout import Rollout
    from agents.network.agent import NetworkAgent
    from agents.network.inputs import Inputs
    from agents.network.model import ActorCritic, Analyst, ResidualTrunk

__all__ = [
    "DMC",
    "PPO",
    "ActorCritic",
    "Agent",
    "Analyst",
    "Distillation",
    "Foresight",
    "Guessing",
    "Imitation",
    "Inputs",
    "Minibatch",
    "NetworkAgent",
    "PPOTargets",
    "Player",
    "ResidualTrunk",
    "Rollout",
    "SearchParameters",
    "Step",
    "Targets",
    "TextAgent",
    "load",
]

# Imported on first use, since they load torch.
_HOMES = {
    "ActorCritic": "network.model",
    "DMC": "learning.dmc",
    "Distillation": "learning.distillation",
    "Foresight": "learning.foresight",
    "NetworkAgent": "network.agent",
    "Guessing": "learning.guessing",
    "Imitation": "learning.imitation",
    "Analyst": "network.model",
    "Inputs": "network.inputs",
    "Minibatch": "learning.algorithm",
    "PPO": "learning.ppo",
    "PPOTargets": "learning.ppo",
    "ResidualTrunk": "network.model",
    "Rollout": "learning.rollout",
    "Step": "learning.rewards",
    "Targets": "learning.algorithm",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'agents' has no attribute {name!r}")
    return resolve_name(f"agents.{_HOMES[name]}:{name}")


# Version 1 has more rules, and version 0 is as current as it is.
warnings.filterwarnings("ignore", r".*kkota/\S+ is out of date", DeprecationWarning)
for _name, _version in ENVIRONMENTS:
    gymnasium.register(
        f"kkota/{_name.capitalize()}Seat-v{_version}",
        "agents.seat:SeatEnv",
        kwargs={"game": _name, "version": _version},
    )
