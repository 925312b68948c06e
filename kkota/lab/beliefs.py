"""Finding the partner: an agent's `belief` against the truth, beside exact card counting."""

from typing import Any

import numpy as np

from agents.outside import Misplay, OutsideAgent
from agents.player import Array, Player
from agents.user_classes import describe_exception
from envs import Batch, Decisions, Game
from envs.cards import total
from envs.errors import brief
from envs.state import LEFT

CARDS_A_STAGE = 6
BINS = 10
SCORES = ("accuracy", "brier", "log_loss")
SOURCES = ("agent", "counting")
CERTAINTY_CAP = 1e-6  # bounds the log loss of an agent that is sure and wrong


def stage_count(game: Game) -> int:
    return -(-total(game.tables.deck) // CARDS_A_STAGE)


def has_belief(player: Player, game: Game) -> bool:
    agent = player.instance(0) if isinstance(player, OutsideAgent) else player
    return game.side_slot is not None and callable(getattr(agent, "belief", None))


def _ask(player: Any, decisions: Decisions) -> Array:
    if hasattr(player, "beliefs"):
        return np.asarray(player.beliefs(decisions))
    seats, answers = decisions.game.seats, []
    for view, deal in zip(decisions.views(), decisions.deals.tolist(), strict=True):
        agent = player.instance(view.seat) if isinstance(player, OutsideAgent) else player
        try:
            answer = agent.belief(view)
            chances = np.array([answer[seat] for seat in range(len(answer))], float)
        except Exception as error:
            raise Misplay(f"failed in belief: {describe_exception(error)}", deal) from error
        if chances.shape != (seats,) or not ((chances >= -1e-6) & (chances <= 1 + 1e-6)).all():
            raise Misplay(f"gave the belief {brief(answer)}, not {seats} probabilities", deal)
        answers.append(chances.clip(0, 1))
    return np.array(answers)


def _scores(chances: Array, truth: Array) -> Array:
    on_truth = np.where(truth, chances, 1 - chances)
    right = (np.sign(np.round(on_truth - 0.5, 9)) + 1) / 2
    return np.stack([right, (1 - on_truth) ** 2, -np.log(np.maximum(on_truth, CERTAINTY_CAP))], -1)


def blank_sums(game: Game, deals: int) -> dict[str, Array]:
    stages = stage_count(game)
    return {
        "belief_scores": np.zeros((deals, stages, len(SOURCES), len(SCORES)), np.float32),
        "belief_counts": np.zeros((deals, stages), np.float32),
        "calibration": np.zeros((deals, len(SOURCES), BINS, 3), np.float32),  # said, true, count
    }


def count(batch: Batch, player: Player, decisions: Decisions, sums: dict[str, Array]) -> None:
    """Score the belief about each other seat whose side the cards have not yet settled."""
    game, owns = batch.game, decisions.own_copies
    counted = game.count_sides(owns)
    rows, seats = np.nonzero((counted > 0) & (counted < 1))
    if not len(rows):
        return
    chances = np.stack([_ask(player, decisions)[rows, seats], counted[rows, seats]], 1)
    deals = decisions.deals[rows]
    truth = game.sides(batch.states[deals])[np.arange(len(rows)), seats, None]
    played = total(game.tables.deck) - owns[rows, LEFT : LEFT + game.seats].sum(1)
    cell = deals, played // CARDS_A_STAGE
    np.add.at(sums["belief_scores"], cell, _scores(chances, truth))
    np.add.at(sums["belief_counts"], cell, 1)
    bins = np.minimum((chances * BINS).astype(int), BINS - 1)
    parts = np.stack(np.broadcast_arrays(chances, truth, 1.0), -1)
    np.add.at(sums["calibration"], (deals[:, None], np.arange(len(SOURCES)), bins), parts)
