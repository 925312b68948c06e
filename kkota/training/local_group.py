"""A group of workers on this machine: threads, or this process and others. Both learn the same.

Processes share their weights and gradients through a mapped file.
"""

import copy
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import cloudpickle
import numpy as np
import torch

from agents.learning.buffers import Tensors
from agents.learning.optimiser import trained
from agents.learning.worker import Assignment, Report, Setup, Worker
from agents.network.network import Network
from envs import BadInput
from envs.native.arrays import Float32Array
from kkota import files
from kkota.training.dataset import Dataset
from kkota.training.folder import Checkpoint
from kkota.training.group import Group, WorkerLost, prepare_thread
from kkota.workers import ONE_THREAD

ALIGNMENT = 16  # in floats, as torch's own tensors are: a product's rounding can depend on it


class LocalWorker(Worker):
    """`gradients` has a row for each worker."""

    def __init__(self, setup: Setup, network: Network, index: int, gradients: Float32Array) -> None:
        super().__init__(setup, network, index, len(gradients))
        self._gradients = gradients

    @classmethod
    def sharing(
        cls, setup: Setup, network: Network, index: int, workers: int, path: Path
    ) -> "LocalWorker":
        """It moves the network's weights into the shared file, where the gradients follow them."""
        memory, starts = np.asarray(np.memmap(path, np.float32, "r+")), _starts(network)
        for start, value in zip(starts, trained(network).values(), strict=False):
            shared = torch.from_numpy(memory[start : start + value.numel()]).view(value.shape)
            value.data = shared.copy_(value.detach())
        return cls(setup, network, index, memory[starts[-1] :].reshape(workers, -1))

    def share_gradient(self, minibatch: int) -> None:
        self._gradients[self.index] = self.gradient(minibatch)

    def apply_shared(self, minibatch: int) -> None:
        self.apply(minibatch, list(self._gradients))

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self, method)(*arguments)


def _starts(network: Network) -> list[int]:
    sizes = (value.numel() + -value.numel() % ALIGNMENT for value in trained(network).values())
    return list(accumulate(sizes, initial=0))


def _weight_count(network: Network) -> int:
    return sum(map(torch.numel, trained(network).values()))


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(cloudpickle.dumps(message))
    pipe.flush()


class WorkerProcess:
    """Called as a `LocalWorker` is, once `start` has been. It ends when this process does."""

    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the run, which finishes its update first
        )

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            _send(self._process.stdin, (method, arguments))
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerLost(f"its process ended with status {self._process.wait()}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass  # leaving it closes the pipes, and waits


def _serve() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    questions, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a user's code may print
    prepare_thread()
    with suppress(EOFError, BrokenPipeError), answers:
        while questions.peek(1):
            answer = None
            try:
                method, arguments = pickle.load(questions)
                if method == "start":
                    worker = LocalWorker.sharing(*arguments)
                else:
                    answer = worker.call(method, *arguments)
            except Exception as error:
                if not isinstance(error, BadInput):
                    error.add_note(traceback.format_exc())
                answer = error
            _send(answers, answer)


class LocalGroup(Group):
    def __init__(
        self, processes: bool, setup: Setup, start: Checkpoint, size: int, dataset: Dataset | None
    ) -> None:
        super().__init__(setup, start, size, dataset)
        self._workers: Sequence[LocalWorker | WorkerProcess]
        with ExitStack() as self._stack:
            self._threads = ThreadPoolExecutor(size, initializer=prepare_thread)
            self._stack.callback(self._threads.shutdown)
            begin = self._start_processes if processes else self._start_threads
            begin(setup, self._learner.to(self.recipe.device), start.state)
            self._stack = self._stack.pop_all()

    def _start_threads(self, setup: Setup, network: Network, state: Tensors) -> None:
        gradients, workers = np.zeros((self.size, _weight_count(network)), np.float32), []
        for index in range(self.size):
            # The parameters are shared. Buffers, and all else in the modules, are each one's own.
            own = copy.deepcopy(network, {id(value): value for value in network.parameters()})
            players = copy.deepcopy(setup.players) if index else setup.players
            for player in players if index else ():
                self._stack.callback(player.close)
            workers.append(LocalWorker(replace(setup, players=players), own, index, gradients))
        self._workers = workers
        self._each("prepare", [(state, trial, self.size == 1) for trial in self._trials()])
        stages = set().union(*(worker.seeded_stages for worker in workers))
        for worker in workers:
            worker.seeded_stages = stages

    def _start_processes(self, setup: Setup, network: Network, state: Tensors) -> None:
        others = [self._stack.enter_context(closing(WorkerProcess())) for _ in range(1, self.size)]
        trials = self._trials()
        floats = _starts(network)[-1] + self.size * _weight_count(network)
        # The memory outlives its file, so a run that is killed leaves nothing behind.
        with TemporaryDirectory(prefix="kkota-", ignore_cleanup_errors=True) as folder:
            path = Path(folder) / "shared"
            with files.writing(path):
                path.write_bytes(np.zeros(floats, np.float32).tobytes())
            self._workers = [LocalWorker.sharing(setup, copy.deepcopy(network), 0, self.size, path)]
            self._each("prepare", [(state, trials[0], True)])  # first, so that one compiles
            first, self._workers = self._workers, others
            self._each("start", [(setup, network, i, self.size, path) for i in range(1, self.size)])
        self._each("prepare", [(state, trial, True) for trial in trials[1:]])
        self._workers = [*first, *others]

    def _each(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        pairs = list(zip(self._workers, arguments, strict=True))
        # The other processes get their call before the first worker takes the GIL.
        calls = [self._threads.submit(one.call, method, *own) for one, own in reversed(pairs)]
        return [call.result() for call in reversed(calls)]

    def _update(self, assignments: Sequence[Assignment]) -> list[Report]:
        self._each("collect", [(assignment,) for assignment in assignments])
        for minibatch in range(self.recipe.update.optimiser_steps):
            self._all("share_gradient", minibatch)
            self._all("apply_shared", minibatch)
        return self._all("finish")

    def close(self) -> None:
        self._stack.close()


if __name__ == "__main__":
    _serve()
