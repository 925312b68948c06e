"""Dou Dizhu in words: its rules, the state of a deal, and why it scored what it did."""

from collections.abc import Mapping
from typing import Any

from envs.core.game_text import Spell, Who
from envs.core.text import capital, listed, signed

NOTATION = (
    "A card is one letter of 3456789TJQKA2BR, where T is a ten, B the black joker and R the red"
    " joker. A play is its cards in that order, as in 7, 99, 34445 or BR. The other moves are pass,"
    " bid1, bid2 and bid3."
)


def rule_paragraphs(rules: Mapping[str, Any]) -> dict[str, str]:
    auction = (
        "The player who was dealt the face-up card speaks first. Each in turn passes, or bids 1, 2"
        " or 3, higher than the bid so far. A bid of 3, or two passes after a bid, makes that"
        " bidder the landlord. If the first three all pass, nobody scores."
        if rules["bidding"]
        else "There is no auction: the landlord is fixed, at a bid of 1."
    )
    kitty = "which everyone sees" if rules["show_kitty"] else "which the others do not see"
    distinct = " Attached singles must differ in rank." * rules["distinct_attachments"]
    spring = rules["spring"] * (
        " It doubles once more for a spring: the landlord wins before any peasant has played, or"
        " loses having played only once."
    )
    return {
        "The aim": "Three players get 17 cards each. The landlord plays against the two peasants,"
        " and the first player out of cards wins for their side. Ranks go from 3 up to ace, then 2,"
        " the black joker and the red joker.",
        "The landlord": f"{auction} The landlord takes the three cards of the kitty, {kitty}.",
        "Tricks": "The landlord leads. Each player in turn beats the top play or passes, and may"
        " play again after passing. After two passes, the top play's owner leads.",
        "Ordinary plays": "A single; a pair; a trio, alone or with a single or a pair attached; a"
        " chain of 5 or more singles, or 3 or more pairs; a chain of 2 or more trios, alone or each"
        " with a single or each with a pair; four of a rank with two singles or two pairs. A chain"
        " holds no 2 and no joker. A play beats one of its kind and length whose main part is"
        f" lower.{distinct}",
        "Strong plays": "A bomb is four of a rank, and beats any ordinary play and a lower bomb."
        " The rocket is both jokers, and beats everything.",
        "The score": f"The stake is the bid, doubled for each bomb and rocket played.{spring} If"
        " the landlord wins, each peasant pays it to the landlord. If not, the landlord pays it to"
        " each peasant.",
    }


def known_partners(view: Any) -> list[int]:
    if view.landlord in (None, view.seat):
        return []
    return [seat for seat in range(len(view.cards_left)) if seat not in (view.seat, view.landlord)]


def stake(view: Any) -> int:
    """A spring shows only in the scores."""
    return int(min(map(abs, view.scores)) if view.scores else view.bid << view.bombs)


def _teams(view: Any, who: Who) -> str:
    if view.landlord == view.seat:
        return "You are the landlord, alone against two peasants."
    team = listed(["you", *map(who, known_partners(view))])
    return f"Your team: {team}, the peasants, against the landlord, {who(view.landlord)}."


def _stake(view: Any) -> str:
    reasons = [f"a bid of {view.bid}"]
    if view.bombs:
        several = f"for each of {view.bombs} bombs or rockets"
        reasons.append(f"doubled {several if view.bombs > 1 else 'for a bomb or the rocket'}")
    if stake(view) > view.bid << view.bombs:
        won = view.scores[view.landlord] > 0
        cause = "no peasant played a card" if won else "the landlord played only once"
        reasons.append(f"doubled for a spring, since {cause}")
    return f"The stake is {stake(view)}: {', '.join(reasons)}."


def facts(view: Any, who: Who, spell: Spell = str) -> list[str]:
    lines = []
    if view.face_up:
        card = spell(view.face_up)
        lines.append(f"The face-up card, {card}, was dealt to {who(view.first_bidder)}.")
    if view.landlord is not None:
        lines += [_teams(view, who), _stake(view)]
    return lines + ([f"The kitty was {spell(view.kitty)}."] if view.kitty else [])


def outcome(view: Any, who: Who) -> list[str]:
    if view.landlord is None:
        return ["All three passed, so there is no landlord and nobody scores.", "You score 0."]
    winner = view.cards_left.index(0)
    payment = (
        "each peasant pays the landlord"
        if winner == view.landlord
        else "the landlord pays each peasant"
    )
    return [
        _teams(view, who),
        _stake(view),
        f"{capital(who(winner))} went out first, so {payment} {stake(view)}.",
        f"You score {signed(view.scores[view.seat])}.",
    ]


def question(view: Any, who: Who, played: str, claims: str) -> str:
    prize = "The highest bidder is the landlord, and that bid is the stake."
    if view.bid:
        bidder = next(seat for seat, _, move in view.history if move == f"bid{view.bid}")
        return f"{capital(who(bidder))} bid {view.bid}. Bid higher? {prize}"
    if len(view.history) == len(view.cards_left) - 1:
        prize = "You are then the landlord, unless outbid. If you pass too, nobody scores."
    return f"Nobody has bid. Bid 1, 2 or 3? {prize}"


def prompt(view: Any, who: Who, played: str, claims: str) -> str:
    so_far = f"The highest bid is {view.bid}" if view.bid else "Nobody has bid"
    return f"{so_far}. Bid to be the landlord, at that stake?"
