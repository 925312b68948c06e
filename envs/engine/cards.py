"""Sets of cards packed into one integer: a count of four bits for each letter of the notation."""

import numpy as np

from envs.native.arrays import Int8Array, Int64Array
from envs.native.compiler import inner
from envs.native.intrinsics import store_word

MOST_LETTERS, LARGEST_DECK = 15, 54
ONES = 0x111111111111111
CHAIN_RANKS = ONES & (1 << 4 * 12) - 1  # three to ace
GUARD = ONES << 3  # a count never reaches 8, so this bit can catch a borrow
EVEN_LETTERS = 0x0F0F0F0F0F0F0F0F
BYTE_ONES = 0x0101010101010101


def pack(text: str, letters: str) -> int:
    return sum(one(letters.index(letter)) for letter in text)


def spell(cards: int, letters: str) -> str:
    return "".join(letter * count_of(cards, index) for index, letter in enumerate(letters))


def counts(cards: Int64Array, letters: int) -> Int64Array:
    """Packed sets of cards, with one more axis: how many of each letter."""
    return cards[..., None] >> 4 * np.arange(letters) & 15


@inner
def one(letter: int) -> int:
    return 1 << 4 * letter


@inner
def count_of(cards: int, letter: int) -> int:
    return cards >> 4 * letter & 15


@inner
def total(cards: int) -> int:
    return ((cards & EVEN_LETTERS) + (cards >> 4 & EVEN_LETTERS)) % 255


@inner
def holds(hand: int, cards: int) -> bool:
    return ((hand | GUARD) - cards) & GUARD == GUARD


@inner
def without(hand: int, cards: int) -> int:
    """`hand` less those of `cards` that it has."""
    difference = (hand | GUARD) - cards
    enough = difference & GUARD
    return difference & (enough - (enough >> 3))


@inner
def at_least(cards: int, copies: int) -> int:
    """One card of each letter that has `copies` or more."""
    return (((cards | GUARD) - ONES * copies) & GUARD) >> 3


@inner
def exactly(cards: int, copies: int) -> int:
    return at_least(cards, copies) - at_least(cards, copies + 1)


@inner
def run_starts(cards: int, copies: int, length: int) -> int:
    """One card of each letter that starts `length` letters in a row with `copies` or more."""
    starts = at_least(cards, copies)
    while starts and length > 1:
        starts, length = starts & starts >> 4, length - 1
    return starts


@inner
def higher_runs(cards: int, copies: int, length: int, rank: int) -> int:
    """How many runs of `length` ranks, `copies` of each, `cards` has that start above `rank`."""
    starts = run_starts(cards & CHAIN_RANKS * 15 if length > 1 else cards, copies, length)
    return total(starts >> 4 * (rank + 1))


@inner
def below_highest(cards: int) -> int:
    """One card of each letter below the highest that `cards` fills."""
    lower = at_least(cards, 1) >> 4
    for shift in (4, 8, 16, 32):
        lower |= lower >> shift
    return lower


@inner
def spread(cards: int) -> int:
    """The lowest eight counts, one in each byte."""
    word = (cards & 0xFFFF) | (cards & 0xFFFF0000) << 16
    word = (word | word << 8) & 0x00FF00FF00FF00FF
    return (word | word << 4) & EVEN_LETTERS


@inner
def flags(count: int) -> int:
    """A word whose lowest `count` bytes, of 0 to 8, are 1."""
    half = 4 * (8 - count)  # a single shift by 64 would be undefined
    return BYTE_ONES >> half >> half


@inner
def write_counts(out: Int8Array, at: int, cards: int, letters: int) -> None:
    """For 8 to 15 letters. The two words overlap."""
    store_word(out, at, spread(cards))
    store_word(out, at + letters - 8, spread(cards >> 4 * (letters - 8)))


@inner
def write_cards(out: Int8Array, at: int, cards: int, deck: int) -> None:
    """One flag for each card of `deck`: whether `cards` has a first, second... of its letter."""
    while deck:
        if deck & 0xFF == 0x44:  # two letters of four cards fill a word
            store_word(out, at, flags(cards & 15) | flags(cards >> 4 & 15) << 32)
            at, deck, cards = at + 8, deck >> 8, cards >> 8
        else:
            write_level(out, at, cards & 15, deck & 15)
            at, deck, cards = at + (deck & 15), deck >> 4, cards >> 4


@inner
def write_level(out: Int8Array, at: int, value: int, width: int) -> None:
    """A thermometer: the first `value` of `width` flags."""
    if width < 8:
        for step in range(width):
            out[at + step] = value > step
    else:
        for word in range((width + 7) // 8):
            start = min(8 * word, width - 8)
            store_word(out, at + start, flags(max(0, min(8, value - start))))
