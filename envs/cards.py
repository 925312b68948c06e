"""Sets of cards packed into one integer: a count of four bits for each letter of the notation."""

from envs.jit import Bytes, inner

SLOTS = 15
ONES = 0x111111111111111
GUARD = ONES << 3  # a count never reaches 8, so this bit can catch a borrow
EVEN_SLOTS = 0x0F0F0F0F0F0F0F0F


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
def below_highest(cards: int) -> int:
    """One card in each slot below the highest that `cards` fills."""
    lower = at_least(cards, 1) >> 4
    for shift in (4, 8, 16, 32):
        lower |= lower >> shift
    return lower


@inner
def write_counts(out: Bytes, at: int, cards: int, slots: int) -> None:
    for slot in range(slots):
        out[at + slot] = count_of(cards, slot)


@inner
def write_cards(out: Bytes, at: int, cards: int, deck: int) -> None:
    """One flag for each card of `deck`: whether `cards` has a first, second... of its letter."""
    while deck:
        for copy in range(deck & 15):
            out[at + copy] = cards & 15 > copy
        at += deck & 15
        deck >>= 4
        cards >>= 4


@inner
def write_level(out: Bytes, at: int, value: int, width: int) -> None:
    """A thermometer: the first `value` of `width` flags."""
    for step in range(width):
        out[at + step] = value > step
