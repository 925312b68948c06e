"""`kkota.benchmark`: one agent against a suite's ladder."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.checks.errors import whole_number
from kkota.arena import jobs, store
from kkota.arena.duplicate import MatchChunk, points_of
from kkota.arena.entrants import BuiltIn, Provenance, checked_conditions, enter
from kkota.arena.jobs import Played
from kkota.arena.schedule import Schedule
from kkota.arena.summary import TOO_FEW, MatchTally
from kkota.arena.tournament import Matches
from kkota.reports.report import ResultsReport
from kkota.reports.statistics import FEWEST_DEALS, Tally
from kkota.suites.frozen import SUITES, standings_of, suite_name
from kkota.suites.report import Score, report_of


@dataclass(frozen=True)
class Benchmark(Matches[Score]):
    """The agent is the first entrant."""

    suite: str = ""

    def lineups(self) -> list[tuple[int, ...]]:
        return [(0, opponent) for opponent in range(1, len(self.entrants))]

    def results(self, played: Played[MatchChunk], facts: Provenance) -> Score:
        score, matches = Tally(), [MatchTally(self.schedule) for _ in self.lineups()]
        for tasks in self.tasks():
            results = [played(task).results for task in tasks]
            score.add(np.mean([points_of(one)[0] for one in results], 0))
            for match, one in zip(matches, results, strict=True):
                match.add(one)
        return Score(
            **vars(facts),
            suite=self.suite,
            seating=self.seating,
            score=score.interval(typical=float(np.mean([match.typical for match in matches]))),
            matches=[match.match(self.entrants, 0, b) for b, match in enumerate(matches, 1)],
            standings=standings_of(self.suite),
            warnings=[TOO_FEW] * (self.schedule.deals < FEWEST_DEALS),
        )

    def report(self, results: Score, played: Played[MatchChunk]) -> ResultsReport:
        return report_of(results)


def benchmark(
    agent: Any,
    suite: str,
    *,
    deals: int | None = None,
    out: store.Out = None,
    move_seconds: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
) -> store.Results:
    """Score a name or an object on a suite, or on its first `deals`."""
    out, name = store.anchored(out), suite_name(suite)
    fixed = SUITES[name]
    deals = whole_number("deals", fixed.deals if deals is None else deals, 2, fixed.deals)
    conditions = checked_conditions(fixed.game, fixed.rules, fixed.seed)
    entrants = enter([agent], conditions, 1, move_seconds)
    entrants += enter(list(map(BuiltIn, fixed.opponents)), conditions, 1)
    job = Benchmark(conditions, entrants, Schedule(deals), fixed.seating, suite=name)
    return jobs.run(job, out, workers, ray, verbose)
