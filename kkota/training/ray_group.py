"""A group of workers on Ray. Gradients and weights go between workers, not through the driver."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from agents.network import Network
from agents.player import Player
from agents.selfplay import Array
from agents.settings import Recipe
from agents.worker import Report, Worker
from envs import BadInput
from kkota.training.folder import Checkpoint
from kkota.training.group import WorkerLost, prepare_thread, with_weights

Share = dict[str, Array]  # the parameters that one worker updates


def _take(network: Network, shares: Sequence[Share]) -> None:
    parameters = dict(network.named_parameters())
    with torch.no_grad():
        for share in shares:
            for name, value in share.items():
                parameters[name].copy_(torch.tensor(value))


class Replica:
    """A worker with its own copy of the network."""

    def __init__(
        self, recipe: Recipe, network: Network, index: int, count: int, pool: list[Player]
    ) -> None:
        prepare_thread()
        self.worker = Worker(recipe, network.to(recipe.device), index, count, pool)

    def prepare(self, optimiser_state: dict[str, Tensor]) -> None:
        self.worker.prepare(optimiser_state)

    def collect(self, number: int, progress: float, *shares: Share) -> Array:
        _take(self.worker.network, shares)
        self.worker.collect(number, progress)
        return self.worker.gradient(0)

    def gradient(self, minibatch: int, *shares: Share) -> Array:
        _take(self.worker.network, shares)
        return self.worker.gradient(minibatch)

    def apply(self, minibatch: int, *gradients: Array) -> Share:
        self.worker.apply(minibatch, gradients)
        parameters = self.worker.parameters
        return {name: parameters[name].detach().cpu().numpy() for name in self.worker.own_names}

    def report(self, share: Share) -> Report:
        """It takes the last share only to fail if that failed."""
        return self.worker.report

    def averages(self) -> dict[str, Tensor]:
        return self.worker.averages()

    def optimiser_state(self) -> dict[str, Tensor]:
        return self.worker.optimiser_state()


class RayGroup:
    def __init__(
        self, ray: Any, recipe: Recipe, start: Checkpoint, pools: Sequence[list[Player]]
    ) -> None:
        self._ray, self._network, self._minibatches = ray, start.network, recipe.update.minibatches
        self._shares: list[Any] = []
        gpus = 1 if recipe.device.startswith("cuda") else 0
        replica = ray.remote(num_cpus=1, num_gpus=gpus)(Replica)
        self._actors = [
            replica.remote(recipe, start.network, index, len(pools), pool)
            for index, pool in enumerate(pools)
        ]
        state = ray.put(start.optimiser_state)
        try:
            self._get([actor.prepare.remote(state) for actor in self._actors])
        except BaseException:
            self.close()
            raise

    def _get(self, references: list[Any]) -> list[Any]:
        errors = self._ray.exceptions
        try:
            return list(self._ray.get(references))
        except errors.RayError as error:
            cause: Any = error
            while isinstance(cause, errors.RayTaskError):
                cause = cause.cause
            if isinstance(cause, errors.RayError):
                raise WorkerLost(type(cause).__name__) from error
            raise (cause if isinstance(cause, BadInput | FloatingPointError) else error) from None

    def update(self, number: int, progress: float) -> list[Report]:
        """Every call is queued at once, and Ray starts each when its arguments are ready."""
        actors, shares = self._actors, self._shares
        gradients = [actor.collect.remote(number, progress, *shares) for actor in actors]
        for minibatch in range(self._minibatches):
            if minibatch:
                gradients = [actor.gradient.remote(minibatch, *shares) for actor in actors]
            shares = [actor.apply.remote(minibatch, *gradients) for actor in actors]
        self._shares = shares
        return self._get([a.report.remote(share) for a, share in zip(actors, shares, strict=True)])

    def agent(self) -> Network:
        return with_weights(self._network, self._get([a.averages.remote() for a in self._actors]))

    def network(self) -> Network:
        _take(self._network, self._get(self._shares))
        return self._network

    def optimiser_state(self) -> dict[str, Tensor]:
        states = self._get([actor.optimiser_state.remote() for actor in self._actors])
        return {name: tensor for state in states for name, tensor in state.items()}

    def close(self) -> None:
        for actor in self._actors:
            self._ray.kill(actor)
