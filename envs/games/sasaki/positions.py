"""Sasaki's own part of a position."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from envs.checks.errors import BadInput, brief, unknown, whole_number
from envs.core.notation import Card
from envs.core.positions import Keys, Positions, number_in
from envs.engine.cards import count_of, total
from envs.engine.state import NONE, PLAY, played_by_all
from envs.games.sasaki.moves import (
    DOUBLE_SEQUENCE,
    HAND_SIZE,
    PAIR,
    PIG,
    RED_TEN,
    SEATS,
    SINGLE,
    THREE,
    by_rank,
    red_tens_in,
)
from envs.games.sasaki.rules import JATA, KKOTA, PHASES
from envs.games.sasaki.setups import add_red_tens, seat_list
from envs.games.sasaki.state import SasakiState
from envs.native.arrays import BoolArray

IN_PLAY = {PHASES[phase]: phase for phase in (PLAY, JATA, KKOTA)}

Placing = tuple[tuple[int, ...], tuple[int, ...]]  # who played red tens, and who holds them


class SasakiPositions(Positions):
    keys = (*Positions.keys, "red_team", "places", "multiplier", "phase", "barred_threes")

    def read_own(self, state: SasakiState, given: Keys) -> None:
        state.multiplier = number_in(given, "multiplier", 1, 4, 1)
        if state.multiplier == 3:
            raise BadInput("multiplier must be 1, 2 after a run, or 4 after a stop")
        super().read_own(state, given)
        self._read_places(state, given)
        self._read_trick(state, given)
        self._read_red_tens(state, given)
        self._read_opening(state, given)

    def _read_places(self, state: SasakiState, given: Keys) -> None:
        out, places = np.flatnonzero(state.cards_left == 0).tolist(), given.get("places")
        if places is None and len(out) == 2:
            raise BadInput(f'seats {out[0]} and {out[1]} are out: add their order as "places"')
        if not isinstance(places := out if places is None else places, list | tuple):
            raise BadInput(f"places must be a list of seats, not {brief(places)}")
        seats = [whole_number("a seat in places", seat, 0, SEATS - 1) for seat in places]
        if sorted(seats) != out:
            raise BadInput(f"places is {brief(seats)}, but the seats without cards are {out}")
        state.players_out, state.place[seats] = len(out), np.arange(1, len(out) + 1)

    def _read_trick(self, state: SasakiState, given: Keys) -> None:
        phase = "play" if given.get("phase") is None else given["phase"]
        if not isinstance(phase, str) or phase.strip().lower() not in IN_PLAY:
            raise unknown("phase of a position", phase, IN_PLAY)
        state.phase = IN_PLAY[phase.strip().lower()]
        top = self.game.tables.moves[max(state.top, 0)]
        is_plain = state.phase != PLAY or not state.cards_left[state.top_seat]
        state.top_kind = PAIR if top["kind"] == PIG and is_plain else top["kind"]
        if state.top_kind == DOUBLE_SEQUENCE and not state.double_sequences:
            raise BadInput("to_beat: double sequences are not in these rules")
        gone = count_of(by_rank(played_by_all(state)), int(top["rank"]))
        if state.phase == KKOTA and (state.top_kind, gone) != (PAIR, 3):
            raise BadInput("a kkota needs a pair to beat, with three cards of its rank played")
        if state.phase == JATA and (state.top_kind != SINGLE or gone > 2):
            raise BadInput("a jata needs a single to beat, with two cards of its rank unplayed")
        is_barred = state.turn == state.top_seat and not state.own_jata
        if state.phase == JATA and (is_barred or state.cards_left[state.turn] < 2):
            raise BadInput(f"seat {state.turn} is not asked for this jata")

    def _read_red_tens(self, state: Any, given: Keys) -> None:
        """Everyone saw who played a red ten. One in a hand is seen only if the position says so."""
        team = set() if given.get("red_team") is None else seat_list("red_team", given["red_team"])
        hidden = np.array([hand is None for hand in given["hands"]])
        held: Any = red_tens_in(state.hand + hidden * state.shown)
        fitting = list(_placings(state, team, held, hidden))
        if len(fitting) != 1:
            raise BadInput(_red_tens_unclear(state, team, len(fitting)))
        players, holders = fitting[0]
        state.gone -= len(players) * RED_TEN
        np.add.at(state.played, list(players), RED_TEN)
        known = np.flatnonzero(state.hand).tolist()
        viewer = known[0] if len(known) == 1 else given.get("seat")
        for seat in range(SEATS):
            tens = int(held[seat]) + holders.count(seat)
            is_told = seat in team and seat != viewer and not red_tens_in(state.played[seat])
            self.show(state, seat, (tens if _all_seen(state) else min(tens, is_told)) * RED_TEN)

    def _read_opening(self, state: SasakiState, given: Keys) -> None:
        state.opener, seat = NONE, state.turn
        if not played_by_all(state):
            self.show(state, seat, THREE)
        if played_by_all(state) or not state.bar_opening_threes:
            number_in(given, "barred_threes", 0, 0, 0)
            return
        counts = self._barred_threes(given["hands"][seat])
        state.opener = seat
        state.opening_threes = number_in(given, "barred_threes", counts[0], counts[-1], counts[0])

    def _barred_threes(self, hand: Any) -> list[int]:
        """How many of the opener's threes may be the 3♥ and the 3♠."""
        if hand is None:
            return [1, 2]
        threes = [card for card in self.game.read_cards(hand) if card.rank == "3"]
        if all(card.suit for card in threes):
            return [1 + ({Card("3", "H"), Card("3", "S")} <= set(threes))]
        return {1: [1], 4: [2]}.get(len(threes), [1, 2])

    def assumptions(self, given: Keys, state: SasakiState) -> list[str]:
        hand = None if state.opener == NONE else given["hands"][state.opener]
        if hand and given.get("barred_threes") is None and len(self._barred_threes(hand)) > 1:
            return ['Assumed that only one three is barred. If two are, add "barred_threes".']
        return []

    def describe_own(self, state: Any) -> dict[str, Any]:
        places = state.start_place.tolist()
        tens = red_tens_in(state.start_played + state.start_shown)
        keys = {
            "phase": PHASES[state.start_phase],
            "red_team": tuple(np.flatnonzero(tens).tolist()),
            "places": tuple(places.index(place) for place in sorted(places) if place),
            "multiplier": state.start_multiplier,
        }
        return keys | ({"barred_threes": state.opening_threes} if state.opening_threes else {})

    def setups(self, rules: Keys, given: Keys) -> Iterator[SasakiState]:
        """One for each way to place the unseen red tens, since the scores depend on it."""
        base = self.setup(rules, given)
        hidden = [seat for seat, hand in enumerate(given["hands"]) if hand is None]
        for holders in combinations_with_replacement(hidden, red_tens_in(self.unseen(base))):
            state = base.copy()
            for seat in holders:
                state.dealt[seat] += RED_TEN
            if (total(state.dealt - state.played) <= state.cards_left).all():
                yield state

    def complete(self, state: SasakiState, view: Any) -> None:
        add_red_tens(state, view)
        if state.opener != view.seat:  # its threes are only those that the history needs
            state.opening_threes = 0

    def attributed(self, played: Any) -> Any:
        return red_tens_in(played) * RED_TEN

    def forget(self, states: Any) -> None:
        barred = (states.gone + states.played.sum(1) == 0) & (states.bar_opening_threes != 0)
        states.opener = np.where(barred, states.opener, NONE)
        states.opening_threes *= barred
        states.top_kind *= states.top != NONE


def _all_seen(state: SasakiState) -> bool:
    return bool(state.multiplier > 1 or state.open_teams)


def _placings(state: Any, team: set[int], held: Any, hidden: BoolArray) -> Iterator[Placing]:
    """Each way to give `team` the red tens that are gone, and those unseen ones that it needs."""
    placed, gone = held + red_tens_in(state.played), red_tens_in(state.gone)
    seats, loose = sorted(team), 2 - int(placed.sum()) - gone
    laid = HAND_SIZE - state.cards_left - total(state.played)
    room = (state.cards_left - total(state.shown)) * hidden
    for players in combinations_with_replacement(seats, gone):
        needing = {seat for seat in team if not placed[seat] and seat not in players}
        count = loose if _all_seen(state) else min(loose, len(needing))
        for holders in combinations_with_replacement(seats, count):
            fits = (players.count(s) <= laid[s] and holders.count(s) <= room[s] for s in team)
            if all(fits) and needing <= set(holders):
                yield players, holders


def _red_tens_unclear(state: SasakiState, team: set[int], ways: int) -> str:
    if ways:
        return f'one of the seats {sorted(team)} played a red ten: say which, in "played" by seat'
    gone = ("none is", "one is", "both are")[red_tens_in(played_by_all(state))]
    whom = "both holders" if _all_seen(state) else "whoever played one, and nobody without one"
    return f"red_team {sorted(team)} does not fit the red tens, of which {gone} played: name {whom}"
