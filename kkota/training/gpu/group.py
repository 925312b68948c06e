"""One learner on the GPU. The next update's deals are played while it learns from this one's."""

import copy
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace

import torch

from agents.learning.buffers import Tensors
from agents.learning.worker import Assignment, Report, Setup, Worker
from kkota.training.archive import Archive
from kkota.training.folder import Checkpoint
from kkota.training.gpu.messages import DESCRIBED
from kkota.training.gpu.server import Minibatches, Server
from kkota.training.group import Group, prepare_thread


class GpuGroup(Group):
    def __init__(
        self, setup: Setup, start: Checkpoint, players: int, archive: Archive | None
    ) -> None:
        minibatches = setup.recipe.update.minibatches
        super().__init__(setup, start, minibatches, archive)  # each is one player's assignment
        latest, lagging = (copy.deepcopy(start.network).to(self.recipe.device) for _ in range(2))
        self._learner = Worker(setup, latest, 0, 1)
        self._learner.prepare_ours(start.state)
        self._next: Future[Minibatches] | None = None
        with ExitStack() as self._stack:
            server = Server(setup, lagging, min(players, minibatches))
            self._server = self._stack.enter_context(closing(server))
            self._thread = ThreadPoolExecutor(1, initializer=prepare_thread)
            self._stack.callback(self._thread.shutdown)
            self._begin(self._trials()[:1]).result()  # alone, so that one compiles
            self._stack = self._stack.pop_all()

    def _begin(self, assignments: Sequence[Assignment]) -> Future[Minibatches]:
        network = self._server.network
        network.load_state_dict(self._learner.network.state_dict())
        torch.get_device_module(network.device).synchronize(network.device)
        return self._thread.submit(self._server.play, assignments)

    def _update(self, assignments: Sequence[Assignment]) -> list[Report]:
        minibatches, learner = (self._next or self._begin(assignments)).result(), self._learner
        self._next = self._begin([replace(a, update=a.update + 1) for a in assignments])
        learner.assignment, learner.report = assignments[0], Report()
        for index, (inputs, played) in enumerate(minibatches):
            given = inputs, played.chosen, DESCRIBED, played.lesson
            learner.step(index, learner.gradient_of(index, *given))
        return [learner.finish(), *(played.report for _, played in minibatches)]

    def _ask(self, method: str) -> list[Tensors]:
        return [getattr(self._learner, method)()]

    def close(self) -> None:
        self._stack.close()
