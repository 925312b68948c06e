"""Many deals at once: the path that training, tournaments and search run on."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from envs.checks import limits
from envs.checks.errors import BadInput, IllegalMove, true_or_false, whole_number, within_memory
from envs.core.decisions import Decisions
from envs.core.game import Game
from envs.core.states import States
from envs.core.view import HistoryEntry, View
from envs.encoding import observing
from envs.engine import runner
from envs.engine.rng import streams
from envs.engine.state import NONE, OVER
from envs.native.arrays import BoolArray, Int8Array, Int64Array, frozen
from envs.records.deal_files import with_defaults
from envs.records.deals import record_of, state_of
from kkota import migrations

PAUSED = -1  # a controller that is never asked


def integers(name: str, values: npt.ArrayLike, end: int, error: type = BadInput) -> Int64Array:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise error(f"{name} must be a flat list of whole numbers")
    if array.size and not (array.min() >= 0 and array.max() < end):
        raise error(f"{name} must be from 0 to {end - 1}")
    return np.array(array, np.int64)


@dataclass(frozen=True)
class Finished:
    """The deals that one step ended, as they stood before they were dealt anew.

    Attributes:
        deals: Their places in the batch.
    """

    game: Game
    deals: Int64Array
    states: Int64Array

    def __len__(self) -> int:
        return len(self.deals)

    @property
    def scores(self) -> Int64Array:
        """Ended deals × seats."""
        return States(self.game, self.states).scores

    def history(self, index: int) -> tuple[HistoryEntry, ...]:
        """One ended deal's steps, as `(seat, phase, move)`."""
        return self.game.history(self.game.state_class(self.states[index]))

    def record(self, index: int) -> dict[str, Any]:
        """One ended deal, in the form of a deal file."""
        return record_of(self.game, self.game.state_class(self.states[index]))


class Batch:
    """Many deals, each waiting at a real choice. `envs.make_batch` makes one.

    Attributes:
        game: The game.
        controllers: A writable array of deals × seats, all 0 at first, for `pending` to tell the
            agents apart. A seat of -1 is never asked.
        steps: The moves played so far, forced ones too.
    """

    def __init__(
        self,
        game: Game,
        size: int,
        seed: int | np.random.SeedSequence | None = None,
        redeal: bool = True,
        rule_sets: Sequence[Mapping[str, object]] = ({},),
    ) -> None:
        size, game = whole_number("size", size, 1, limits.BATCH_SIZE), game.for_rules(*rule_sets)
        with within_memory(f"a batch of {size:,} deals: lower its size"):
            rows = np.zeros((size, game.state_size), np.int64)
            self._hold(States(game, rows), seed, true_or_false("redeal", redeal), rule_sets)
            self._deal(np.arange(size))

    def _hold(
        self, states: States, seed: Any, redeal: bool, rule_sets: Sequence[Mapping[str, object]]
    ) -> None:
        """New deals take their options from `rule_sets` in turn."""
        game = self.game = states.game
        self.size, self.rules, self.redeal = len(states), game.rules(rule_sets[0]), redeal
        self.steps, self.controllers = 0, np.zeros((self.size, game.seats), np.int64)
        self._states, self._generators = states.rows, streams(seed, self.size)
        self._blanks = np.array([game.blank_state(rules).row for rules in rule_sets])

    def __getstate__(self) -> dict[str, Any]:
        rows = {name: vars(self)[name] for name in ("_states", "_blanks")}
        return vars(self) | {name: self.game.state_class(rows[name]).values() for name in rows}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.batch(state))
        for name in ("_states", "_blanks"):
            vars(self)[name] = self.game.state_of(vars(self)[name]).row

    @classmethod
    def from_states(cls, states: States, seed: int | None = 0) -> "Batch":
        """A batch that plays copies of these deals to their ends.

        Each waits where it stands, even at a forced move. `seed` is for `play_random`.
        """
        if not isinstance(states, States) or not len(states):
            raise BadInput("a batch needs some States, as determinize and states_of give them")
        game, batch = states.game, cls.__new__(cls)
        rules = game.rules_of(game.state_class(states.rows[0]))
        cls._hold(batch, States(game, states.rows.copy()), seed, False, [rules])
        return batch

    def __len__(self) -> int:
        return self.size

    @property
    def _all(self) -> States:
        return States(self.game, self._states)

    @property
    def states(self) -> Int64Array:
        """A read-only copy of every deal's full state, as opaque rows for `set_states`."""
        return frozen(self._states.copy())

    def states_of(self, deals: npt.ArrayLike | None = None) -> States:
        """A copy of some deals, by default all, with their hands open."""
        return self._all[np.arange(self.size) if deals is None else self._rows(deals)]

    @property
    def over(self) -> BoolArray:
        """Whether each deal has ended. With `redeal`, none ever stays so."""
        return self._all.over

    @property
    def scores(self) -> Int64Array:
        """Deals × seats. They are zeros until a deal is over."""
        return self._all.scores

    def waiting(self, controller: int | None = None) -> Int64Array:
        """The deals that wait for a move, from `controller` if one is given."""
        controllers = np.ascontiguousarray(self.controllers, np.int64)
        if controllers.shape != (self.size, self.game.seats):
            raise BadInput("controllers must be an array by deal and seat")
        deals, anyone = np.empty(self.size, np.int64), controller is None
        asked = PAUSED if anyone else whole_number("controller", controller, -(2**63), 2**63 - 1)
        given = self.game.tables, self._states, controllers
        return deals[: runner.find_waiting(*given, asked, anyone, deals)]

    def pending(self, controller: int | None = None) -> Decisions:
        """The decisions that wait, of one controller or of all."""
        return Decisions.of_states(self._all, self.waiting(controller))

    def seen_by(self, deals: npt.ArrayLike, seats: npt.ArrayLike) -> Decisions:
        """What any seats know, on turn or not."""
        rows, viewers = self._rows(deals), integers("seats", seats, self.game.seats)
        if len(rows) != len(viewers):
            raise BadInput(f"got {len(viewers)} seats for {len(rows)} deals")
        return Decisions.of_states(self._all, rows, viewers)

    def hidden(self, deals: npt.ArrayLike | None = None) -> Int8Array:
        """What the seat on turn cannot see, laid out as `game.hidden_layout`. For critics."""
        return self.states_of(self.waiting() if deals is None else deals).hidden()

    def step(self, moves: npt.ArrayLike, deals: npt.ArrayLike | None = None) -> Finished:
        """Play one move in each of `deals` (by default all that wait), then the forced moves."""
        rows = self.waiting() if deals is None else self._distinct_rows(deals)
        actions = integers("moves", moves, self.game.num_actions, IllegalMove)
        if len(actions) != len(rows):
            raise BadInput(f"got {len(actions)} moves for {len(rows)} deals")
        wrong = runner.first_illegal(self.game.tables, self._states, rows, actions)
        if wrong != NONE:
            cause = self.game.illegal(self._state(rows[wrong]), actions[wrong])
            raise IllegalMove(f"deal {rows[wrong]}: {cause}")
        return self.step_unchecked(actions, rows)

    def step_unchecked(self, moves: Int64Array, deals: Int64Array) -> Finished:
        """`step` without its checks, for search's inner loop.

        Each move must be legal in its deal, as one from `pending` is, or -1, which plays just the
        forced moves. Any other can crash the process.
        """
        rows = np.array(deals, np.int64)
        self.steps += runner.advance(
            self.game.tables, self._states, rows, np.array(moves, np.int64)
        )
        return self._collect(rows)

    def play_out(
        self, choose: Callable[[Decisions], npt.ArrayLike], depth: int | None = None
    ) -> None:
        """Play any forced moves, then `depth` decisions in each deal, or all that there are.

        `choose` gives a legal action id for each of some `Decisions`, as an agent's `choose` does.
        """
        if self.redeal and depth is None:
            raise BadInput("a batch that deals anew never ends: give a depth, or redeal=False")
        depth = None if depth is None else whole_number("depth", depth, 0, limits.STEPS)
        self._settle(np.arange(self.size))
        for _ in itertools.count() if depth is None else range(depth):
            if not len(deals := self.waiting()):
                break
            self.step(choose(Decisions.of_states(self._all, deals)), deals)

    def play_random(self, steps: int) -> int:
        """Play at least `steps` uniformly random moves, each observed, and return how many.

        Without `redeal`, it stops sooner if every deal has ended.
        """
        steps, played = whole_number("steps", steps, 0, limits.STEPS), 0
        seen = np.zeros((self.size, self.game.observation_size), np.int8)
        given = self.game.tables, self._states, self._blanks, self._generators
        while played < steps and (self.redeal or not self.over.all()):
            rounds = -((played - steps) // self.size)
            played += observing.play_random(*given, rounds, self.redeal, seen)
        self.steps += played
        self._settle(np.arange(self.size))
        return played

    def history(self, deal: int) -> tuple[HistoryEntry, ...]:
        """One deal's steps so far, as `(seat, phase, move)`."""
        return self.game.history(self._state(deal))

    def view(self, deal: int, seat: int | None = None) -> View:
        """All that a seat knows of one deal; by default, the seat on turn."""
        state = self._state(deal)
        seat = max(state.turn, 0) if seat is None else seat
        return self.game.view(state, whole_number("seat", seat, 0, self.game.seats - 1))

    def record(self, deal: int) -> dict[str, Any]:
        """The deal so far, in the form of a deal file."""
        return record_of(self.game, self._state(deal))

    def set_deals(
        self, records: Sequence[Mapping[str, Any]], deals: npt.ArrayLike | None = None
    ) -> Finished:
        """Replace deals by given ones: `{"hands": [...]}`, with any other key of a deal file."""
        defaults = {"game": self.game.name, "rules": dict(self.rules)}
        loaded = [state_of(with_defaults(record, defaults)) for record in records]
        if any(game.name != self.game.name for game, _ in loaded):
            raise BadInput(f"this batch plays {self.game.title}, and a deal is of another game")
        for game, state in loaded:
            if game.version > self.game.version:
                self.game.own_rules(game.rules_of(state))
        return self._replace([state.row for _, state in loaded], deals)

    def set_states(self, states: npt.ArrayLike, deals: npt.ArrayLike | None = None) -> Finished:
        """Replace deals by rows of `states`. Each is checked by playing it again."""
        array = np.asarray(states)
        if array.dtype != np.int64 or array.shape[1:] != (self.game.state_size,):
            raise BadInput(f"states must be int64 rows of {self.game.state_size} numbers")
        return self._replace([self._replayed(*each) for each in enumerate(array)], deals)

    def drop_history(
        self, deals: npt.ArrayLike | None = None, keep_played: npt.ArrayLike = False
    ) -> None:
        """Let some deals, by default all, go on as positions: see `States.without_history`."""
        rows = np.arange(self.size) if deals is None else self._distinct_rows(deals)
        self._states[rows] = self._all[rows].without_history(True, keep_played).rows

    def _replayed(self, index: int, row: Int64Array) -> Int64Array:
        game, state = self.game, self.game.state_class(row.copy())
        if 0 <= state.steps <= game.longest_deal and game.is_setup(state):
            game.replay(state, game.moves_of(state))
            if np.array_equal(state.row, row):
                return row
        raise BadInput(f"row {index} is no state of {game.title}")

    def _replace(
        self, states: Sequence[Int64Array] | Int64Array, deals: npt.ArrayLike | None
    ) -> Finished:
        rows = self._distinct_rows(np.arange(len(states)) if deals is None else deals)
        if len(rows) != len(states):
            raise BadInput(f"got {len(states)} deals for {len(rows)} places in the batch")
        if len(rows):
            self._states[rows] = states
        return self._settle(rows)

    def _settle(self, rows: Int64Array) -> Finished:
        return self.step_unchecked(np.full(len(rows), NONE), rows)

    def _collect(self, rows: Int64Array) -> Finished:
        ended = rows[self._all.fields.phase[rows] == OVER]
        finished = Finished(self.game, ended, self._states[ended])
        if self.redeal and len(ended):
            self._deal(ended)
        return finished

    def _deal(self, rows: Int64Array) -> None:
        runner.deal(self.game.tables, self._states, rows, self._blanks, self._generators)
        self.steps += runner.advance(self.game.tables, self._states, rows, np.full(len(rows), NONE))

    def _state(self, deal: int) -> Any:
        return self.game.state_class(self._states[whole_number("deal", deal, 0, self.size - 1)])

    def _rows(self, deals: npt.ArrayLike) -> Int64Array:
        return integers("deals", deals, self.size)

    def _distinct_rows(self, deals: npt.ArrayLike) -> Int64Array:
        rows = self._rows(deals)
        if len(rows) and np.bincount(rows).max() > 1:
            raise BadInput("a deal is named more than once")
        return rows
