"""Suits to draw. A state keeps none, so they are made up, from one seat's View alone."""

import random

from envs import View
from envs.games.sasaki.moves import HAND_SIZE

Card = dict[str, str]  # "letter" in notation, and "suit": one of HDSC, or "" for a joker


class Suits:
    """Gives each card one suit for the whole deal, and no suit twice."""

    def __init__(self, first: View, seed: int) -> None:
        self._seat, self._random = first.seat, random.Random(seed)
        self._free: dict[str, list[str]] = {}
        self._leading_three: str | None = None
        self.hand: list[Card] = []
        if first.game == "sasaki":
            self._free = {"T": list("SC"), "R": list("HD"), "3": self._threes(first)}
        else:
            self._free = {"B": [""], "R": [""]}
        self.take_up(first.hand)

    def _threes(self, first: View) -> list[str]:
        """Own threes come first. They must agree with who opens, and with what it may play."""
        leading, other = "SH" if first.rules["time_of_day"] == "evening" else "HS"
        if getattr(first, "opener", None) != first.seat:
            self._leading_three = leading
            return [other, "D", "C"]
        both = getattr(first, "barred_threes", 0) == 2
        return [leading, other, "D", "C"] if both else [leading, "D", "C", other]

    def _draw(self, letter: str) -> Card:
        free = self._free.setdefault(letter, self._random.sample("HDSC", 4))
        return {"letter": letter, "suit": free.pop(0) if free else self._leading_three or ""}

    def take_up(self, hand: str) -> None:
        """Follow the hand as it gains cards, as a landlord's does."""
        cards = []
        for letter in hand:
            held = next((card for card in self.hand if card["letter"] == letter), None)
            if held:
                self.hand.remove(held)
            cards.append(held or self._draw(letter))
        self.hand = cards

    def play(
        self, before: View, seat: int, move: str, picked: list[int] | None = None
    ) -> list[Card]:
        """`picked` are the places in the own hand of the cards played, if a person chose them."""
        if seat != self._seat:
            return [self._draw_played(before, seat, letter) for letter in move]
        barred = getattr(before, "barred_threes", 0)
        if picked is None or any(place < barred for place in picked):
            picked = []
            for letter in move:  # from the right, which spares the barred threes
                places = (
                    i for i, c in enumerate(self.hand) if c["letter"] == letter and i not in picked
                )
                picked.append(max(places))
        cards = [self.hand[place] for place in sorted(picked)]
        self.hand = [card for place, card in enumerate(self.hand) if place not in picked]
        return cards

    def _draw_played(self, before: View, seat: int, letter: str) -> Card:
        if letter != "3" or self._leading_three is None:
            return self._draw(letter)
        opening = min(before.cards_left) == HAND_SIZE
        if seat == getattr(before, "opener", None) and not opening:
            suit, self._leading_three = self._leading_three, None
            return {"letter": letter, "suit": suit}
        free = self._free["3"]
        return {"letter": letter, "suit": free.pop() if free else self._leading_three}
