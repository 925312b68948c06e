"""The one driver of every job that plays deals: it plans, plays, keeps, resumes and reports."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from kkota import cores, files, terminal
from kkota.arena import store
from kkota.arena.duplicate import AgentFailure, Conditions, chunk_sizes
from kkota.arena.entrants import Entrant, Facts, provenance
from kkota.arena.store import FAILURE, Chunk, Results, Store
from kkota.workers import Workers

Outcome = TypeVar("Outcome", bound=Facts)


class Task(NamedTuple):
    entrants: tuple[int, ...]  # by controller
    chunk: int
    deals: int


@dataclass(frozen=True)
class Job(ABC, Generic[Chunk, Outcome]):
    """Each line-up plays the same deals, a chunk at a time. A chunk is a dataclass of arrays."""

    conditions: Conditions
    entrants: Sequence[Entrant]
    deals: int

    chunk_class: ClassVar[type[Any]]

    @abstractmethod
    def lineups(self) -> list[tuple[int, ...]]:
        """Each has the index of an entrant for each controller."""

    @abstractmethod
    def play(self, task: Task) -> Chunk: ...

    @abstractmethod
    def results(self, played: Callable[[Task], Chunk]) -> Outcome:
        """A dataclass of what `results.json` holds."""

    @abstractmethod
    def files(self, results: Outcome, played: Callable[[Task], Chunk]) -> dict[str, Any]:
        """The other files of its folder, by name."""

    @abstractmethod
    def show(self, results: Outcome) -> None:
        """Print the main results."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Its own settings that must be the same for an unfinished job to go on."""

    def facts(self) -> Facts:
        return provenance(self.conditions, self.deals, self.entrants)

    def tasks(self) -> Iterator[list[Task]]:
        """By chunk, then line-up. The largest plan has millions, so they are made as needed."""
        lineups = self.lineups()
        for chunk, size in enumerate(chunk_sizes(self.deals)):
            yield [Task(lineup, chunk, size) for lineup in lineups]


def run(job: Job[Any, Any], out: store.Out, workers: Workers, verbose: bool) -> Results:
    facts = asdict(job.facts())
    plan = {key: facts[key] for key in ("game", "all_rules", "seed", "deals", "versions")}
    plan |= {"agents": [[one.name, one.source] for one in job.entrants], **job.settings()}
    with store.opened(out, plan) as kept:

        def played(task: Task) -> Any:
            return kept.get(_key(job, task), job.chunk_class)

        _complete(job, kept, workers, verbose)
        outcome = job.results(played)
        results = {"format": store.FORMAT, **asdict(outcome)}
        if kept.kept:
            kept.finish(results, job.files(outcome, played))
    if verbose:
        job.show(outcome)
        kept.announce()
    return results


def _key(job: Job[Any, Any], task: Task) -> object:
    """It has the agents' fingerprints, so a chunk of an agent that has changed is not reused."""
    return task, [job.entrants[index].fingerprint for index in task.entrants]


def _play(job: Job[Chunk, Any], task: Task) -> Chunk | AgentFailure:
    """A failure is returned, not raised, so that it comes through any executor as it is."""
    try:
        with cores.one_torch_thread():
            return job.play(task)
    except AgentFailure as failure:
        name = job.entrants[task.entrants[failure.controller]].name
        named = AgentFailure(f"the agent {name!r} {failure}", failure.controller, failure.record)
        named.__cause__ = failure.__cause__
        return named


def _complete(job: Job[Any, Any], kept: Store, workers: Workers, verbose: bool) -> None:
    """Play each task that the store lacks."""
    total, done = len(job.lineups()) * len(chunk_sizes(job.deals)), 0

    def missing() -> Iterator[Task]:
        nonlocal done
        for task in chain.from_iterable(job.tasks()):
            if kept.has(_key(job, task), job.chunk_class):
                done += 1
            else:
                yield task

    if verbose and kept.count():
        terminal.say(f"Going on from {kept.count():,} finished chunks, of {total:,}.")
    portable = all(entrant.player.portable for entrant in job.entrants)
    finishing = workers.spread(partial(_play, job), missing(), total - kept.count(), portable)
    try:
        with terminal.progress(verbose) as show, closing(finishing):
            for task, result in finishing:
                if isinstance(result, AgentFailure):
                    raise _with_deal_saved(result, kept) from result.__cause__
                kept.put(_key(job, task), result)
                done += 1
                show(done / total, f"{done:,} of {total:,} chunks of deals")
    except KeyboardInterrupt:
        hint = f" To go on, repeat the command with --out {terminal.quoted(kept.folder)}"
        raise KeyboardInterrupt("Interrupted." + hint * kept.kept) from None


def _with_deal_saved(failure: AgentFailure, store: Store) -> AgentFailure:
    if not store.kept:
        return failure
    path = store.folder / FAILURE
    files.write_atomically(
        path, json.dumps(failure.record | {"note": str(failure)}, indent=1) + "\n"
    )
    message = f"{failure}. See the deal with: kkota replay {terminal.quoted(path)}"
    return AgentFailure(message, failure.controller, failure.record)
