"""A partnership study: every pair of agents as partners, on the same deals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

from envs import BadInput, get_game
from kkota import terminal
from kkota.arena import jobs, store
from kkota.arena.entrants import (
    Facts,
    Sources,
    checked_conditions,
    checked_deals,
    enter,
    provenance,
)
from kkota.arena.jobs import Task
from kkota.lab import report
from kkota.lab.beliefs import has_belief
from kkota.lab.crossplay import PairChunk, play_pair
from kkota.lab.results import Findings
from kkota.lab.summary import Summary
from kkota.reports.tables import csv_files
from kkota.workers import hired


@dataclass(frozen=True)
class Study(jobs.Job[PairChunk, Findings]):
    """The opponent is the last entrant."""

    believers: Sequence[bool]

    chunk_class = PairChunk

    def lineups(self) -> list[tuple[int, ...]]:
        opponent = len(self.entrants) - 1
        return [(*pair, opponent) for pair in combinations_with_replacement(range(opponent), 2)]

    def settings(self) -> dict[str, Any]:
        return {"command": "partnership"}

    def facts(self) -> Facts:
        return provenance(self.conditions, self.deals, self.entrants[:-1])

    def play(self, task: Task) -> PairChunk:
        players = [self.entrants[index].player for index in task.entrants]
        believers = [self.believers[index] for index in task.entrants[:-1]]
        return play_pair(self.conditions, players, believers, task)

    def results(self, played: Callable[[Task], PairChunk]) -> Findings:
        names = [entrant.name for entrant in self.entrants[:-1]]
        summary = Summary(self.conditions.game, names, self.believers)
        for tasks in self.tasks():
            summary.add((task.entrants, played(task)) for task in tasks)
        return summary.findings(self.facts(), self.entrants[-1].describe())

    def files(self, results: Findings, played: Callable[[Task], PairChunk]) -> dict[str, Any]:
        return {**csv_files(report.tables_of(results)), "report.html": report.page_of(results)}

    def show(self, results: Findings) -> None:
        for table in report.tables_of(results):
            table.print()
        for note in results.notes:
            terminal.say(note)


def partnership(
    game: str,
    agents: Sources,
    *,
    opponent: Any = "rule",
    deals: int = 2000,
    seed: int = 0,
    rules: Mapping[str, Any] | None = None,
    out: store.Out = None,
    move_seconds: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
) -> dict[str, Any]:
    """Return what the study's `results.json` holds. Without `out`, nothing is written."""
    out = store.anchored(out)
    needed = get_game(game).fixed_sides
    conditions = checked_conditions(game, {**needed, **(rules or {})}, seed)
    if not needed.items() <= conditions.rules.items():
        raise BadInput(f"partners must be known from the deal, so the rules need {needed}")
    deals = checked_deals(deals)
    entrants = enter(agents, conditions, 1, move_seconds)
    (rival,) = enter([opponent], conditions, 1, move_seconds)
    believers = [has_belief(entrant.player, conditions.game) for entrant in entrants]
    with hired(workers, ray) as team:
        return jobs.run(Study(conditions, [*entrants, rival], deals, believers), out, team, verbose)
