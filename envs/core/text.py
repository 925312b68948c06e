"""A position in words, for people and for language models."""

from collections.abc import Iterable
from typing import NamedTuple

from envs.core.game import Game
from envs.core.game_text import Spell, Who
from envs.core.view import HistoryEntry, View
from envs.engine.state import State, logged_lead

PLACES = {3: ("south", "west", "east"), 4: ("south", "east", "north", "west")}


class Trick(NamedTuple):
    title: str
    steps: dict[int, HistoryEntry]  # by their places in the history


def listed(words: Iterable[str], last: str = "and") -> str:
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def signed(points: int) -> str:
    return f"{points:+d}" if points else "0"


def seat_names(viewer: int) -> Who:
    return lambda seat: "you" if seat == viewer else f"seat {seat}"


def places_round(viewer: int, seats: int) -> list[str]:
    """Where each seat is at the table, with the viewer in the south."""
    return [PLACES[seats][(seat - viewer) % seats] for seat in range(seats)]


def table_names(viewer: int, seats: int) -> Who:
    return lambda seat: "you" if seat == viewer else capital(places_round(viewer, seats)[seat])


def tricks_of(game: Game, state: State) -> list[Trick]:
    """What people at a table would have seen and heard. What precedes the first lead is first."""
    tricks = [Trick("The open trick" if state.from_position else game.prelude, {})]
    for place, step in enumerate(game.history(state)):
        if logged_lead(int(state.log[place])):
            tricks.append(Trick(f"Trick {len(tricks)}", {}))
        if step[2] != "pass" or step[1] in game.spoken_phases:
            tricks[-1].steps[place] = step
    return [trick for trick in tricks if trick.steps]


def told(game: Game, step: HistoryEntry, who: Who, spell: Spell = str) -> str:
    seat, phase, move = step
    claim = f" ({phase})" if phase != "play" and move not in game.calls else ""
    return f"{who(seat)}: {spell(move)}{claim}"


def question(game: Game, view: View, who: Who, aloud: bool = False) -> str:
    """What the viewer, who is on turn, has to decide: in notation, or as people say it `aloud`."""
    ask = game.question if aloud else game.prompt
    if view.to_beat is None or view.to_beat_seat is None:
        return ask(view, who, "", "") if view.phase != "play" else "Your lead."
    spell: Spell = game.spoken if aloud else str
    owner, top, action = who(view.to_beat_seat), spell(view.to_beat), game.action_id(view.to_beat)
    if view.to_beat_seat in game.known_partners(view):
        owner = f"your partner {owner}"
    if view.phase != "play":
        claims = listed(map(spell, view.legal_moves[1:]), "or") if view.legal_moves[1:] else ""
        return ask(view, who, f"{capital(owner)} played {top}.", claims)
    # A player's last cards can count as less than their kind.
    is_strong = game.tables.moves["kind"][action] >= game.first_strong_kind
    if aloud and is_strong and view.cards_left[view.to_beat_seat]:
        top = f"the {game.kind_name(action)} ({top})"
    return f"Beat {top} from {owner}, or pass."


def start_lines(view: View, who: Who) -> list[str]:
    """What stands in for the earlier moves, where a deal began at a position."""
    if (start := view.start) is None:
        return []
    lines = [f"Play began at a position, where the other hands held {start['unseen']} in all."]
    top = start.get("to_beat_seat"), start.get("to_beat")
    for key, verb in (("played", "had played"), ("shown", "held")):
        piles = [pile for pile in enumerate(start.get(key, ())) if pile[1]]
        if piles and (key, piles) != ("played", [top]):
            known = listed(f"{who(seat)} {verb} {cards}" for seat, cards in piles)
            lines.append(f"Everyone knew there that {known}.")
    if top[0] is not None:
        lines.append(f"The top play there was {top[1]}, from {who(top[0])}.")
    return lines


def position(game: Game, view: View) -> str:
    who = seat_names(view.seat)
    left = (f"{who(seat)} {count}" for seat, count in enumerate(view.cards_left))
    lines = [
        f"You are seat {view.seat} in {game.title}. Play goes from each seat to the next number.",
        *start_lines(view, who),
        *(
            f"{trick.title}: {'; '.join(told(game, step, who) for step in trick.steps.values())}."
            for trick in tricks_of(game, game.information_state(view))
        ),
        *(game.outcome(view, who) if view.scores else game.facts(view, who)),
        f"Cards left: {', '.join(left)}.",
        f"Your hand: {view.hand or 'empty'}",
    ]
    if view.legal_moves:
        lines += [question(game, view, who), f"Legal moves: {', '.join(view.legal_moves)}"]
    elif view.turn is not None:
        lines.append(f"Seat {view.turn} is to move.")
    return "\n".join(lines)
