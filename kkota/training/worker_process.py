"""A worker in a process of its own, on weights and gradients that this machine's workers share."""

import os
import pickle
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

import cloudpickle
import numpy as np
import torch

from agents.learning.optimiser import trained
from agents.learning.worker import Setup, Worker
from agents.model.network import Network
from envs import BadInput
from envs.kernels.arrays import Float32Array
from kkota.training.group import WorkerLost, prepare_thread
from kkota.workers import ONE_THREAD

ALIGNMENT = 16  # in floats, as torch's own tensors are: a product's rounding can depend on it


class LocalWorker(Worker):
    """`gradients` has a row for each worker."""

    def __init__(self, setup: Setup, network: Network, index: int, gradients: Float32Array) -> None:
        super().__init__(setup, network, index, len(gradients))
        self._gradients = gradients

    def share_gradient(self, minibatch: int) -> None:
        self._gradients[self.index] = self.gradient(minibatch)

    def apply_shared(self, minibatch: int) -> None:
        self.apply(minibatch, list(self._gradients))

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self, method)(*arguments)


def _starts(network: Network) -> list[int]:
    sizes = (value.numel() + -value.numel() % ALIGNMENT for value in trained(network).values())
    return list(accumulate(sizes, initial=0))


def empty_gradients(network: Network, workers: int) -> Float32Array:
    return np.zeros((workers, sum(map(torch.numel, trained(network).values()))), np.float32)


def shared_bytes(network: Network, workers: int) -> bytes:
    """What the shared file starts with: the weights, and then room for the gradients."""
    starts = _starts(network)
    weights = torch.zeros(starts[-1])
    for start, value in zip(starts, trained(network).values(), strict=False):
        weights[start : start + value.numel()] = value.detach().flatten()
    return weights.numpy().tobytes() + empty_gradients(network, workers).tobytes()


def attach(network: Network, path: Path, workers: int) -> Float32Array:
    """Move the network's weights into the shared file, and return the gradients there."""
    memory, starts = np.asarray(np.memmap(path, np.float32, "r+")), _starts(network)
    for start, value in zip(starts, trained(network).values(), strict=False):
        value.data = torch.from_numpy(memory[start : start + value.numel()]).view(value.shape)
    return memory[starts[-1] :].reshape(workers, -1)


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


def _started(setup: Setup, network: Network, index: int, workers: int, path: Path) -> LocalWorker:
    return LocalWorker(setup, network, index, attach(network, path, workers))


def serve() -> None:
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
                    worker = _started(*arguments)
                else:
                    answer = worker.call(method, *arguments)
            except Exception as error:
                if not isinstance(error, BadInput):
                    error.add_note(traceback.format_exc())
                answer = error
            _send(answers, answer)


if __name__ == "__main__":
    serve()
