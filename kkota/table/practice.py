"""Playing out a position, against agents or the solver, apart from the sitting's own deals."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents.solver.solving import OpenPlay, TooHard, Work, best_move
from envs import BadInput, Decisions
from envs.engine.state import State
from kkota.coach.adviser import Opinion
from kkota.table.real_deal import PERSON, RealDeal
from kkota.table.sitting import Sitting

SOLVER = "solver"
MOVE_LIMIT = 3_000_000  # positions: about a second
SEES_ALL = "The solver sees every hand, yours too. Where it runs out of time, Hard moves for it."
DRAWN = "The unseen cards were dealt at random."


class Practice(Sitting):
    """Each of its deals starts from the position. The hands that the person gave lie face up."""

    def __init__(self, position: RealDeal, opponents: Sequence[str], out: Path | None) -> None:
        self.position, self._is_solver = position, list(opponents) == [SOLVER]
        lines = [SEES_ALL] * self._is_solver + [DRAWN] * (None in position.hands)
        self.about_position = " ".join(lines)
        super().__init__(position.game.name, opponents, position.rules, out=out)

    @property
    def name(self) -> str:
        return f"{self.game.name}-position"

    @property
    def may_deal(self) -> bool:
        return True

    def follow(self, earlier: Sitting) -> None:
        """Keep the deals that were finished from earlier positions, and number on from them."""
        shift = earlier.deals
        own = [deal._replace(number=deal.number + shift) for deal in self.finished]
        self.finished, self.deals = earlier.finished + own, self.deals + shift

    def seat_agents(self, opponents: Sequence[str]) -> None:
        super().seat_agents(["hard"] if self._is_solver else opponents)
        self.opponents = list(opponents)

    def choose_rules(self, options: Mapping[str, Any]) -> None:
        raise BadInput("a position keeps its rules: change them where you set it up")

    def hint(self) -> Opinion:
        opinion = super().hint()
        if None not in self.position.hands:
            with suppress(TooHard):
                play = OpenPlay(self.game, self._state, self.seat, Work(MOVE_LIMIT))
                move = self.game.action_name(play.best_move(self._state, points := play.score()))
                return Opinion(move, None, {"points": points, "win": float(points > 0)})
        return opinion

    def _dealt(self, given: Mapping[str, Any] | None) -> tuple[State, int]:
        return self.position.drawn(int(self._random.integers(2**62))), PERSON

    def _open_hands(self) -> dict[int, str]:
        given = (seat for seat, hand in enumerate(self.position.hands) if hand)
        return super()._open_hands() | {s: self.game.spell(self._state.hand[s]) for s in given}

    def _ask_agent(self, seat: int, decision: Decisions) -> bool:
        if self._is_solver:
            with suppress(TooHard):
                self._apply(best_move(self.game, self._state, MOVE_LIMIT))
                return True
        return super()._ask_agent(seat, decision)
