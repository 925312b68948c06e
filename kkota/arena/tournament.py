"""A round robin on duplicate deals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from envs import BadInput
from envs.checks.errors import unknown
from kkota import terminal
from kkota.arena import duplicate, jobs, store
from kkota.arena.duplicate import SEATINGS, Conditions, MatchChunk
from kkota.arena.entrants import Sources, checked_conditions, checked_deals, enter
from kkota.arena.jobs import Task
from kkota.arena.results import Standings
from kkota.arena.store import Results
from kkota.arena.summary import Summary
from kkota.workers import hired


@dataclass(frozen=True)
class Tournament(jobs.Job[MatchChunk, Standings]):
    seating: str
    save_deals: bool = False

    chunk_class = MatchChunk

    def lineups(self) -> list[tuple[int, ...]]:
        return list(combinations(range(len(self.entrants)), 2))

    def settings(self) -> dict[str, Any]:
        return {"seating": self.seating, "save_deals": self.save_deals}

    def play(self, task: Task) -> MatchChunk:
        pair = [self.entrants[index] for index in task.entrants]
        players, names = [one.player for one in pair], [one.name for one in pair]
        return duplicate.play_chunk(
            self.conditions, self.seating, players, task.chunk, task.deals, names, self.save_deals
        )

    def results(self, played: Callable[[Task], MatchChunk]) -> Standings:
        summary = Summary(self.conditions.game, self.entrants, [(a, b) for a, b in self.lineups()])
        for tasks in self.tasks():
            summary.add(map(played, tasks))
        return summary.standings(self.facts(), self.seating)

    def files(self, results: Standings, played: Callable[[Task], MatchChunk]) -> dict[str, Any]:
        from kkota.arena.report import files_of  # Matplotlib is slow to load

        files = files_of(results)
        if self.save_deals:
            chunks = list(enumerate(duplicate.chunk_sizes(self.deals)))
            by_match = (Task(pair, *chunk) for pair in self.lineups() for chunk in chunks)
            files["games.jsonl"] = (played(task).games.tobytes() for task in by_match)
        return files

    def show(self, results: Standings) -> None:
        from kkota.arena.report import tables_of

        for table in tables_of(results):
            if table.name in ("matches", "ratings", "groups"):
                table.print()
        for warning in results.warnings:
            terminal.say(f"Warning: {warning}")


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
    out = store.anchored(out)
    conditions, deals = checked_conditions(game, rules, seed), checked_deals(deals)
    seating = checked_seating(conditions, seating)
    if save_deals and not out:
        raise BadInput("save_deals needs a folder to save them in: give out")
    entrants = enter(agents, conditions, 2, move_seconds)
    with hired(workers, ray) as team:
        tournament = Tournament(conditions, entrants, deals, seating, save_deals)
        return jobs.run(tournament, out, team, verbose)
