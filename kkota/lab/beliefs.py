"""Finding the partner: an agent's `belief` against the truth, beside exact card counting."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.outside.adapter import agent_at
from agents.outside.checking import Misplay
from agents.outside.child import ChildAgent
from agents.player import Player, latest_defined
from envs import Batch, Decisions, Game
from envs.checks.errors import brief
from envs.checks.tracebacks import describe_exception
from envs.engine.cards import total
from envs.native.arrays import BoolArray, Float32Array, Float64Array

CARDS_A_STAGE = 6
BINS = 10
SCORES = {"accuracy": 1.0, "brier": 1.0, "log_loss": np.inf}  # with the most that each can be
SOURCES = ("agent", "counting")
CERTAINTY_CAP = 1e-6  # bounds the log loss of an agent that is sure and wrong


def stage_count(game: Game) -> int:
    return -(-total(game.tables.deck) // CARDS_A_STAGE)


def has_belief(player: Player, game: Game) -> bool:
    return game.side_letter is not None and callable(getattr(agent_at(player, 0), "belief", None))


def _ask(player: Any, decisions: Decisions) -> Float64Array:
    whole = player.instance(0) if isinstance(player, ChildAgent) else player
    if latest_defined(whole, "beliefs", "belief") == "beliefs":
        return np.asarray(whole.beliefs(decisions))
    seats, answers = decisions.game.seats, []
    for view, deal in zip(decisions.views(), decisions.deals.tolist(), strict=True):
        try:
            answer = agent_at(player, view.seat).belief(view)
            probs = np.array([answer[seat] for seat in range(len(answer))], float)
        except Exception as error:
            raise Misplay(f"failed in belief: {describe_exception(error)}", deal) from error
        if probs.shape != (seats,) or not ((probs >= -1e-6) & (probs <= 1 + 1e-6)).all():
            raise Misplay(f"gave the belief {brief(answer)}, not {seats} probabilities", deal)
        answers.append(probs.clip(0, 1))
    return np.array(answers)


def _scores(probs: Float64Array, truth: BoolArray) -> Float64Array:
    on_truth = np.where(truth, probs, 1 - probs)
    right = (np.sign(np.round(on_truth - 0.5, 9)) + 1) / 2
    return np.stack([right, (1 - on_truth) ** 2, -np.log(np.maximum(on_truth, CERTAINTY_CAP))], -1)


@dataclass(frozen=True)
class Sums:
    """One agent's judgements, by deal."""

    scores: Float32Array  # then by stage, source and score
    counts: Float32Array  # then by stage
    calibration: Float32Array  # then by source and bin: what was said, what was true, how often

    @classmethod
    def blank(cls, game: Game, deals: int) -> "Sums":
        stages = stage_count(game)
        shapes = (stages, len(SOURCES), len(SCORES)), (stages,), (len(SOURCES), BINS, 3)
        return cls(*(np.zeros((deals, *shape), np.float32) for shape in shapes))


def count(batch: Batch, player: Player, decisions: Decisions, sums: Sums) -> None:
    """Score the belief about each other seat whose side the cards have not yet settled."""
    game = batch.game
    counted = game.count_sides(decisions.information_states)
    rows, seats = np.nonzero((counted > 0) & (counted < 1))
    if not len(rows):
        return
    probs = np.stack([_ask(player, decisions)[rows, seats], counted[rows, seats]], 1)
    deals = decisions.deals[rows]
    states = batch.states_of(deals)
    truth = states.sides[np.arange(len(rows)), seats, None]
    played = total(game.tables.deck) - states.cards_left.sum(1)
    cell = deals, played // CARDS_A_STAGE
    np.add.at(sums.scores, cell, _scores(probs, truth))
    np.add.at(sums.counts, cell, 1)
    bins = np.minimum((probs * BINS).astype(int), BINS - 1)
    parts = np.stack(np.broadcast_arrays(probs, truth, 1.0), -1)
    np.add.at(sums.calibration, (deals[:, None], np.arange(len(SOURCES)), bins), parts)
