"""Dou Dizhu as a `Game`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import envs.games.doudizhu.rules  # noqa: F401  # for its hooks
from envs.checks.errors import BadInput, brief, whole_number
from envs.core.game import Game, instance_of, known
from envs.core.game_text import Spell
from envs.core.notation import Card, word_of
from envs.core.text import position
from envs.core.view import View
from envs.engine.cards import count_of, counts, holds, one, total, without
from envs.engine.options import Rules
from envs.engine.state import NONE, OVER, State
from envs.games.doudizhu import moves, text, v0, v1
from envs.games.doudizhu.calls import APP_PHASES, BIDDING, KITTY_SIZE, PHASES, kitty_is_taken
from envs.games.doudizhu.compact import CompactActions
from envs.games.doudizhu.moves import APP_CALLS, DECK, HAND_SIZE, SEATS
from envs.games.doudizhu.positions import DoudizhuPositions
from envs.games.doudizhu.state import DoudizhuState
from envs.native.arrays import BoolArray, Float64Array, Int64Array

LANDLORDS_HAND_SIZE = HAND_SIZE + KITTY_SIZE
BID_WITHOUT_KITTY = 'seat {} bid with 17 of its 20 cards: add the other three as "kitty"'
BIDS = (*moves.CALLS[1:], "call", "rob")
USUAL = {"show_kitty": True, "spring": True}


@dataclass(frozen=True)
class DoudizhuView(View):
    landlord: int | None
    bid: int
    bombs: int
    kitty: str | None
    first_bidder: int | None
    face_up: str | None
    factors: tuple[int, ...] = (1,) * SEATS
    open_hand: str | None = None

    def describe(self) -> str:
        return position(instance_of(Doudizhu).with_options(self.rules), self)


class Doudizhu(Game):
    name = "doudizhu"
    title = "Dou Dizhu"
    tables = moves.TABLES
    letters = moves.LETTERS
    calls: tuple[str, ...] = moves.CALLS
    kinds: tuple[str, ...] = moves.KINDS
    first_strong_kind = moves.BOMB
    phases: tuple[str, ...] = PHASES
    roles = ("landlord", "peasant after the landlord", "peasant before the landlord", "no bid")
    hand_size = HAND_SIZE
    has_jokers = True
    state_class: Any = DoudizhuState
    presets = {
        "app": {"auction": "rob", "doubling": "app", "open_hand": True, **USUAL},
        "contest": {"auction": "once", "doubling": "contest", **USUAL},
    }
    observation_layout = v0.OBSERVATION
    view_class = DoudizhuView
    positions_class = DoudizhuPositions
    setup_keys = ("first_bidder", "face_up", "kitty", "landlord")
    shuffle_keys = ("landlord",)
    spoken_phases = ("play", "bid", *APP_PHASES)
    prelude = "Auction"
    looks = {"T": "10", "B": "black joker", "R": "red joker"}
    notation = text.NOTATION
    rule_paragraphs = staticmethod(text.rule_paragraphs)
    known_partners = staticmethod(text.known_partners)
    facts = staticmethod(text.facts)
    outcome = staticmethod(text.outcome)
    question = staticmethod(text.question)
    prompt = staticmethod(text.prompt)
    has_sides = True
    fixed_sides = {"bidding": False}
    fingerprint_words = {
        "kitty": 5,
        "first_bidder": 6,
        "face_up": 7,
        "landlord": 36,
        "bid": 37,
        "bidder": 38,
        "bombs": 39,
        "landlord_plays": 40,
        "peasant_plays": 41,
        "last_play": 42,
        "led": 45,
        "passed_on": 48,
        "passed_on_partner": 51,
        "said": 54,
        "just_passed": 55,
    }
    fingerprint_bits = {
        "bidding": 0,
        "show_kitty": 1,
        "distinct_attachments": 2,
        "spring": 3,
        "named_landlord": 8,
    }

    def versions(self) -> Sequence[Game]:
        return instance_of(Doudizhu), instance_of(DoudizhuV1)

    def action_id(self, move: str) -> int:
        try:
            return super().action_id(move)
        except BadInput:
            if (word := word_of(move)) in APP_CALLS:
                raise BadInput(f"{brief(move)} {text.lacking_rule(word, self.rules({}))}") from None
            raise

    def compact_actions(self) -> CompactActions:
        return CompactActions(self)

    def _cards(self, name: str, typed: object, count: int) -> int:
        return self.pack(self.read_pile(name, typed, count))

    def implied_rules(self, given: Mapping[str, Any]) -> dict[str, Any]:
        hands = self.hands_of(given, LANDLORDS_HAND_SIZE)
        said = (move if isinstance(move, str) else move[1] for move in given["moves"])
        auction = any(word_of(move) in BIDS for move in said)
        return {} if auction or self._landlord(given, hands) is None else {"bidding": False}

    def rules_seen(self, state: DoudizhuState, given: Mapping[str, Any]) -> dict[str, Any]:
        """Whoever knows the kitty and not the landlord's hand was shown it."""
        hidden = kitty_is_taken(state) and given["hands"][state.landlord] is None
        return {"show_kitty": True} if hidden and state.kitty else {}

    def prepare_shuffle(self, blank: DoudizhuState, given: Mapping[str, Any]) -> None:
        self._name_landlord(blank, self._landlord(given, []), auction_follows=False)

    def _landlord(self, given: Mapping[str, Any], hands: Sequence[list[Card] | None]) -> int | None:
        """From its key, or from the hand that holds the kitty."""
        seats = {seat for seat, hand in enumerate(hands) if hand and len(hand) > HAND_SIZE}
        if given.get("landlord") is not None:
            seats.add(whole_number("landlord", given["landlord"], 0, SEATS - 1))
        if len(seats) > 1:
            named = " and ".join(f"seat {seat}" for seat in sorted(seats))
            raise BadInput(f"there is one landlord, with 20 cards, and the deal has {named} as it")
        return min(seats, default=None)

    def _name_landlord(self, state: DoudizhuState, seat: int | None, auction_follows: bool) -> None:
        if seat is not None and not state.bidding:
            state.named_landlord = seat
        elif seat is not None and not auction_follows:
            raise BadInput("the auction decides the landlord: to name one, set bidding=False")

    def check_outcome(self, state: DoudizhuState, given: Mapping[str, Any]) -> None:
        landlord = self._landlord(given, self.hands_of(given, LANDLORDS_HAND_SIZE))
        if landlord is not None and state.landlord not in (NONE, landlord):
            raise BadInput(f"the bids make seat {state.landlord} the landlord, not seat {landlord}")
        if landlord is not None and state.landlord == NONE and state.phase == OVER:
            raise BadInput(f"every seat passed, so seat {landlord} is not the landlord")
        for key in () if state.bidding else ("first_bidder", "face_up"):
            if given.get(key) is not None:
                raise BadInput(f'"{key}" needs an auction: add the bids, or leave it out')
        first = next(iter(given["moves"]), "")
        if state.bidding and given.get("first_bidder") is None and first[:1] in ([1], [2]):
            raise BadInput(f'the moves begin with seat {first[0]}: add the seat "first_bidder"')

    def setups(self, rules: Rules, given: Mapping[str, Any]) -> Iterator[DoudizhuState]:
        hands = self.hands_of(given, LANDLORDS_HAND_SIZE)
        state = self.blank_state(rules)
        self._name_landlord(state, self._landlord(given, hands), bool(given.get("moves")))
        if given.get("kitty") is not None:
            state.kitty = self._cards("the kitty", given["kitty"], KITTY_SIZE)
        for seat, hand in enumerate(hands):
            state.dealt[seat] = self.pack(hand or ())
            if hand and len(hand) > HAND_SIZE:
                if not state.kitty and state.show_kitty:
                    raise BadInput(
                        f'the kitty is shown: add which of seat {seat}\'s cards are "kitty"'
                    )
                if not holds(int(state.dealt[seat]), state.kitty):
                    raise BadInput(f"seat {seat}'s hand lacks the kitty {self.spell(state.kitty)}")
                state.dealt[seat] -= state.kitty
        undealt = DECK - sum(state.dealt.tolist())
        if not holds(undealt, state.kitty):
            raise BadInput(f"the kitty {self.spell(state.kitty)} holds cards that were dealt")
        if None not in hands:
            state.kitty = undealt
        self._set_auction(state, given.get("first_bidder"), given.get("face_up"))
        first = state.first_bidder
        if state.face_up != NONE:
            card = one(state.face_up)
            if hands[first] is None and holds(undealt - state.kitty, card):
                state.dealt[first] = card
            if not holds(int(state.dealt[first]), card):
                raise BadInput(f"seat {first} cannot hold the face-up card {self.spell(card)}")
        yield state

    def fill_in(self, state: DoudizhuState, given: Mapping[str, Any]) -> None:
        hands = self.hands_of(given, LANDLORDS_HAND_SIZE)
        for seat, hand in enumerate(hands):
            if hand and len(hand) > HAND_SIZE and not state.kitty:
                if state.bidding:
                    raise BadInput(BID_WITHOUT_KITTY.format(seat))
                state.kitty = self.pack(hand[HAND_SIZE:])  # any three play the same
                state.dealt[seat] -= state.kitty
        first = state.first_bidder
        if first != NONE and hands[first] is not None and state.face_up == NONE:
            state.face_up = self.letters.index(self.spell(state.dealt[first])[0])

    def _set_auction(self, state: DoudizhuState, first_bidder: object, face_up: object) -> None:
        state.first_bidder = state.face_up = NONE
        if state.bidding:
            first_bidder = 0 if first_bidder is None else first_bidder
            state.first_bidder = whole_number("first_bidder", first_bidder, 0, SEATS - 1)
            if face_up is not None:
                state.face_up = self.letters.index(self.spell(self._cards("face_up", face_up, 1)))

    def describe_setup(self, state: DoudizhuState) -> dict[str, Any]:
        setup = super().describe_setup(state)
        if state.named_landlord:
            setup["landlord"] = state.named_landlord
        if state.first_bidder != NONE:
            setup["first_bidder"] = state.first_bidder
        if state.face_up != NONE:
            setup["face_up"] = self.letters[state.face_up]
        return setup

    def fits_hands(self, state: DoudizhuState) -> bool:
        first, face_up = state.first_bidder, state.face_up
        if state.kitty != DECK - state.dealt.sum():
            return False
        if not state.bidding:
            return bool(first == face_up == NONE and 0 <= state.named_landlord < SEATS)
        in_range = not state.named_landlord and 0 <= first < SEATS and 0 <= face_up < moves.RANKS
        return in_range and holds(int(state.dealt[first]), one(face_up))

    def complete_setup(self, state: DoudizhuState, view: DoudizhuView) -> None:
        landlord = self._landlord(vars(view), [])
        self._name_landlord(state, landlord, auction_follows=True)
        self._set_auction(state, view.first_bidder, view.face_up)
        was_shown = any(word_of(step[2]) == "show" for step in view.history if step[1] == "show")
        if was_shown or view.kitty is not None:
            landlord = whole_number("landlord", landlord, 0, SEATS - 1)
        if was_shown and landlord != view.seat:
            left = LANDLORDS_HAND_SIZE - total(int(state.dealt[landlord]))
            state.dealt[landlord] += self._cards("the open hand", view.open_hand, left)
        if view.kitty is not None:
            state.kitty = self._cards("the kitty", view.kitty, KITTY_SIZE)
            state.dealt[landlord] = without(int(state.dealt[landlord]), state.kitty)

    def unplaced_cards(self, state: DoudizhuState) -> int:
        return super().unplaced_cards(state) - state.kitty

    def missing_knowledge(self, state: DoudizhuState, seat: int) -> str | None:
        held = total(int(state.hand[seat]))
        if held > state.cards_left[seat]:
            return BID_WITHOUT_KITTY.format(seat)
        if held < state.cards_left[seat]:
            return f'seat {seat} is the landlord, and has 17 cards: add the other three as "kitty"'
        if state.show_kitty and kitty_is_taken(state) and not state.kitty:
            return f'seat {seat} has seen the kitty: add its three cards as "kitty"'
        landlord = state.landlord
        if state.hand_is_open and total(int(state.shown[landlord])) < state.cards_left[landlord]:
            return f'seat {landlord} showed its hand: give all 20 cards in "hands", and add "seat"'
        return None

    def view_fields(self, info: DoudizhuState) -> dict[str, Any]:
        return {
            "landlord": known(info.landlord),
            "bid": info.bid,
            "bombs": info.bombs,
            "kitty": self.spell(info.kitty) or None,
            "first_bidder": known(info.first_bidder),
            "face_up": None if info.face_up == NONE else self.letters[info.face_up],
            "factors": tuple(1 << count_of(info.doublings, seat) for seat in range(SEATS)),
            "open_hand": self.spell(info.shown[info.landlord]) if info.hand_is_open else None,
        }

    def reason(self, state: DoudizhuState, move: int, spell: Spell = str) -> str:  # type: ignore[override]
        name = self.action_name(move)
        if lacking := text.lacking_rule(name, self.rules_of(state)):
            return f"that {lacking}"
        return super().reason(state, move, spell)

    def why_not(self, state: DoudizhuState, move: int) -> str | None:
        name = self.action_name(move)
        if state.phase == BIDDING:
            if name not in BIDS:
                return "the auction is not over"
            if name in APP_CALLS:
                return "someone has called: rob or pass" if state.bid else "nobody has called yet"
            return f"a bid must be higher than {state.bid}"
        if self.phases[state.phase] in APP_PHASES:
            return f"the question now is whether to {self.phases[state.phase]}, and pass says no"
        if self.tables.moves[move]["optional"] and state.distinct_attachments:
            return "under these rules, attached singles must differ in rank"
        return None

    def status(self, view: DoudizhuView) -> list[str]:
        facts = [f"stake {text.stake(view)}"] if view.bid else []
        return facts + ([f"kitty {' '.join(view.kitty)}"] if view.kitty else [])

    def spare_cards(self, state: DoudizhuState) -> dict[str, str]:
        return {"kitty": self.spell(state.kitty)}

    def seat_notes(self, view: DoudizhuView, seat: int) -> list[str]:
        if seat in view.absent:
            return ["not playing"]
        notes = []
        if view.landlord is not None:
            notes.append("landlord" if seat == view.landlord else "peasant")
        if view.factors[seat] > 1:
            notes.append(f"factor {view.factors[seat]}")
        if seat == view.landlord and view.open_hand is not None:
            notes.append(f"open hand {view.open_hand}" if seat != view.seat else "open hand")
        if seat == view.first_bidder and view.face_up and view.phase == "bid":
            notes.append(f"showed {self.spoken(view.face_up)}")
        return notes

    def sides(self, states: Int64Array) -> BoolArray:
        return np.asarray(np.arange(SEATS) == self.state_class(states).landlord[:, None])

    def with_sides_swapped(self, info: DoudizhuState, a: int, b: int) -> State | None:
        """The same moves and counts of cards, though a peasant then led first, and had 20."""
        landlord = info.landlord
        if info.cards_left[landlord] > HAND_SIZE or info.kitty or info.bidding:
            return None
        if info.from_position or info.doubling or info.open_hand:
            return None
        shift = a + b - landlord  # seat 0 stays the landlord
        state = self.blank_state(self.rules_of(info))
        self._set_auction(state, None, None)
        state.dealt = np.roll(info.hand + info.played, -shift)
        self.replay(state)
        state.cards_left, state.turn = HAND_SIZE, (landlord - shift) % SEATS
        state.cards_left[state.turn] = LANDLORDS_HAND_SIZE
        for move in self.moves_of(info).tolist():
            self.play(state, move)
        return self.look(state, (info.viewer - shift) % SEATS)[0]

    def role_indices(self, states: Int64Array) -> Int64Array:
        landlords = self.state_class(states).landlord[:, None]
        return np.where(landlords == NONE, SEATS, (np.arange(SEATS) - landlords) % SEATS)

    def stakes(self, states: Int64Array) -> Int64Array:
        deals = self.state_class(states)
        return np.maximum(deals.bid, 1) << deals.bombs + deals.hand_is_open

    def seat_stakes(self, states: Int64Array) -> Float64Array:
        """The landlord's is the mean of the peasants', as it is without doubles."""
        factors, is_landlord = (
            1 << counts(self.state_class(states).doublings, SEATS),
            self.sides(states),
        )
        mean = (factors * ~is_landlord).sum(1, keepdims=True) / (SEATS - 1)
        return np.asarray(np.where(is_landlord, mean, factors) * self.stakes(states)[:, None])


class DoudizhuV1(Doudizhu):
    """With the rules of apps and contests."""

    version = 1
    tables = moves.V1_TABLES
    calls = moves.CALLS + APP_CALLS
    kinds = moves.KINDS + APP_CALLS
    phases = PHASES + APP_PHASES
    observation_layout = v1.OBSERVATION
    prelude = "Before play"
    notation = text.V1_NOTATION
