"""Many seats' knowledge as arrays: what a batch hands to an agent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from envs.checks import limits
from envs.checks.errors import BadInput, TooLarge, whole_number, within_memory
from envs.core.game import Game, known
from envs.core.lazy import lazy
from envs.core.sampler import Sampler
from envs.core.states import States
from envs.core.view import View
from envs.encoding import observing, v0
from envs.engine import runner
from envs.engine.cards import counts
from envs.engine.rng import streams
from envs.engine.sampling import COUNTS
from envs.engine.state import MOST_LEGAL_MOVES
from envs.native.arrays import BoolArray, Int8Array, Int64Array, frozen


class Decisions:
    """Some seats that must choose. It holds only what they know, so any agent may be given it.

    Decision i may play `moves[starts[i]:starts[i + 1]]`. Each array is built on first use.

    Attributes:
        game: The game.
        deals: Each decision's deal, in the batch that it came from.
    """

    def __init__(self, game: Game, information_states: Int64Array, deals: Int64Array) -> None:
        self.game, self.deals = game, frozen(deals.copy())
        # The kernels trust these and `_legal`. NumPy can write past the flag, so users get copies.
        self._infos = information_states

    @classmethod
    def from_views(cls, game: Game, views: Sequence[View]) -> "Decisions":
        """One decision for each View, in a later version of the game if a View is of one."""
        rules = (view.rules for view in views if isinstance(view, View))
        game = game.with_options({name for one in rules for name in one})
        infos = np.zeros((len(views), game.state_size), np.int64)
        for row, view in enumerate(views):
            infos[row] = game.information_state(view).row
        return cls(game, infos, np.arange(len(views)))

    @classmethod
    def of_states(
        cls,
        states: States,
        deals: Int64Array | None = None,
        seats: Int64Array | None = None,
    ) -> "Decisions":
        # By default all deals, and the seats on turn. It trusts its arguments: see `Batch.seen_by`.
        game, deals = states.game, np.arange(len(states)) if deals is None else deals
        try:
            infos = np.empty((len(deals), game.state_size), np.int64)
        except MemoryError:
            raise TooLarge(f"there is not enough memory for {len(deals):,} decisions") from None
        viewers = states.fields.turn[deals] if seats is None else seats
        runner.conceal_each(game.tables, states.rows, deals, viewers, infos)
        return cls(game, infos, deals)

    def __len__(self) -> int:
        return len(self._infos)

    def __getitem__(self, rows: Any) -> "Decisions":
        """Some of the decisions."""
        infos = np.ascontiguousarray(np.atleast_2d(self._infos[rows]))
        return type(self)(self.game, infos, np.atleast_1d(self.deals[rows]))

    @property
    def _fields(self) -> Any:
        return self.game.state_class(self._infos)

    @property
    def information_states(self) -> Int64Array:
        """A row for each decision: the deal's state, with all that the seat cannot know blanked.

        Two rows are equal just when the seat cannot tell the positions apart, so a row's bytes can
        key a search tree. The rows are no file format.
        """
        return self._infos.copy()

    @property
    def seats(self) -> Int64Array:
        """The seat that decides."""
        return np.array(self._fields.viewer)

    @property
    def phases(self) -> Int64Array:
        """Indices into `game.phases`."""
        return np.array(self._fields.phase)

    @property
    def stakes(self) -> Int64Array:
        """The public multiplier of the deal's scores so far."""
        return self.game.stakes(self._infos)

    @lazy
    def observations(self) -> Int8Array:
        """A row for each decision, laid out as `game.observation_layout`."""
        observations = np.zeros((len(self), self.game.observation_size), np.int8)
        observing.observe(self.game.tables, self._infos, observations)
        return observations

    @property
    def from_position(self) -> BoolArray:
        """Whether the deal began at a position, so that the history lacks its earlier moves."""
        return np.asarray(self._fields.from_position != 0)

    def without_history(
        self, deals: npt.ArrayLike = True, keep_played: npt.ArrayLike = False
    ) -> "Decisions":
        """The same choices as positions. The arguments are those of `States.without_history`."""
        cut = States(self.game, self._infos).without_history(deals, keep_played)
        decisions = Decisions.of_states(cut, seats=self.seats)
        decisions.deals = self.deals
        return decisions

    @property
    def history_lengths(self) -> Int64Array:
        """The steps so far, forced ones too."""
        return np.array(self._fields.steps)

    @lazy
    def history(self) -> Int8Array:
        """By decision and step, oldest first, laid out as `game.history_layout`. Zeros pad it."""
        layout = self.game.history_layout
        out = np.zeros((len(self), self.history_lengths.max(initial=1), layout.size), np.int8)
        v0.describe_histories(self.game.tables, self._infos, layout["kind"].start, out)
        return out

    @lazy
    def _legal(self) -> tuple[Int64Array, Int64Array]:
        starts = np.zeros(len(self) + 1, np.int64)
        moves = np.empty(16 * len(self) + 2 * MOST_LEGAL_MOVES, np.int64)
        while not runner.list_moves(self.game.tables, self._infos, moves, starts):
            moves = np.empty(4 * len(moves), np.int64)
        return moves[: starts[-1]], starts

    def legal_moves(self) -> tuple[Int64Array, Int64Array]:
        """New copies of `moves` and `starts`, which may be written to."""
        return self._legal[0].copy(), self._legal[1].copy()

    @lazy
    def moves(self) -> Int64Array:
        """The legal action ids of all decisions, end to end."""
        return frozen(self._legal[0].copy())

    @lazy
    def starts(self) -> Int64Array:
        """Where each decision's moves start, and then where the last one's end."""
        return frozen(self._legal[1].copy())

    @property
    def rows(self) -> Int64Array:
        """For each entry of `moves`, the decision that it belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self._legal[1]))

    def first_illegal(self, moves: Int64Array) -> int | None:
        """For one action id a decision: the first decision that may not play its own."""
        ids = np.array(moves, np.int64).reshape(len(self))
        return known(runner.first_illegal(self.game.tables, self._infos, np.arange(len(ids)), ids))

    @lazy
    def move_features(self) -> Int8Array:
        """A row for each entry of `moves`, laid out as `game.move_layout`."""
        out = np.zeros((len(self._legal[0]), self.game.move_layout.size), np.int8)
        v0.describe_moves(self.game.tables, self._infos, *self._legal, out)
        return out

    def unseen(self) -> Int64Array:
        """By decision and letter: how many cards are neither played nor in the hand."""
        seen = (self._fields.played + self._fields.hand).sum(1) + self._fields.gone
        return counts(self.game.tables.deck - seen, len(self.game.letters))

    def determinize(
        self, samples: int, seed: int | None = None, logits: npt.ArrayLike | None = None
    ) -> States:
        """Draw whole deals that fit each seat's knowledge: `samples` for each decision in turn.

        Args:
            samples: How many for each decision.
            seed: Without one, each decision seeds its own draws, so that they repeat.
            logits: What to add to the log odds that a seat holds so many of a letter, in an array
                of decisions × 5 counts × other seats, from the next on × letters. Without it,
                the unseen cards lie at random.
        """
        game, most = self.game, limits.BATCH_SIZE // max(1, len(self))
        samples = whole_number("samples", samples, 1, most)
        shape = len(self), COUNTS, game.seats - 1, len(game.letters)
        odds = (
            np.zeros(shape, np.float32)
            if logits is None
            else np.array(logits, np.float32, order="C")
        )
        if odds.shape != shape or not np.isfinite(odds).all():
            raise BadInput(f"logits must be finite numbers in the shape {shape}")
        seeds = [None] * len(self) if seed is None else streams(seed, len(self)).tolist()
        with within_memory(f"{samples:,} samples a decision"):
            rows = np.empty((len(self), samples, game.state_size), np.int64)
        for out, info, own_odds, own_seed in zip(rows, self._infos, odds, seeds, strict=True):
            out[:] = Sampler(game, info, own_odds, own_seed).draw(samples).rows
        return States(game, rows.reshape(-1, game.state_size))

    def views(self) -> list[View]:
        """A View for each decision."""
        return [
            self.game.view(info, info.viewer) for info in map(self.game.state_class, self._infos)
        ]

    def require_moves(self) -> None:
        if (np.diff(self.starts) == 0).any():
            raise BadInput("this seat is not on turn, so it has no move")


class Supposed(Decisions):
    """Positions that were edited, and may fit no deal. Their Views keep their states."""

    def views(self) -> list[View]:
        views = super().views()
        for view, info in zip(views, self._infos, strict=True):
            vars(view)["_supposed"] = info
        return views
