"""How one agent fares in each role, and what it declares and claims."""

import numpy as np

from envs import Game
from envs.engine.state import PLAY
from envs.native.arrays import BoolArray, Float64Array
from kkota.arena.duplicate import MatchChunk
from kkota.arena.results import ChoiceStatistics, Role
from kkota.reports.statistics import RATE, Interval, Tally

Sums = dict[str, Float64Array]  # by measure: a sum and a count for each deal, or each series


def sums_of(game: Game, chunk: MatchChunk, seats: BoolArray, unit: int) -> Sums:
    own, scores = seats[..., None], chunk.scores[..., None]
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
        name: np.array(
            [part.reshape(len(seats) // unit, -1, part.shape[-1]).sum(1) for part in parts], float
        )
        for name, parts in measures.items()
    }


class Behaviour:
    def __init__(self, game: Game, agent: str, confidence: float) -> None:
        self.game, self.agent, self.confidence = game, agent, confidence
        self._tallies: dict[str, Tally] = {}

    def add(self, sums: Sums) -> None:
        for name, (values, counts) in sums.items():
            bounds = RATE if name in ("role_wins", "rate") else None
            self._tallies.setdefault(name, Tally(bounds)).add(values, counts)

    def _interval(self, measure: str, index: int) -> Interval:
        return self._tallies[measure].interval(index, confidence=self.confidence)

    def roles(self) -> list[Role]:
        measures = "role_points", "role_wins"
        return [
            Role(self.agent, role, seats, *(self._interval(m, i) for m in measures))
            for i, role in enumerate(self.game.roles)
            if (seats := self._tallies["role_points"].count(i))
        ]

    def choices(self) -> list[ChoiceStatistics]:
        measures = "rate", "points_when_made", "points_when_declined"
        return [
            ChoiceStatistics(self.agent, phase, chances, *(self._interval(m, i) for m in measures))
            for i, phase in enumerate(self.game.phases)
            if i > PLAY and (chances := self._tallies["rate"].count(i))
        ]
