"""Where players lose their points, over many deals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from envs import Game, View
from kkota.coach.judging import JudgedMove
from kkota.reports.statistics import Interval, Tally

SAMPLES = 16  # the noise averages out over the deals
ENDGAME_CARDS = 5

Judged = tuple[View, JudgedMove]


@dataclass(frozen=True)
class CategoryCost:
    name: str
    choices: int
    differed: int
    cost: Interval  # a deal, for one seat


@dataclass(frozen=True)
class PlayerLosses:
    player: str
    seats: int
    cost: Interval
    by_phase: list[CategoryCost]
    by_kind: list[CategoryCost]


def _phase(game: Game, view: View) -> str:
    if view.phase != "play":
        return view.phase
    if min(filter(None, view.cards_left)) <= ENDGAME_CARDS:
        return "endgame"
    return "opening" if min(view.cards_left) > game.hand_size * 2 // 3 else "middle game"


def _kind(game: Game, choice: JudgedMove) -> str:
    if choice.phase != "play":
        return f"{choice.phase}: {'declined' if choice.move == 'pass' else 'made'}"
    if choice.move == "pass":
        return "pass"
    return (
        f"{'answer' if choice.to_beat else 'lead'}: {game.kind_name(game.action_id(choice.move))}"
    )


class Losses:
    """One player's. The unit is the deal, since a deal's seats and games are not independent."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._seats: dict[int, int] = defaultdict(int)
        self._costs: dict[tuple[str, str], dict[int, float]] = defaultdict(
            lambda: defaultdict(float)
        )
        self._counts: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])

    def add(self, deal: int, choices: Sequence[Judged]) -> None:
        """All of one seat's choices in one game."""
        self._seats[deal] += 1
        for view, choice in choices:
            parts = ("phase", _phase(self.game, view)), ("kind", _kind(self.game, choice))
            for part in (*parts, ("all", "")):
                self._costs[part][deal] += choice.cost
                self._counts[part][0] += 1
                self._counts[part][1] += choice.move != choice.best

    def _cost(self, part: tuple[str, str]) -> Interval:
        tally, costs = Tally(), self._costs.get(part, {})
        tally.add(
            np.array([costs.get(d, 0) for d in self._seats]), np.array([*self._seats.values()])
        )
        return tally.interval()

    def of(self, player: str) -> PlayerLosses:
        def parts(way: str) -> list[CategoryCost]:
            rows = (
                CategoryCost(part[1], choices, differed, self._cost(part))
                for part, (choices, differed) in self._counts.items()
                if part[0] == way
            )
            return sorted(rows, key=lambda row: -row.cost.centre)

        seats = sum(self._seats.values())
        return PlayerLosses(player, seats, self._cost(("all", "")), parts("phase"), parts("kind"))
