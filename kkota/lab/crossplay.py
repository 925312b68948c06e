"""Two agents as partners against a fixed opponent, on one chunk of deals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.outside import Misplay
from agents.player import Array, Moves
from envs import Batch, Decisions
from envs.batch import PAUSED
from kkota.arena.duplicate import Conditions, failure_of, play_out
from kkota.arena.entrants import Entrant
from kkota.arena.jobs import Task
from kkota.lab import beliefs, cooperation

OPPONENT = 2  # its controller; the partners are 0 and 1


@dataclass(frozen=True)
class CrossPlay:
    conditions: Conditions
    entrants: Sequence[Entrant]  # the opponent is the last
    believers: Sequence[bool]

    def play(self, task: Task) -> dict[str, Array]:
        """The pair takes each side that has two seats or more, in both orders.

        Arrays are by deal. Those of one partner end in its number.
        """
        game, deals = self.conditions.game, task.deals
        players = [self.entrants[index].player for index in task.entrants]
        sides = game.sides(self.conditions.deal(task.chunk, deals).states)
        sums = [
            {
                "done": np.zeros((deals, *cooperation.SHAPE), np.int16),
                "chances": np.zeros((deals, *cooperation.SHAPE), np.int16),
                **beliefs.blank_sums(game, deals),
            }
            for _ in range(OPPONENT)
        ]

        def watch(batch: Batch, controller: int, decisions: Decisions, moves: Moves) -> None:
            if controller == OPPONENT:
                return
            own = sums[controller]
            cooperation.count(batch, decisions, moves, own["done"], own["chances"])
            if self.believers[task.entrants[controller]]:
                try:
                    beliefs.count(batch, players[controller], decisions, own)
                except Misplay as error:
                    raise failure_of(batch, controller, error) from error

        # An agent and its own copy have only one order.
        orders = (0,) if task.entrants[0] == task.entrants[1] else (0, 1)
        scores, games = np.zeros(deals), np.zeros(deals)
        for number, team in enumerate((sides, ~sides)):
            playable = team.sum(1) >= 2
            for order in orders if playable.any() else ():
                batch = self.conditions.deal(task.chunk, deals)
                team_controllers = (team.cumsum(1) + order + 1) % 2
                batch.controllers[:] = np.where(team, team_controllers, OPPONENT)
                batch.controllers[~playable] = PAUSED
                play_out(batch, players, self.conditions.seeds(task.chunk, number, order), watch)
                scores += (batch.scores * team).sum(1)
                games += playable
        return {
            "points": scores / games,
            "team_of_two": (sides.sum(1) == 2) | ((~sides).sum(1) == 2),
            **{f"{name}{n}": array for n, own in enumerate(sums) for name, array in own.items()},
        }
