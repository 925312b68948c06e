"""Full states, read by name."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from envs.core.game import Game
from envs.encoding import v0
from envs.engine import runner
from envs.engine.cards import counts
from envs.engine.state import OVER
from envs.native.arrays import BoolArray, Int8Array, Int64Array


@dataclass(frozen=True)
class States:
    """Some deals with all hands open. Arrays have a row a deal, and -1 means no seat or move.

    Indexing with a slice or an array gives some of the deals.
    """

    game: Game
    rows: Int64Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, deals: Any) -> "States":
        return States(self.game, np.ascontiguousarray(np.atleast_2d(self.rows[deals])))

    def repeat(self, times: int) -> "States":
        """Each deal so many times in a row."""
        return States(self.game, self.rows.repeat(times, 0))

    @property
    def fields(self) -> Any:
        # The game's `State` over all rows: each field has an entry for each deal.
        return self.game.state_class(self.rows)

    @property
    def over(self) -> BoolArray:
        """Whether the deal has ended."""
        return np.asarray(self.fields.phase == OVER)

    @property
    def turns(self) -> Int64Array:
        """The seat on turn."""
        return self.fields.turn.copy()

    @property
    def to_beat(self) -> Int64Array:
        """The top play's action id."""
        return self.fields.top.copy()

    @property
    def to_beat_seats(self) -> Int64Array:
        """The top play's owner."""
        return self.fields.top_seat.copy()

    @property
    def hands(self) -> Int64Array:
        """How many cards each seat holds, as deals × seats × `game.letters`."""
        return counts(self.fields.hand, len(self.game.letters))

    @property
    def played(self) -> Int64Array:
        """How many cards each seat has played, in the shape of `hands`."""
        return counts(self.fields.played, len(self.game.letters))

    @property
    def cards_left(self) -> Int64Array:
        """The size of each hand, as deals × seats."""
        return self.fields.cards_left.copy()

    @property
    def scores(self) -> Int64Array:
        """Deals × seats. They are zeros until a deal is over."""
        return self.fields.score.copy()

    @property
    def sides(self) -> BoolArray:
        """Whether each seat is the landlord, or was dealt a red ten, as deals × seats."""
        return self.game.sides(self.rows)

    @property
    def stakes(self) -> Int64Array:
        """The public multiplier of the deal's scores so far."""
        return self.game.stakes(self.rows)

    @property
    def from_position(self) -> BoolArray:
        """Whether the deal began at a position, so that its earlier moves are missing."""
        return np.asarray(self.fields.from_position != 0)

    def without_history(
        self, deals: npt.ArrayLike = True, keep_played: npt.ArrayLike = False
    ) -> "States":
        """Copies that are positions, and play on the same. Those not in card play are unchanged.

        Args:
            deals: Whether to drop the history, for all deals or for each.
            keep_played: Whether to keep who played which cards, in the same form.
        """
        return States(self.game, self.game.positions.cut(self.rows, deals, keep_played))

    def choices(self, seats: BoolArray) -> tuple["States", Int64Array, Int64Array]:
        """Play the deals again, and find the real choices of the `seats` marked by deal and seat.

        Returns:
            For each choice: the state before it, its deal, and the action id that was played.
        """
        seats = np.array(np.broadcast_to(seats, (len(self), self.game.seats)), bool, order="C")
        before = np.empty((self.fields.steps.sum(), self.game.state_size), np.int64)
        chosen = np.empty((len(before), 2), np.int64)
        count = runner.replay_choices(self.game.tables, self.rows, seats, before, chosen)
        return States(self.game, before[:count]), chosen[:count, 0].copy(), chosen[:count, 1].copy()

    def hidden(self, viewers: Int64Array | None = None) -> Int8Array:
        """What the seat on turn cannot see, laid out as `game.hidden_layout`."""
        viewers = np.maximum(self.turns, 0) if viewers is None else viewers
        hidden = np.zeros((len(self), self.game.hidden_layout.size), np.int8)
        v0.describe_hidden(self.game.tables, self.rows, viewers, hidden)
        return hidden
