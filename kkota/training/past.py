"""A run's own earlier agents, for `self` in a pool. They are in its checkpoint, so it resumes."""

from collections.abc import Callable, Mapping

import numpy as np
from torch import Tensor

from agents.learning.buffers import Tensors
from agents.network.network import Network

PAST = "past/"
MOST_AGENTS = 8


class Past:
    """Four to eight agents, at even gaps from the run's start."""

    def __init__(self, state: Mapping[str, Tensor]) -> None:
        self._agents: dict[int, Tensors] = {}
        for key in filter(lambda key: key.startswith(PAST), state):
            _, update, name = key.split("/", 2)
            self._agents.setdefault(int(update), {})[name] = state[key]

    def keep_up(self, update: int, agent: Callable[[], Network]) -> None:
        gap = 1 << (update // MOST_AGENTS).bit_length()
        self._agents = {at: one for at, one in self._agents.items() if at % gap == 0}
        if update % gap == 0:
            self._agents[update] = dict(agent().state_dict())

    def drawn(self, random: np.random.Generator) -> Tensors:
        return self._agents[random.choice(sorted(self._agents))] if self._agents else {}

    def state(self) -> Tensors:
        return {
            f"{PAST}{update}/{name}": value.contiguous().clone()
            for update, tensors in self._agents.items()
            for name, value in tensors.items()
        }
