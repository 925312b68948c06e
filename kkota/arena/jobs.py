"""The one driver of every job that plays deals: it plans, plays, keeps, resumes and reports."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, astuple, dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from agents.outside import ledger
from agents.outside.ledger import Answers, Ledger
from envs.native.arrays import Int64Array
from kkota import cores, files, terminal
from kkota.arena import store
from kkota.arena.duplicate import AgentFailure, Conditions
from kkota.arena.entrants import Entrant, Provenance, package_versions, provenance
from kkota.arena.schedule import Schedule, Span
from kkota.arena.store import ANSWERS, FAILURE, Chunk, Results, Store
from kkota.workers import WorkerPool, worker_pool

if TYPE_CHECKING:  # Matplotlib is slow to load
    from kkota.reports.report import ResultsReport

Outcome = TypeVar("Outcome", bound=Provenance)
DECISIVE_VERSIONS = ("kkota", "environment", "numpy", "torch")


class Task(NamedTuple):
    entrants: tuple[int, ...]  # by controller
    span: Span


Played = Callable[[Task], Chunk]


@dataclass(frozen=True)
class Job(ABC, Generic[Chunk, Outcome]):
    """Each line-up plays the same deals, a chunk at a time. A chunk is a dataclass of arrays."""

    conditions: Conditions
    entrants: Sequence[Entrant]
    schedule: Schedule

    chunk_class: ClassVar[type[Any]]
    keeps_chunks: ClassVar[bool] = False

    @abstractmethod
    def lineups(self) -> list[tuple[int, ...]]:
        """Each has the index of an entrant for each controller."""

    @abstractmethod
    def play(self, task: Task) -> Chunk: ...

    @abstractmethod
    def results(self, played: Played[Chunk], facts: Provenance) -> Outcome:
        """A dataclass of what `results.json` holds."""

    @abstractmethod
    def report(self, results: Outcome, played: Played[Chunk]) -> "ResultsReport": ...

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Its own settings that must be the same for an unfinished job to go on."""

    def tasks(self, first: int = 0, end: int | None = None) -> Iterator[list[Task]]:
        """By chunk, then line-up. The largest plan has millions, so they are made as needed."""
        lineups = self.lineups()
        for span in self.schedule.spans(first, end):
            yield [Task(lineup, span) for lineup in lineups]

    def rounds(self, played: Played[Chunk]) -> Iterator[tuple[Iterable[Task], int]]:
        """Tasks, and how many. Each round is played before the next is asked for."""
        yield chain.from_iterable(self.tasks()), len(self.lineups()) * len(self.schedule.spans())

    def key(self, task: Task) -> str:
        """It hashes all that decides a chunk, so one of an agent that has changed is not reused."""
        agents = [self._identities[index] for index in task.entrants]
        digest = hashlib.sha256(repr((self._terms, agents, task.span)).encode()).hexdigest()
        return "-".join(map(str, (*task.entrants, task.span.first, digest[:16])))

    @cached_property
    def _identities(self) -> list[object]:
        return [entrant.identity for entrant in self.entrants]

    @cached_property
    def _terms(self) -> str:
        game, rules, seed, *_ = self.conditions
        versions = [package_versions(game).get(name) for name in DECISIVE_VERSIONS]
        return repr((game.rules(rules), seed, versions, self.settings()))


def run(
    job: Job[Any, Any],
    out: store.Out,
    workers: int | None,
    ray: str | None,
    verbose: bool,
    earlier: Path | None = None,
) -> Results:
    """`earlier` is a finished folder whose chunks may serve again."""
    game, rules, seed, *_ = job.conditions
    plan = {"game": game.name, "all_rules": game.rules(rules), "seed": seed}
    plan |= {"deals": job.schedule.deals, "versions": package_versions(game), **job.settings()}
    plan |= {"agents": [[one.name, one.source] for one in job.entrants]}
    with worker_pool(workers, ray) as pool, store.opened(out, plan, earlier) as kept:

        def played(task: Task) -> Any:
            return kept.get(job.key(task), job.chunk_class)

        _complete(job, kept, played, pool, verbose)
        answers = np.zeros((len(job.entrants), len(astuple(Answers()))), np.int64)
        for task in chain.from_iterable(job.tasks()):
            np.add.at(answers, list(task.entrants), kept.answers(job.key(task)))
        counts = (Answers(*row) for row in answers.tolist())
        entries = list(map(Entrant.describe, job.entrants, counts))
        outcome = job.results(played, provenance(job.conditions, job.schedule.deals, entries))
        results = {"format": store.FORMAT, **asdict(outcome)}
        if not kept.kept and not verbose:
            return results
        report = job.report(outcome, played)
        if kept.kept:
            keys = map(job.key, chain.from_iterable(job.tasks())) if job.keeps_chunks else ()
            kept.finish(results, report.files(), keys)
    if verbose:
        report.print(kept.folder if kept.kept else None)
    return results


def _play(
    job: Job[Chunk, Any], folder: Path, task: Task
) -> tuple[Chunk, Int64Array] | AgentFailure:
    """A failure is returned, not raised, so that it comes through any executor as it is."""
    ledgers = [Ledger(folder / f"{job.key(task)}-{c}.jsonl") for c in range(len(task.entrants))]
    try:
        with cores.one_torch_thread(), ledger.keeping(ledgers), ExitStack() as stack:
            for index in task.entrants:  # or a program's state would depend on the workers
                stack.callback(job.entrants[index].player.close)
            return job.play(task), np.array([astuple(own.answers) for own in ledgers])
    except AgentFailure as failure:
        name = job.entrants[task.entrants[failure.controller]].name
        named = AgentFailure(f"the agent {name!r} {failure}", failure.controller, failure.record)
        named.__cause__ = failure.__cause__
        return named


def _complete(
    job: Job[Any, Any], kept: Store, played: Played[Any], pool: WorkerPool, verbose: bool
) -> None:
    """Play each task that the store lacks."""
    total, done = len(job.lineups()) * len(job.schedule.spans()), 0

    def missing(tasks: Iterable[Task]) -> Iterator[Task]:
        nonlocal done
        for task in tasks:
            if kept.has(job.key(task), job.chunk_class):
                done += 1
            else:
                yield task

    if verbose and kept.count():
        terminal.say(f"Going on from {kept.count():,} finished chunks, of {total:,}.")
    portable = all(entrant.player.portable for entrant in job.entrants)
    play = partial(_play, job, kept.folder / ANSWERS)
    hint = f" To go on, repeat the command{kept.out_flag()}" * kept.kept
    try:
        with terminal.progress(verbose) as show:
            for tasks, count in job.rounds(played):
                left = max(1, min(count, total - kept.count()))
                with closing(pool.spread(play, missing(tasks), left, portable)) as finishing:
                    for task, result in finishing:
                        if isinstance(result, AgentFailure):
                            raise _with_deal_saved(result, kept) from result.__cause__
                        kept.put(job.key(task), *result)
                        done += 1
                        show(done / total, f"{done:,} of {total:,} chunks of deals")
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Interrupted." + hint) from None


def _with_deal_saved(failure: AgentFailure, store: Store) -> AgentFailure:
    if not store.kept:
        return failure
    path = store.folder / FAILURE
    files.write_atomically(
        path, json.dumps(failure.record | {"note": str(failure)}, indent=1) + "\n"
    )
    message = (
        f"{failure}. To go on from what is finished, repeat the command{store.out_flag()}."
        f" See the deal with: kkota replay {terminal.quoted(path)}"
    )
    return AgentFailure(message, failure.controller, failure.record)
