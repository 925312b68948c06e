"""Two agents as partners against a fixed opponent, on one chunk of deals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.outside.ledger import answering_for
from agents.outside.seeding import seeded_globals
from agents.player import Player
from envs import Batch, Decisions
from envs.batch import PAUSED
from envs.native.arrays import BoolArray, Float32Array, Float64Array, Int16Array, Int64Array
from kkota.arena.duplicate import Conditions, play_out, turn_of
from kkota.arena.job import Task
from kkota.arena.replaying import Sample
from kkota.lab import beliefs, cooperation, signals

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
    preferences: Int16Array
    unanswered: BoolArray  # by partner: whether it failed on an edited position
    belief_scores: Float32Array
    belief_counts: Float32Array
    calibration: Float32Array
    told: Int16Array  # of an agent with its own copy, if signals are studied
    heard: Int16Array


def play_pair(
    conditions: Conditions,
    players: Sequence[Player],
    task: Task,
    believers: Sequence[bool] | None,
    with_signals: bool,
    sample: Sample,
) -> PairChunk:
    """The pair takes each side that has two seats or more, in both orders.

    Without `believers`, only its score as a team of two is wanted.
    """
    game, span, deals = conditions.game, task.span, task.span.deals
    sides = game.sides(conditions.deal(span).states)
    counts = [cooperation.Counts(game, deals) for _ in range(PARTNERS)]
    sums = [beliefs.Sums.blank(game, deals) for _ in range(PARTNERS)]

    def watch(batch: Batch, controller: int, decisions: Decisions, moves: Int64Array) -> None:
        if controller == OPPONENT or believers is None:
            return
        counts[controller].add(batch, decisions, moves)
        if believers[controller]:
            with turn_of(batch, controller):
                beliefs.count(batch, players[controller], decisions, sums[controller])

    # An agent and its own copy have only one order.
    orders = (0,) if task.entrants[0] == task.entrants[1] else (0, 1)
    (scores, squares, games), batches = np.zeros((3, deals)), []
    for number, team in enumerate((sides, ~sides)):
        playable = team.sum(1) == 2 if believers is None else team.sum(1) >= 2
        for order in orders if playable.any() else ():
            batch = conditions.deal(span)
            team_controllers = (team.cumsum(1) + order + 1) % 2
            batch.controllers[:] = np.where(team, team_controllers, OPPONENT)
            batch.controllers[~playable] = PAUSED
            play_out(batch, players, conditions.seeds(span, number, order), watch)
            with seeded_globals(conditions.seeds(span, number, order)):
                for controller, own in enumerate(counts):
                    with answering_for(controller):
                        own.ask_again(players[controller])
            scores += (batch.scores * team).sum(1)
            squares += (batch.scores * team).sum(1) ** 2
            games += playable
            batches.append(batch)
    sample.take(batches)
    told, heard = signals.study(conditions, players[0], span) if with_signals else signals.blank(0)
    return PairChunk(
        points=scores / np.maximum(games, 1),
        typical=np.sqrt(squares.sum() / max(1, games.sum())),
        team_of_two=(sides.sum(1) == 2) | ((~sides).sum(1) == 2),
        done=np.stack([own.done for own in counts]),
        chances=np.stack([own.chances for own in counts]),
        preferences=np.stack([own.preferences for own in counts]),
        unanswered=np.array([own.unanswered for own in counts]),
        told=told,
        heard=heard,
        belief_scores=np.stack([own.scores for own in sums]),
        belief_counts=np.stack([own.counts for own in sums]),
        calibration=np.stack([own.calibration for own in sums]),
    )
