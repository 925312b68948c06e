"""Card text as people type it."""

import re
import unicodedata
from typing import NamedTuple

from envs.checks import limits
from envs.checks.errors import BadInput, brief

SUITS = "HDSC"
RED_SUITS = "HD"
_SUIT_SIGNS = str.maketrans("♥♡❤♦♢♠♤♣♧", "HHHDDSSCC", "\ufe0e\ufe0f")
_RANK = r"(?P<rank>10|[2-9TJQKABR])"
_RANK_FIRST = re.compile(rf"{_RANK}(?: ?(?P<suit>[{SUITS}]))? ?")
_SUIT_FIRST = re.compile(rf"(?P<suit>[{SUITS}]) ?{_RANK} ?")


class Card(NamedTuple):
    rank: str  # a letter of the notation, or "10"
    suit: str | None


def _plain(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    separates = character.isspace() or character in "|+"
    category = unicodedata.category(character)
    if separates or (category.startswith("P") and character not in "?!*#%@"):
        return " "
    return "" if category == "Cf" else character


def normalise(text: object) -> str:
    """Upper case, ASCII digits and suit letters, and one space for each run of separators."""
    if not isinstance(text, str):
        raise BadInput(f"cards must be text, not {brief(text)}")
    if len(text) > limits.CARD_TEXT_LENGTH:
        raise BadInput(f"card text is limited to {limits.CARD_TEXT_LENGTH:,} characters")
    folded = unicodedata.normalize("NFKC", text).upper().translate(_SUIT_SIGNS)
    return " ".join("".join(map(_plain, folded)).split())


def read_cards(text: object) -> list[Card]:
    plain = normalise(text)
    pattern = _SUIT_FIRST if plain.startswith(tuple(SUITS)) else _RANK_FIRST
    cards, position = [], 0
    while position < len(plain):
        found = pattern.match(plain, position)
        if found is None:
            raise BadInput(f"cannot read {brief(text)}: no card at {brief(plain[position:], 12)}")
        cards.append(Card(found["rank"], found["suit"]))
        position = found.end()
    return cards


def refuse_repeats(cards: list[Card]) -> None:
    """A deck has each card with a suit once."""
    suited = [card.rank.replace("10", "T") + card.suit for card in cards if card.suit]
    for name in suited:
        if suited.count(name) > 1:
            raise BadInput(f"the card {name} is there more than once")
