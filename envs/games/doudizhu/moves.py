"""Dou Dizhu's cards, and the table of all its moves in action-id order."""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from envs.encoding.decomposition import chain_table
from envs.engine.cards import one, pack
from envs.engine.state import MOVE, PASS
from envs.native.arrays import Record

SEATS = 3
HAND_SIZE = 17
LETTERS = "3456789TJQKA2BR"
RANKS = len(LETTERS)
ACE, TWO, BLACK_JOKER, RED_JOKER = 11, 12, 13, 14
JOKERS = pack("BR", LETTERS)
DECK = pack(LETTERS[:BLACK_JOKER] * 4, LETTERS) + JOKERS
DECK_SIZE = 54
CALLS = ("pass", "bid1", "bid2", "bid3")  # so a bid's action id is its value

KINDS = (
    "pass",
    "bid of 1",
    "bid of 2",
    "bid of 3",
    "single",
    "pair",
    "trio",
    "trio with a single",
    "trio with a pair",
    "chain of singles",
    "chain of pairs",
    "chain of trios",
    "chain of trios with singles",
    "chain of trios with pairs",
    "four with two singles",
    "four with two pairs",
    "bomb",
    "rocket",
)
(SINGLE, PAIR, TRIO, TRIO_SINGLE, TRIO_PAIR, CHAIN, PAIR_CHAIN) = range(4, 11)
(TRIO_CHAIN, TRIO_CHAIN_SINGLES, TRIO_CHAIN_PAIRS, FOUR_SINGLES, FOUR_PAIRS) = range(11, 16)
BOMB, ROCKET = 16, 17


class Shape(NamedTuple):
    kind: int
    copies: int
    lengths: range = range(1, 2)
    attachments_per_rank: int = 0
    attached_copies: int = 0


SHAPES = (
    Shape(SINGLE, 1),
    Shape(PAIR, 2),
    Shape(TRIO, 3),
    Shape(TRIO_SINGLE, 3, range(1, 2), 1, 1),
    Shape(TRIO_PAIR, 3, range(1, 2), 1, 2),
    Shape(CHAIN, 1, range(5, 13)),
    Shape(PAIR_CHAIN, 2, range(3, 11)),
    Shape(TRIO_CHAIN, 3, range(2, 7)),
    Shape(TRIO_CHAIN_SINGLES, 3, range(2, 6), 1, 1),
    Shape(TRIO_CHAIN_PAIRS, 3, range(2, 5), 1, 2),
    Shape(FOUR_SINGLES, 4, range(1, 2), 2, 1),
    Shape(FOUR_PAIRS, 4, range(1, 2), 2, 2),
    Shape(BOMB, 4),
)

# The moves `first` to `end` share a kind and a main part, so one test can skip them all. The groups
# up to `shape_end` are the higher ones of the same kind and length, and up to `kind_end` longer.
# `ranks` has one card in its own rank, and in that of each of the higher ones.
GROUP = np.dtype(
    [
        ("main", np.int64),
        ("ranks", np.int64),
        *((name, np.int32) for name in ("first", "end", "shape_end", "kind_end")),
        *((name, np.int8) for name in ("rank", "length", "copies", "count")),
    ],
    align=True,
)
BOMB_GROUPS = 14  # the last groups: thirteen bombs and the rocket


class DoudizhuTables(NamedTuple):
    seats: int
    deck: int
    letters: int
    moves: Record
    chains: Record
    groups: Record


def _may_attach(singles: tuple[int, ...], main: range) -> bool:
    if singles[-2] >= BLACK_JOKER:  # both jokers, or one of them twice
        return False
    for rank in {rank for rank, later in zip(singles, singles[2:], strict=False) if rank == later}:
        lengthens_chain = rank in (main.start - 1, main.stop) and rank <= ACE
        if singles.count(rank) > 3 or lengthens_chain:
            return False
    return True


def _attachments(shape: Shape, main: range) -> Iterator[tuple[int, ...]]:
    """The ranks of each legal set of attachments."""
    count = shape.attachments_per_rank * len(main)
    others = [rank for rank in range(RANKS) if rank not in main]
    if shape.attached_copies == 2:
        return combinations([rank for rank in others if rank <= TWO], count)
    choices = combinations_with_replacement(others, count)
    return (singles for singles in choices if count < 2 or _may_attach(singles, main))


def _build_tables() -> DoudizhuTables:
    moves = [(0, kind, 0, 0, 0, 0, 0, 0) for kind in range(PASS, len(CALLS))]
    groups: list[tuple[int, ...]] = []
    card = [one(rank) for rank in range(RANKS)]
    for shape in SHAPES:
        highest = ACE if shape.lengths[0] > 1 else TWO if shape.copies > 1 else RED_JOKER
        kind_end = len(groups) + sum(highest - length + 2 for length in shape.lengths)
        for length in shape.lengths:
            starts = range(highest - length + 2)
            ends = len(groups) + len(starts), kind_end
            count = length * (shape.copies + shape.attachments_per_rank * shape.attached_copies)
            for rank in starts:
                ranks = range(rank, rank + length)
                main = shape.copies * sum(card[rank] for rank in ranks)
                first = len(moves)
                reading = (shape.kind, rank, length, shape.copies, count)
                for attached in _attachments(shape, ranks):
                    cards = main + shape.attached_copies * sum(card[rank] for rank in attached)
                    repeats = len(set(attached)) < len(attached)
                    moves.append((cards, *reading, repeats, len(groups)))
                groups.append(
                    (main, sum(card[rank : len(starts)]), first, len(moves), *ends, *reading[1:])
                )
    moves.append((JOKERS, ROCKET, BLACK_JOKER, 2, 1, 2, 0, len(groups)))
    spans = len(moves) - 1, len(moves), len(groups) + 1, len(groups) + 1
    groups.append((JOKERS, card[BLACK_JOKER], *spans, BLACK_JOKER, 2, 1, 2))
    table = np.array(moves, MOVE)
    chains = chain_table(table[np.isin(table["kind"], (CHAIN, PAIR_CHAIN, TRIO_CHAIN))])
    return DoudizhuTables(SEATS, DECK, RANKS, table, chains, np.array(groups, GROUP))


TABLES = _build_tables()

# Version 1 adds these calls. Each is a kind of its own, and they follow version 0's ids and kinds.
APP_CALLS = ("call", "rob", "show", "double", "superdouble")
CALL, ROB, SHOW, DOUBLE, SUPERDOUBLE = range(len(TABLES.moves), len(TABLES.moves) + len(APP_CALLS))
_APP_MOVES = [(0, len(KINDS) + index, 0, 0, 0, 0, 0, 0) for index in range(len(APP_CALLS))]
V1_TABLES = TABLES._replace(moves=np.concatenate([TABLES.moves, np.array(_APP_MOVES, MOVE)]))
