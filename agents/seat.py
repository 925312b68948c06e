"""One seat as a Gymnasium environment, for single-agent trainers."""

import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from agents.naming.loading import seat_opponents
from agents.outside.checking import choice_of
from agents.outside.seeding import seeded_for
from agents.scripted.rule import RuleAgent
from envs import BadInput, CardEnv, Decisions, IllegalMove, States, View
from envs.adapters.aec import RENDER_MODES, reset_options
from envs.adapters.compact import compact_actions
from envs.checks.errors import as_scalar, true_or_false, whole_number
from envs.core.game import FIRST_ROW
from envs.engine import runner
from envs.engine.state import NONE, OVER, PASS
from envs.native.arrays import Int8Array

NO_MOVE = np.array([NONE])


class SeatEnv(gymnasium.Env[Int8Array, Any]):
    """The learner has one seat, and named agents have the others."""

    _global_seeds = np.random.SeedSequence(0)  # each reset with a seed makes its own
    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        opponents: Any = "rule",
        seat: int | None = None,
        strict: bool = True,
        actions: str = "full",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._table = CardEnv(game, "ansi" if render_mode == "human" else render_mode, **options)
        self.game, self.render_mode = self._table.game, render_mode
        self.strict = true_or_false("strict", strict)
        others = self.game.seats - 1
        several = isinstance(opponents, Sequence) and not isinstance(opponents, str)
        sources = opponents if several else [opponents]
        # A trainer makes dozens of these, so a class gets no process of its own.
        self._opponents = seat_opponents(sources, self.game, self._table.rules, lambda *_: False)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, others)
        self.seat = self._fixed_seat or 0
        self._compact = compact_actions(self.game, actions)
        self.observation_layout = self.game.observation_layout
        if self._compact:
            self.observation_layout += self._compact.layout
        self.observation_space = gymnasium.spaces.Box(
            0, self.observation_layout.high, dtype=np.int8
        )
        action_count = self._compact.size if self._compact else self.game.num_actions
        self.action_space = gymnasium.spaces.Discrete(action_count)
        self._all_rule = all(type(player) is RuleAgent for player in self._opponents)
        self._warned = False
        self._mask = self._full_mask = np.zeros(action_count, np.int8)
        self._opponents_seeded = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Int8Array, dict[str, Any]]:
        super().reset(seed=seed)
        options = reset_options(options)
        seat = options.pop("seat", self._fixed_seat)
        if seat is not None:
            seat = whole_number("seat", seat, 0, self.game.seats - 1)
        if self._fixed_seat not in (None, seat):
            raise BadInput(f"this environment plays seat {self._fixed_seat}, not seat {seat}")
        if seed is not None or not self._opponents_seeded:
            table_seed = int(self.np_random.integers(2**62))
            self._table.reset(seed=table_seed)
            self._global_seeds = np.random.SeedSequence(table_seed)
            for player in self._opponents:
                player.reseed(int(self.np_random.integers(2**62)))
            self._opponents_seeded = True
        while True:  # now and then a deal ends before the learner has had a choice
            self._table.reset(options=options)
            seats = np.flatnonzero(self._table.deal_state().cards_left)
            self.seat = int(seats[self.np_random.integers(len(seats))]) if seat is None else seat
            if self._compact:
                self._compact.clear()
            if self._play_until_choice():
                return self._observe(), self._info()
            if "hands" in options or "start_from" in options:
                raise BadInput(
                    f"with these hands, the deal ends before seat {self.seat} has a choice"
                )

    def step(self, action: Any) -> tuple[Int8Array, float, bool, bool, dict[str, Any]]:
        state, illegal = self._table.deal_state(), False
        if state.phase == OVER:
            raise RuntimeError("the deal is over: call reset()")
        try:
            self._act(action)
        except IllegalMove as error:
            if type(number := as_scalar(action)) is not int or not 0 <= number < len(self._mask):
                raise
            if self.strict:
                raise IllegalMove(
                    f"{error}. Choose from action_masks(), or pass strict=False to have a random"
                    " legal move played instead"
                ) from None
            if not self._warned:
                self._warned = True
                warnings.warn(
                    f"{error}. A random legal move is played instead, now and from here on.",
                    stacklevel=2,
                )
            illegal = True
            self._act(self.np_random.choice(np.flatnonzero(self.action_masks())))
        over = not self._play_until_choice()
        reward = float(state.score[self.seat])
        return self._observe(), reward, over, False, self._info() | {"illegal": illegal}

    def action_masks(self) -> np.ndarray[Any, np.dtype[np.bool_]]:
        return self._mask.astype(bool)

    def action_id(self, move: str) -> int:
        return self.game.action_id(move)

    def action_name(self, action: int) -> str:
        return self.game.action_name(action)

    def view(self) -> View:
        return self.game.view(self._table.deal_state(), self.seat)

    def render(self) -> Any:
        picture = self._table.render()
        if self.render_mode != "human":
            return picture
        print(picture, end="\n\n")
        return None

    def close(self) -> None:
        for player in self._opponents:
            player.close()

    def _info(self) -> dict[str, Any]:
        return {"seat": self.seat, "action_mask": self._mask.copy()}

    def _act(self, action: Any) -> None:
        state = self._table.deal_state()
        if self._compact is None or isinstance(action, str):
            self.game.play(state, self.game.to_action(action))
            if self._compact:
                self._compact.clear()
            return
        full_mask = self._full_mask
        move = self._compact.choose(action, full_mask)
        while move is None and len(left := self._compact.mask(full_mask).nonzero()[0]) == 1:
            move = self._compact.choose(left[0], full_mask)
        if move is not None:
            self.game.play(state, move)

    def _play_until_choice(self) -> bool:
        """False if the deal ends first."""
        game, state = self.game, self._table.deal_state()
        if self._all_rule:
            RuleAgent.play_until_choice(game, state, self.seat)
            return state.phase != OVER
        while True:
            runner.advance(game.tables, state.row[None], FIRST_ROW, NO_MOVE)
            if (turn := state.turn) in (self.seat, NONE):
                return turn == self.seat
            decision = Decisions.of_states(States(game, state.row[None]))
            player = self._opponents[(turn - self.seat) % game.seats - 1]
            with seeded_for(player, self._global_seeds):
                move = choice_of(f"the agent in seat {turn}", player, decision)[0]
            game.play(state, int(move))

    def _observe(self) -> Int8Array:
        if self.render_mode == "human":
            self.render()
        _, observation, self._full_mask = self.game.look(self._table.deal_state(), self.seat)
        self._mask = self._compact.mask(self._full_mask) if self._compact else self._full_mask
        self._mask[PASS] |= not self._mask.any()  # a vector environment asks once more at the end
        if self._compact:
            return np.concatenate([observation, self._compact.features(True)])
        return observation
