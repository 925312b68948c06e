"""Belief about the hidden hands: the odds from counting cards, corrected by what the network reads.

The network has only to learn what behaviour adds, and an impossible count stays impossible.
"""

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from agents.player import rotated
from envs import Game, States
from envs.engine.cards import LARGEST_DECK, count_of, counts, total
from envs.engine.hooks import Tables
from envs.engine.sampling import COUNTS, loose_cards
from envs.native.arrays import Float32Array, Float64Array, Int64Array
from envs.native.compiler import inner, kernel
from envs.native.records import named

IMPOSSIBLE = -1e4  # a log of odds
LOG_FACTORIALS = np.concatenate([[0], np.cumsum(np.log(np.arange(1, LARGEST_DECK + 1)))])


@inner
def log_choose(count: int, picked: int) -> float:
    if not 0 <= picked <= count:
        return IMPOSSIBLE
    return LOG_FACTORIALS[count] - LOG_FACTORIALS[picked] - LOG_FACTORIALS[count - picked]


@kernel
def count_odds(tables: Tables, infos: Int64Array, odds: Float32Array) -> None:
    """The log odds of each count, if the loose cards lie at random."""
    for row in range(len(infos)):
        info = named(tables, infos[row])
        loose = loose_cards(tables, info)
        for place in range(1, tables.seats):
            seat = (info.viewer + place) % tables.seats
            room = info.cards_left[seat] - total(info.shown[seat])
            for letter in range(tables.letters):
                copies, shown = count_of(loose, letter), count_of(info.shown[seat], letter)
                for count in range(COUNTS):
                    ways = log_choose(copies, count - shown)
                    ways += log_choose(total(loose) - copies, room - count + shown)
                    odds[row, count, place - 1, letter] = ways


def log_beliefs(game: Game, belief_logits: Tensor, infos: Int64Array) -> Tensor:
    """By decision, count, other seat and letter."""
    odds = np.empty(belief_logits.shape, np.float32)
    count_odds(game.tables, infos, odds)
    return (belief_logits + torch.from_numpy(odds).to(belief_logits.device)).log_softmax(1)


def belief_loss(belief_logits: Tensor, infos: Int64Array, states: States) -> Tensor:
    """For each decision: the cross-entropy of each seat's count of each letter, averaged."""
    game, hands = states.game, rotated(states.fields.hand, states.turns)[:, 1:]
    true = torch.from_numpy(counts(hands, len(game.letters))).to(belief_logits.device)
    return -log_beliefs(game, belief_logits, infos).gather(1, true[:, None]).mean((1, 2, 3))


def with_total(log_probs: Float64Array, totals: Int64Array) -> Float64Array:
    """Probabilities by decision, count and seat, under which the counts add up to `totals`.

    The head judges each seat alone. This is the nearest belief that fits the cards.
    """
    cards = np.arange(log_probs.shape[1])[:, None]
    shift, step = np.zeros((len(totals), 1, 1)), 32.0
    for _ in range(48):  # bisection: the expected total rises with the shift
        probs = softmax(log_probs + shift * cards, 1)
        shift += step * np.sign(totals - (probs * cards).sum((1, 2)))[:, None, None]
        step /= 2
    return np.asarray(probs)
