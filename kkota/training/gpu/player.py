"""A process that plays the deals of one minibatch at a time, and asks the GPU for every answer."""

import os
import sys
import traceback
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection

import numpy as np
import torch

from agents.learning.lesson import Lesson
from agents.learning.selfplay import Adviser
from agents.learning.worker import Assignment, Setup, Worker
from agents.model.inputs import Inputs
from agents.model.network import Network
from envs import Decisions, get_game
from envs.kernels.arrays import Float32Array, Int8Array
from kkota.training.gpu.line import Line
from kkota.training.gpu.messages import Afterstates, Features, Played
from kkota.training.worker_process import prepare_process

CPU = torch.device("cpu")
NICENESS = 5  # every player waits for the GPU's process, so that one goes first


class RemoteAdviser(Adviser):
    afterstates_at_once = 2**15

    def __init__(self, line: Line, network: Network) -> None:
        super().__init__(network)
        self._line = line

    def advice(self, decisions: Decisions, hidden: Int8Array) -> tuple[Float32Array, Float32Array]:
        inputs = Inputs.of(decisions)
        others = map(
            torch.from_numpy, (np.diff(decisions.starts), *inputs._source.open_hands(hidden))
        )
        self._line.send(Features(*inputs.analysed, *others))
        scores, values = self._line.receive()
        return scores.numpy(), values.numpy()

    def open_values(self, open_hands: Int8Array) -> Float32Array:
        self._line.send(Afterstates(torch.from_numpy(open_hands)))
        return np.asarray(self._line.receive())


class Player(Worker):
    """Its own network is never run."""

    def __init__(self, line: Line, setup: Setup) -> None:
        update = setup.recipe.update.model_copy(update={"minibatches": 1})
        recipe = setup.recipe.model_copy(update={"update": update})
        network = Network(get_game(recipe.game), recipe.network)
        super().__init__(replace(setup, recipe=recipe), network, 0, 1)
        self.make_adviser = partial(RemoteAdviser, line)
        self.prepare_ours({})

    def play(self, minibatch: int, assignment: Assignment) -> Played:
        self.index = minibatch  # which seeds the deals, whoever plays them
        self.collect(assignment)
        rollout, rows = self.rollout, np.sort(self.minibatches[0])
        move_rows, starts = rollout._moves_of(rows)
        chosen = torch.from_numpy(starts[:-1] + rollout.chosen[rows])
        lesson = Lesson.of(rollout, self.targets, self.prospects, rows, CPU)
        return Played(
            torch.from_numpy(rows), torch.from_numpy(move_rows), chosen, lesson, self.report
        )


def serve(socket: int, memory_file: int) -> None:
    prepare_process()
    os.nice(NICENESS)
    line = Line(Connection(socket), memory_file, CPU)
    with suppress(EOFError, ConnectionError):
        player = Player(line, line.receive())
        while True:
            task = line.receive()
            try:
                line.send(player.play(*task))
            except Exception as error:
                error.add_note(traceback.format_exc())
                line.send(error)


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))
