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


class Suits:
    """Gives each card one suit for the whole deal, and no suit twice.

    Sasaki's threes decide the opening, so they are dealt to fit the true state. They tell a seat
    no more than real cards would. All the other suits come from its View.
    """

    def __init__(self, state: Any, first: View, seed: int) -> None:
        self._seat, self._random = first.seat, random.Random(seed)
        self.hand: list[Card] = []
        self.kitty: list[Card] = []
        self._unplayed_kitty: list[Card] = []  # of another seat
        self._free, self._threes = {"B": [""], "R": [""]}, list[list[str]]()
        if first.game == "sasaki":
            self._threes = suits_of_threes(state, random.Random(self._random.random()))
            self._free = {"T": list("SC"), "R": list("HD"), "3": self._threes[first.seat]}
        self.take_up(first)

    def _draw(self, letter: str) -> Card:
        free = self._free.setdefault(letter, self._random.sample("HDSC", 4))
        return {"letter": letter, "suit": free.pop(0)}

    def take_up(self, view: View) -> None:
        """Follow the hand as it gains cards, as a landlord's does, and the kitty once it shows."""
        kitty = "" if self.kitty else getattr(view, "kitty", None) or ""
        if kitty and getattr(view, "landlord", None) == self._seat:
            self.kitty = [self._draw(letter) | {"mark": "kitty"} for letter in kitty]
            self.hand += self.kitty
        elif kitty:
            self.kitty = list(map(self._draw, kitty))
            self._unplayed_kitty = list(self.kitty)
        self.hand = [_take(self.hand, letter) or self._draw(letter) for letter in view.hand]

    def left(self, last: View, seat: int, hand: str) -> list[Card]:
        """Another seat's cards, once the deal is over."""
        return [self._draw_played(last, seat, letter) for letter in hand]

    def play(
        self, before: View, seat: int, move: str, picked: Sequence[int] | None = None
    ) -> list[Card]:
        """`picked` are the places in the own hand of the cards played, if a person chose them."""
        if seat != self._seat:
            return [self._draw_played(before, seat, letter) for letter in move]
        barred = getattr(before, "barred_threes", 0)
        if picked is None or any(place < barred for place in picked):
            picked = []
            for letter in move:  # from the right, which spares the barred threes
                places = {place for place, card in enumerate(self.hand) if card["letter"] == letter}
                picked.append(max(places.difference(picked)))
        cards = [self.hand[place] for place in sorted(picked)]
        self.hand = [card for place, card in enumerate(self.hand) if place not in picked]
        return cards

    def _draw_played(self, before: View, seat: int, letter: str) -> Card:
        if seat == getattr(before, "landlord", None) and (
            shown := _take(self._unplayed_kitty, letter)
        ):
            return shown
        if letter != "3" or not self._threes:
            return self._draw(letter)
        threes, opening = self._threes[seat], min(before.cards_left) == HAND_SIZE
        place = -1 if opening else self._random.randrange(len(threes))  # the barred come first
        return {"letter": letter, "suit": threes.pop(place)}


def written(cards: Sequence[Card]) -> str:
    """A hand of Sasaki, as a deal file has it."""
    ordered = sorted(cards, key=lambda card: LETTERS.index(card["letter"]))
    return " ".join(card["letter"].replace("R", "T") + card["suit"] for card in ordered)
