"""A partnership study: every pair of agents as partners, on the same deals."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, product
from typing import Any, ClassVar

import numpy as np

from envs import BadInput, get_game
from kkota.arena import jobs, store
from kkota.arena.duplicate import MatchChunk, games_a_deal, play_chunk
from kkota.arena.entering import Sources, enter
from kkota.arena.entrants import Entrant, Provenance, checked_conditions, checked_deals
from kkota.arena.job import Job, Played, Task
from kkota.arena.replaying import Sample
from kkota.arena.schedule import Schedule
from kkota.lab import report, zoo
from kkota.lab.beliefs import has_belief
from kkota.lab.crossplay import PairChunk, play_pair
from kkota.lab.results import StudyResults
from kkota.lab.series import scores_of
from kkota.lab.summary import Summary
from kkota.lab.teams import TeamScores
from kkota.reports.report import ResultsReport


@dataclass(frozen=True)
class Study(Job[Any, StudyResults]):
    """The agents come first, one for each of `believers`; then the strangers, and the opponent."""

    believers: Sequence[bool]
    signals: bool

    chunk_class: ClassVar[type[Any]] = PairChunk

    def lineups(self) -> list[tuple[int, ...]]:
        agents, opponent = range(len(self.believers)), len(self.entrants) - 1
        strangers = product(agents, range(len(agents), opponent))
        return [
            (*pair, opponent) for pair in (*combinations_with_replacement(agents, 2), *strangers)
        ]

    def settings(self) -> dict[str, Any]:
        return {"command": "partnership", "signals": self.signals, "studied": len(self.believers)}

    def cast(self) -> dict[str, Sequence[Entrant]]:
        count, everyone = len(self.believers), self.entrants
        return {
            "agents": everyone[:count],
            "partners": everyone[count:-1],
            "opponent": everyone[-1:],
        }

    def without(self, failed: Collection[int]) -> "Study | None":
        believers = [one for index, one in enumerate(self.believers) if index not in failed]
        if not believers or len(self.entrants) - 1 in failed:
            return None
        return replace(self, entrants=self.entrants_but(failed), believers=believers)

    def measures(self, task: Task) -> Any:
        """The pair's beliefs, unless one is a stranger, and whether signals are studied."""
        first, second, _ = task.entrants
        are_studied = second < len(self.believers)
        believers = [self.believers[first], self.believers[second]] if are_studied else None
        return believers, self.signals and first == second

    def play(self, task: Task, sample: Sample) -> Any:
        believers, signals = self.measures(task)
        return play_pair(self.conditions, self.players(task), task, believers, signals, sample)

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


@dataclass(frozen=True)
class SeriesStudy(Study):
    """Where partners are dealt, a seat would give them away: the agent is a guest among three."""

    seating: str

    chunk_class = MatchChunk

    @property
    def _partners(self) -> range:
        """The strangers, or else the agents themselves."""
        return range(count := len(self.believers), len(self.entrants) - 1) or range(count)

    def lineups(self) -> list[tuple[int, ...]]:
        opponent = [len(self.entrants) - 1] * (self.seating != "guest")
        return [(*pair, *opponent) for pair in product(range(len(self.believers)), self._partners)]

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"seating": self.seating}

    def measures(self, task: Task) -> str:
        return self.seating

    def play(self, task: Task, sample: Sample) -> MatchChunk:
        players = self.players(task)
        return play_chunk(self.conditions, self.seating, players, task.span, sample=sample)

    def results(self, played: Played[Any], facts: Provenance) -> StudyResults:
        count, partners = len(self.believers), [self.entrants[index] for index in self._partners]
        # A reference is a team's total, and a guest's score is its own.
        references = [
            None if self.seating == "guest" else zoo.reference_for(self.conditions, one, rival)
            for one, rival in product(partners, self.entrants[-1:])
        ]
        chunks = (np.dstack([played(task).results for task in tasks]) for tasks in self.tasks())
        scores = scores_of(
            (chunk.reshape(*chunk.shape[:2], count, -1) for chunk in chunks),
            self.schedule,
            TeamScores(facts.names[:count], references),
            [partner.name for partner in partners],
        )
        strangers, rows = facts.agents[count:-1], scores["ad_hoc"]
        return StudyResults(
            **vars(replace(facts, agents=facts.agents[:count])),
            **scores,
            opponent=facts.agents[-1],
            partners=strangers,
            cross_play=[[part.score for part in row.by_partner] for row in rows if not strangers],
            seating=self.seating,
        )


def partnership(
    game: str,
    agents: Sources,
    *,
    opponent: Any = "rule",
    partners: Sources = (),
    signals: bool = False,
    deals: int | None = None,
    series: int | None = None,
    seed: int = 0,
    rules: Mapping[str, Any] | None = None,
    out: store.Out = None,
    move_seconds: float | None = None,
    strict: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
) -> dict[str, Any]:
    """Measure how agents play as partners, with each other and with strangers.

    ``game``, ``agents``, ``seed``, ``rules``, ``out``, ``move_seconds``, ``strict``, ``workers``,
    ``ray`` and ``verbose`` are as in :func:`evaluate`.

    Args:
        opponent: The agent that every pair plays against.
        partners: The strangers: ``"zoo-v1"``, ``"zoo-v2"``, or any agents.
        signals: Whether to find the choices that tell a side or a strong hand, and who responds.
        deals: The deals that each pair plays. The default is 2,000.
        series: How many deals in a row the same players keep their seats, and may remember.

    Returns:
        What ``results.json`` holds, with the ``"cross_play"`` and the ``"ad_hoc"`` scores.
    """
    out = store.anchored(out)
    needed = get_game(game).fixed_sides
    conditions = checked_conditions(game, {**needed, **(rules or {})}, seed)
    if not needed.items() <= conditions.rules.items():
        raise BadInput(f"partners must be known from the deal, so the rules need {needed}")
    seating = "guest" if series and not conditions.seats_keep_sides() else "pair"
    deals = None if deals is None else checked_deals(deals)
    schedule = Schedule.checked(deals, series, games_a_deal(conditions.game, seating))
    if schedule.series and signals:
        raise BadInput("signals are tested on single deals: leave out --signals or --series")
    if seating == "guest" and opponent != "rule":
        raise BadInput(
            f"a series of {conditions.game.title} has no --opponent: the agent sits among copies"
            " of each of its --partners, and the cards decide who is on its side"
        )
    entrants = enter(agents, conditions, 1, move_seconds)
    (rival,) = enter([opponent], conditions, 1, move_seconds)
    named = zoo.expanded(partners, conditions.game)
    strangers = enter(named, conditions, 0, move_seconds)
    believers = [has_belief(entrant.player, conditions.game) for entrant in entrants]
    everyone = [*entrants, *strangers, rival]
    terms = conditions, everyone, schedule, believers, bool(signals)
    study = SeriesStudy(*terms, seating) if series else Study(*terms)
    return jobs.run(study, out, workers, ray, verbose, strict)
