"""What a benchmark gives: its record, its table and its page."""

from dataclasses import dataclass

from envs.core.words import listed
from kkota.arena.entrants import Provenance
from kkota.arena.report import SEATINGS, answers_table
from kkota.arena.results import Match
from kkota.reports import pages
from kkota.reports.report import ResultsReport
from kkota.reports.statistics import Interval, weighted
from kkota.reports.tables import Column, Table, shown
from kkota.suites.frozen import SUITES, Standing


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


def report_of(results: Score) -> ResultsReport:
    against = [match.points for match in results.matches]
    own = Standing(f"{results.names[0]} (this run)", None, results.deals, results.score, against)
    words = [results.agents[0].argument, "--suite", results.suite]
    words += ["--deals", str(results.deals)] * (results.deals < SUITES[results.suite].deals)
    return ResultsReport(
        "benchmark",
        results,
        verdict(results),
        [standings_table(results.suite, [own, *results.standings]), answers_table(results.agents)],
        pages.command_line("benchmark", *words),
        {"seating": SEATINGS[results.seating]},
        for_papers="standings",
        notes=results.warnings,
    )
