"""What a teacher says at each decision. Any agent can teach its moves, and a network much more."""

from dataclasses import dataclass

import numpy as np

from agents.learning.settings import called
from agents.network.agent import RULED_OUT, NetworkAgent
from agents.outside.checking import choice_of
from agents.player import Player
from envs import Decisions, States
from envs.native.arrays import Float32Array


@dataclass(frozen=True)
class Lesson:
    """The values are NaN where the teacher has none in the run's unit."""

    move_scores: Float32Array
    values: Float32Array  # as in `Choices`
    own_values: Float32Array  # as in `Choices`


@dataclass(frozen=True)
class Teacher:
    name: str
    player: Player
    objective: str

    def lesson(self, decisions: Decisions, states: States) -> Lesson:
        player, seats = self.player, states.game.seats
        values, own = (np.full((len(states), n), np.nan, np.float32) for n in (seats, seats + 1))
        if not isinstance(player, NetworkAgent):
            moves = choice_of(called("distil", self.name), player, decisions)
            others = decisions.moves != moves[decisions.rows]
            return Lesson(np.float32(RULED_OUT) * others, values, own)
        logits, own_values = player.logits_and_own_values(decisions)
        if player.objective == self.objective and not player.shaped:
            values, own = player.critic_values(states), own if own_values is None else own_values
        return Lesson(logits / np.float32(player.temperature or 1), values, own)
