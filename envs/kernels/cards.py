"""Sets of cards packed into one integer: a count of four bits for each letter of the notation."""

from envs.kernels.arrays import Int8Array
from envs.kernels.intrinsics import store_word
from envs.kernels.jit import inner

SLOTS = 15
ONES = 0x111111111111111
GUARD = ONES << 3  # a count never reaches 8, so this bit can catch a borrow
EVEN_SLOTS = 0x0F0F0F0F0F0F0F0F
BYTE_ONES = 0x0101010101010101


def pack(text: str, letters: str) -> int:
    return sum(one(letters.index(letter)) for letter in text)


def spell(cards: int, letters: str) -> str:
    return "".join(letter * count_of(cards, slot) for slot, letter in enumerate(letters))


@inner
def one(slot: int) -> int:
    return 1 << 4 * slot


@inner
def count_of(cards: int, slot: int) -> int:
    return cards >> 4 * slot & 15


@inner
def total(cards: int) -> int:
    return ((cards & EVEN_SLOTS) + (cards >> 4 & EVEN_SLOTS)) % 255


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
    """One card in each slot that has `copies` or more."""
    return (((cards | GUARD) - ONES * copies) & GUARD) >> 3


@inner
def exactly(cards: int, copies: int) -> int:
    return at_least(cards, copies) - at_least(cards, copies + 1)


@inner
def run_starts(cards: int, copies: int, length: int) -> int:
    """One card in each slot that starts `length` slots in a row with `copies` or more."""
    starts = at_least(cards, copies)
    while starts and length > 1:
        starts, length = starts & starts >> 4, length - 1
    return starts


@inner
def below_highest(cards: int) -> int:
    """One card in each slot below the highest that `cards` fills."""
    lower = at_least(cards, 1) >> 4
    for shift in (4, 8, 16, 32):
        lower |= lower >> shift
    return lower


@inner
def spread(cards: int) -> int:
    """The lowest eight counts, one in each byte."""
    word = (cards & 0xFFFF) | (cards & 0xFFFF0000) << 16
    word = (word | word << 8) & 0x00FF00FF00FF00FF
    return (word | word << 4) & EVEN_SLOTS


@inner
def flags(count: int) -> int:
    """A word whose lowest `count` bytes, of 0 to 8, are 1."""
    half = 4 * (8 - count)  # a single shift by 64 would be undefined
    return BYTE_ONES >> half >> half


@inner
def write_counts(out: Int8Array, at: int, cards: int, slots: int) -> None:
    """For 8 to 15 slots. The two words overlap."""
    store_word(out, at, spread(cards))
    store_word(out, at + slots - 8, spread(cards >> 4 * (slots - 8)))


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
