"""A round robin on duplicate deals."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from agents.player import Array
from envs import BadInput
from envs.errors import unknown
from kkota import terminal
from kkota.arena import duplicate, jobs, store
from kkota.arena.duplicate import SEATINGS, Conditions
from kkota.arena.entrants import (
    Entrant,
    Sources,
    checked_conditions,
    checked_deals,
    enter,
    provenance,
)
from kkota.arena.jobs import Task
from kkota.arena.store import Results
from kkota.arena.summary import Summary
from kkota.arena.tables import csv_files


@dataclass(frozen=True)
class Tournament:
    conditions: Conditions
    entrants: Sequence[Entrant]
    seating: str
    deals: int
    save_deals: bool = False

    def play(self, task: Task) -> dict[str, Array]:
        pair = [self.entrants[index] for index in task.entrants]
        players, names = [one.player for one in pair], [one.name for one in pair]
        return duplicate.play_chunk(
            self.conditions, self.seating, players, task.chunk, task.deals, names, self.save_deals
        )

    def run(
        self,
        out: store.Out,
        workers: int | None,
        ray: str | None,
        verbose: bool,
        make_files: Callable[[Results], Mapping[str, Any]],
        extend: Callable[[Results], Results] = lambda results: {},
    ) -> Results:
        pairs = list(combinations(range(len(self.entrants)), 2))
        sizes = duplicate.chunk_sizes(self.deals)
        by_chunk = [[Task(pair, chunk, size) for pair in pairs] for chunk, size in enumerate(sizes)]
        facts = provenance(self.conditions, self.deals, self.entrants) | {"seating": self.seating}
        plan = jobs.plan_of(self, facts, seating=self.seating, save_deals=self.save_deals)
        workers = jobs.checked_workers(workers)
        with ExitStack() as stack:
            connection = jobs.connect(stack, ray, workers)
            kept = stack.enter_context(store.opened(out, plan))
            jobs.complete(self, by_chunk, kept, workers, connection, verbose)
            summary = Summary(self.conditions.game, self.entrants, pairs)
            for tasks in by_chunk:
                summary.add(kept.get(jobs.key_of(self, task)) for task in tasks)
            results = {"format": store.FORMAT, **facts, **summary.results()}
            results |= extend(results)
            files = dict(make_files(results)) if kept.kept else {}
            if self.save_deals:
                by_match = (task for tasks in zip(*by_chunk, strict=True) for task in tasks)
                files["games.jsonl"] = (
                    kept.get(jobs.key_of(self, task), "games")["games"].tobytes()
                    for task in by_match
                )
            kept.finish(results, files)
        if verbose:
            _print(results)
            kept.announce()
        return results


def _print(results: Results) -> None:
    from kkota.arena.report import tables_of

    for table in tables_of(results):
        if table.name in ("matches", "ratings", "groups"):
            table.print()
    for warning in results["warnings"]:
        terminal.say(f"Warning: {warning}")


def report_files(results: Results, ladder: Any = None) -> dict[str, Any]:
    from kkota.arena.report import page_of, tables_of

    return {**csv_files(tables_of(results)), "report.html": page_of(results, ladder)}


def checked_seating(conditions: Conditions, seating: str | None) -> str:
    default = duplicate.default_seating(conditions.game, conditions.rules)
    if seating is not None and seating not in SEATINGS:
        raise unknown("seating", seating, SEATINGS)
    if seating == "sides" != default:
        raise BadInput(
            "the seating sides needs sides that are dealt, and the auction decides them:"
            " use solo, or --rule bidding=false"
        )
    return seating or default


def evaluate(
    game: str,
    agents: Sources,
    *,
    deals: int = 2000,
    seed: int = 0,
    rules: Mapping[str, Any] | None = None,
    seating: str | None = None,
    out: store.Out = None,
    save_deals: bool = False,
    move_seconds: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
) -> Results:
    """Play every pair of `agents`, and return what `results.json` holds.

    Agents are names or objects, in a list or in a dict by label. Without `out`, nothing is written.
    """
    conditions, deals = checked_conditions(game, rules, seed), checked_deals(deals)
    seating = checked_seating(conditions, seating)
    if save_deals and not out:
        raise BadInput("save_deals needs a folder to save them in: give out")
    tournament = Tournament(
        conditions, enter(agents, conditions, 2, move_seconds), seating, deals, save_deals
    )
    return tournament.run(out, workers, ray, verbose, report_files)
