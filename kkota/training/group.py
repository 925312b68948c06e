"""A group of workers that train one network."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from agents.learning.buffers import SharedBuffers, Tensors
from agents.learning.kept import KEPT
from agents.learning.optimiser import averaging_share
from agents.learning.settings import is_self
from agents.learning.worker import FEWEST_DEALS, Assignment, Report, Setup
from agents.network.network import Network
from kkota.training.dataset import Dataset
from kkota.training.folder import Checkpoint, Counters, with_tensors
from kkota.training.past import Past

DEMONSTRATIONS_STREAM = 5


class WorkerLost(Exception):
    """The group must be made again, from the last checkpoint."""


class Group(ABC):
    def __init__(self, setup: Setup, start: Checkpoint, size: int, dataset: Dataset | None) -> None:
        self.recipe, self.size, self._dataset = setup.recipe, size, dataset
        self._network, self._buffers = start.network, SharedBuffers(start.network, start.state)
        self._past = Past(start.state)
        self._learner = _with_kept(start, setup, dataset is None)

    @abstractmethod
    def _update(self, assignments: Sequence[Assignment]) -> list[Report]: ...

    @abstractmethod
    def _each(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Call a method of every `Worker` at once, each with its own arguments."""

    @abstractmethod
    def close(self) -> None: ...

    def _all(self, method: str, *arguments: Any) -> list[Any]:
        return self._each(method, [arguments] * self.size)

    def _assignments(self, update: int, progress: float, deals: int) -> list[Assignment]:
        deals = max(FEWEST_DEALS, -(-deals // self.size))
        seed = np.random.SeedSequence(self.recipe.seed, spawn_key=(DEMONSTRATIONS_STREAM, update))
        random, dataset = np.random.default_rng(seed), self._dataset
        drawn = update * deals * self.size
        samples = [
            dataset.sample(deals, random, drawn) if dataset else None for _ in range(self.size)
        ]
        shared = update, progress, deals, self._buffers.latest
        return [Assignment(*shared, sample, self._past.drawn(random)) for sample in samples]

    def _trials(self) -> list[Assignment]:
        return self._assignments(0, 0, FEWEST_DEALS)

    def update(self, number: int, progress: float) -> list[Report]:
        settings = self.recipe.update
        if any(map(is_self, self.recipe.pool.names)):
            self._past.keep_up(number, self.agent)
        reports = self._update(self._assignments(number, progress, settings.deals))
        steps = number * settings.optimiser_steps + np.arange(1, settings.optimiser_steps + 1)
        kept = np.prod([1 - averaging_share(count, settings) for count in steps.tolist()])
        self._buffers.merge([report.buffers for report in reports], 1 - float(kept))
        return reports

    def agent(self) -> Network:
        """The network with its weights averaged, which plays better than the latest."""
        return with_tensors(self._network, self._gathered("averages") | self._buffers.averages)

    def checkpoint(self, counters: Counters) -> Checkpoint:
        weights, state = self._gathered("weights"), self._gathered("state") | self._buffers.state()
        state |= {f"{name}/value": v for name, v in weights.items() if name.startswith(KEPT)}
        network = with_tensors(self._network, weights | self._buffers.latest)
        return Checkpoint(network, state | self._past.state(), counters)

    def _gathered(self, method: str) -> Tensors:
        return {name: value for share in self._all(method) for name, value in share.items()}


def _with_kept(start: Checkpoint, setup: Setup, explores: bool) -> Network:
    """What the workers train: the network and the algorithm's own weights, which no agent needs."""
    network, kept = copy.deepcopy(start.network), torch.nn.ParameterDict()
    for name, first in setup.first_algorithm(explores).weights.items():
        value = start.state.get(f"{name}/value", first)
        if value.shape != first.shape:
            raise setup.algorithm.failure(
                "has changed the shape of its weights since the checkpoint"
            )
        kept[name.removeprefix(KEPT)] = torch.nn.Parameter(value.detach().clone())
    if kept:
        network.add_module(KEPT.rstrip("."), kept)
    return network


def prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the optimiser's averages of dead units decay into them
