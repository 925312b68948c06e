"""Saved deals as experience: the real choices that some seats made in them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from agents.learning.rollout import Choices, Rollout
from agents.learning.seating import NO_MEMBER
from agents.learning.settings import Recipe
from agents.network.values import rewards_of
from agents.player import Player
from envs import Decisions, Game, States
from envs.native.arrays import BoolArray, Int64Array

PASSES_TO_FULL_REPETITION = 10
DEALS_AT_ONCE = 32  # each of their choices takes a whole state


@dataclass(frozen=True)
class Demonstrations:
    """Arrays are by deal."""

    states: Int64Array  # after their last moves
    seats: BoolArray  # then by seat: whether it is imitated
    hands_known: BoolArray  # whether all are
    passes: float = 0  # how often each deal of their file has been learned from so far

    @property
    def repetition(self) -> float:
        """The share of the regularisation that applies: a large file is seldom seen twice."""
        return min(1, self.passes / PASSES_TO_FULL_REPETITION)

    def choices(self, game: Game) -> Iterator[tuple[Decisions, States, Int64Array]]:
        """Some deals' decisions at a time, their full states, and the indices of the moves made."""
        for first in range(0, len(self.states), DEALS_AT_ONCE):
            part = slice(first, first + DEALS_AT_ONCE)
            before, deals, moves = States(game, self.states[part]).choices(self.seats[part])
            if len(before):
                infos = Decisions.of_states(before).information_states
                decisions = Decisions(game, infos, first + deals)
                yield decisions, before, np.flatnonzero(decisions.moves == moves[decisions.rows])

    def rollout(self, game: Game, recipe: Recipe, random: np.random.Generator) -> Rollout:
        """No network played these, so its `move_scores` and `values` are zeros."""
        steps = [
            Choices.made(
                decisions,
                before,
                picked,
                recipe.objective,
                deals=decisions.deals,
                move_scores=np.zeros(len(decisions.moves), np.float32),
                values=np.zeros((len(decisions), game.seats), np.float32),
            )
            for decisions, before, picked in self.choices(game)
        ]
        ends = States(game, self.states)
        rollout = Rollout.of(
            steps,
            step_rewards=np.zeros((sum(map(len, steps)), game.seats), np.float32),
            ends=ends,
            final_rewards=rewards_of(ends.scores, recipe.objective),
            hands_known=self.hands_known,
            members=np.full(self.seats.shape, NO_MEMBER),
            frames=int(ends.fields.steps.sum()),
        )
        noise = recipe.imitation.noise * self.repetition  # or the trunk learns the deals by heart
        seen = rollout.observations
        swapped = random.integers(256, size=seen.shape, dtype=np.uint8) < round(255 * noise)
        seen += swapped * (random.permutation(seen) - seen)
        return rollout

    def accuracy(self, player: Player, game: Game) -> float:
        """The share of the choices in which `player` makes the same move."""
        same = [player.choose(asked) == asked.moves[made] for asked, _, made in self.choices(game)]
        return float(np.concatenate(same).mean())
