"""Keeps the players busy, and answers all who are waiting with one call of the network."""

import os
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, closing
from multiprocessing.connection import Pipe, wait
from typing import Any

import torch

from agents.learning.worker import Assignment, Setup
from agents.model.hardware import uses_bfloat16
from agents.model.inputs import Inputs
from agents.model.network import Network
from kkota.training.gpu.line import Line
from kkota.training.gpu.messages import DESCRIBED, Afterstates, Features, Played
from kkota.training.group import WorkerLost
from kkota.training.worker_process import spawned

PLAYER = "kkota.training.gpu.player"

Minibatches = list[tuple[Inputs, Played]]


class Server:
    """`network` is its own, and must not change while they play."""

    def __init__(self, setup: Setup, network: Network, players: int) -> None:
        self.network, device = network.eval(), network.device
        self._bfloat16 = uses_bfloat16(setup.recipe.precision, device)
        # The answers do not queue behind the learner's work.
        self._stream = torch.cuda.Stream(device, priority=-1) if device.type == "cuda" else None
        with ExitStack() as self._stack:
            self._lines = [self._start_player() for _ in range(players)]
            for line in self._lines:
                line.send(setup)
            self._stack = self._stack.pop_all()

    def _start_player(self) -> Line:
        (ours, theirs), memory_file = Pipe(), os.memfd_create("kkota")
        line = self._stack.enter_context(closing(Line(ours, memory_file, self.network.device)))
        with theirs:
            files = theirs.fileno(), memory_file
            process = self._stack.enter_context(spawned(PLAYER, *map(str, files), pass_fds=files))
        self._stack.callback(process.kill)
        return line

    def play(self, assignments: Sequence[Assignment]) -> Minibatches:
        number_format = torch.autocast(self.network.device.type, torch.bfloat16, self._bfloat16)
        try:
            with torch.no_grad(), number_format, torch.cuda.stream(self._stream):
                return self._play(assignments)
        except (EOFError, ConnectionError):
            raise WorkerLost("its process ended") from None

    def _play(self, assignments: Sequence[Assignment]) -> Minibatches:
        tasks, idle = deque(enumerate(assignments)), deque(self._lines)
        busy: dict[Any, tuple[int, list[Features]]] = {}
        done: dict[int, tuple[Inputs, Played]] = {}
        while tasks or busy:
            while tasks and idle:
                line, task = idle.popleft(), tasks.popleft()
                line.send(task)
                busy[line] = task[0], []
            waiting: dict[Line, Features] = {}
            ready: list[Any] = wait(busy)
            for line in ready:
                match message := line.receive():
                    case Features():
                        waiting[line] = message
                        busy[line][1].append(message)
                    case Afterstates(open_hands):
                        model: Any = self.network.model
                        line.send(model.open_values(open_hands).float().cpu())
                    case Played():
                        minibatch, asked = busy.pop(line)
                        done[minibatch] = message.inputs(asked), message
                        idle.append(line)
                        if self._stream:
                            self._stream.synchronize()
                    case _:
                        raise message
            if waiting:
                self._advise(waiting)
        return [done[minibatch] for minibatch in range(len(done))]

    def _advise(self, waiting: dict[Line, Features]) -> None:
        parts = list(waiting.values())
        outputs = self.network(Features.joined(parts).inputs())
        scores, values = outputs.move_scores(), outputs.values(DESCRIBED)
        own_scores = scores.cpu().split([len(part.moves) for part in parts])
        own_values = values.cpu().split([len(part.places) for part in parts])
        for line, *answer in zip(waiting, own_scores, own_values, strict=True):
            line.send(answer)

    def close(self) -> None:
        self._stack.close()
