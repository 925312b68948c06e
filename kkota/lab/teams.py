"""What agents score and lose as partners: with each other, and with strangers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

from envs.native.arrays import BoolArray, Float64Array
from kkota.arena.results import AgentInterval
from kkota.lab.results import AdHoc, Matrix, PairCost, Team, WithPartner
from kkota.reports.statistics import Interval, Tally, contrast

MOST_UNEQUAL = 0.5  # points a deal between two agents' scores with their own copies
CURVATURE = 0.2  # the most gap that unequal strength is taken to give, over its square


class TeamScores:
    def __init__(self, names: Sequence[str], references: Sequence[Interval | None]) -> None:
        """`references` has one for each stranger."""
        self.names, self.references = names, references
        self._tallies = defaultdict[str, Tally](Tally)
        self.typical = 1.0  # the size of one game's result

    def add(self, by_pair: dict[tuple[int, int], Float64Array], of_two: BoolArray) -> None:
        """Each pair's points in one chunk, and the deals that have a team of two."""
        agents = len(self.names)
        columns = range(agents + len(self.references))
        rows = [[by_pair[i, j] for j in columns] for i in range(agents)]
        # By deal, agent and partner.
        points, ad_hoc = np.split(np.array(rows).transpose(2, 0, 1), [agents], 2)
        own = points.diagonal(axis1=1, axis2=2)
        # What two agents would score together if each simply brought its own strength.
        gaps = (own[:, :, None] + own[:, None, :]) / 2 - points
        measures = {"pairs": points, "gaps": gaps, "leads": own[:, :, None] - own[:, None, :]}
        if agents > 1:
            mean_gaps = gaps.sum(2) / (agents - 1)
            measures["mean_gaps"] = np.c_[mean_gaps, mean_gaps.mean(1)]
        for name, values in measures.items():
            self._tallies[name].add_where(values, of_two)
        self._tallies["threes"].add_where(points, ~of_two)
        if self.references:
            self.add_strangers(ad_hoc, of_two)
        else:
            self._add_teams(points[:, *np.triu_indices(agents)], of_two)

    def add_strangers(self, points: Float64Array, counted: BoolArray) -> None:
        """By deal or series, agent and stranger."""
        self._tallies["ad_hoc"].add_where(np.dstack([points, points.mean(2)]), counted)
        self._add_teams(points.mean(2), counted)

    def _add_teams(self, teams: Float64Array, counted: BoolArray) -> None:
        self._tallies["teams"].add_where(teams, counted)
        for team, score in enumerate(teams.T):  # any may turn out to be the best
            self._tallies[f"lead of {team}"].add_where(score[:, None] - teams, counted)

    def results(self, strangers: Sequence[str]) -> dict[str, Any]:
        """The fields of `StudyResults` that come from the points."""
        agents, threes = range(len(self.names)), self._tallies["threes"].count(0, 0)
        # Each agent's, and then that of all pairs.
        gaps = [self._interval("mean_gaps", i) for i in range(len(agents) + 1) if len(agents) > 1]
        return {
            "cross_play": self._matrix("pairs"),
            "cross_play_against_lone": self._matrix("threes") if threes else None,
            "deals_with_pairs": self._tallies["pairs"].count(0, 0),
            "gap": gaps[-1] if gaps else None,
            "gaps": [AgentInterval(**vars(gaps[i]), agent=self.names[i]) for i in agents if gaps],
            "pairs": [self._cost(a, b) for a, b in combinations(agents, 2)],
            "ad_hoc": [self.ad_hoc(agent, strangers) for agent in agents if strangers],
            "ranking": self.ranking(),
        }

    def _interval(self, measure: str, *cell: int) -> Interval:
        return self._tallies[measure].interval(*cell, typical=self.typical)

    def _matrix(self, measure: str) -> Matrix:
        agents = range(len(self.names))
        return [[self._interval(measure, i, j) for j in agents] for i in agents]

    def ranking(self) -> list[Team]:
        """Of the agents with the strangers, or else of the pairs."""
        teams: list[tuple[str, str | None]] = [(name, None) for name in self.names]
        if not self.references:
            teams = list(combinations_with_replacement(self.names, 2))
        scores = [self._interval("teams", team) for team in range(len(teams))]
        best, *others = sorted(range(len(teams)), key=lambda team: -scores[team].centre)
        leads = {best: None} | {i: self._interval(f"lead of {best}", i) for i in others}
        return [Team(*teams[team], scores[team], lead) for team, lead in leads.items()]

    def _cost(self, a: int, b: int) -> PairCost:
        """Scores are not linear in strength, so unequal agents have a gap with no convention."""
        gap, lead = self._interval("gaps", a, b), self._interval("leads", a, b)
        convention = None
        if gap.low is not None and gap.high is not None and abs(lead.centre) <= MOST_UNEQUAL:
            slack = CURVATURE * (abs(lead.centre) + (lead.margin or 0)) ** 2
            convention = Interval(gap.mean, gap.low - slack, gap.high + slack)
        return PairCost(self.names[a], self.names[b], gap, lead, convention)

    def ad_hoc(self, agent: int, strangers: Sequence[str]) -> AdHoc:
        known = [reference for reference in self.references if reference]
        # Each partner's reference was measured on deals of its own.
        overall = contrast([1 / len(known)] * len(known), known) if all(self.references) else None

        def scores(column: int, best: Interval | None) -> tuple[Interval, Any, Any]:
            score = self._interval("ad_hoc", agent, column)
            return score, best, best and contrast([1, -1], [best, score])

        by_partner = [
            WithPartner(partner, *scores(column, self.references[column]))
            for column, partner in enumerate(strangers)
        ]
        return AdHoc(self.names[agent], *scores(len(strangers), overall), by_partner)
