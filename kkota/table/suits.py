"""Suits to draw. A state keeps only what the rules need of them, so the rest are made up."""

import random
from collections.abc import Sequence
from typing import Any

from envs import View
from envs.games.sasaki.moves import HAND_SIZE, LETTERS
from envs.games.sasaki.setups import suits_of_threes

# "letter" in notation; "suit", one of HDSC, or "" for a joker; and perhaps a "mark".
Card = dict[str, str]


def _take(cards: list[Card], letter: str) -> Card | None:
    place = next((place for place, card in enumerate(cards) if card["letter"] == letter), None)
    return None if place is None else cards.pop(place)


def _barred_first(view: Any) -> list[str]:
    """The suits of the threes in a position, which tells only how many are barred."""
    leader, other = "SH" if view.rules["time_of_day"] == "evening" else "HS"
    return [leader, other, *"DC"] if view.barred_threes == 2 else [leader, *"DC", other]


class Suits:
    """Gives each card one suit for the whole deal, and no suit twice.

    Sasaki's threes decide the opening, so they are dealt to fit the true state. They tell a seat
    no more than real cards would. All the other suits come from its View.
    """

    def __init__(self, state: Any, first: View, seed: int) -> None:
        self._seat, self._random = first.seat, random.Random(seed)
        self.hand: list[Card] = []
        self.kitty: list[Card] = []
        self._seen: dict[int, list[Card]] = {}  # by seat: its cards that have their suits
        self._free, self._threes = {"B": [""], "R": [""]}, list[list[str]]()
        if first.game == "sasaki":
            self._free = {"T": list("SC"), "R": list("HD")}
            if not first.start:
                self._threes = suits_of_threes(state, random.Random(self._random.random()))
            self._free["3"] = self._threes[first.seat] if self._threes else _barred_first(first)
        self.take_up(first)
        self.top = list(map(self._draw, first.to_beat or ""))  # of a position

    def _draw(self, letter: str) -> Card:
        free = self._free.setdefault(letter, self._random.sample("HDSC", 4))
        return {"letter": letter, "suit": free.pop(0)}

    def take_up(self, view: View) -> None:
        """Follow the hand as it gains cards, as a landlord's does, and the kitty once it shows."""
        kitty = "" if self.kitty else getattr(view, "kitty", None) or ""
        landlord = getattr(view, "landlord", 0)
        if kitty and landlord == self._seat:
            self.kitty = [self._draw(letter) | {"mark": "kitty"} for letter in kitty]
            self.hand += self.kitty
        elif kitty:
            self.kitty = list(map(self._draw, kitty))
            self._seen[landlord] = list(self.kitty)
        self.hand = [_take(self.hand, letter) or self._draw(letter) for letter in view.hand]

    def show(self, seat: int, hand: str) -> list[Card]:
        """Another seat's whole hand, once it lies face up."""
        self._seen[seat] = [self._draw_from(seat, letter) for letter in hand]
        return list(self._seen[seat])

    def play(
        self, before: View, seat: int, move: str, picked: Sequence[int] | None = None
    ) -> list[Card]:
        """`picked` are the places in the own hand of the cards played, if a person chose them."""
        if seat != self._seat:
            opening = min(before.cards_left) == HAND_SIZE
            return [self._draw_from(seat, letter, opening) for letter in move]
        barred = getattr(before, "barred_threes", 0)
        if picked is None or any(place < barred for place in picked):
            picked = []
            for letter in move:  # from the right, which spares the barred threes
                places = {place for place, card in enumerate(self.hand) if card["letter"] == letter}
                picked.append(max(places.difference(picked)))
        cards = [self.hand[place] for place in sorted(picked)]
        self.hand = [card for place, card in enumerate(self.hand) if place not in picked]
        return cards

    def _draw_from(self, seat: int, letter: str, opening: bool = False) -> Card:
        if seen := _take(self._seen.get(seat, []), letter):
            return seen
        if letter != "3" or not self._threes:
            return self._draw(letter)
        threes = self._threes[seat]
        place = -1 if opening else self._random.randrange(len(threes))  # the barred come first
        return {"letter": letter, "suit": threes.pop(place)}


def written(cards: Sequence[Card]) -> str:
    """A hand of Sasaki, as a deal file has it."""
    ordered = sorted(cards, key=lambda card: LETTERS.index(card["letter"]))
    return " ".join(card["letter"].replace("R", "T") + card["suit"] for card in ordered)
