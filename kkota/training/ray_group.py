"""A group of workers on Ray, which places and watches them.

Within an update they talk directly, through torch's Gloo. A Ray call for each minibatch would cost
as much time as a second worker saves.
"""

import socket
import sys
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from agents.learning.buffers import Tensors
from agents.learning.worker import Assignment, Report, Setup, Worker
from agents.network.network import Network
from envs import BadInput
from kkota import cluster
from kkota.training.dataset import Dataset
from kkota.training.folder import Checkpoint
from kkota.training.group import Group, WorkerLost, prepare_thread

TIMEOUT = timedelta(minutes=30)  # for the slowest worker's rollout


def _store_at(address: tuple[str, int], **options: Any) -> Any:
    return distributed.TCPStore(*address, use_libuv=sys.platform != "win32", **options)


class Replica(Worker):
    """A worker with its own copy of the network."""

    def __init__(self, setup: Setup, network: Network, index: int, count: int) -> None:
        import ray

        prepare_thread()
        super().__init__(setup, network.to(setup.recipe.device), index, count)
        self._host = ray.util.get_node_ip_address()
        self._store: Any = None

    def open_rendezvous(self) -> tuple[str, int]:
        """The socket is ours, since the store's own would listen on every interface."""
        listener = socket.create_server((self._host, 0))
        address = self._host, listener.getsockname()[1]
        options: dict[str, Any] = {"is_master": True, "wait_for_workers": False}
        if sys.platform == "win32":  # whose store cannot take over a socket
            listener.close()
        else:
            options["master_listen_fd"] = listener.detach()
        self._store = _store_at(address, **options)
        return address

    def join(self, address: tuple[str, int], state: Tensors, trial: Assignment) -> None:
        self.prepare(state, trial, alone=True)
        self._store = self._store or _store_at(address)
        gloo: Any = distributed.ProcessGroupGloo
        place = self._store, self.index, self.count
        try:  # these private options keep it to the node's own address
            options = gloo._Options()
            options._devices, options._timeout = [gloo.create_device(hostname=self._host)], TIMEOUT
        except AttributeError:
            options = TIMEOUT
        self._peers = gloo(*place, options)

    def _summed(self, flat: Tensor) -> Tensor:
        try:
            self._peers.allreduce([flat]).wait()
        except RuntimeError as error:
            raise WorkerLost("its connection broke") from error
        return flat

    def update(self, assignment: Assignment) -> Report:
        self.collect(assignment)
        for minibatch in range(self.recipe.update.optimiser_steps):
            total = self._summed(torch.from_numpy(self.gradient(minibatch)))
            self.apply(minibatch, [total.numpy() / self.count])
            self._exchange_weights()
        return self.finish()

    @torch.no_grad()
    def _exchange_weights(self) -> None:
        """Each worker gives its own parameters and zeros for the rest, so the sum is exact."""
        parameters, own = self.parameters, self.own_names
        parts = [
            p.flatten() if name in own else p.new_zeros(p.numel()) for name, p in parameters.items()
        ]
        flat = self._summed(torch.cat(parts).cpu())
        for value, part in zip(parameters.values(), flat.split(list(map(len, parts))), strict=True):
            value.copy_(part.view_as(value))


class RayGroup(Group):
    def __init__(
        self, ray: Any, setup: Setup, start: Checkpoint, size: int, dataset: Dataset | None
    ) -> None:
        super().__init__(setup, start, size, dataset)
        self._ray, gpus = ray, 1 if self.recipe.device.startswith("cuda") else 0
        self._needs = {"CPU": size, "GPU": size * gpus}
        cluster.require(ray, self._needs)
        replica = ray.remote(num_cpus=1, num_gpus=gpus)(Replica)
        self._actors = [replica.remote(setup, self._learner, index, size) for index in range(size)]
        try:
            shared = self._actors[0].open_rendezvous.remote(), ray.put(start.state)
            self._each("join", [(*shared, trial) for trial in self._trials()])
        except BaseException:
            self.close()
            raise

    def _each(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        calls = zip(self._actors, arguments, strict=True)
        references = [getattr(actor, method).remote(*own) for actor, own in calls]
        errors, running = self._ray.exceptions, references
        try:
            while running:  # in the order that they end, since the others wait for one that failed
                done = cluster.next_done(self._ray, running, self._needs)
                running = [reference for reference in running if reference != done]
                self._ray.get(done)
            return list(self._ray.get(references))
        except errors.RayError as error:
            cause: Any = error
            while isinstance(cause, errors.RayTaskError):
                cause = cause.cause
            if isinstance(cause, errors.RayError):
                raise WorkerLost(type(cause).__name__) from error
            ours = isinstance(cause, BadInput | FloatingPointError | WorkerLost)
            raise (cause if ours else error) from None

    def _update(self, assignments: Sequence[Assignment]) -> list[Report]:
        return self._each("update", [(assignment,) for assignment in assignments])

    def close(self) -> None:
        for actor in self._actors:
            self._ray.kill(actor)
