"""From a round robin's chunks to its results."""

from collections.abc import Iterable, Sequence

import numpy as np

from envs import Game
from envs.kernels.arrays import Float64Array
from envs.kernels.state import PLAY
from kkota.arena import ratings
from kkota.arena.duplicate import WIDEST_KEPT, MatchChunk, from_bytes, points_of
from kkota.arena.entrants import Entrant, Facts
from kkota.arena.results import AgentInterval, Choice, Group, Match, Rivalry, Role, Standings, Swing
from kkota.reports.statistics import GroupInterval, Tally, across, deals_to_decide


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
        self.points, self.wins, self.ratings, self.single_games = Tally(), Tally(), Tally(), Tally()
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
        self.ratings.add(points @ ratings.rating_weights(len(self.entrants), self.pairs))
        for tallies, agent_sums in zip(self.behaviour, sums, strict=True):
            for name, (values, counts) in agent_sums.items():
                tallies.setdefault(name, Tally()).add(values, counts)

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
                AgentInterval(**vars(self.ratings.interval(index)), agent=name)
                for index, name in enumerate(names)
            ],
            cycles=cycles,
            warnings=[
                f"The results form a cycle that the ratings hide: {' beats '.join([*c, c[0]])}."
                for c in cycles
            ],
            groups=self._groups(),
            roles=[row for agent in range(len(names)) for row in self._roles(agent)],
            choices=[row for agent in range(len(names)) for row in self._choices(agent)],
            widest_swings=self.widest,
        )

    def _match(self, index: int) -> Match:
        (a, b), points = self.pairs[index], self.points.interval(index)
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
            win_rate=self.wins.interval(index).clipped(),
            decided=points.decided,
            deals_to_decide=needed,
            duplicate_gain=unpaired / error**2 if error else None,
        )

    def _points(self, a: int, b: int) -> float:
        mean = self.points.interval(self.pairs.index((min(a, b), max(a, b)))).centre
        return mean if a < b else -mean

    def _groups(self) -> list[Group]:
        members: dict[str, list[int]] = {}
        for index, entrant in enumerate(self.entrants):
            members.setdefault(entrant.label, []).append(index)
        return [
            Group(
                label=label,
                agents=[self.entrants[agent].name for agent in group],
                rating=across([self.ratings.interval(agent).centre for agent in group]),
                against=[
                    Rivalry(**vars(self._between(group, rivals)), label=other)
                    for other, rivals in members.items()
                    if other != label
                ],
            )
            for label, group in members.items()
            if len(group) > 1
        ]

    def _between(self, group: list[int], rivals: list[int]) -> GroupInterval:
        return across([float(np.mean([self._points(a, b) for b in rivals])) for a in group])

    def _roles(self, agent: int) -> list[Role]:
        points, wins = self.behaviour[agent]["role_points"], self.behaviour[agent]["role_wins"]
        return [
            Role(
                agent=self.entrants[agent].name,
                role=role,
                seats=points.count(index),
                points=points.interval(index),
                win_rate=wins.interval(index).clipped(),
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
                rate=tallies["rate"].interval(index).clipped(),
                points_when_made=tallies["points_when_made"].interval(index),
                points_when_declined=tallies["points_when_declined"].interval(index),
            )
            for index, phase in enumerate(self.game.phases)
            if index > PLAY and tallies["rate"].count(index)
        ]
