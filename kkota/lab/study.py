"""A partnership study: every pair of agents as partners, on the same deals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Any

from envs import BadInput, get_game
from kkota.arena import jobs, store
from kkota.arena.entrants import Provenance, Sources, checked_conditions, checked_deals, enter
from kkota.arena.jobs import Played, Task
from kkota.arena.schedule import Schedule
from kkota.lab import report, zoo
from kkota.lab.beliefs import has_belief
from kkota.lab.crossplay import PairChunk, play_pair
from kkota.lab.results import StudyResults
from kkota.lab.summary import Summary
from kkota.lab.teams import TeamScores
from kkota.reports.report import ResultsReport


@dataclass(frozen=True)
class Study(jobs.Job[PairChunk, StudyResults]):
    """The agents come first, one for each of `believers`; then the strangers, and the opponent."""

    believers: Sequence[bool]
    signals: bool

    chunk_class = PairChunk

    def lineups(self) -> list[tuple[int, ...]]:
        agents, opponent = range(len(self.believers)), len(self.entrants) - 1
        strangers = product(agents, range(len(agents), opponent))
        return [
            (*pair, opponent) for pair in (*combinations_with_replacement(agents, 2), *strangers)
        ]

    def settings(self) -> dict[str, Any]:
        return {"command": "partnership", "signals": self.signals, "studied": len(self.believers)}

    def play(self, task: Task) -> PairChunk:
        players, pair = [self.entrants[index].player for index in task.entrants], task.entrants[:2]
        believers = [self.believers[i] for i in pair] if max(pair) < len(self.believers) else None
        return play_pair(self.conditions, players, task, believers, self.signals)

    def results(self, played: Played[PairChunk], facts: Provenance) -> StudyResults:
        count, conditions = len(self.believers), self.conditions
        partners, opponent = self.entrants[count:-1], self.entrants[-1]
        references = [zoo.reference_for(conditions, partner, opponent) for partner in partners]
        teams = TeamScores(facts.names[:count], references)
        summary = Summary(conditions.game, self.believers, teams)
        for tasks in self.tasks():
            summary.add((task.entrants, played(task)) for task in tasks)
        return summary.results(facts)

    def report(self, results: StudyResults, played: Played[PairChunk]) -> ResultsReport:
        return report.report_of(results, self.signals)


def partnership(
    game: str,
    agents: Sources,
    *,
    opponent: Any = "rule",
    partners: Sources = (),
    signals: bool = False,
    deals: int = 2000,
    seed: int = 0,
    rules: Mapping[str, Any] | None = None,
    out: store.Out = None,
    move_seconds: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
) -> dict[str, Any]:
    """Measure how agents play as partners, with each other and with strangers.

    ``game``, ``agents``, ``seed``, ``rules``, ``out``, ``move_seconds``, ``workers``, ``ray`` and
    ``verbose`` are as in :func:`evaluate`.

    Args:
        opponent: The agent that every pair plays against.
        partners: The strangers: ``"zoo-v1"``, or any agents.
        signals: Whether to find the choices that tell a secret side, and who responds to them.
        deals: The deals that each pair plays.

    Returns:
        What ``results.json`` holds, with the ``"cross_play"`` and the ``"ad_hoc"`` scores.
    """
    out = store.anchored(out)
    needed = get_game(game).fixed_sides
    conditions = checked_conditions(game, {**needed, **(rules or {})}, seed)
    if not needed.items() <= conditions.rules.items():
        raise BadInput(f"partners must be known from the deal, so the rules need {needed}")
    deals = checked_deals(deals)
    entrants = enter(agents, conditions, 1, move_seconds)
    (rival,) = enter([opponent], conditions, 1, move_seconds)
    named = zoo.expanded(partners, conditions.game)
    strangers = enter(named, conditions, 0, move_seconds)
    if signals and conditions.game.side_letter is None:
        raise BadInput(f"signals tell of secret sides, and {conditions.game.title} has none")
    believers = [has_belief(entrant.player, conditions.game) for entrant in entrants]
    everyone = [*entrants, *strangers, rival]
    study = Study(conditions, everyone, Schedule(deals), believers, bool(signals))
    return jobs.run(study, out, workers, ray, verbose)
