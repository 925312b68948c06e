"""`kkota.benchmark`: one agent against a suite's opponents, and its place among the known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.checks.errors import whole_number
from envs.core.text import listed
from kkota.arena import jobs, store
from kkota.arena.duplicate import MatchChunk, points_of
from kkota.arena.entering import enter
from kkota.arena.entrants import Provenance, checked_conditions
from kkota.arena.job import Played
from kkota.arena.report import SEATINGS, answers_table
from kkota.arena.results import Match
from kkota.arena.schedule import Schedule
from kkota.arena.summary import MatchTally
from kkota.arena.tournament import Matches
from kkota.reports import pages
from kkota.reports.report import ResultsReport
from kkota.reports.statistics import Interval, Tally, weighted
from kkota.reports.tables import Column, Table, shown
from kkota.suites.frozen import SUITES, Standing, standings_of, suite_name


@dataclass(frozen=True)
class Score(Provenance):
    """`agents` has the agent, then the suite's opponents."""

    suite: str
    seating: str
    score: Interval
    matches: list[Match]
    standings: list[Standing]  # of the known agents
    warnings: list[str]


def verdict(results: Score) -> str:
    whole, name = SUITES[results.suite].deals, results.names[0]
    part = f", on the first {results.deals:,} of its {whole:,} deals" * (results.deals < whole)
    text = f"{name} scores {shown(results.score, 'points')} points a deal on {results.suite}{part}."
    ranked = sorted(results.standings, key=lambda known: -known.score.centre)
    leads = {known.agent: weighted([1, -1], [results.score, known.score]) for known in ranked}
    clear = {agent: lead.centre for agent, lead in leads.items() if lead.decided}
    nearest = {
        "clearly ahead of": [agent for agent in clear if clear[agent] > 0][:1],
        "not told apart from": [agent for agent in leads if agent not in clear],
        "clearly behind": [agent for agent in clear if clear[agent] < 0][-1:],
    }
    phrases = [f"{words} {listed(agents)}" for words, agents in nearest.items() if agents]
    return f"{text} With 95% confidence it is {'; '.join(phrases)}." if phrases else text


def standings_table(suite: str, standings: list[Standing]) -> Table:
    against = (Column(f"against {name}", "points") for name in SUITES[suite].opponents)
    return Table(
        "standings",
        f"Points a deal on {suite} (95% intervals)",
        "The score is the mean of the three matches. The other agents were measured beforehand.",
        [Column("agent"), Column("score", "points"), *against, Column("deals", "count")],
        [
            [row.agent, row.score, *row.against, row.deals]
            for row in sorted(standings, key=lambda row: -row.score.centre)
        ],
    )


@dataclass(frozen=True)
class Benchmark(Matches[Score]):
    """The agent is the first entrant."""

    suite: str = ""

    on_failure = "It therefore has no score on this suite"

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
            warnings=self.schedule.warnings,
        )

    def report(self, results: Score, played: Played[MatchChunk]) -> ResultsReport:
        agent, against = results.agents[0], [match.points for match in results.matches]
        own = Standing(f"{agent.name} (this run)", None, results.deals, results.score, against)
        words = [agent.argument, "--suite", results.suite]
        words += ["--deals", str(results.deals)] * (results.deals < SUITES[results.suite].deals)
        standings = standings_table(results.suite, [own, *results.standings])
        return ResultsReport(
            "benchmark",
            results,
            verdict(results),
            [standings, answers_table(results.agents)],
            pages.command_line("benchmark", *words),
            {"seating": SEATINGS[results.seating]},
            for_papers="standings",
            notes=results.warnings,
        )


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
    """Score one agent on a frozen suite.

    ``out``, ``move_seconds``, ``workers``, ``ray`` and ``verbose`` are as in :func:`evaluate`.

    Args:
        agent: A name or an object.
        suite: ``"sasaki-v1"``, ``"doudizhu-v1"`` or ``"doudizhu-auction-v1"``.
        deals: How many of the suite's first deals to play. The default is all of them.

    Returns:
        What ``results.json`` holds, with the ``"score"`` and the known agents' ``"standings"``.
    """
    out, name = store.anchored(out), suite_name(suite)
    fixed = SUITES[name]
    deals = whole_number("deals", fixed.deals if deals is None else deals, 2, fixed.deals)
    conditions = checked_conditions(fixed.game, fixed.rules, fixed.seed)
    entrants = enter([agent], conditions, 1, move_seconds)
    entrants += enter(fixed.opponents, conditions, 1)
    job = Benchmark(conditions, entrants, Schedule(deals), fixed.seating, suite=name)
    return jobs.run(job, out, workers, ray, verbose)
