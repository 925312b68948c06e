"""The half of a game that is text: its notation, its rules in words, and why a move is refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from envs.checks.errors import BadInput, IllegalMove, brief, whole_number
from envs.core.notation import Card, as_text, readings, refuse_repeats, word_of
from envs.engine.cards import holds, pack, spell, without
from envs.engine.hooks import Tables
from envs.engine.options import Rules
from envs.engine.state import OVER, PASS, PLAY, State
from envs.native.arrays import Int64Array

Who = Callable[[int], str]  # a seat's name
Spell = Callable[[str], str]  # cards or a move, from their notation
_WHOLE_NUMBERS = frozenset({int, np.int64, np.int32})


class GameText:
    title: str
    tables: Tables
    letters: str  # one for each kind of card, from the lowest
    calls: tuple[str, ...]  # the moves without cards, in the order of their action ids
    kinds: tuple[str, ...]
    first_strong_kind: int  # from here on, kinds beat other kinds
    has_jokers = False
    looks: Mapping[str, str] = {}  # the letters that do not look like their cards
    spoken_phases: tuple[str, ...] = ("play",)  # in which people say a pass aloud
    prelude = ""  # the name of what comes before the first lead
    notation = ""

    def __init__(self) -> None:
        self.num_actions = len(self.tables.moves)
        self.move_cards: Int64Array = np.ascontiguousarray(self.tables.moves["cards"])
        wordy = np.flatnonzero(self.move_cards == 0).tolist()
        self._names: dict[int, str] = dict(zip(wordy, self.calls, strict=True))
        self._ids = {call: move for move, call in self._names.items()}

    # What a game may add. Those that take a View write for people.

    def letter_of(self, card: Card) -> str:
        """The notation's letter for a card as typed."""
        letter = "T" if card.rank == "10" else card.rank
        if letter not in self.letters:
            raise BadInput(f"{self.title} has no card {card.rank}")
        return letter

    def why_not(self, state: Any, move: int) -> str | None:
        """Why an illegal move is so, if the reason is the game's own."""
        return None

    def rule_paragraphs(self, rules: Rules) -> dict[str, str]:
        """By heading."""
        return {}

    def known_partners(self, view: Any) -> list[int]:
        return []

    def facts(self, view: Any, who: Who, spell: Spell = str) -> list[str]:
        """Sentences on a deal in progress."""
        return []

    def outcome(self, view: Any, who: Who) -> list[str]:
        """Sentences on why a deal scored what it did."""
        return [f"You score {view.scores[view.seat]}."]

    def question(self, view: Any, who: Who, played: str, claims: str) -> str:
        """What is asked outside play, from the top play and the claims that are open."""
        return "Your move."

    def prompt(self, view: Any, who: Who, played: str, claims: str) -> str:
        """The question for a language model. Its scores on the suites depend on every word."""
        return self.question(view, who, played, claims)

    def status(self, view: Any) -> list[str]:
        """A few words on the deal."""
        return []

    def seat_notes(self, view: Any, seat: int) -> list[str]:
        """A few words on one seat."""
        return []

    # Notation.

    def spoken(self, move: str) -> str:
        """A move as its cards look, with the main part first."""
        if move in self.calls:
            return re.sub(r"(\d)", r" \1", move)
        cards = [self.looks.get(move[place], move[place]) for place in self.shown_order(move)]
        if len(cards) < 2 or " " not in "".join(cards):
            return " ".join(cards)
        *others, last = cards  # a name of two words needs commas round it
        return f"two {last}s" if others == [last] else f"{', '.join(others)} and {last}"

    def shown_order(self, cards: str) -> list[int]:
        """The places of a play's cards, with those that are attached last."""
        play = self.tables.moves[self._ids_by_cards.get(pack(cards, self.letters), PASS)]
        main = self.letters[play["rank"] :][: play["length"]]
        attaches = play["count"] > play["length"] * play["copies"] and play["copies"] > 2
        return sorted(range(len(cards)), key=lambda place: attaches and cards[place] not in main)

    def spell(self, cards: int) -> str:
        return spell(int(cards), self.letters)

    def pack(self, cards: Sequence[Card]) -> int:
        letters = "".join(map(self.letter_of, cards))
        packed = 0
        for index, letter in enumerate(self.letters):
            count, most = letters.count(letter), self.tables.deck >> 4 * index & 15
            if count > most:
                raise BadInput(f"there are {count} of the card {letter}, and the deck has {most}")
            packed += count << 4 * index
        return packed

    def read_cards(self, text: object, check: Callable[[list[Card]], Any] = len) -> list[Card]:
        """The one reading that this deck allows, and for which `check` raises nothing."""
        fitting, failures = dict[int, list[Card]](), []
        for cards in readings(as_text(text), self.has_jokers):
            try:
                refuse_repeats(cards)
                packed = self.pack(cards)
                check(cards)
                fitting.setdefault(packed, cards)
            except BadInput as error:
                failures.append(error)
        if len(fitting) > 1:
            both = " or as ".join(map(self.spell, fitting))
            raise BadInput(f"it can be read as {both}: write the one that you mean")
        if not fitting:
            raise failures[0]
        return next(iter(fitting.values()))

    def read_pile(self, what: str, text: object, *sizes: int) -> list[Card]:
        def check(cards: list[Card]) -> None:
            if len(cards) not in sizes:
                raise BadInput(f"it has {len(cards)} cards, not {' or '.join(map(str, sizes))}")

        try:
            return self.read_cards(text, check)
        except BadInput as error:
            raise BadInput(f"{what} {brief(text)}: {error}") from None

    @cached_property
    def _ids_by_cards(self) -> dict[int, int]:
        return {cards: move for move, cards in enumerate(self.move_cards.tolist()) if cards}

    def action_name(self, action: int) -> str:
        """The notation of an action id."""
        name = self._names.get(action) if type(action) is int else None
        if name is None:
            action = whole_number("an action id", action, 0, self.num_actions - 1)
            name = self._names.setdefault(action, self.spell(self.move_cards[action]))
            self._ids[name] = action
        return name

    def action_id(self, text: str) -> int:
        """The action id of a move, in notation or as people type it."""
        if isinstance(text, str) and text in self._ids:
            return self._ids[text]
        word = word_of(text)
        if word in self.calls:
            return self._ids[word]

        def move_of(cards: list[Card]) -> int:
            if self.pack(cards) not in self._ids_by_cards:
                raise BadInput("the cards make no combination" if cards else "it is empty")
            return self._ids_by_cards[self.pack(cards)]

        try:
            return move_of(self.read_cards(text, move_of))
        except BadInput as error:
            raise BadInput(f"{brief(text)} is no move in {self.title}: {error}") from None

    def to_action(self, move: Any) -> int:
        """An action id from an id or notation."""
        if type(move) in _WHOLE_NUMBERS and 0 <= (action := int(move)) < self.num_actions:
            return action
        try:
            if isinstance(move, str):
                return self.action_id(move)
            if getattr(move, "shape", None) == () and hasattr(move, "item"):
                move = move.item()  # NumPy's and PyTorch's scalars
            return whole_number("an action id", move, 0, self.num_actions - 1)
        except BadInput as error:
            raise IllegalMove(str(error)) from None

    # Refusals.

    def illegal(self, state: State, move: int) -> IllegalMove:
        name = self.action_name(move)
        if state.phase == OVER:
            return IllegalMove(f"{name} cannot be played: the deal is over")
        return IllegalMove(f"seat {state.turn} cannot play {name}: {self.reason(state, move)}")

    def reason(self, state: State, move: int, spell: Spell = str) -> str:
        hand, cards = int(state.hand[state.turn]), int(self.move_cards[move])
        if not holds(hand, cards):
            return f"the hand lacks {spell(self.spell(without(cards, hand)))}"
        if state.phase == PLAY and not cards:
            return "the leader must play cards" if move == PASS else "the time for that is past"
        return self.why_not(state, move) or (
            f"this {self.kind_name(move)} does not beat the {self.kind_name(state.top)}"
            f" {spell(self.action_name(state.top))}: {self._what_beats(state.top, move)}"
        )

    def _what_beats(self, top: int, tried: int) -> str:
        play, other = self.tables.moves[top], self.tables.moves[tried]
        if play["kind"] == other["kind"] and play["length"] != other["length"]:
            return f"it must have the same length, {play['count']} cards"
        if play["kind"] == other["kind"]:
            return "it must be higher in rank"
        same_kind = self.tables.moves[self.tables.moves["kind"] == play["kind"]]
        higher = [f"higher {self.kind_name(top)}"] * bool((same_kind["rank"] > play["rank"]).any())
        above = self.kinds[max(self.first_strong_kind, play["kind"] + 1) :]
        stronger = [*higher, *(kind for kind in above if kind not in self.calls)]
        return f"that takes a {' or a '.join(stronger)}" if stronger else "nothing does"

    def kind_name(self, move: int) -> str:
        return self.kinds[self.tables.moves["kind"][move]]
