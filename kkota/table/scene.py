"""A sitting as the page gets it: the whole deal so far, so that a reloaded page has it all."""

import re
from typing import Any

from envs import View
from envs.core.text import capital, places_round, question, told
from kkota.table.menus import menu_of
from kkota.table.sitting import Sitting
from kkota.table.suits import Card


def _position(
    sitting: Sitting, view: View, hand: list[Card], face_up: dict[int, list[Card]]
) -> dict[str, Any]:
    game, partners = sitting.game, sitting.game.known_partners(view)
    return {
        "phase": view.phase,
        "turn": view.turn,
        "hand": hand,
        "face_up": face_up,
        "cards_left": view.cards_left,
        "notes": [
            [re.sub("(?<=open hand).*", "", note) for note in game.seat_notes(view, seat)]
            + ["your partner"] * (seat in partners)
            for seat in range(game.seats)
        ],
        "status": [fact for fact in game.status(view) if not fact.startswith("kitty")],
        "kitty": sitting.kitty if getattr(view, "kitty", None) else [],
        "to_beat": view.to_beat,
        "to_beat_seat": view.to_beat_seat,
    }


def scene_of(sitting: Sitting) -> dict[str, Any]:
    game, view, who = sitting.game, sitting.view, sitting.who
    return {
        "game": game.name,
        "title": game.title,
        "rules": dict(sitting.rules),
        "next_rules": dict(sitting.next_rules),
        "about_position": sitting.about_position,
        "menu": menu_of(game),
        "may_deal": sitting.may_deal,
        "rule_paragraphs": game.rule_paragraphs(sitting.rules),
        "study": bool(sitting.study),
        "level": None if sitting.study else sitting.level,
        "deal": sitting.deals,
        "seat": sitting.seat,
        "names": [sitting.name_of(seat) for seat in range(game.seats)],
        "places": places_round(sitting.seat, game.seats),
        "start": _position(sitting, sitting.first_view, sitting.first_hand, sitting.first_face_up),
        "first_top": sitting.first_top,
        "steps": [
            {
                "seat": step.seat,
                "phase": step.phase,
                "move": step.move,
                "cards": step.cards,
                "after": _position(sitting, step.after, step.hand, step.face_up),
            }
            for step in sitting.steps
        ],
        "tricks": [
            [
                title,
                [[at, capital(told(game, step, who, game.spoken))] for at, step in steps.items()],
            ]
            for title, steps in sitting.tricks()
        ],
        "legal_moves": view.legal_moves,
        "spoken": {move: game.spoken(move) for move in view.legal_moves if view.phase != "play"},
        "question": question(game, view, who, aloud=True) if view.legal_moves else None,
        "story": game.outcome(view, who) if view.scores else game.facts(view, who, game.spoken),
        "scores": view.scores,
        "hands_left": sitting.hands_left,
        "totals": sitting.totals,
        "fault": sitting.fault,
        "unsaved": sitting.unsaved,
    }
