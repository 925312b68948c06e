"""Full states, read by name."""

from dataclasses import dataclass

import numpy as np

from envs.core.game import Game
from envs.kernels.arrays import BoolArray, Int64Array
from envs.kernels.state import HAND, LEFT, OVER, PHASE, PLAYED, SCORE, TOP, TOP_SEAT, TURN


@dataclass(frozen=True)
class States:
    """Some deals with all hands open. Arrays are by deal, then seat. No seat or move is -1."""

    game: Game
    rows: Int64Array

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def over(self) -> BoolArray:
        return np.asarray(self.rows[:, PHASE] == OVER)

    @property
    def turns(self) -> Int64Array:
        return self.rows[:, TURN].copy()

    @property
    def to_beat(self) -> Int64Array:
        """The top play's action id."""
        return self.rows[:, TOP].copy()

    @property
    def to_beat_seats(self) -> Int64Array:
        return self.rows[:, TOP_SEAT].copy()

    @property
    def hands(self) -> Int64Array:
        """By deal, seat and letter of `game.letters`: how many cards."""
        return self._by_letter(HAND)

    @property
    def played(self) -> Int64Array:
        """The same for the cards that each seat has played."""
        return self._by_letter(PLAYED)

    @property
    def cards_left(self) -> Int64Array:
        return self._by_seat(LEFT)

    @property
    def scores(self) -> Int64Array:
        """Zeros until a deal is over."""
        return self._by_seat(SCORE)

    @property
    def sides(self) -> BoolArray:
        """Whether the seat is the landlord, or was dealt a red ten."""
        return self.game.sides(self.rows)

    @property
    def stakes(self) -> Int64Array:
        return self.game.stakes(self.rows)

    def _by_seat(self, field: int) -> Int64Array:
        return self.rows[:, field : field + self.game.seats].copy()

    def _by_letter(self, field: int) -> Int64Array:
        return self._by_seat(field)[..., None] >> 4 * np.arange(len(self.game.letters)) & 15
