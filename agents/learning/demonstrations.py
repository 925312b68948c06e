"""Saved deals as experience: the real choices that some seats made in them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from agents.learning.rollout import Choices, Rollout
from agents.learning.settings import Recipe
from agents.model.values import rewards_of, stakes_of
from agents.player import Player
from envs import Batch, Decisions, Game, States
from envs.kernels import runner
from envs.kernels.arrays import BoolArray, Int8Array, Int64Array
from envs.kernels.state import STEPS

PASSES_TO_FULL_REPETITION = 10
DEALS_AT_ONCE = 32  # each of their choices takes a whole state


@dataclass(frozen=True)
class Demonstrations:
    """Arrays are by deal."""

    states: Int64Array  # a set-up and a log are enough: `choices` plays them to their ends
    seats: BoolArray  # then by seat: whether it is imitated
    open_hands: BoolArray  # whether every hand is known
    passes: float = 0  # how often each deal of their file has been learned from so far

    @property
    def repetition(self) -> float:
        """The share of the regularisation that applies: a large file is seldom seen twice."""
        return min(1, self.passes / PASSES_TO_FULL_REPETITION)

    def choices(self, game: Game) -> Iterator[tuple[Decisions, Int64Array, Int8Array]]:
        """Some deals' decisions at a time, the indices of the moves made, and what was hidden."""
        before = np.empty((DEALS_AT_ONCE * game.longest_deal, game.state_size), np.int64)
        for first in range(0, len(self.states), DEALS_AT_ONCE):
            part = slice(first, first + DEALS_AT_ONCE)
            made = np.empty((len(before), 2), np.int64)
            given = self.states[part], self.seats[part]
            if count := runner.replay_choices(game.tables, *given, before, made):
                batch, (deals, moves) = Batch._of_trusted(game, before[:count]), made[:count].T
                decisions = Decisions(game, batch.pending()._owns, first + deals)
                yield (
                    decisions,
                    np.flatnonzero(decisions.moves == moves[decisions.rows]),
                    batch.hidden(),
                )

    def rollout(self, game: Game, recipe: Recipe, random: np.random.Generator) -> Rollout:
        """No network played these, so its `move_scores` and `values` are zeros."""
        steps, played = [], Demonstrations(self.states.copy(), self.seats.copy(), self.open_hands)
        for decisions, picked, hidden in played.choices(game):
            stakes = stakes_of(game, decisions._owns, recipe.objective)
            scores = np.zeros(len(decisions.moves), np.float32)
            values = np.zeros((len(decisions), game.seats), np.float32)
            steps.append(Choices.made(decisions, picked, hidden, stakes, scores, values))
        ends = States(game, played.states)
        rollout = Rollout.of(
            steps,
            step_rewards=np.zeros((sum(map(len, steps)), game.seats), np.float32),
            ends=ends,
            final_rewards=rewards_of(ends.scores, recipe.objective),
            open_hands=self.open_hands,
            frames=int(self.states[:, STEPS].sum()),
        )
        noise = recipe.imitation.noise * self.repetition  # or the trunk learns the deals by heart
        seen = rollout.observations
        swapped = random.integers(256, size=seen.shape, dtype=np.uint8) < round(255 * noise)
        seen += swapped * (random.permutation(seen) - seen)
        return rollout

    def accuracy(self, player: Player, game: Game) -> float:
        """The share of the choices in which `player` makes the same move."""
        same = [player.choose(asked) == asked.moves[made] for asked, made, _ in self.choices(game)]
        return float(np.concatenate(same).mean())
