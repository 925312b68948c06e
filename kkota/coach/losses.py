"""Where players lose their points, over many deals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from envs import Game, View
from envs.games.registry import game_of
from kkota.coach.judging import JudgedMove
from kkota.reports.statistics import Interval, Tally

SAMPLES = 16  # the noise averages out over the deals
ENDGAME_CARDS = 5

Category = tuple[str, str]  # "phase" or "kind", and which one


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
    hinted: int  # choices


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
    kind = game.kind_name(game.action_id(choice.move))
    return f"{'answer' if choice.to_beat else 'lead'}: {kind}"


class Losses:
    """One player's. The unit is the deal, since a deal's seats and games are not independent."""

    def __init__(self) -> None:
        self.hinted = 0
        self._seats = Counter[int]()  # by deal
        self._costs = defaultdict[Category, dict[int, float]](dict)  # then by deal
        self._choices, self._differed = Counter[Category](), Counter[Category]()

    def add(self, deal: int, choices: Sequence[tuple[View, JudgedMove]]) -> None:
        """All of one seat's choices in one game."""
        self._seats[deal] += 1
        for view, choice in choices:
            game = game_of(view)
            categories = ("phase", _phase(game, view)), ("kind", _kind(game, choice))
            for category in (*categories, ("all", "")):
                self._costs[category][deal] = self._costs[category].get(deal, 0) + choice.cost
                self._choices[category] += 1
                self._differed[category] += choice.move != choice.best

    def _cost(self, category: Category) -> Interval:
        tally, costs = Tally(), [self._costs[category].get(deal, 0) for deal in self._seats]
        tally.add(np.array(costs), np.array([*self._seats.values()]))
        return tally.interval()

    def of(self, player: str) -> PlayerLosses:
        def by(way: str) -> list[CategoryCost]:
            rows = (
                CategoryCost(category[1], count, self._differed[category], self._cost(category))
                for category, count in self._choices.items()
                if category[0] == way
            )
            return sorted(rows, key=lambda row: -row.cost.centre)

        total = self._cost(("all", ""))
        return PlayerLosses(
            player, self._seats.total(), total, by("phase"), by("kind"), self.hinted
        )
