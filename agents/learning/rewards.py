"""A user's reward: points for choices, on top of the final score."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from agents.network.part import Part
from envs import Batch, Decisions, States
from envs.checks.errors import brief
from envs.engine.state import NONE
from envs.native.arrays import Float32Array, Int64Array, frozen

LEARNER = 0  # its controller; the pool's players follow, partners first


@dataclass(frozen=True)
class Step:
    """What a reward is given: the choices just made, one in each of some deals.

    Attributes:
        decisions: What the seats knew.
        moves: The action ids that they chose.
        before: The deals before the moves, with all hands open.
        after: The same, once the forced moves that followed were played too.
        members: By decision and seat: the index in the pool of who sits there, or -1 for the
            learner.
    """

    decisions: Decisions
    moves: Int64Array
    before: States
    after: States
    members: Int64Array


class Shaping:
    """Gives each choice's reward to the learner's latest decision in its deal, the pool's too."""

    def __init__(self, reward: Part | None, batch: Batch, members: Int64Array) -> None:
        self.reward, self.batch, self.members = reward, batch, members
        self._latest, self._decisions = np.full(batch.size, NONE), 0
        self._earned: list[tuple[Int64Array, Float32Array]] = []

    def step(self, controller: int, decisions: Decisions, moves: Int64Array) -> None:
        """Play checked moves."""
        batch, deals = self.batch, self.batch.waiting(controller)
        before = batch.states_of(deals) if self.reward else None
        batch.step_unchecked(moves, deals)
        if controller == LEARNER:
            self._latest[deals] = self._decisions + np.arange(len(deals))
            self._decisions += len(deals)
        if self.reward and before is not None:
            after, members = batch.states_of(deals), self.members[deals]
            answer = self.reward(Step(decisions, frozen(moves.copy()), before, after, members))
            shape = len(deals), batch.game.seats
            self._earned.append((self._latest[deals], _checked(self.reward, answer, shape)))

    def rewards(self) -> Float32Array:
        """By the learner's decision, and seat."""
        rewards = np.zeros((self._decisions, self.batch.game.seats), np.float32)
        for rows, earned in self._earned:
            rewards[rows[rows != NONE]] += earned[rows != NONE]
        return rewards


def _checked(reward: Part, answer: Any, shape: tuple[int, int]) -> Float32Array:
    try:
        numbers = torch.from_numpy(np.asarray(answer).astype(np.float32, casting="same_kind"))
    except (TypeError, ValueError, RuntimeError):
        raise reward.failure(f"gave {brief(answer)}, not an array of numbers") from None
    return reward.checked("rewards", numbers, shape, "decisions by seats").numpy()
