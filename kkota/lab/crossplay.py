"""Two agents as partners against a fixed opponent, on one chunk of deals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.outside.checking import Misplay
from agents.player import Player
from envs import Batch, Decisions
from envs.batch import PAUSED
from envs.kernels.arrays import BoolArray, Float32Array, Float64Array, Int16Array, Int64Array
from kkota.arena.duplicate import Conditions, failure_of, play_out
from kkota.arena.jobs import Task
from kkota.lab import beliefs, cooperation

PARTNERS = 2  # the first controllers
OPPONENT = 2


@dataclass(frozen=True)
class PairChunk:
    """A pair's chunk of deals. Arrays are by deal; the measures, by partner and then deal."""

    points: Float64Array
    typical: Float64Array  # one number: the root mean square of the team's total in a game
    team_of_two: BoolArray
    done: Int16Array
    chances: Int16Array
    belief_scores: Float32Array
    belief_counts: Float32Array
    calibration: Float32Array


def play_pair(
    conditions: Conditions, players: Sequence[Player], believers: Sequence[bool], task: Task
) -> PairChunk:
    """The pair takes each side that has two seats or more, in both orders."""
    game, deals = conditions.game, task.deals
    sides = game.sides(conditions.deal(task.chunk, deals).states)
    done, chances = np.zeros((2, PARTNERS, deals, *cooperation.SHAPE), np.int16)
    sums = [beliefs.Sums.blank(game, deals) for _ in range(PARTNERS)]

    def watch(batch: Batch, controller: int, decisions: Decisions, moves: Int64Array) -> None:
        if controller == OPPONENT:
            return
        cooperation.count(batch, decisions, moves, done[controller], chances[controller])
        if believers[controller]:
            try:
                beliefs.count(batch, players[controller], decisions, sums[controller])
            except Misplay as error:
                raise failure_of(batch, controller, error) from error

    # An agent and its own copy have only one order.
    orders = (0,) if task.entrants[0] == task.entrants[1] else (0, 1)
    scores, squares, games = np.zeros((3, deals))
    for number, team in enumerate((sides, ~sides)):
        playable = team.sum(1) >= 2
        for order in orders if playable.any() else ():
            batch = conditions.deal(task.chunk, deals)
            team_controllers = (team.cumsum(1) + order + 1) % 2
            batch.controllers[:] = np.where(team, team_controllers, OPPONENT)
            batch.controllers[~playable] = PAUSED
            play_out(batch, players, conditions.seeds(task.chunk, number, order), watch)
            scores += (batch.scores * team).sum(1)
            squares += (batch.scores * team).sum(1) ** 2
            games += playable
    return PairChunk(
        points=scores / games,
        typical=np.sqrt(squares.sum() / games.sum()),
        team_of_two=(sides.sum(1) == 2) | ((~sides).sum(1) == 2),
        done=done,
        chances=chances,
        belief_scores=np.stack([own.scores for own in sums]),
        belief_counts=np.stack([own.counts for own in sums]),
        calibration=np.stack([own.calibration for own in sums]),
    )
