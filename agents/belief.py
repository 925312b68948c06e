"""Belief about the hidden hands: the odds from counting cards, tilted by what the network reads.

The network has only to learn what behaviour adds, and an impossible count stays impossible.
"""

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from envs import Game, worlds
from envs.cards import count_of
from envs.decisions import frozen
from envs.jit import Ints


def counted_odds(game: Game, owns: Ints) -> npt.NDArray[np.float32]:
    """By decision, count, other seat and letter. The own copies need no log."""
    odds = np.empty((len(owns), worlds.COUNTS, game.seats - 1, game.tables.slots), np.float32)
    worlds.count_odds(game.tables, frozen(owns), odds)
    return odds


def log_beliefs(game: Game, tilts: Tensor, owns: Ints) -> Tensor:
    return (tilts + torch.from_numpy(counted_odds(game, owns)).to(tilts.device)).log_softmax(1)


def true_counts(game: Game, hidden: npt.NDArray[np.int8]) -> Ints:
    """By decision, other seat and letter, from the hidden features."""
    flags = hidden[:, game.hidden_layout["other_hands"]].reshape(len(hidden), game.seats - 1, -1)
    copies = np.array([count_of(game.tables.deck, slot) for slot in range(game.tables.slots)])
    return np.add.reduceat(flags, np.cumsum(copies) - copies, 2, np.int64)


def belief_loss(game: Game, tilts: Tensor, owns: Ints, hidden: npt.NDArray[np.int8]) -> Tensor:
    """For each decision: the cross-entropy of each seat's count of each letter, averaged."""
    counts = torch.from_numpy(true_counts(game, hidden)).to(tilts.device)
    return -log_beliefs(game, tilts, owns).gather(1, counts[:, None]).mean((1, 2, 3))
