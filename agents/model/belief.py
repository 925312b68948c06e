"""Belief about the hidden hands: the odds from counting cards, corrected by what the network reads.

The network has only to learn what behaviour adds, and an impossible count stays impossible.
"""

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from envs import Game
from envs.core.decisions import frozen
from envs.kernels import worlds
from envs.kernels.arrays import Float32Array, Float64Array, Int8Array, Int64Array
from envs.kernels.cards import count_of


def counted_odds(game: Game, owns: Int64Array) -> Float32Array:
    """By decision, count, other seat and letter. The own copies need no log."""
    odds = np.empty((len(owns), worlds.COUNTS, game.seats - 1, game.tables.slots), np.float32)
    worlds.count_odds(game.tables, frozen(owns), odds)
    return odds


def log_beliefs(game: Game, belief_logits: Tensor, owns: Int64Array) -> Tensor:
    return (
        belief_logits + torch.from_numpy(counted_odds(game, owns)).to(belief_logits.device)
    ).log_softmax(1)


def true_counts(game: Game, hidden: Int8Array) -> Int64Array:
    """By decision, other seat and letter, from the hidden features."""
    flags = hidden[:, game.hidden_layout["other_hands"]].reshape(len(hidden), game.seats - 1, -1)
    copies = np.array([count_of(game.tables.deck, slot) for slot in range(game.tables.slots)])
    return np.add.reduceat(flags, np.cumsum(copies) - copies, 2, np.int64)


def belief_loss(game: Game, belief_logits: Tensor, owns: Int64Array, hidden: Int8Array) -> Tensor:
    """For each decision: the cross-entropy of each seat's count of each letter, averaged."""
    counts = torch.from_numpy(true_counts(game, hidden)).to(belief_logits.device)
    return -log_beliefs(game, belief_logits, owns).gather(1, counts[:, None]).mean((1, 2, 3))


def with_total(log_probs: Float64Array, totals: Int64Array) -> Float64Array:
    """Probabilities by decision, count and seat, under which the counts add up to `totals`.

    The head judges each seat alone. This is the nearest belief that fits the cards.
    """
    counts = np.arange(log_probs.shape[1])[:, None]
    shift, step = np.zeros((len(totals), 1, 1)), 32.0
    for _ in range(48):  # bisection: the expected total rises with the shift
        probs = softmax(log_probs + shift * counts, 1)
        shift += step * np.sign(totals - (probs * counts).sum((1, 2)))[:, None, None]
        step /= 2
    return np.asarray(probs)
