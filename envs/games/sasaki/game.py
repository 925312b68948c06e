"""Sasaki as a `Game`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from envs.checks.errors import BadInput, whole_number
from envs.core.decisions import frozen
from envs.core.game import Game, instance_of, known
from envs.core.notation import RED_SUITS, Card
from envs.core.options import Option
from envs.core.view import View
from envs.core.words import position
from envs.games.sasaki import counting, moves, rules, setups, swapping
from envs.games.sasaki import words as wording
from envs.games.sasaki.moves import RED_SLOT, RED_TEN, SEATS, THREE, red_tens_in
from envs.games.sasaki.observation import HIDDEN, OBSERVATION, teams_known
from envs.kernels.arrays import BoolArray, Float64Array, Int64Array, State
from envs.kernels.cards import count_of, holds
from envs.kernels.state import (
    DEALT,
    HAND,
    LEFT,
    OPTIONS,
    PHASE,
    PLAY,
    PLAYED,
    SETUP_SIZE,
    SHOWN,
    TOP,
    TURN,
    VIEWER,
)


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
    words = moves.WORDS
    kinds = moves.KINDS
    first_strong_kind = moves.TRIPLE
    phases = rules.PHASES
    roles = ("red pair", "against a red pair", "lone red", "against a lone red")
    hand_size = moves.HAND_SIZE
    needs_suits = True
    longest_deal = rules.LONGEST_DEAL
    observation_layout = OBSERVATION
    secret_layout = HIDDEN
    view_class = SasakiView
    setup_keys = ("opener", "red_team")
    side_slot = RED_SLOT
    prelude = "Declarations"
    looks = MappingProxyType({"T": "10", "R": "red 10"})
    notation = wording.NOTATION
    rule_paragraphs = staticmethod(wording.rule_paragraphs)
    known_partners = staticmethod(wording.known_partners)
    facts = staticmethod(wording.facts)
    outcome = staticmethod(wording.outcome)
    question = staticmethod(wording.question)
    options = (
        Option("time_of_day", moves.EVENING, "day", "evening", "the 3♠ leads"),
        Option("bar_opening_threes", moves.FREE_OPENING, True, False, "the first play is free"),
        Option("double_sequences", moves.DOUBLE_SEQUENCES, False, True, "runs of pairs are plays"),
        Option("own_jata", moves.NO_OWN_JATA, True, False, "no jata on one's own single"),
        Option("open_teams", moves.OPEN_TEAMS, False, True, "everyone sees the teams"),
    )

    def letter_of(self, card: Card) -> str:
        if card.rank == "10" and card.suit is None:
            raise BadInput("a bare 10 could be red or black: write R, T, or 10 with its suit")
        if card.rank in ("10", "T"):
            return "R" if card.suit and card.suit in RED_SUITS else "T"
        if card.rank == "R" and card.suit and card.suit not in RED_SUITS:
            raise BadInput(f"R is a red ten, so its suit cannot be {card.suit}")
        if card.rank not in self.letters:
            raise BadInput(f"Sasaki has no card {card.rank}")
        return card.rank

    def setups(self, bits: int, given: Mapping[str, Any]) -> Iterator[Int64Array]:
        return setups.setups(self, bits, given)

    def describe_setup(self, state: State) -> dict[str, Any]:
        return {"hands": setups.hands_with_suits(state)}

    def fits_hands(self, state: State) -> bool:
        opener, opening_threes, unused = state[rules.OPENER : SETUP_SIZE].tolist()
        if not 0 <= opener < SEATS or opening_threes not in (1, 2) or unused:
            return False
        return bool(opening_threes <= count_of(state[DEALT + opener], 0) <= opening_threes + 2)

    def setup_seen_in(self, view: SasakiView, held: list[int]) -> Int64Array:
        state = self.blank_state(self.option_bits(view.rules))
        state[DEALT : DEALT + SEATS] = held
        red_team = setups.seat_list("red_team", view.red_team)
        for seat in red_team - {view.seat}:
            tens = 2 if view.teams_known and len(red_team) == 1 else 1
            state[DEALT + seat] += max(0, tens - red_tens_in(held[seat])) * RED_TEN
        if view.opener is None:  # any other seat will do: the own copy blanks it
            state[rules.OPENER] = (view.seat + 1) % SEATS
        else:
            state[rules.OPENER] = whole_number("opener", view.opener, 0, SEATS - 1)
        threes = count_of(held[view.seat], 0)
        barred = whole_number("barred_threes", view.barred_threes, 0, min(2, threes))
        state[rules.OPENING_THREES] = barred
        return state

    def view_fields(self, own: State) -> dict[str, Any]:
        places = own[rules.PLACE : rules.PLACE + SEATS].tolist()
        return {
            "red_team": tuple(seat for seat in range(SEATS) if rules.red_tens_seen(own, seat)),
            "teams_known": bool(teams_known(own)),
            "opener": known(own[rules.OPENER]),
            "places": tuple(places.index(place) for place in sorted(places) if place),
            "multiplier": int(own[rules.MULTIPLIER]),
            "barred_threes": int(rules.barred_threes(own, own[VIEWER])),
        }

    def reserved_cards(self, state: State) -> int:
        return int(rules.barred_threes(state, state[TURN])) * THREE

    def why_not(self, state: State, move: int) -> str | None:
        phase, play = state[PHASE], self.tables.moves[move]
        if phase == rules.RUNNING:
            return (
                "it holds no red ten" if move == moves.RUN else "only run or pass can be said now"
            )
        if phase == rules.STOPPING:
            return "only stop or pass can be said now"
        if phase != PLAY:
            rank = self.spoken(moves.RANK_LETTERS[self.tables.moves[state[TOP]]["rank"]])
            claim = "a jata is two cards" if phase == rules.JATA else "a kkota is the last card"
            return f"{claim} of the rank {rank}"
        if play["kind"] == moves.DOUBLE_SEQUENCE and not state[OPTIONS] & moves.DOUBLE_SEQUENCES:
            return "double sequences are not in these rules"
        if not holds(state[HAND + state[TURN]] - self.reserved_cards(state), play["cards"]):
            return "the first play may hold neither the 3♥ nor the 3♠"
        if state[rules.TOP_KIND] == moves.PIG:
            return "only the two black tens beat the pig"
        if play["kind"] == moves.PIG and state[LEFT + state[TURN]] == 2:
            return "as the last two cards, the red tens are an ordinary pair"
        if self.move_cards[state[TOP]] == moves.RED_TENS:
            return "the red tens were their player's last cards, so beat them as a plain pair"
        if state[rules.TOP_KIND] == moves.DOUBLE_SEQUENCE != play["kind"]:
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
        return np.asarray(states[:, DEALT : DEALT + SEATS] >> 4 * RED_SLOT & 15 > 0)

    def sides_shown(self, states: Int64Array) -> BoolArray:
        public = states[:, SHOWN : SHOWN + SEATS] + states[:, PLAYED : PLAYED + SEATS]
        return np.asarray(public.sum(1) >> 4 * RED_SLOT & 15 == 2)

    def count_sides(self, owns: Int64Array) -> Float64Array:
        probs = np.empty((len(owns), SEATS))
        counting.count_red_tens(self.tables, frozen(owns), probs)
        return probs

    def with_sides_swapped(self, own: State, a: int, b: int) -> State | None:
        return swapping.with_sides_swapped(self, own, a, b) if teams_known(own) else None

    def role_indices(self, states: Int64Array) -> Int64Array:
        red = self.sides(states)
        return np.asarray(~red + 2 * (red.sum(1, keepdims=True) == 1), np.int64)

    def stakes(self, states: Int64Array) -> Int64Array:
        return states[:, rules.MULTIPLIER]
