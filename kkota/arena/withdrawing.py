"""Agents that fail: going on without them, and saying so."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from envs import BadInput
from envs.core.text import listed
from kkota import files, terminal
from kkota.arena.entrants import Entry, Failure, Provenance
from kkota.arena.job import Job
from kkota.arena.keeping import Folder
from kkota.arena.store import FAILURE
from kkota.reports.tables import Table, columns

if TYPE_CHECKING:  # Matplotlib is slow to load
    from kkota.reports.report import ResultsReport

DEALS = "failures.jsonl"


class Roster:
    """`job` is that of the entrants that were left at the last `settle`."""

    def __init__(self, job: Job[Any, Any], strict: bool) -> None:
        self.job, self.strict = job, strict
        self.folder: Folder | None = None
        self._order = [(entrant.name, entrant.source) for entrant in job.entrants]
        self._failures: list[Failure] = []
        self.leaving: set[int] = set()
        faults = {
            n: f"could not be loaded: {e.fault}" for n, e in enumerate(job.entrants) if e.fault
        }
        self.withdraw(faults)

    def withdraw(self, reasons: Mapping[int, str], deal: dict[str, Any] | None = None) -> None:
        new = {index: self.job.entrants[index] for index in sorted(reasons.keys() - self.leaving)}
        failures = [
            Failure(one.name, one.label, one.source, one.player.digest, reasons[index], deal)
            for index, one in new.items()
        ]
        self.leaving |= new.keys()
        self._failures += failures
        if new and (self.strict or self.job.without(self.leaving) is None):
            raise self._stop(deal)
        for failure in failures:
            if self.folder and failure.label in self.folder.ranked:
                raise self.folder.refusal(f"their agent {failure.name!r} now {failure.reason}")
        for failure, entrant in zip(failures, new.values(), strict=True):
            entrant.player.close()
            terminal.warn(f"{failure.name} is withdrawn: it {failure.reason}")

    def settle(self) -> bool:
        """Whether anyone left."""
        left, self.leaving = self.leaving, set()
        self.job = (left and self.job.without(left)) or self.job
        return bool(left)

    def failures(self, earlier: object) -> list[Failure]:
        """Those of the earlier results stay, unless their agents were entered again."""
        old = []
        with suppress(ValueError):
            old = TypeAdapter(list[Failure]).validate_python(earlier)
        again = {name for name, _ in self._order}, {source for _, source in self._order}
        old = [one for one in old if one.name not in again[0] and one.agent not in again[1]]
        return old + sorted(self._failures, key=lambda f: self._order.index((f.name, f.agent)))

    def _stop(self, deal: dict[str, Any] | None) -> BadInput:
        told = ["; ".join(f"the agent {one.name!r} {one.reason}" for one in self._failures)]
        told += [self.job.on_failure] * (self.job.without(self.leaving) is None)
        if (folder := self.folder) and folder.store.has_results:
            told.append(f"To go on from what is finished, repeat the command{folder.out_flag()}")
            if deal:
                path = folder.path / FAILURE
                files.write_atomically(path, json.dumps(deal | {"note": told[0]}, indent=1) + "\n")
                told.append(f"See the deal with: kkota replay {terminal.quoted(path)}")
        return BadInput(". ".join(told))


def _untrained(agents: list[Entry]) -> str:
    """A clause that opens the first sentence."""
    groups: dict[str, list[str]] = {}
    for agent in agents:
        if rules := [f"{key}={str(value).lower()}" for key, value in agent.unseen_rules.items()]:
            groups.setdefault(listed(rules), []).append(agent.name)
    clauses = [f"{listed(names)} never trained with {rules}" for rules, names in groups.items()]
    return f"Though {'; '.join(clauses)}, these are the results: " if clauses else ""


def with_failures(report: "ResultsReport", results: Provenance) -> "ResultsReport":
    failed = results.failed
    deals = [one.deal | {"note": f"{one.name} {one.reason}"} for one in failed if one.deal]
    numbers = iter(range(len(deals)))
    table = Table(
        "failed",
        "Withdrawn",
        f"These agents failed, and none of their matches counts. To see a deal, run: kkota replay"
        f" {DEALS} --index DEAL",
        columns("agent", "reason", "deal"),
        [[one.name, one.reason, next(numbers) if one.deal else "-"] for one in failed],
    )
    verdict = _untrained(getattr(results, "everyone", results.agents)) + report.verdict
    if failed:
        verdict += f" Withdrawn after a failure: {listed([one.name for one in failed])}."
    lines = "".join(json.dumps(deal) + "\n" for deal in deals)
    return report._replace(
        verdict=verdict,
        tables=[*report.tables, table],
        attachments={**report.attachments, DEALS: lines or None},
    )
