"""The one driver of every job that plays deals: it checks, plays, keeps and reports."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, fields, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from agents.outside.ledger import Answers
from envs import BadInput
from envs.native.arrays import Int64Array
from kkota import files, terminal
from kkota.arena import store
from kkota.arena.duplicate import AgentFailure
from kkota.arena.entrants import Entrant, provenance
from kkota.arena.job import Job, Task, short_hash
from kkota.arena.keeping import Folder
from kkota.arena.playing import Awake, Playing
from kkota.arena.replaying import Choices, Sample, has_changed
from kkota.arena.store import LOGS, Results
from kkota.arena.withdrawing import Roster, with_failures
from kkota.workers import WorkerPool, worker_pool

CHECKED_AT_THE_END = 4  # of each outside agent's new chunks, from its first to its last
OF_SERIES = ("series", "seating", "by_deal", "late_gain")  # keys that other results may lack


def run(
    job: Job[Any, Any],
    out: store.Out,
    workers: int | None,
    ray: str | None,
    verbose: bool,
    strict: bool = True,
    earlier: Path | None = None,
) -> Results:
    """`earlier` is a finished folder whose chunks may serve again."""
    with ExitStack() as stack:
        for entrant in job.entrants:
            stack.callback(entrant.player.close)
        roster = Roster(job, strict)
        pool = stack.enter_context(worker_pool(workers, ray))
        kept = stack.enter_context(store.opened(out, job.conditions.game.name))
        folder = Folder(kept, job, earlier)
        try:
            driver = _Driver(roster, folder)
            driver.complete(pool, verbose)
        except KeyboardInterrupt:
            hint = f" To go on, repeat the command{folder.out_flag()}" * kept.has_results
            raise KeyboardInterrupt("Interrupted." + hint) from None
        outcome = driver.outcome()
        results = {"format": store.FORMAT, **asdict(outcome, dict_factory=_given)}
        if not kept.has_results and not verbose:
            return results
        report = with_failures(roster.job.report(outcome, driver.played), outcome)
        if kept.has_results:
            folder.finish(roster.job, results, report.files())
    if verbose:
        report.print(kept.folder if kept.has_results else None)
    return results


def _given(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in pairs if value is not None or key not in OF_SERIES}


class _Driver:
    def __init__(self, roster: Roster, folder: Folder) -> None:
        self.roster, self.folder, self.store, self.awake = roster, folder, folder.store, Awake()
        roster.settle()
        roster.folder = folder
        twins = Counter[str]()  # two entrants of one name are two samples of it
        for entrant in (entrants := list(self.job.entrants)):
            if self.store.has_results and hasattr(entrant.player, "surroundings"):
                log = f"{files.safe_name(entrant.name)}.log"
                entrant.player.surroundings.log = self.store.folder / LOGS / log
        for index, entrant in enumerate(entrants):
            twins[identity := short_hash(entrant.identity)] += 1
            entrants[index] = entrant._replace(token=short_hash(identity, twins[identity]))
        roster.job = replace(self.job, entrants=entrants)
        if folder.old is None:  # or an interrupt would leave a folder that is not known for ours
            folder.begin(self.job)
        folder.gather(self.job)
        self._recognise(entrants)
        folder.begin(self.job)

    @property
    def job(self) -> Job[Any, Any]:
        return self.roster.job

    def _recognise(self, entrants: list[Entrant]) -> None:
        """An agent whose moves differ from those under its token takes the next token."""
        stored, replaced = self.store.keys_by_token(), []
        for index, entrant in enumerate(entrants):
            token = entrant.token
            while token in stored and self._has_changed(index, stored[token]):
                token = short_hash(token)
            replaced += [entrant] * (token != entrant.token and token not in stored)
            entrants[index] = entrant._replace(token=token)
        self.roster.job = replace(self.job, entrants=entrants)
        self.folder.note_changes(self.job, replaced)
        self.roster.settle()

    def _has_changed(self, index: int, chunks: Sequence[tuple[str, int]]) -> bool:
        player = self.job.entrants[index].player
        try:
            with self.awake.using(player):
                return has_changed(player, self._samples(chunks))
        except BadInput as error:
            self.roster.withdraw({index: str(error)})
            return False

    def _samples(self, chunks: Sequence[tuple[str, int]]) -> Iterator[tuple[Choices, Int64Array]]:
        for key, controller in chunks:
            arrays = self.store.get(key)
            try:
                if not arrays or arrays["answers"][controller].any():  # they would cost again
                    continue
                sample = Sample.from_array(self.job.conditions.game, arrays["sample"])
                choices = sample.choices_of(controller)
            except (ValueError, LookupError, TypeError):
                raise OSError(
                    f"the chunk {key} in {self.store.folder} is damaged: delete it"
                ) from None
            if choices:
                replies = arrays.get(f"replies_{controller}", made := choices.moves[None])
                yield choices, replies if replies.shape[1:] == choices.moves.shape else made

    def played(self, task: Task) -> Any:
        return self._stored(task)[0]

    def _stored(self, task: Task) -> tuple[Any, Any]:
        """The chunk and its agents' counts of answers, or nothing if the store lacks it."""
        names = [field.name for field in fields(self.job.chunk_class)]
        if arrays := self.store.get(self.job.key(task), *names, "answers"):
            answers = arrays.pop("answers")
            if self.job.is_whole(chunk := self.job.chunk_class(**arrays)):
                return chunk, answers
        return None, None

    def complete(self, pool: WorkerPool, verbose: bool) -> None:
        """Each time that agents leave, the job of the others goes on from the same store."""
        fresh: dict[str, list[tuple[str, int]]] = {}
        with terminal.progress(verbose) as show:
            while True:
                self._play_missing(pool, show, fresh)
                for index, entrant in enumerate(() if self.roster.leaving else self.job.entrants):
                    chunks = fresh.pop(entrant.token, [])
                    if chunks and not entrant.is_ours and entrant.seen is None:
                        places = np.linspace(0, len(chunks) - 1, CHECKED_AT_THE_END, dtype=int)
                        if self._has_changed(index, [chunks[at] for at in np.unique(places)]):
                            reason = "changed while it played: it no longer makes its earlier moves"
                            self.roster.withdraw({index: reason})
                if not self.roster.settle():
                    return

    def _play_missing(
        self, pool: WorkerPool, show: terminal.Update, fresh: dict[str, list[tuple[str, int]]]
    ) -> None:
        job, roster, done = self.job, self.roster, count(1)
        total = len(job.lineups()) * len(job.schedule.spans())
        self.answers = np.zeros((len(job.entrants), len(fields(Answers))), np.int64)

        def missing(tasks: Iterable[Task]) -> Iterator[Task]:
            for task in tasks:
                if not roster.leaving.intersection(task.entrants):
                    if (answers := self._stored(task)[1]) is None:
                        yield task
                        continue
                    np.add.at(self.answers, list(task.entrants), answers)
                next(done)

        portable = all(entrant.player.portable for entrant in job.entrants)
        play = Playing(job, self.store, self.awake)
        for tasks, length in job.rounds(self.played):
            left = max(1, min(length, total - self._stored_at_most()))
            with closing(pool.spread(play, missing(tasks), left, portable)) as finishing:
                for task, result in finishing:
                    if isinstance(result, AgentFailure):
                        index = task.entrants[result.controller]
                        try:
                            roster.withdraw({index: str(result)}, result.record)
                        except BadInput as stop:
                            raise stop from result.__cause__
                    elif result:
                        self.store.put(job.key(task), result)
                        np.add.at(self.answers, list(task.entrants), result["answers"])
                        for controller, index in enumerate(task.entrants):
                            chunks = fresh.setdefault(job.entrants[index].token, [])
                            chunks.append((job.key(task), controller))
                    number = next(done)
                    show(number / total, f"{number:,} of {total:,} chunks of deals")
            if roster.leaving:
                return

    def _stored_at_most(self) -> int:
        """Of this job's chunks. The largest plan is too long to go through."""
        tokens, stored = {one.token for one in self.job.entrants}, self.store.keys_by_token()
        keys = {key for token in tokens for key, _ in stored.get(token, ())}
        return sum(tokens.issuperset(store.tokens_in(key)) for key in keys)

    def outcome(self) -> Any:
        job, counts = self.job, (Answers(*row) for row in self.answers.tolist())
        entries = [one.describe(own) for one, own in zip(job.entrants, counts, strict=True)]
        failed = self.roster.failures(self.folder.earlier.get("failed"))
        return job.results(self.played, provenance(job.conditions, job.schedule, entries, failed))
