"""Dou Dizhu as a `Game`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.checks.errors import BadInput, brief, whole_number
from envs.core.game import Game, known
from envs.core.notation import Card, read_cards
from envs.core.options import Option
from envs.core.view import View
from envs.games.doudizhu import moves, rules
from envs.games.doudizhu.compact import CompactActions
from envs.games.doudizhu.moves import DECK, HAND_SIZE, NO_BIDDING, SEATS
from envs.games.doudizhu.observation import HIDDEN, OBSERVATION
from envs.games.doudizhu.rules import BID, BOMBS, FACE_UP, FIRST_BIDDER, KITTY, KITTY_SIZE, LANDLORD
from envs.kernels.arrays import BoolArray, Int64Array, State
from envs.kernels.cards import holds, one, without
from envs.kernels.state import DEALT, NONE, OPTIONS, PHASE


@dataclass(frozen=True)
class DoudizhuView(View):
    landlord: int | None
    bid: int
    bombs: int
    kitty: str | None
    first_bidder: int | None
    face_up: str | None


class Doudizhu(Game):
    name = "doudizhu"
    title = "Dou Dizhu"
    tables = moves.TABLES
    letters = moves.LETTERS
    words = moves.WORDS
    kinds = moves.KINDS
    first_strong_kind = moves.BOMB
    phases = rules.PHASES
    roles = ("landlord", "peasant after the landlord", "peasant before the landlord", "no bid")
    hand_size = HAND_SIZE
    longest_deal = rules.LONGEST_DEAL
    observation_layout = OBSERVATION
    secret_layout = HIDDEN
    view_class = DoudizhuView
    setup_keys = ("first_bidder", "face_up", "kitty")
    reset_keys = ("first_bidder", "face_up")
    spoken_phases = ("play", "bid")
    options = (
        Option("bidding", NO_BIDDING, True, False, "seat 0 is the landlord, at a bid of 1"),
        Option("show_kitty", moves.SHOW_KITTY, False, True, "everyone sees the kitty"),
        Option(
            "distinct_attachments",
            moves.DISTINCT_ATTACHMENTS,
            False,
            True,
            "attached singles differ in rank",
        ),
        Option("spring", moves.SPRING, False, True, "a shut-out doubles the stake"),
    )

    @property
    def fixed_sides(self) -> dict[str, Any]:
        return {"bidding": False}

    def compact_actions(self) -> CompactActions:
        return CompactActions(self)

    def letter_of(self, card: Card) -> str:
        return "T" if card.rank == "10" else card.rank

    def _cards(self, name: str, text: object, count: int) -> int:
        cards = read_cards(text)
        if len(cards) != count:
            raise BadInput(f"{name} {brief(text)} has {len(cards)} cards, not {count}")
        return self.pack(cards)

    def setups(self, bits: int, given: Mapping[str, Any]) -> Iterator[Int64Array]:
        hands, state = self.hands_of(given), self.blank_state(bits)
        if given.get("kitty") is not None:
            state[KITTY] = self._cards("the kitty", given["kitty"], KITTY_SIZE)
        for seat, hand in enumerate(hands):
            if hand is not None:
                text = given["hands"][seat]
                state[DEALT + seat] = self._cards(f"seat {seat}'s hand", text, HAND_SIZE)
        undealt = DECK - sum(state[DEALT : DEALT + SEATS].tolist())
        if not holds(undealt, int(state[KITTY])):
            raise BadInput(f"the kitty {self.spell(state[KITTY])} holds cards that were dealt")
        if None not in hands:
            state[KITTY] = undealt
        self._set_auction(state, given.get("first_bidder"), given.get("face_up"))
        first = int(state[FIRST_BIDDER])
        if first != NONE and hands[first] is not None and state[FACE_UP] == NONE:
            state[FACE_UP] = self.letters.index(self.spell(state[DEALT + first])[0])
        if state[FACE_UP] != NONE:
            card = one(int(state[FACE_UP]))
            if hands[first] is None and holds(undealt - int(state[KITTY]), card):
                state[DEALT + first] = card
            if not holds(int(state[DEALT + first]), card):
                raise BadInput(f"seat {first} cannot hold the face-up card {self.spell(card)}")
        yield state

    def _set_auction(self, state: State, first_bidder: object, face_up: object) -> None:
        state[FIRST_BIDDER] = state[FACE_UP] = NONE
        if not state[OPTIONS] & NO_BIDDING:
            first_bidder = 0 if first_bidder is None else first_bidder
            state[FIRST_BIDDER] = whole_number("first_bidder", first_bidder, 0, SEATS - 1)
            if face_up is not None:
                state[FACE_UP] = self.letters.index(self.spell(self._cards("face_up", face_up, 1)))

    def describe_setup(self, state: State) -> dict[str, Any]:
        setup: dict[str, Any] = {"hands": [self.spell(state[DEALT + s]) for s in range(SEATS)]}
        if state[FIRST_BIDDER] != NONE:
            setup["first_bidder"] = int(state[FIRST_BIDDER])
        if state[FACE_UP] != NONE:
            setup["face_up"] = self.letters[state[FACE_UP]]
        return setup

    def fits_hands(self, state: State) -> bool:
        first, face_up = int(state[FIRST_BIDDER]), int(state[FACE_UP])
        if state[KITTY] != DECK - state[DEALT : DEALT + SEATS].sum():
            return False
        if state[OPTIONS] & NO_BIDDING:
            return first == face_up == NONE
        in_range = 0 <= first < SEATS and 0 <= face_up < moves.RANKS
        return in_range and holds(int(state[DEALT + first]), one(face_up))

    def setup_seen_in(self, view: DoudizhuView, held: list[int]) -> Int64Array:
        state = self.blank_state(self.option_bits(view.rules))
        state[DEALT : DEALT + SEATS] = held
        self._set_auction(state, view.first_bidder, view.face_up)
        if view.kitty is not None:
            landlord = whole_number("landlord", view.landlord, 0, SEATS - 1)
            state[KITTY] = kitty = self._cards("the kitty", view.kitty, KITTY_SIZE)
            state[DEALT + landlord] = without(held[landlord], kitty)
        return state

    def unplaced_cards(self, state: State) -> int:
        return super().unplaced_cards(state) - int(state[KITTY])

    def missing_knowledge(self, state: State, seat: int) -> str | None:
        if rules.knows_kitty(state, seat) and not state[KITTY]:
            return f'seat {seat} has seen the kitty: add its three cards as "kitty"'
        return None

    def view_fields(self, own: State) -> dict[str, Any]:
        return {
            "landlord": known(own[LANDLORD]),
            "bid": int(own[BID]),
            "bombs": int(own[BOMBS]),
            "kitty": self.spell(own[KITTY]) or None,
            "first_bidder": known(own[FIRST_BIDDER]),
            "face_up": None if own[FACE_UP] == NONE else self.letters[own[FACE_UP]],
        }

    def why_not(self, state: State, move: int) -> str | None:
        if state[PHASE] == rules.BIDDING:
            if self.move_cards[move]:
                return "the auction is not over"
            return f"a bid must be higher than {state[BID]}"
        if self.tables.moves[move]["barred_by"] & state[OPTIONS]:
            return "under these rules, attached singles must differ in rank"
        return None

    def status(self, view: DoudizhuView) -> list[str]:
        facts = [f"stake {view.bid << view.bombs}"] if view.bid else []
        return facts + ([f"kitty {' '.join(view.kitty)}"] if view.kitty else [])

    def seat_notes(self, view: DoudizhuView, seat: int) -> list[str]:
        notes = []
        if view.landlord is not None:
            notes.append("landlord" if seat == view.landlord else "peasant")
        if seat == view.first_bidder and view.face_up and view.phase == "bid":
            notes.append(f"showed {view.face_up}")
        return notes

    def sides(self, states: Int64Array) -> BoolArray:
        return np.asarray(np.arange(SEATS) == states[:, LANDLORD, None])

    def role_indices(self, states: Int64Array) -> Int64Array:
        landlords = states[:, LANDLORD, None]
        return np.where(landlords == NONE, SEATS, (np.arange(SEATS) - landlords) % SEATS)

    def stakes(self, states: Int64Array) -> Int64Array:
        return np.maximum(states[:, BID], 1) << states[:, BOMBS]
