"""One chunk's work, in any process."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any

import numpy as np

from agents.outside import ledger
from agents.outside.checking import Misplay
from agents.outside.child import ChildAgent
from agents.outside.ledger import Ledger
from agents.outside.text import too_many_fallbacks
from agents.player import Player
from kkota import cores
from kkota.arena.duplicate import AgentFailure
from kkota.arena.entering import MOST_AWAKE
from kkota.arena.job import Job, Task
from kkota.arena.replaying import GAMES, Sample, replies_of
from kkota.arena.store import Arrays, Store


class Awake(list[Player]):
    """The child processes that were used last."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Awake, ()

    @contextmanager
    def using(self, *players: Player) -> Iterator[None]:
        try:
            with cores.one_torch_thread():
                yield
        finally:
            for player in players:
                self[:] = [other for other in self if other is not player]
                if isinstance(player, ChildAgent):
                    self.append(player)
                else:  # or a program's state would depend on the workers
                    player.close()
            while len(self) > MOST_AWAKE:
                self.pop(0).close()


class Playing:
    def __init__(self, job: Job[Any, Any], store: Store, awake: Awake) -> None:
        self.job, self.store, self.awake = job, store, awake
        self.failed = set[int]()

    def __call__(self, task: Task) -> Arrays | AgentFailure | None:
        """A failure is returned, not raised, so that it comes through any executor as it is."""
        if self.failed.intersection(task.entrants):
            return None
        entrants = [self.job.entrants[index] for index in task.entrants]
        ledgers = [
            Ledger(*map(self.store.answers, (self.job.ledger_name(task, c), f"{one.token}_model")))
            for c, one in enumerate(entrants)
        ]
        try:
            with self.awake.using(*self.job.players(task)):
                return self._played(task, ledgers)
        except AgentFailure as failure:
            self.failed.add(task.entrants[failure.controller])
            if (own := ledgers[failure.controller]).answers.fallbacks > own.answers.legal:
                own.forget_fallbacks()
            return failure

    def _played(self, task: Task, ledgers: list[Ledger]) -> Arrays:
        # In a store that does not last, a sample serves only the check at the end of the job.
        sample = Sample(self.job.conditions.game, GAMES * (self.store.lasts or not task.span.first))
        with ledger.keeping(ledgers):
            arrays = dict(vars(self.job.play(task, sample)))
        for controller, (index, own) in enumerate(zip(task.entrants, ledgers, strict=True)):
            if own.answers.fallbacks > own.answers.legal:
                raise AgentFailure(too_many_fallbacks(own.answers), controller, None)
            entrant = self.job.entrants[index]
            may_change = not entrant.is_ours and (self.store.lasts or entrant.seen is None)
            if may_change and not own.answers.asked and (choices := sample.choices_of(controller)):
                try:
                    arrays[f"replies_{controller}"] = replies_of(entrant.player, choices)
                except Misplay as error:
                    raise AgentFailure(str(error), controller, None) from error.__cause__
        answers = np.array([astuple(own.answers) for own in ledgers])
        return arrays | {"answers": answers, "sample": sample.to_array()}
