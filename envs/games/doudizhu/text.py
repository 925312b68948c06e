"""Dou Dizhu in words: its rules, the state of a deal, and why it scored what it did."""

from collections.abc import Mapping
from typing import Any

from envs.core.game_text import Spell, Who
from envs.core.text import capital, listed, signed

_CARDS = (
    "A card is one letter of 3456789TJQKA2BR, where T is a ten, B the black joker and R the red"
    " joker. A play is its cards in that order, as in 7, 99, 34445 or BR. The other moves are pass,"
)
NOTATION = f"{_CARDS} bid1, bid2 and bid3."
V1_NOTATION = f"{_CARDS} bid1, bid2, bid3, call, rob, show, double and superdouble."

AUCTIONS = {
    "points": "Each in turn passes, or bids 1, 2 or 3, higher than the bid so far. A bid of 3, or"
    " two passes after a bid, makes that bidder the landlord.",
    "once": "Each speaks once, and passes or bids 1, 2 or 3, higher than the bid so far. A bid of 3"
    " ends the auction. The highest bidder is the landlord.",
    "rob": "Each speaks once, and may call or, once someone has called, rob. If anyone robbed, the"
    " caller may then rob too. The last to call or rob is the landlord. The bid is 1, doubled for"
    " each rob.",
}
DOUBLES = {
    "contest": "Each peasant in turn may double. If either did, the landlord may double too. A"
    " peasant's factor is 1 if it passed, 2 if it doubled, and 4 if the landlord then doubled too.",
    "app": "Just before play, each player in turn, from the landlord on, says pass (times 1),"
    " double (times 2) or superdouble (times 4). A peasant's factor is its own times the"
    " landlord's.",
}
# The option that a call needs, with the values that have it.
NEEDS = {
    **dict.fromkeys(("bid1", "bid2", "bid3"), ("auction", ("points", "once"))),
    **dict.fromkeys(("call", "rob"), ("auction", ("rob",))),
    "show": ("open_hand", (True,)),
    "double": ("doubling", ("contest", "app")),
    "superdouble": ("doubling", ("app",)),
}
V0_RULES = {"auction": "points", "doubling": "none", "open_hand": False}


def rule_of(rules: Mapping[str, Any], name: str) -> Any:
    """Version 0's rules do not name the later options."""
    return rules.get(name, V0_RULES[name])


def lacking_rule(move: str, rules: Mapping[str, Any]) -> str | None:
    option, values = NEEDS.get(move, ("", ()))
    if not option or rule_of(rules, option) in values:
        return None
    return f"needs the rule {option}={listed(map(repr, values), 'or')}, or a preset that has it"


def rule_paragraphs(rules: Mapping[str, Any]) -> dict[str, str]:
    auction = (
        f"The player who was dealt the face-up card speaks first."
        f" {AUCTIONS[rule_of(rules, 'auction')]} If the first three all pass, nobody scores."
        if rules["bidding"]
        else "There is no auction: the landlord is fixed, at a bid of 1."
    )
    calls, doubling = {}, rule_of(rules, "doubling")
    if doubling == "contest":
        when = " All this comes before the landlord takes the kitty." * rules["bidding"]
        calls["Doubles"] = DOUBLES[doubling] + when
    if rule_of(rules, "open_hand"):
        calls["The open hand"] = (
            "With the kitty in hand, the landlord may show its cards. They are then public for the"
            " rest of the deal, and the stake doubles."
        )
    if doubling == "app":
        calls["Doubles"] = DOUBLES[doubling]
    factors = " Each payment is multiplied by that peasant's factor." * (doubling in DOUBLES)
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
        **calls,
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
        f" each peasant.{factors}",
    }


def known_partners(view: Any) -> list[int]:
    if view.landlord in (None, view.seat):
        return []
    return [seat for seat in peasants(view) if seat != view.seat]


def peasants(view: Any) -> list[int]:
    others = (view.landlord, *view.absent)
    return [seat for seat in range(len(view.cards_left)) if seat not in others]


def _stake_in_play(view: Any) -> int:
    return int(view.bid << view.bombs + (view.open_hand is not None))


def stake(view: Any) -> int:
    """Before the factors. A spring shows only in the scores."""
    seat = peasants(view)[0]
    return abs(view.scores[seat]) // view.factors[seat] if view.scores else _stake_in_play(view)


def _teams(view: Any, who: Who) -> str:
    if view.absent:
        peasant, landlord = who(peasants(view)[0]), who(view.landlord)
        return f"Only two play: the landlord, {landlord}, against the peasant, {peasant}."
    if view.landlord == view.seat:
        return "You are the landlord, alone against two peasants."
    team = listed(["you", *map(who, known_partners(view))])
    return f"Your team: {team}, the peasants, against the landlord, {who(view.landlord)}."


def _stake(view: Any, who: Who) -> str:
    reasons = [f"a bid of {view.bid}"]
    if view.open_hand is not None:
        reasons.append("doubled for the open hand")
    if view.bombs:
        several = f"for each of {view.bombs} bombs or rockets"
        reasons.append(f"doubled {several if view.bombs > 1 else 'for a bomb or the rocket'}")
    if stake(view) > _stake_in_play(view):
        won = view.scores[view.landlord] > 0
        cause = "no peasant played a card" if won else "the landlord played only once"
        reasons.append(f"doubled for a spring, since {cause}")
    told = f"The stake is {stake(view)}: {', '.join(reasons)}."
    if view.phase == "double" or max(view.factors) == 1:
        return told
    factors = (f"{view.factors[seat]} for {who(seat)}" for seat in peasants(view))
    return f"{told} The doubles multiply it by {listed(factors)}."


def facts(view: Any, who: Who, spell: Spell = str) -> list[str]:
    lines = []
    if view.face_up:
        card = spell(view.face_up)
        lines.append(f"The face-up card, {card}, was dealt to {who(view.first_bidder)}.")
    if view.landlord is not None:
        lines += [_teams(view, who), _stake(view, who)]
    if view.open_hand and view.landlord != view.seat:
        lines.append(f"The landlord's open hand is {spell(view.open_hand)}.")
    return lines + ([f"The kitty was {spell(view.kitty)}."] if view.kitty else [])


def outcome(view: Any, who: Who) -> list[str]:
    if view.landlord is None:
        return ["All three passed, so there is no landlord and nobody scores.", "You score 0."]
    winner = next(s for s in (view.landlord, *peasants(view)) if not view.cards_left[s])
    won, amounts = winner == view.landlord, [abs(view.scores[seat]) for seat in peasants(view)]
    each = "the peasant" if view.absent else "each peasant"
    payment = f"{each} pays the landlord" if won else f"the landlord pays {each}"
    payment += f" {amounts[0]}"
    if len(set(amounts)) > 1:
        parts = zip(amounts, map(who, peasants(view)), strict=True)
        sums = listed(f"{amount} {'from' if won else 'to'} {name}" for amount, name in parts)
        payment = f"the landlord {'gets' if won else 'pays'} {sums}"
    return [
        _teams(view, who),
        _stake(view, who),
        f"{capital(who(winner))} went out first, so {payment}.",
        f"You score {signed(view.scores[view.seat])}.",
    ]


def _app_question(view: Any, who: Who) -> str | None:
    """About a call that version 0 lacks."""
    if view.phase == "show":
        return "Show your hand? Everyone then sees it for the whole deal, and the stake doubles."
    if view.phase == "double":
        is_contest, whose = view.rules["doubling"] == "contest", "what you win or lose"
        if is_contest and view.seat == view.landlord:
            doubled = listed(who(seat) for seat in peasants(view) if view.factors[seat] > 1)
            return f"{capital(doubled)} doubled. Double again? That doubles {whose} against them."
        if is_contest:
            return f"Double? That doubles {whose}, and the landlord may then double it again."
        return f"Double or superdouble? That multiplies {whose} by 2 or by 4."
    if rule_of(view.rules, "auction") != "rob":
        return None
    prize = "The last to call or rob is the landlord, and each rob doubles the stake."
    if not view.bid:
        return f"Nobody has called. Call? {prize}"
    seat, _, move = next(step for step in reversed(view.history) if step[2] != "pass")
    return f"{capital(who(seat))} {'called' if move == 'call' else 'robbed'}. Rob? {prize}"


def question(view: Any, who: Who, played: str, claims: str) -> str:
    if asked := _app_question(view, who):
        return asked
    prize = "The highest bidder is the landlord, and that bid is the stake."
    if view.bid:
        bidder = next(seat for seat, _, move in view.history if move == f"bid{view.bid}")
        return f"{capital(who(bidder))} bid {view.bid}. Bid higher? {prize}"
    if len(view.history) == len(view.cards_left) - 1:
        unless = ", unless outbid" * (rule_of(view.rules, "auction") == "points")
        prize = f"You are then the landlord{unless}. If you pass too, nobody scores."
    return f"Nobody has bid. Bid 1, 2 or 3? {prize}"


def prompt(view: Any, who: Who, played: str, claims: str) -> str:
    so_far = f"The highest bid is {view.bid}" if view.bid else "Nobody has bid"
    return _app_question(view, who) or f"{so_far}. Bid to be the landlord, at that stake?"
