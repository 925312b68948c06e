"""A group of workers in one process: threads that share one network."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol, TypeVar

import torch
from torch import Tensor

from agents.learning.settings import Recipe
from agents.learning.worker import Report, Worker
from agents.model.network import Network
from agents.naming.loading import as_player
from agents.outside.adapter import OutsideAgent
from agents.player import Player
from envs import get_game
from kkota.training.folder import Checkpoint
from kkota.training.objects import Objects

Result = TypeVar("Result")


class WorkerLost(Exception):
    """The group must be made again, from the last checkpoint."""


class Group(Protocol):
    def update(self, number: int, progress: float) -> list[Report]: ...

    def agent(self) -> Network:
        """The network with its weights averaged, which plays better than the latest."""

    def network(self) -> Network: ...

    def optimiser_state(self) -> dict[str, Tensor]: ...

    def close(self) -> None: ...


def load_pool(recipe: Recipe, objects: Objects) -> list[Player]:
    game = get_game(recipe.game)
    pool = [as_player(objects.resolve(name), game) for name in recipe.pool.names]
    for player in pool:
        if isinstance(player, OutsideAgent):
            player.renews = False  # it may be slow to make, and an update is short
        for rules in recipe.rule_sets:
            player.check_rules(game.rules(rules))
    return pool


def with_weights(network: Network, shares: Sequence[dict[str, Tensor]]) -> Network:
    other = copy.deepcopy(network).cpu()
    other.load_state_dict({name: value for share in shares for name, value in share.items()})
    return other


def prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the optimiser's averages of dead units decay into them


class ThreadGroup:
    """The kernels and torch both release the GIL, so threads use the cores with no copying."""

    def __init__(self, recipe: Recipe, start: Checkpoint, pools: Sequence[list[Player]]) -> None:
        self._network = start.network.to(recipe.device)
        self._minibatches = recipe.update.minibatches
        self._threads = ThreadPoolExecutor(len(pools), initializer=prepare_thread)
        self._workers = [
            Worker(recipe, self._network, index, len(pools), pool)
            for index, pool in enumerate(pools)
        ]
        self._each(lambda worker: worker.prepare(start.optimiser_state))

    def _each(self, call: Callable[[Worker], Result]) -> list[Result]:
        return list(self._threads.map(call, self._workers))

    def update(self, number: int, progress: float) -> list[Report]:
        self._each(lambda worker: worker.collect(number, progress))
        for minibatch in range(self._minibatches):
            gradients = self._each(partial(Worker.gradient, minibatch=minibatch))
            self._each(partial(Worker.apply, minibatch=minibatch, gradients=gradients))
        return [worker.report for worker in self._workers]

    def agent(self) -> Network:
        return with_weights(self._network, self._each(Worker.averages))

    def network(self) -> Network:
        return self._network

    def optimiser_state(self) -> dict[str, Tensor]:
        return {k: v for worker in self._workers for k, v in worker.optimiser_state().items()}

    def close(self) -> None:
        self._threads.shutdown()
