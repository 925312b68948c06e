"""Sasaki as a `Game`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.checks.errors import BadInput, whole_number
from envs.core.game import Game, instance_of, known
from envs.core.notation import RED_SUITS, Card
from envs.core.text import position
from envs.core.view import View
from envs.engine.cards import count_of, holds
from envs.engine.options import Rules
from envs.engine.state import PLAY, State
from envs.games.sasaki import counting, moves, setups, swapping, text
from envs.games.sasaki.moves import RED_LETTER, SEATS, THREE, red_tens_in
from envs.games.sasaki.positions import SasakiPositions
from envs.games.sasaki.rules import (
    JATA,
    PHASES,
    RUNNING,
    STOPPING,
    barred_threes,
    red_tens_seen,
    teams_known,
)
from envs.games.sasaki.state import SasakiState
from envs.games.sasaki.v0 import OBSERVATION, SECRETS
from envs.native.arrays import BoolArray, Float64Array, Int64Array


@dataclass(frozen=True)
class SasakiView(View):
    red_team: tuple[int, ...]
    teams_known: bool
    opener: int | None
    places: tuple[int, ...]
    multiplier: int
    barred_threes: int

    def describe(self) -> str:
        return position(instance_of(Sasaki), self)


class Sasaki(Game):
    name = "sasaki"
    title = "Sasaki"
    tables = moves.TABLES
    letters = moves.LETTERS
    calls = moves.CALLS
    kinds = moves.KINDS
    first_strong_kind = moves.TRIPLE
    phases = PHASES
    roles = ("red pair", "against a red pair", "lone red", "against a lone red")
    hand_size = moves.HAND_SIZE
    needs_suits = True
    state_class: Any = SasakiState
    observation_layout = OBSERVATION
    secret_layout = SECRETS
    view_class = SasakiView
    positions_class = SasakiPositions
    setup_keys = ("opener", "red_team")
    has_sides = True
    side_letter = RED_LETTER
    prelude = "Declarations"
    looks = {"T": "10", "R": "red 10"}
    notation = text.NOTATION
    rule_paragraphs = staticmethod(text.rule_paragraphs)
    known_partners = staticmethod(text.known_partners)
    facts = staticmethod(text.facts)
    outcome = staticmethod(text.outcome)
    question = staticmethod(text.question)
    prompt = staticmethod(text.prompt)
    fingerprint_words = {
        "opener": 5,
        "opening_threes": 6,
        "multiplier": 36,
        "top_kind": 37,
        "players_out": 38,
        "place": 39,
    }
    fingerprint_bits = {
        "time_of_day": 0,
        "bar_opening_threes": 1,
        "double_sequences": 2,
        "own_jata": 3,
        "open_teams": 4,
    }

    def letter_of(self, card: Card) -> str:
        if card.rank == "10" and card.suit is None:
            raise BadInput("a bare 10 could be red or black: write R, T, or 10 with its suit")
        if card.rank in ("10", "T"):
            return "R" if card.suit and card.suit in RED_SUITS else "T"
        if card.rank == "R" and card.suit and card.suit not in RED_SUITS:
            raise BadInput(f"R is a red ten, so its suit cannot be {card.suit}")
        return super().letter_of(card)

    def setups(self, rules: Rules, given: Mapping[str, Any]) -> Iterator[SasakiState]:
        return setups.setups(self, rules, given)

    def describe_setup(self, state: SasakiState) -> dict[str, Any]:
        return {"hands": setups.hands_with_suits(state)}

    def fits_hands(self, state: SasakiState) -> bool:
        opener, opening_threes = state.opener, state.opening_threes
        if not 0 <= opener < SEATS or opening_threes not in (1, 2):
            return False
        return bool(opening_threes <= count_of(state.dealt[opener], 0) <= opening_threes + 2)

    def complete_setup(self, state: SasakiState, view: SasakiView) -> None:
        setups.add_red_tens(state, view)
        if view.opener is None:  # any other seat will do: the information state blanks it
            state.opener = (view.seat + 1) % SEATS
        else:
            state.opener = whole_number("opener", view.opener, 0, SEATS - 1)
        threes = count_of(int(state.dealt[view.seat]), 0)
        state.opening_threes = whole_number("barred_threes", view.barred_threes, 0, min(2, threes))

    def view_fields(self, info: SasakiState) -> dict[str, Any]:
        places = info.place.tolist()
        return {
            "red_team": tuple(seat for seat in range(SEATS) if red_tens_seen(info, seat)),
            "teams_known": bool(teams_known(info)),
            "opener": known(info.opener),
            "places": tuple(places.index(place) for place in sorted(places) if place),
            "multiplier": info.multiplier,
            "barred_threes": int(barred_threes(info, info.viewer)),
        }

    def reserved_cards(self, state: SasakiState) -> int:
        return int(barred_threes(state, state.turn)) * THREE

    def why_not(self, state: SasakiState, move: int) -> str | None:
        phase, play = state.phase, self.tables.moves[move]
        if phase == RUNNING:
            return (
                "it holds no red ten" if move == moves.RUN else "only run or pass can be said now"
            )
        if phase == STOPPING:
            return "only stop or pass can be said now"
        if phase != PLAY:
            rank = self.spoken(moves.RANK_LETTERS[self.tables.moves[state.top]["rank"]])
            claim = "a jata is two cards" if phase == JATA else "a kkota is the last card"
            return f"{claim} of the rank {rank}"
        if play["kind"] == moves.DOUBLE_SEQUENCE and not state.double_sequences:
            return "double sequences are not in these rules"
        if not holds(state.hand[state.turn] - self.reserved_cards(state), play["cards"]):
            return "the first play may hold neither the 3♥ nor the 3♠"
        if state.top_kind == moves.PIG:
            return "only the two black tens beat the pig"
        if play["kind"] == moves.PIG and state.cards_left[state.turn] == 2:
            return "as the last two cards, the red tens are an ordinary pair"
        if self.move_cards[state.top] == moves.RED_TENS:
            return "the red tens were their player's last cards, so beat them as a plain pair"
        if state.top_kind == moves.DOUBLE_SEQUENCE != play["kind"]:
            return "only a higher double sequence, a quad or the pig beats a double sequence"
        return None

    def status(self, view: SasakiView) -> list[str]:
        declared = {1: [], 2: ["run: scores x2"], 4: ["run and stopped: scores x4"]}
        return declared[view.multiplier]

    def seat_notes(self, view: SasakiView, seat: int) -> list[str]:
        notes = []
        if seat in view.red_team:
            notes.append("lone red" if view.teams_known and len(view.red_team) == 1 else "red")
        elif view.teams_known:
            notes.append("black")
        if seat in view.places:
            notes.append(f"out {('1st', '2nd', '3rd')[view.places.index(seat)]}")
        return notes

    def sides(self, states: Int64Array) -> BoolArray:
        return np.asarray(red_tens_in(self.state_class(states).dealt) > 0)

    def sides_shown(self, states: Int64Array) -> BoolArray:
        deals = self.state_class(states)
        return np.asarray(red_tens_in((deals.shown + deals.played).sum(1)) == 2)

    def count_sides(self, infos: Int64Array) -> Float64Array:
        probs = np.empty((len(infos), SEATS))
        counting.count_red_tens(self.tables, infos, probs)
        return probs

    def with_sides_swapped(self, info: SasakiState, a: int, b: int) -> State | None:
        can_swap = teams_known(info) and not info.from_position
        return swapping.with_sides_swapped(self, info, a, b) if can_swap else None

    def role_indices(self, states: Int64Array) -> Int64Array:
        red = self.sides(states)
        return np.asarray(~red + 2 * (red.sum(1, keepdims=True) == 1), np.int64)

    def stakes(self, states: Int64Array) -> Int64Array:
        return np.array(self.state_class(states).multiplier)
