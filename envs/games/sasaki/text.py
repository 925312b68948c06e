"""Sasaki in words: its rules, the state of a deal, and why it scored what it did."""

from collections.abc import Mapping
from typing import Any

from envs.core.game_text import Spell, Who
from envs.core.text import capital, listed, signed

NOTATION = (
    "A card is one letter of 3456789TRJQKA, where T is a black ten and R a red ten. A play is its"
    " cards in that order, as in 7, 99, 89R or 44A. The other moves are pass, run and stop."
)
PLACES = ("1st", "2nd", "3rd", "4th")


def rule_paragraphs(rules: Mapping[str, Any]) -> dict[str, str]:
    hidden = "Everyone sees the teams." if rules["open_teams"] else "Nobody is told the teams."
    leader = "3♠" if rules["time_of_day"] == "evening" else "3♥"
    bar = ", but the first play may hold neither the 3♥ nor the 3♠" * rules["bar_opening_threes"]
    runs = rules["double_sequences"] * (
        " A double sequence is 3 to 6 pairs of consecutive ranks, and only a higher one of its"
        " length, a quad or the pig beats it."
    )
    claimant = "anyone, its player too," if rules["own_jata"] else "any other player"
    return {
        "The aim": "Four players get 12 cards each, and race to get rid of them. Ranks go from 3"
        " up to ace, and there are no twos. The holders of the two red tens are a team against the"
        f" others, and a player with both plays alone against three. {hidden}",
        "Run and stop": "Before play, a holder of a red ten may run, which shows the teams and"
        " doubles the score. An opponent may then stop, which doubles it again.",
        "Tricks": f"The holder of the {leader} leads{bar}. Each player in turn beats the top play"
        " or passes, and may play again after passing. When all the others pass, the top play's"
        " owner leads, or the next player if the owner is out.",
        "Ordinary plays": "A single, a pair, or a sequence of three or more ranks beats a lower"
        f" one of its kind and length.{runs}",
        "Strong plays": "From weak to strong: a triple, the sasaki (4 4 A), a quad, and the pig"
        " (both red tens). Each beats any single, pair or sequence, and those before it here. A"
        " triple or a quad also beats a lower one. Only the two black tens beat the pig, and they"
        " are then a plain pair. As a player's last two cards, the red tens are a plain pair too.",
        "Jata and kkota": f"After a single, {claimant} may claim it out of turn with two more"
        " cards of its rank: a jata. Only the fourth card, the kkota, answers that. The trick then"
        " ends, and the last claimant leads.",
        "The score": "The deal ends when three players are out. In a team of two, each gets +2"
        " for 1st and 2nd place, +1 for 1st and 3rd, 0 for 1st and 4th or for 2nd and 3rd, -1 for"
        " 2nd and 4th, and -2 for 3rd and 4th. A lone player gets +6 for 1st and -3 for 4th, which"
        " the other three share. A lone player's 2nd or 3rd place pays nothing to anyone.",
    }


def known_partners(view: Any) -> list[int]:
    red = view.seat in view.red_team
    others = (seat for seat in range(len(view.cards_left)) if seat != view.seat)
    return [seat for seat in others if view.teams_known and (seat in view.red_team) == red]


def _teams(view: Any, who: Who) -> str:
    partners = known_partners(view)
    if not view.teams_known:
        seen = [who(seat) for seat in view.red_team]
        held = f"One red ten was dealt to {listed(seen)}" if seen else "No red ten has been seen"
        return f"{held}, so you do not know the teams yet."
    if not partners:
        return "You were dealt both red tens, so you are alone against three."
    team = f"Your team: {listed(['you', *map(who, partners)])}"
    if len(view.red_team) == 1:
        return f"{team}, against {who(view.red_team[0])}, who was dealt both red tens."
    return f"{team}. The red tens were dealt to {listed(map(who, view.red_team))}."


def _declarations(view: Any, who: Who) -> list[str]:
    verbs = {"run": "ran", "stop": "stopped"}
    said = [f"{who(seat)} {verbs[move]}" for seat, _, move in view.history if move in verbs]
    if view.start:
        said = ["someone ran", "someone stopped"][: view.multiplier // 2]
    return [f"{capital(listed(said))}, so scores count {view.multiplier} times."] if said else []


def _places(seats: list[int], who: Who) -> str:
    return f"Places: {', '.join(f'{PLACES[n]} {who(seat)}' for n, seat in enumerate(seats))}."


def facts(view: Any, who: Who, spell: Spell = str) -> list[str]:
    barred = f"The first play may not use {view.barred_threes} of your threes."
    return [
        _teams(view, who),
        *_declarations(view, who),
        *([_places(view.places, who)] if view.places else []),
        *([barred] if view.barred_threes else []),
    ]


def outcome(view: Any, who: Who) -> list[str]:
    order = [*view.places, *(seat for seat in range(len(PLACES)) if seat not in view.places)]
    if len(view.red_team) == 1:
        lone = view.red_team[0]
        other = view.scores[lone - 1] // view.multiplier
        worth = (
            f"is worth {signed(-3 * other)}, and {signed(other)} to each of the three"
            if other
            else "pays nothing to anyone, whatever the places of the three"
        )
        reason = f"Only the lone player's place counts. {PLACES[order.index(lone)]} place {worth}."
    else:
        team = {view.seat, *known_partners(view)}
        places = listed(PLACES[place] for place, seat in enumerate(order) if seat in team)
        each = signed(view.scores[view.seat] // view.multiplier)
        reason = f"Your team came {places}, which is worth {each} to each of you."
    total = f"You score {signed(view.scores[view.seat])}."
    return [_teams(view, who), _places(order, who), reason, *_declarations(view, who), total]


def _run(view: Any) -> str:
    effect = "doubles the score"
    if not view.rules["open_teams"]:
        effect = f"shows the teams and {effect}"
    held = "both red tens, so you are alone against three" if "RR" in view.hand else "a red ten"
    return f"You hold {held}. Run? It {effect}."


def _stop(view: Any, who: Who) -> str:
    runner = next(seat for seat, _, move in view.history if move == "run")
    partners = [f"with {who(seat)} as partner" for seat in view.red_team if seat != runner]
    side = partners[0] if partners else "alone with both red tens"
    return f"{capital(who(runner))} has run, {side}. Stop? It doubles the score again."


def _after_claim(view: Any) -> str:
    if view.legal_moves[-1] == view.hand:
        return "go out?"
    seen = view.hand + "".join(move for _, _, move in view.history if move.upper() == move)
    rank, unseen = "TR" if view.to_beat[0] in "TR" else view.to_beat[0], 4
    if view.start:
        unseen = sum(map((view.start["unseen"] + view.start["hands"][view.seat]).count, rank))
    is_safe = sum(map(seen.count, rank)) == unseen
    return "lead next?" if is_safe else "lead next, unless a kkota takes it?"


def question(view: Any, who: Who, played: str, claims: str) -> str:
    if view.legal_moves == ("pass",):
        return "You can only pass."
    if view.phase in ("run", "stop"):
        return _run(view) if view.phase == "run" else _stop(view, who)
    verb = "Claim it" if view.phase == "jata" else "Take that jata"
    return f"{played} {verb} with your {claims}, a {view.phase}, and {_after_claim(view)}"


def prompt(view: Any, who: Who, played: str, claims: str) -> str:
    return {
        "run": "You hold a red ten. Run? It shows the teams and doubles the score.",
        "stop": "The red side has run. Stop? It doubles the score again.",
        "jata": f"{played} Claim it with your {claims}, a jata, and lead next?",
        "kkota": f"{played} Take that jata with your {claims}, a kkota, and lead next?",
    }[view.phase]
