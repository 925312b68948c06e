"""From a round robin's chunks to its results."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from envs import Game
from envs.kernels.arrays import Float64Array
from envs.kernels.state import PLAY
from kkota.arena import ratings
from kkota.arena.duplicate import WIDEST_KEPT, MatchChunk, from_bytes, points_of
from kkota.arena.entrants import Entrant, Facts
from kkota.arena.results import AgentInterval, Choice, Group, Match, Rivalry, Role, Standings, Swing
from kkota.reports.statistics import (
    FEWEST_DEALS,
    RATE,
    GroupInterval,
    Interval,
    Tally,
    between,
    deals_to_decide,
)

TOO_FEW = f"With fewer than {FEWEST_DEALS} deals, no honest interval can be given for points."


def _behaviour(game: Game, chunk: MatchChunk, controller: int) -> dict[str, Float64Array]:
    """For one side of a match: by measure, a sum and a count for each deal."""
    own = (chunk.controllers == controller)[..., None]
    scores = chunk.scores[..., None]
    in_role = own & (chunk.roles[..., None] == np.arange(len(game.roles)))
    acted = own & (chunk.acted > 0)
    declined = own & (chunk.asked > 0) & ~acted
    measures = {
        "role_points": (in_role * scores, in_role),
        "role_wins": (in_role * (np.sign(scores) + 1) / 2, in_role),
        "rate": (own * chunk.acted, own * chunk.asked),
        "points_when_made": (acted * scores, acted),
        "points_when_declined": (declined * scores, declined),
    }
    return {
        name: np.array([part.sum((1, 2)) for part in parts], float)
        for name, parts in measures.items()
    }


class Summary:
    def __init__(
        self, game: Game, entrants: Sequence[Entrant], pairs: Sequence[ratings.Pair]
    ) -> None:
        self.game, self.entrants, self.pairs = game, entrants, pairs
        self.points, self.ratings, self.single_games = Tally(), Tally(), Tally()
        self.wins, self.group_points, self.group_ratings = Tally(RATE), Tally(), Tally()
        self.labels = list(dict.fromkeys(entrant.label for entrant in entrants))
        belongs = np.array([[one.label == label for one in entrants] for label in self.labels])
        self.shares = belongs / belongs.sum(1, keepdims=True)  # by label and agent
        self.behaviour: list[dict[str, Tally]] = [{} for _ in entrants]
        self.widest: list[Swing] = []
        self.deals = self.games_a_deal = 0

    def add(self, chunks: Iterable[MatchChunk]) -> None:
        """One chunk of deals, as played in each match in turn."""
        results, sums = [], [dict[str, Float64Array]() for _ in self.entrants]
        for pair, chunk in zip(self.pairs, chunks, strict=True):
            results.append(chunk.results)
            for controller, agent in enumerate(pair):
                for name, values in _behaviour(self.game, chunk, controller).items():
                    sums[agent][name] = sums[agent].get(name, 0) + values
            a, b = (self.entrants[agent].name for agent in pair)
            self.widest += [Swing(a, b, **deal) for deal in from_bytes(chunk.widest)]
            self.widest = sorted(self.widest, key=lambda deal: -abs(deal.points))[:WIDEST_KEPT]
        by_game = np.stack(results, 2)  # deal, game, match
        points, wins = points_of(by_game)
        self.deals, self.games_a_deal = self.deals + len(points), by_game.shape[1]
        self.points.add(points)
        self.wins.add(wins)
        self.single_games.add(by_game)
        rated = points @ ratings.rating_weights(len(self.entrants), self.pairs)
        self.ratings.add(rated)
        if len(self.labels) < len(self.entrants):
            self.group_ratings.add(rated @ self.shares.T)
            self.group_points.add(self.shares @ self._by_agents(points) @ self.shares.T)
        for tallies, agent_sums in zip(self.behaviour, sums, strict=True):
            for name, (values, counts) in agent_sums.items():
                tallies.setdefault(
                    name, Tally(RATE if name in ("role_wins", "rate") else None)
                ).add(values, counts)

    def standings(self, facts: Facts, seating: str) -> Standings:
        matches = [self._match(index) for index in range(len(self.pairs))]
        wins = [
            pair if match.points.centre > 0 else (pair[1], pair[0])
            for pair, match in zip(self.pairs, matches, strict=True)
            if match.decided
        ]
        names = [entrant.name for entrant in self.entrants]
        cycles = [[names[i] for i in cycle] for cycle in ratings.cycles(len(names), wins)]
        return Standings(
            **vars(facts),
            seating=seating,
            matches=matches,
            ratings=[
                AgentInterval(
                    **vars(self.ratings.interval(index, typical=self._typical())), agent=name
                )
                for index, name in enumerate(names)
            ],
            cycles=cycles,
            warnings=[
                f"The results form a cycle that the ratings hide: {' beats '.join([*c, c[0]])}."
                for c in cycles
            ]
            + [TOO_FEW] * (self.deals < FEWEST_DEALS),
            groups=self._groups(),
            roles=[row for agent in range(len(names)) for row in self._roles(agent)],
            choices=[row for agent in range(len(names)) for row in self._choices(agent)],
            widest_swings=self.widest,
        )

    def _match(self, index: int) -> Match:
        (a, b), wins = self.pairs[index], self.wins.interval(index)
        points = self.points.interval(index, typical=self._typical(index))
        if not self.points.size(index) and self.entrants[a].is_same_as(self.entrants[b]):
            points, wins = Interval(0.0, 0.0, 0.0), Interval(0.5, 0.5, 0.5)  # by symmetry
        error, games = self.points.error(index) or 0.0, range(self.games_a_deal)
        unpaired = (
            sum((self.single_games.error(g, index) or 0) ** 2 for g in games) / len(games) ** 2
        )
        needed = None if points.decided else deals_to_decide(points.centre, error, self.deals)
        return Match(
            a=self.entrants[a].label,
            b=self.entrants[b].label,
            a_index=a,
            b_index=b,
            points=points,
            win_rate=wins,
            decided=points.decided,
            deals_to_decide=needed,
            duplicate_gain=unpaired / error**2 if error else None,
        )

    def _typical(self, *matches: int) -> float:
        """The size of one game's result: what a deal that these missed might be worth."""
        cells = product(range(self.games_a_deal), matches or range(len(self.pairs)))
        return max(1.0, *(self.single_games.size(*cell) for cell in cells))

    def _by_agents(self, by_match: Float64Array) -> Float64Array:
        """The last axis becomes two: the points of one agent against another."""
        matrix = np.zeros((*by_match.shape[:-1], len(self.entrants), len(self.entrants)))
        a, b = np.transpose(self.pairs)
        matrix[..., a, b], matrix[..., b, a] = by_match, -by_match
        return matrix

    def _groups(self) -> list[Group]:
        members, typical = list(map(np.flatnonzero, self.shares)), self._typical()
        means = [self.points.interval(index).centre for index in range(len(self.pairs))]
        points, everyone = self._by_agents(np.array(means)), len(self.entrants)
        rated = points.mean(1)

        def rating(own: int) -> GroupInterval:
            """Ratings average zero, so the luck of every group is in each one's."""
            weights = [
                (index == own) - len(group) / everyone for index, group in enumerate(members)
            ]
            values = [
                (w * rated[group]).tolist() for w, group in zip(weights, members, strict=True)
            ]
            over_deals = self.group_ratings.interval(own, typical=typical)
            interval = between(values, over_deals)
            return GroupInterval(**vars(interval), spread=float(rated[members[own]].std(ddof=1)))

        def rivalry(own: int, other: int) -> Rivalry:
            block = points[np.ix_(members[own], members[other])]
            over_deals = self.group_points.interval(own, other, typical=typical)
            values = block.mean(1).tolist(), block.mean(0).tolist()
            spread = float(block.mean(1).std(ddof=1))
            interval = between(values, over_deals)
            return Rivalry(**vars(interval), spread=spread, label=self.labels[other])

        return [
            Group(
                label=label,
                agents=[self.entrants[agent].name for agent in members[own].tolist()],
                rating=rating(own),
                against=[rivalry(own, other) for other in range(len(members)) if other != own],
            )
            for own, label in enumerate(self.labels)
            if len(members[own]) > 1
        ]

    def _roles(self, agent: int) -> list[Role]:
        points, wins = self.behaviour[agent]["role_points"], self.behaviour[agent]["role_wins"]
        return [
            Role(
                agent=self.entrants[agent].name,
                role=role,
                seats=points.count(index),
                points=points.interval(index),
                win_rate=wins.interval(index),
            )
            for index, role in enumerate(self.game.roles)
            if points.count(index)
        ]

    def _choices(self, agent: int) -> list[Choice]:
        tallies = self.behaviour[agent]
        return [
            Choice(
                agent=self.entrants[agent].name,
                choice=phase,
                chances=tallies["rate"].count(index),
                rate=tallies["rate"].interval(index),
                points_when_made=tallies["points_when_made"].interval(index),
                points_when_declined=tallies["points_when_declined"].interval(index),
            )
            for index, phase in enumerate(self.game.phases)
            if index > PLAY and tallies["rate"].count(index)
        ]
