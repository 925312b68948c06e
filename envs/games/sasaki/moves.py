"""Sasaki's cards, and the table of all its moves in action-id order."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from envs.encoding.decomposition import chain_table
from envs.engine.cards import count_of, pack
from envs.engine.state import MOVE, PASS
from envs.native.arrays import Record
from envs.native.compiler import inner

SEATS = 4
HAND_SIZE = 12
LETTERS = "3456789TRJQKA"  # the two colours of ten are one rank with two letters
RANK_LETTERS = "3456789TJQKA"
LETTER_COUNT = len(LETTERS)
RANKS = len(RANK_LETTERS)
TEN = 7  # the rank, and the black tens' letter
RED_LETTER = 8
DECK = pack("3456789JQKA" * 4 + "TTRR", LETTERS)
DECK_SIZE = 48
THREE = pack("3", LETTERS)
RED_TEN = pack("R", LETTERS)
RED_TENS = pack("RR", LETTERS)
BLACK_TENS = pack("TT", LETTERS)
CALLS = ("pass", "run", "stop")
RUN, STOP = 1, 2  # action ids, and kinds

KINDS = (*CALLS, "single", "pair", "sequence", "double sequence", "triple", "sasaki", "quad", "pig")
SINGLE, PAIR, SEQUENCE, DOUBLE_SEQUENCE, TRIPLE, SASAKI, QUAD, PIG = range(3, 11)


class SasakiTables(NamedTuple):
    seats: int
    deck: int
    letters: int
    moves: Record
    chains: Record  # packed by rank, not by letter; `44A` is among them


@inner
def by_rank(cards: int) -> int:
    """The same cards with one letter a rank: red and black tens together."""
    return (cards & (1 << 4 * RED_LETTER) - 1) + (cards >> 4 * RED_LETTER << 4 * TEN)


@inner
def red_tens_in(cards: int) -> int:
    return count_of(cards, RED_LETTER)


def _spellings(rank: int, copies: int) -> list[str]:
    if rank != TEN:
        return [RANK_LETTERS[rank] * copies]
    return ["T" * (copies - red) + "R" * red for red in range(3) if 0 <= copies - red <= 2]


def _runs(kind: int, copies: int, lengths: range = range(1, 2)) -> Iterator[tuple[int, ...]]:
    for length in lengths:
        for rank in range(RANKS - length + 1):
            parts = [_spellings(part, copies) for part in range(rank, rank + length)]
            for spelling in product(*parts):
                cards = pack("".join(spelling), LETTERS)
                reading = PIG if cards == RED_TENS else kind
                yield cards, reading, rank, length, copies, length * copies, 0, 0


def _build_tables() -> SasakiTables:
    moves: Record = np.array(
        [
            *((0, kind, 0, 0, 0, 0, 0, 0) for kind in (PASS, RUN, STOP)),
            *_runs(SINGLE, 1),
            *_runs(PAIR, 2),
            *_runs(SEQUENCE, 1, range(3, 13)),
            *_runs(TRIPLE, 3),
            (pack("44A", LETTERS), SASAKI, 0, 1, 0, 3, 0, 0),
            *_runs(QUAD, 4),
            *_runs(DOUBLE_SEQUENCE, 2, range(3, 7)),
        ],
        MOVE,
    )
    chains = moves[np.isin(moves["kind"], (SEQUENCE, SASAKI)) & (red_tens_in(moves["cards"]) == 0)]
    chains["cards"] = by_rank(chains["cards"])
    return SasakiTables(SEATS, DECK, LETTER_COUNT, moves, chain_table(chains))


TABLES = _build_tables()
FIRST_SEQUENCE, FIRST_TRIPLE, FIRST_DOUBLE_SEQUENCE = (
    int(np.argmax(TABLES.moves["kind"] == kind)) for kind in (SEQUENCE, TRIPLE, DOUBLE_SEQUENCE)
)
