"""From a round robin's chunks to its results."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from envs import Game
from envs.native.arrays import Float64Array, Int64Array
from kkota.arena import ratings
from kkota.arena.behaviour import Behaviour, Sums, sums_of
from kkota.arena.curves import Curve
from kkota.arena.duplicate import WIDEST_KEPT, MatchChunk, from_bytes, points_of, with_names
from kkota.arena.entrants import Entrant
from kkota.arena.ratings import Pair
from kkota.arena.results import (
    AgentInterval,
    GroupInterval,
    GroupMatch,
    LabelGroup,
    Match,
    RoleAgainst,
    Swing,
)
from kkota.arena.schedule import Schedule
from kkota.reports.statistics import RATE, Interval, Tally, between, deals_to_decide, weighted


class MatchTally:
    """One match so far."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.deals, self.games_a_deal = schedule, 0, 0
        self._points, self._wins, self._single_games = Tally(), Tally(RATE), Tally()
        self.curve = Curve(schedule)

    def add(self, results: Int64Array) -> None:
        """A's result by deal and game."""
        points, wins = points_of(results)
        self.deals, self.games_a_deal = self.deals + len(points), results.shape[1]
        self._points.add(self.schedule.by_unit(points))
        self._wins.add(self.schedule.by_unit(wins))
        self._single_games.add(results)
        self.curve.add(points)

    @property
    def _game_size(self) -> float:
        return max(map(self._single_games.size, range(self.games_a_deal)))

    @property
    def typical(self) -> float:
        return self.schedule.reach(self._game_size)

    @property
    def points(self) -> Interval:
        confidence = self.schedule.confidence(self.deals)
        return self._points.interval(typical=self.typical, confidence=confidence)

    def match(self, entrants: Sequence[Entrant], a: int, b: int) -> Match:
        points, confidence = self.points, self.schedule.confidence(self.deals)
        wins, unit = self._wins.interval(confidence=confidence), self.schedule.unit
        if not self._points.size() and entrants[a].is_same_as(entrants[b]):
            points, wins = Interval(0.0, 0.0, 0.0), Interval(0.5, 0.5, 0.5)  # by symmetry
        error, games = self._points.error() or 0.0, range(self.games_a_deal)
        unpaired = sum((self._single_games.error(g) or 0) ** 2 for g in games) / len(games) ** 2
        needed = (
            None if points.decided else deals_to_decide(points.centre, error, self.deals // unit)
        )
        return Match(
            a=entrants[a].label,
            b=entrants[b].label,
            a_index=a,
            b_index=b,
            points=points,
            win_rate=wins,
            decided=points.decided,
            deals_to_decide=needed and needed * unit,
            duplicate_gain=unpaired / error**2 if error else None,
            deals=self.deals,
            **self.curve.fields(self._game_size, confidence),
        )


class Summary:
    def __init__(
        self, game: Game, entrants: Sequence[Entrant], pairs: Sequence[Pair], schedule: Schedule
    ) -> None:
        self.game, self.entrants, self.pairs, self.schedule = game, entrants, pairs, schedule
        self.matches = {pair: MatchTally(schedule) for pair in pairs}
        self.labels = list(dict.fromkeys(entrant.label for entrant in entrants))
        belongs = np.array([[one.label == label for one in entrants] for label in self.labels])
        self.shares = belongs / belongs.sum(1, keepdims=True)  # by label and agent
        self.tallies = {name: Tally() for name in ("ratings", "group_ratings", "group_points")}
        confidence = schedule.confidence(schedule.looks[0])
        self.behaviour = [Behaviour(game, entrant.name, confidence) for entrant in entrants]
        self.against = {
            (own, other): Behaviour(game, entrants[own].name, confidence)
            for pair in pairs
            for own, other in (pair, pair[::-1])
        }
        self.widest: list[Swing] = []

    def add(self, chunks: Iterable[tuple[Pair, MatchChunk]], seating: str) -> None:
        """One chunk of deals, as played in each match that had not stopped."""
        points, sums = [], [Sums() for _ in self.entrants]
        for pair, chunk in chunks:
            self.matches[pair].add(chunk.results)
            points.append(self.schedule.by_unit(points_of(chunk.results)[0]))
            for controller, agent in enumerate(pair):
                own = chunk.controllers == controller
                in_match = sums_of(self.game, chunk, own, self.schedule.unit)
                for name, values in in_match.items():
                    sums[agent][name] = sums[agent].get(name, 0) + values
                if seating != "sides":
                    # Only when alone do all of an opponent's rivals have the same company.
                    alone = own & (own.sum(2, keepdims=True) == 1)
                    in_match = sums_of(self.game, chunk, alone, self.schedule.unit)
                self.against[agent, pair[1 - controller]].add(in_match)
            names = [self.entrants[agent].name for agent in pair]
            for deal in from_bytes(chunk.widest):
                games = with_names(deal["games"], names)
                self.widest.append(Swing(names[0], names[1], deal["points"], games))
            self.widest = sorted(self.widest, key=lambda deal: -abs(deal.points))[:WIDEST_KEPT]
        for behaviour, own_sums in zip(self.behaviour, sums, strict=True):
            behaviour.add(own_sums)
        if not self.schedule.until_decided:
            for name, values in self._combined(np.stack(points, 1)).items():
                self.tallies[name].add(values)

    def _combined(self, points: Float64Array) -> dict[str, Float64Array]:
        """The measures that are linear in the matches' points, which are by row and match."""
        rated = points @ ratings.rating_weights(len(self.entrants), self.pairs)
        if len(self.labels) == len(self.entrants):
            return {"ratings": rated}
        by_groups = self.shares @ self._by_agents(points) @ self.shares.T
        return {"ratings": rated, "group_ratings": rated @ self.shares.T, "group_points": by_groups}

    def _interval(self, measure: str, *cell: int) -> Interval:
        if self.schedule.until_decided:  # its matches have different deals
            return weighted(np.moveaxis(self._weights[measure], 0, -1)[cell].tolist(), self._points)
        return self.tallies[measure].interval(*cell, typical=self._typical)

    @cached_property
    def _weights(self) -> dict[str, Float64Array]:
        return self._combined(np.eye(len(self.pairs)))

    @cached_property
    def _points(self) -> list[Interval]:
        return [tally.points for tally in self.matches.values()]

    @cached_property
    def _typical(self) -> float:
        return max(tally.typical for tally in self.matches.values())

    def standings(self) -> dict[str, Any]:
        """The fields of `Standings` that come from the play."""
        matches = [tally.match(self.entrants, *pair) for pair, tally in self.matches.items()]
        wins = [
            pair if match.points.centre > 0 else (pair[1], pair[0])
            for pair, match in zip(self.pairs, matches, strict=True)
            if match.decided
        ]
        names = [entrant.name for entrant in self.entrants]
        cycles = [[names[i] for i in cycle] for cycle in ratings.cycles(len(names), wins)]
        warnings = [
            f"The results form a cycle that the ratings hide: {' beats '.join([*c, c[0]])}."
            for c in cycles
        ]
        return {
            "matches": matches,
            "ratings": [
                AgentInterval(**vars(self._interval("ratings", index)), agent=name)
                for index, name in enumerate(names)
            ],
            "cycles": cycles,
            "warnings": warnings + self.schedule.warnings,
            "groups": self._groups(),
            "roles": [row for behaviour in self.behaviour for row in behaviour.roles()],
            "roles_against": [
                RoleAgainst(**vars(row), against=names[other])
                for (_, other), behaviour in sorted(self.against.items())
                for row in behaviour.roles()
            ],
            "choices": [row for behaviour in self.behaviour for row in behaviour.choices()],
            "widest_swings": self.widest,
        }

    def _by_agents(self, by_match: Float64Array) -> Float64Array:
        """The last axis becomes two: the points of one agent against another."""
        matrix = np.zeros((*by_match.shape[:-1], len(self.entrants), len(self.entrants)))
        a, b = np.transpose(self.pairs)
        matrix[..., a, b], matrix[..., b, a] = by_match, -by_match
        return matrix

    def _groups(self) -> list[LabelGroup]:
        members = list(map(np.flatnonzero, self.shares))
        points = self._by_agents(np.array([interval.centre for interval in self._points]))
        rated, everyone = points.mean(1), len(self.entrants)

        def rating(own: int) -> GroupInterval:
            """Ratings average zero, so the luck of every group is in each one's."""
            weights = [
                (index == own) - len(group) / everyone for index, group in enumerate(members)
            ]
            values = [
                (w * rated[group]).tolist() for w, group in zip(weights, members, strict=True)
            ]
            interval = between(values, self._interval("group_ratings", own))
            return GroupInterval(**vars(interval), spread=float(rated[members[own]].std(ddof=1)))

        def rivalry(own: int, other: int) -> GroupMatch:
            block = points[np.ix_(members[own], members[other])]
            values = block.mean(1).tolist(), block.mean(0).tolist()
            spread = float(block.mean(1).std(ddof=1))
            interval = between(values, self._interval("group_points", own, other))
            return GroupMatch(**vars(interval), spread=spread, label=self.labels[other])

        return [
            LabelGroup(
                label=label,
                agents=[self.entrants[agent].name for agent in members[own].tolist()],
                rating=rating(own),
                against=[rivalry(own, other) for other in range(len(members)) if other != own],
            )
            for own, label in enumerate(self.labels)
            if len(members[own]) > 1
        ]
