"""Sets of cards as tensors of counts by rank: a play's shape, a hand's best split, and odds.

Every number here is a small whole one in float32, so that any runtime gets just the same.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import comb
from torch import Tensor

from envs import Game
from envs.engine.cards import LARGEST_DECK, counts

MOST_CHAINS = 2  # in a split
MANY = 1000  # more than any split costs
LARGEST_HAND = 20
FAMILIES = 6
LEVELS = 15  # of a chance
# A risk is minus the log of the chance that something does not happen, so that risks add up.
RISK_UNIT, CERTAIN = 32, 255

Fields = dict[str, tuple[Tensor, int]]  # features by name, each with its highest value


def floats(values: Any) -> Tensor:
    return torch.tensor(np.asarray(values, np.float32))


def steps(values: Tensor, count: int) -> Tensor:
    """A thermometer: whether each value is at least 1, 2 and so on, along a new second axis."""
    return (values[:, None] - torch.arange(float(count))[:, None]).clamp_(0, 1)


def one_hot(values: Tensor, count: int) -> Tensor:
    """Of a column."""
    return (values == torch.arange(float(count))).float()


def chance(risk: Tensor) -> Tensor:
    """As a level. Only what cannot happen gets 0."""
    return (LEVELS - 0.01 - LEVELS * (risk / -RISK_UNIT).exp()).ceil()


def _risks(cards: int, most: int) -> Tensor:
    """By cards, draws, n and k: the risk of drawing at least k of n given cards."""
    pool, drawn, n, k = np.ogrid[: LARGEST_DECK + 1, : LARGEST_HAND + 1, : cards + 1, : most + 1]
    exactly = comb(n, k) * comb(pool - n, drawn - k) / np.maximum(comb(pool, drawn), 1)
    risks = -RISK_UNIT * np.log(np.maximum(exactly.cumsum(3) - exactly, 1e-9))
    return torch.tensor(np.ceil(risks - 1e-6).clip(0, CERTAIN).astype(np.uint8))


class Shape(NamedTuple):
    """Columns that describe plays. The main part is the ranks that have the most cards."""

    size: Tensor
    copies: Tensor
    length: Tensor
    rank: Tensor
    family: Tensor  # singles, pairs, trios, chains of singles, chains of pairs, the rest


class CardTensors:
    """A game's tables, read from its list of moves."""

    def __init__(self, game: Game) -> None:
        self.game, self.seats = game, game.seats
        moves, chains, letters = game.tables.moves, game.tables.chains, len(game.letters)
        cards, singles = counts(moves["cards"], letters), moves["count"] == 1
        self.ranks = ranks = int(moves["rank"].max()) + 1
        self.deck = floats(counts(np.array(game.tables.deck), letters))
        self.by_rank = floats(cards[singles].T @ np.eye(ranks)[moves["rank"][singles]])
        self.top_pair = floats(cards[np.argmax(moves["kind"] * (moves["count"] > 0))])
        self.trios_carry = float(((moves["copies"] == 3) & (moves["count"] == 4)).any())
        self.higher = floats(np.tri(ranks, k=-1))  # counts @ higher: those above each rank
        self.of_rank, self.of_any = _risks(4, 4), _risks(LARGEST_DECK, 1)[..., 1].contiguous()

        # The first stands for none. Longer chains of pairs and trios are too rare for their cost.
        common = chains[(chains["copies"] == 1) | (chains["count"] <= 10)]
        chains = np.concatenate([np.zeros(1, chains.dtype), common])
        copies, length, rank = (chains[key].astype(int) for key in ("copies", "length", "rank"))
        self.chains = floats(counts(chains["cards"], ranks))
        self.chain_cards, ids = steps(self.chains, 3).flatten(1).T, np.arange(len(chains))
        self.one_short = floats(np.where(ids >= ids[:, None].clip(1), chains["count"] - 1, 99))
        alike = (copies[:, None] == copies) & (length[:, None] == length)
        self.beats = floats(alike & (rank[:, None] > rank))
        self.chain_ids = torch.zeros(5, ranks + 1, ranks, dtype=torch.long)
        self.chain_ids[copies, length, rank] = torch.arange(len(chains))
        # A split's tallies: its cost, its loose singles and pairs, its trios, and its other plays.
        # A low play costs about twice a high one, and one that beats other kinds costs nothing.
        tallies = np.zeros((4, ranks, 4))
        tallies[0, :, 0] = 2 * ranks - np.arange(ranks)
        tallies[3 if self.trios_carry else 2, :, 0] = -tallies[0, :, 0]
        tallies[..., 1:] = np.array([[1, 0, 0], [0, 0, 0], [-1, 1, 1], [0, -1, 0]])[:, None]
        self.tallies = floats(tallies.reshape(-1, 4))
        costs = (copies > 0) * (ranks + 5)
        self.chain_tallies = floats(np.c_[costs, 0 * ids, length * (copies == 3), ids > 0])

    def has_top_pair(self, cards: Tensor) -> Tensor:
        """The jokers, or the red tens. This and `shape` take counts by letter."""
        return (cards @ self.top_pair.clamp(max=1)[:, None] - 1).relu()

    def shape(self, plays: Tensor) -> Shape:
        ranks = plays @ self.by_rank
        copies, size = ranks.amax(1, keepdim=True), ranks.sum(1, keepdim=True)
        main = (ranks - copies + 1).relu() * copies.clamp(max=1)
        odd = self.has_top_pair(plays) * (size == 2) + (copies == 2) * (size == 3)  # as is 44A
        length = main.sum(1, keepdim=True) + odd
        family = (copies - 1 + 3 * (length > 1) + 4 * (odd + (copies > 3))).clamp(0, FAMILIES - 1)
        return Shape(size, copies, length, main.argmax(1, keepdim=True).float(), family)

    def held_chains(self, at_least: Tensor, first: Tensor) -> Tensor:
        """Whether each thermometer of cards holds each chain, from the chain `first` on."""
        cards = at_least[:, :3].flatten(1) @ self.chain_cards
        return cards.sub_(rows_of(self.one_short, first)).relu_()

    def split(self, hands: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Try each set of chains. Give the cheapest, the cards it leaves, and the fewest plays."""
        owners, found = torch.arange(hands.shape[0]), []
        rests, taken = hands, owners.new_zeros(hands.shape[0], MOST_CHAINS)
        for depth in range(MOST_CHAINS + 1):
            at_least = steps(rests, 4)
            found.append((owners, taken, at_least.flatten(1) @ self.tallies))
            if depth < MOST_CHAINS:
                row, chain = self.held_chains(at_least, taken[:, 0]).nonzero().unbind(1)
                owners, rests = owners[row], rows_of(rests, row) - rows_of(self.chains, chain)
                taken = torch.cat([chain[:, None], rows_of(taken, row)[:, :-1]], 1)
        owners, taken, tallies = map(torch.cat, zip(*found, strict=True))
        cost, loose, trios, others = (tallies + summed(self.chain_tallies, taken)).unbind(1)
        carried, count = loose.minimum(trios) * self.trios_carry, owners.shape[0]
        saving = (MANY - cost + carried * (2 * self.ranks - 4)).long()
        best = highest(saving * count + torch.arange(count), owners, hands.shape[0]) % count
        fewest = MANY - highest(MANY - loose - others + carried, owners, hands.shape[0])
        taken = rows_of(taken, best)
        return taken, hands - summed(self.chains, taken), fewest[:, None]

    def risks(self, unseen: Tensor, shown: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """By decision, other seat, copies and rank: that the seat holds them, and higher ones.

        The cards that nobody has shown lie at random. Singles are exact.
        """
        loose = (unseen - shown.sum(1)).clamp(0, 4)[:, None]
        drawn = (sizes[..., None] - shown.sum(2, keepdim=True)).clamp(0, LARGEST_HAND)
        draw = loose.sum(2, keepdim=True) * (LARGEST_HAND + 1) + drawn
        lacking = (torch.arange(1.0, 5)[:, None] - shown[:, :, None]).relu()
        holds = look_up(self.of_rank, ((draw * 5 + loose) * 5)[:, :, None] + lacking)
        singles = look_up(self.of_any, draw * (LARGEST_DECK + 1) + loose @ self.higher)
        singles = singles + CERTAIN * (shown @ self.higher)
        return holds, torch.cat([singles[:, :, None], holds[:, :, 1:] @ self.higher], 2)


def rows_of(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows)  # several times as fast as indexing


def summed(table: Tensor, rows: Tensor) -> Tensor:
    """Of the table's rows that each row of `rows` names."""
    return torch.stack([rows_of(table, column) for column in rows.unbind(1)]).sum(0)


def look_up(table: Tensor, places: Tensor) -> Tensor:
    return rows_of(table.flatten(), places.flatten().long()).view_as(places).float()


def highest(values: Tensor, places: Tensor, size: Any) -> Tensor:
    """Of the values at each place, or else 0."""
    return values.new_zeros(size).scatter_reduce(0, places, values, "amax")
