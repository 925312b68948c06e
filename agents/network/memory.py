"""What a network's seats carry from one deal of a series to the next."""

import torch
from torch import Tensor

from agents.network.inputs import Inputs
from agents.network.network import Network
from envs import Decisions


class Memories:
    """By table and seat. `decisions.deals` number the tables, unless there is only one."""

    def __init__(self, network: Network, tables: int = 1) -> None:
        self.network = network
        self._kept = torch.zeros(tables, network.game.seats, network.memory_size)

    def _places(self, decisions: Decisions) -> tuple[Tensor, Tensor]:
        return torch.tensor(decisions.deals % len(self._kept)), torch.tensor(decisions.seats)

    def of(self, decisions: Decisions) -> Tensor:
        return self._kept[self._places(decisions)].to(self.network.device)

    def inputs(self, decisions: Decisions) -> Inputs:
        inputs = Inputs.of(decisions, self.network.device, self.network.game)
        return inputs.remembering(self.of(decisions)) if self.network.memory_size else inputs

    def end_deals(self, finished: Decisions) -> None:
        """A gradient, if there is one, flows back through every earlier deal."""
        if self.network.memory_size:
            after = self.network.remember(self.inputs(finished)).cpu()
            self._kept = self._kept.index_put(self._places(finished), after)
