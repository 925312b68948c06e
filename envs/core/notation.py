"""Card text as people and other programs write it.

Some text can be read in two ways. All readings are given, and the game keeps those that fit.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import product
from numbers import Integral
from typing import NamedTuple, SupportsInt, TypeGuard

from envs.checks import limits
from envs.checks.errors import BadInput, brief

SUITS = "HDSC"
RED_SUITS = "HD"
SIGNS = dict(zip("♥♦♠♣", SUITS, strict=True))
SPELLINGS = {
    "♥": ("♡", "❤", "红桃", "紅桃", "红心", "紅心", "하트"),
    "♦": ("♢", "方块", "方塊", "方片", "다이아몬드", "다이아"),
    "♠": ("♤", "黑桃", "스페이드"),
    "♣": ("♧", "梅花", "草花", "클로버", "클럽"),
    "": ("\ufe0e", "\ufe0f"),
}
JOKER_SPELLINGS = {
    " B R ": "王炸|火箭|[双雙]王|一?[对對]王|大小王|小大王|ROCKET",
    " B ": r"小王|\(BWJ\)|BWJ|X|(?:BLACK|SMALL|LITTLE)[ _-]?JOKER",
    " R ": r"大王|\(CJ\)|(?:RED|BIG)[ _-]?JOKER",
}
TEN_SPELLINGS = {" R ": "RED[ _-]?(?:10|TEN)", " T ": "BLACK[ _-]?(?:10|TEN)"}  # without jokers
CALLS = {
    "pass": (
        *("不出", "过", "過", "过牌", "過牌", "不要", "要不起", "不叫", "0分", "零分", "叫0分"),
        *("不叫地主", "不抢", "不搶", "不抢地主", "不搶地主", "不加倍", "不明牌", "不踢"),
        *("bid0", "패스", "통과", "پاس"),
    ),
    "bid1": ("1分", "一分", "叫1分", "叫一分"),
    "bid2": ("2分", "二分", "两分", "兩分", "叫2分", "叫二分", "叫两分"),
    "bid3": ("3分", "三分", "叫3分", "叫三分"),
    "call": ("叫地主", "叫"),
    "rob": ("抢地主", "搶地主", "抢", "搶", "我抢", "我搶"),
    "show": ("明牌",),
    "double": ("加倍", "再加倍", "redouble"),
    "superdouble": ("超级加倍", "超級加倍"),
}
NUMBERED = {11: "J", 12: "Q", 13: "K", 14: "A", 17: "2", 20: "B", 30: "R"}  # as DouZero's lists
NUMBERS = "numbers in a list are ranks: 3 to 14 for 3 to A, 17 for 2, and 20 and 30 for the jokers"
COPIES = {"一": 1, "二": 2, "两": 2, "兩": 2, "三": 3, "四": 4, "1": 1, "2": 2, "3": 3, "4": 4}
_TOKEN = re.compile(r"( ?)(10|[2-9TJQKABR]|[HDSC♥♦♠♣])")
_LEGIBLE = re.compile(f"(?:{_TOKEN.pattern})*")
_SUITLESS = re.compile(r"(?:10|[2-9TJQKABR ])*")
_SUITED = re.compile(r"(?:(?:10|[2-9TJQKA])[HDSC](?: |$))+")
_ZERO_FOR_TEN = re.compile(r"(?<!1)0")
# A count and one rank, as in `对3` and `三个5`. `对33` is not read: it could be two cards or three.
_COUNTED = re.compile(
    rf"(?:一?[对對]|([{''.join(COPIES)}])[个個张張]) ?(10|[2-9TJQKA])(?![0-9A-Z♥♦♠♣]| \2)"
)
_JOKER_WORDS = re.compile(r"(?<![^ ])(?:[BR]J)+(?![^ ])")
_WORD_OF = {spelling: word for word, spellings in CALLS.items() for spelling in spellings}


class Card(NamedTuple):
    rank: str  # a letter of the notation, or "10"
    suit: str | None


class _Token(NamedTuple):
    text: str
    apart: bool  # from the one before

    @property
    def is_suit(self) -> bool:
        return self.text in SIGNS or self.text in SUITS


class Respelled(str):
    """Cards in our spelling, which a message quotes as they were typed."""

    typed: object

    @classmethod
    def of(cls, typed: object, text: str) -> "Respelled":
        respelled = cls(text)
        respelled.typed = getattr(typed, "typed", typed)
        return respelled

    def __repr__(self) -> str:
        return repr(self.typed)


def _is_number(card: object) -> TypeGuard[SupportsInt]:
    return isinstance(card, Integral) and not isinstance(card, bool)


def as_text(cards: object) -> str:
    """Cards may also be a number, or a list of cards and numbers."""
    if isinstance(cards, str):
        return cards
    if isinstance(cards, list | tuple) and len(cards) <= limits.CARD_TEXT_LENGTH:
        if any(isinstance(card, list | tuple) for card in cards):
            raise BadInput(f"a list of cards cannot hold a list, as {brief(cards)} does")
        for number in (int(card) for card in cards if _is_number(card)):
            if number not in NUMBERED and not 2 <= number <= 10:
                raise BadInput(f"{brief(number)} is no card, since {NUMBERS}")
        return Respelled.of(cards, " ".join(map(as_text, cards)))
    if _is_number(cards) and 0 <= (number := int(cards)) < 10**20:
        return Respelled.of(number, NUMBERED.get(number, str(number)))
    raise BadInput(f"cards must be text, or a list of cards, not {brief(cards)}")


def has_both_x(text: str) -> bool:
    """Alone, either is the black joker. Where both are written, `X` is the red one."""
    return "x" in text and "X" in text


@lru_cache(1024)
def _plain(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    separates = character.isspace() or character in "|+"
    category = unicodedata.category(character)
    if separates or (category.startswith("P") and character not in "?!*#%@"):
        return " "
    return "" if category == "Cf" else character


def _folded(text: object) -> str:
    if not isinstance(text, str):
        raise BadInput(f"cards must be text, not {brief(text)}")
    if len(text) > limits.CARD_TEXT_LENGTH:
        raise BadInput(f"card text is limited to {limits.CARD_TEXT_LENGTH:,} characters")
    return unicodedata.normalize("NFKC", text)


def _normalise(text: object, jokers: bool) -> str:
    """Upper case, ASCII digits, one sign a suit, and one space for each run of separators."""
    folded = _folded(text)
    folded = (folded.replace("X", "R") if jokers and has_both_x(folded) else folded).upper()
    for ours, spellings in () if folded.isascii() else SPELLINGS.items():
        for spelling in spellings:
            folded = folded.replace(spelling, ours)
    for ours, pattern in (JOKER_SPELLINGS if jokers else TEN_SPELLINGS).items():
        folded = re.sub(pattern, ours, folded)
    plain = " ".join("".join(map(_plain, folded)).split())
    plain = _ZERO_FOR_TEN.sub("10", plain) if "0" in plain else plain
    if plain.isascii():
        return plain
    plain = _COUNTED.sub(lambda group: f" {group[2]} " * COPIES.get(group[1], 2), plain)
    return " ".join(re.sub("[带帶]", " ", plain).split())


def word_of(text: object) -> str:
    """As a move without cards is written in the notation."""
    if isinstance(text, list | tuple):
        text = as_text(text) or "pass"
    word = "".join(map(_plain, _folded(text))).replace(" ", "").lower()
    return _WORD_OF.get(word, word)


def readings(text: str, jokers: bool) -> list[list[Card]]:
    """`jokers` says whether the deck has them."""
    plain = _normalise(text, jokers)
    if plain == "10" and word_of(text) == "0":
        raise BadInput("0 alone could be a ten or a pass: write the one that you mean")
    texts = [plain]
    if jokers and _JOKER_WORDS.search(plain):
        # Beside cards that are run together, as in `3333 BJ`, it may also be a joker and a jack.
        grouped = re.search(r"[2-9TJQKA]{2}", _JOKER_WORDS.sub("", plain))
        texts = [_JOKER_WORDS.sub(lambda word: word[0].replace("J", ""), plain)]
        texts += [plain] if grouped else []
    elif _SUITLESS.fullmatch(plain):  # the usual text, and much faster
        return [[Card(rank, None) for _, rank in _TOKEN.findall(plain)]]
    elif _SUITED.fullmatch(plain):  # the same
        return [[Card(word[:-1], word[-1]) for word in plain.split()]]
    if not all(map(_LEGIBLE.fullmatch, texts)):
        raise _no_card(text, jokers)
    found = [
        cards
        for tokens, side in product([_tokens(one) for one in texts], (-1, 1))
        if (cards := _cards(tokens, side, jokers)) is not None
    ]
    if not found:
        raise BadInput("a suit in it belongs to no card")
    # A suit matters for a ten's colour, so whoever wrote only some suits meant that one.
    return [c for c in found if all(card.suit for card in c if card.rank in ("10", "T"))] or found


def _tokens(plain: str) -> list[_Token]:
    return [_Token(one[2], bool(one[1]) or not one.start()) for one in _TOKEN.finditer(plain)]


def _no_card(text: str, jokers: bool) -> BadInput:
    """It quotes the text as typed, from the word after the last that can be read."""
    starts = [0, *(gap.end() for gap in re.finditer(r"[\s,，、;]+", text))]
    rest = text[max(at for at in starts if _LEGIBLE.fullmatch(_normalise(text[:at], jokers))) :]
    hint = "write each card by its rank, as in '5 5 9 J A'"
    hint += f". Only {NUMBERS}" * bool(re.match(r"(1|\d\d)\b", rest))
    return BadInput(f"there is no card at {brief(rest, 24)}: {hint}")


def _cards(tokens: list[_Token], side: int, jokers: bool) -> list[Card] | None:
    """A suit belongs to the rank that it touches. In doubt, to the one on this `side` of it."""

    def takes_suit(at: int, suit: str) -> bool:
        is_rank = 0 <= at < len(tokens) and not tokens[at].is_suit
        return is_rank and not (jokers and suit == "D" and tokens[at].text in "BR")

    def touches(at: int, step: int) -> bool:
        return takes_suit(at + step, tokens[at].text) and not tokens[max(at, at + step)].apart

    def owner(at: int) -> int | None:
        touched = [step for step in (-1, 1) if touches(at, step)]
        step = touched[0] if len(touched) == 1 else side
        return at + step if takes_suit(at + step, tokens[at].text) else None

    owners = {at: owner(at) for at, token in enumerate(tokens) if token.is_suit}
    red_jokers = _red_jokers(tokens, owners) if jokers else set()
    suits = {
        owners[at]: SIGNS.get(tokens[at].text, tokens[at].text) for at in owners.keys() - red_jokers
    }
    if None in suits or len(suits) < len(owners) - len(red_jokers):
        return None
    return [
        Card("R", None) if at in red_jokers else Card(token.text, suits.get(at))
        for at, token in enumerate(tokens)
        if at in red_jokers or not token.is_suit
    ]


def _red_jokers(tokens: list[_Token], owners: dict[int, int | None]) -> set[int]:
    """DouZero writes the red joker `D`. It is diamonds only where the text is one of suits."""
    letters = [at for at in owners if tokens[at].text == "D"]
    ranks = {at for at, token in enumerate(tokens) if not token.is_suit and token.text not in "BR"}
    all_suited, other_suits = ranks <= set(owners.values()), len(owners) > len(letters)

    def is_diamonds(at: int) -> bool:
        if (rank := owners[at]) is None:
            return False
        first, last = sorted((at, rank))
        alone = tokens[first].apart and (last + 1 == len(tokens) or tokens[last + 1].apart)
        if tokens[last].apart:
            return all_suited and list(owners.values()).count(rank) == 1
        return all_suited or other_suits or alone

    return {at for at in letters if not is_diamonds(at)}


def refuse_repeats(cards: list[Card]) -> None:
    """A deck has each card with a suit once."""
    suited = [card.rank.replace("10", "T") + card.suit for card in cards if card.suit]
    for name in suited:
        if suited.count(name) > 1:
            raise BadInput(f"the card {name} is there more than once")
