"""The other agents of a run, which are named when they fail: a pool's members, and a teacher."""

from dataclasses import dataclass

import numpy as np

from agents.learning.settings import called
from agents.network.agent import RULED_OUT, NetworkAgent
from agents.outside.checking import choice_of, named
from agents.player import Player
from envs import Decisions, States
from envs.native.arrays import Float32Array, Int64Array


@dataclass(frozen=True)
class Member:
    name: str
    player: Player
    key = "pool"

    @property
    def _called(self) -> str:
        return called(self.key, self.name)

    def sit_down(self, seed: np.random.SeedSequence, tables: int | None) -> None:
        """At so many tables, if the deals are in series."""
        self.player.reseed(seed)
        if tables:
            with named(self._called):
                self.player.start_tables(tables)

    def choose(self, decisions: Decisions) -> Int64Array:
        return choice_of(self._called, self.player, decisions)

    def end_deals(self, finished: Decisions) -> None:
        with named(self._called):
            self.player.end_deals(finished)


@dataclass(frozen=True)
class Lesson:
    """These are as in `Choices`. The values are NaN if the teacher has none in the run's unit."""

    move_scores: Float32Array
    values: Float32Array
    own_values: Float32Array


class Teacher(Member):
    """Any agent can teach its moves. A network also teaches its policy and its values."""

    key = "distil"

    def lesson(self, decisions: Decisions, states: States, objective: str) -> Lesson:
        player, seats = self.player, states.game.seats
        values, own = (np.full((len(states), n), np.nan, np.float32) for n in (seats, seats + 1))
        if not isinstance(player, NetworkAgent):
            others = decisions.moves != self.choose(decisions)[decisions.rows]
            return Lesson(np.float32(RULED_OUT) * others, values, own)
        logits, own_values = player.logits_and_own_values(decisions)
        if player.objective == objective and not player.shaped:
            values, own = player.critic_values(states), own if own_values is None else own_values
        return Lesson(logits / np.float32(player.temperature or 1), values, own)
