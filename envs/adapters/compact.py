"""An AEC environment with a game's compact actions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo.utils import BaseWrapper

from envs.adapters.aec import CardEnv, spaces_for
from envs.checks.errors import unknown
from envs.core.game import Game
from envs.native.arrays import Int8Array

ACTION_SETS = ("full", "compact")


def compact_actions(game: Game, actions: str) -> Any:
    """The game's compact actions if they are asked for and it needs any, or else `None`."""
    if actions not in ACTION_SETS:
        raise unknown("actions", actions, ACTION_SETS)
    return game.compact_actions() if actions == "compact" else None


class CompactEnv(BaseWrapper[str, dict[str, Int8Array], Any]):
    """An agent stays on turn until its play is whole. `unwrapped` has the full ids."""

    def __init__(self, env: CardEnv, actions: Any) -> None:
        super().__init__(env)
        self.actions = actions
        self.observation_layout = env.observation_layout + actions.layout
        self.action_spaces, self.observation_spaces = spaces_for(
            env.possible_agents, actions.size, self.observation_layout.high
        )

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self.env.reset(seed, options)
        self.actions.clear()
        if seed is not None:
            for seat, space in enumerate(self.action_spaces.values()):
                space.seed(int(seed) * len(self.action_spaces) + seat)

    def observe(self, agent: str) -> dict[str, Int8Array]:
        full: Any = self.env.observe(agent)
        pending = self.actions.features(agent == self.agent_selection)
        return {
            "observation": np.concatenate([full["observation"], pending]),
            "action_mask": self.actions.mask(full["action_mask"]),
        }

    def step(self, action: Any) -> None:
        if isinstance(action, str) or all(self.terminations.values()):
            self.env.step(action)  # notation names a whole move
            self.actions.clear()
            return
        full: Any = self.env.observe(self.agent_selection)
        move = self.actions.choose(action, full["action_mask"])
        if move is not None:
            self.env.step(move)
