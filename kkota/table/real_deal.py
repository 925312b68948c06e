"""A position that a person has entered, with the moves made since at their own table."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from agents.solver.proofs import proofs_of
from agents.solver.solving import TooHard, legal_moves, solve_state
from envs import BadInput, Decisions, View, get_game
from envs.checks.errors import whole_number
from envs.core.positions import is_position
from envs.core.text import capital, listed, places_round, signed, table_names, told, tricks_of
from envs.engine.state import OVER, PASS, State, unseen_by
from envs.records.deal_files import checked
from envs.records.deals import position_in, state_known_to
from kkota.coach.adviser import Adviser
from kkota.table.sitting import hint_in_words

PERSON = 0  # their seat
SOLVER_LIMIT = 10_000_000  # positions: a few seconds
# The page's words for those of a deal file.
WORDS = {
    r"^move \d+, .*?: ": "a move does not fit: ",
    r'leave "to_beat" out': "it is a lead, with no play to beat",
    r"^to_beat:": "the play to beat:",
    r"^unseen has (\d+ cards), '(.*?)'": r"you marked \1 as unseen, \2",
    r"^played leaves (\d+ cards), '(.*?)'": r"that leaves \1 unseen, \2",
    r", ,": ",",
    r"the hands that are not given have (\d+).*": r"the other hands have \1",
    r"^red_team \[.*?\] does": "the players who are known to be red do",
    r'in "played" by seat': "by entering the cards that each player has played",
    r"^bombs is": "the number of bombs is",
    r"^bombs counts": "the number of bombs counts",
    r"^landlord_plays": "the number of the landlord's plays",
    r'add "(landlord_plays|barred_threes)"': "say so in the position",
}


def in_page_words(text: str, seats: int) -> str:
    for pattern, words in WORDS.items():
        text = re.sub(pattern, words, text)

    def names(match: re.Match[str]) -> str:
        places = places_round(PERSON, seats)
        return listed(capital(places[int(seat) % seats]) for seat in re.findall(r"\d", match[0]))

    return re.sub(r"(the )?seats? (\[[\d, ]+\]|\d and \d|\d\b)", names, text)


@contextmanager
def page_errors(seats: int) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(in_page_words(str(error), seats)) from None


class RealDeal:
    """It knows only what the person does. `record` is a deal file, with every step written out."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.record = record = checked({**given, "seat": PERSON})
        if not is_position(record):
            raise BadInput('a position needs the seat on "turn"')
        self.game = get_game(record["game"], record["rules"])
        self.rules, self.who = (
            self.game.rules(record["rules"]),
            table_names(PERSON, self.game.seats),
        )
        record["rules"] = self.game.changed_rules(self.rules)
        self.hands = self.game.hands_given(record)
        if not self.hands[PERSON]:
            raise BadInput("your hand is empty: add the cards that you hold")
        self._follow(record["moves"])

    def _follow(self, moves: list[Any]) -> None:
        """Up to the next move that anyone would notice. Someone may still claim before it."""
        with page_errors(self.game.seats):
            self.state = state_known_to({**self.record, "moves": moves}, ())
        self.record["moves"] = self._moves()
        self._pass_until(None)

    def _moves(self) -> list[str]:
        return list(map(self.game.action_name, self.game.moves_of(self.state).tolist()))

    def _pass_until(self, seat: int | None) -> None:
        game, state = self.game, self.state
        while state.phase != OVER:
            has_choice = self.hands[state.turn] is not None and len(legal_moves(game, state)) > 1
            is_asked = has_choice or game.phases[state.phase] in game.spoken_phases
            if (is_asked and seat in (None, state.turn)) or not game.try_move(state, PASS):
                return

    def add(self, seat: int, move: str) -> None:
        """The seats before it have passed."""
        whole_number("seat", seat, 0, self.game.seats - 1)
        if move != "pass":
            return self._follow([*self.record["moves"], [seat, move]])
        self._pass_until(seat)
        self._follow([*self._moves(), [seat, move]])

    def view_of(self, seat: int) -> tuple[View, list[str]]:
        with page_errors(self.game.seats):
            position = position_in({**self.record, "moves": self._moves(), "seat": seat})
        return position.view, [in_page_words(a, self.game.seats) for a in position.assumptions]

    def drawn(self, seed: int) -> State:
        """As a new position, in which the hands that are not known are dealt at random."""
        game, state = self.game, self.state
        if state.phase == OVER:
            raise BadInput("the deal is over: take back a move to play on")
        rows = state.row[None]
        if None in self.hands:
            info = game.look(state, PERSON)[0]
            rows = Decisions(game, info.row[None], np.zeros(1, np.int64)).determinize(1, seed).rows
        drawn: State = game.state_class(game.positions.cut(rows, True, True)[0])
        return drawn

    def _told(self, state: State, first: int = 0) -> list[str]:
        steps = (pair for trick in tricks_of(self.game, state) for pair in trick.steps.items())
        spoken = self.game.spoken
        return [capital(told(self.game, s, self.who, spoken)) for at, s in steps if at >= first]

    def _solved(self) -> dict[str, Any]:
        game, end = self.game, self.state.copy()
        answer, mover = solve_state(game, self.state, SOLVER_LIMIT), self.who(self.state.turn)
        for move in answer["line"]:
            game.play(end, game.action_id(move))
        best, winning = answer["move"], answer["winning"]
        moves = [(best, "best"), *((move, "wins too") for move in winning if move != best)]
        return {
            "caption": f"The solver's exact answer for {mover}, with every hand open:",
            "hints": [(move, f"{game.spoken(move)} · {worth}") for move, worth in moves],
            "outlook": f"With best play by all, the score for {mover} is"
            f" {signed(answer['points'])}.{'' if winning else ' No move wins.'}",
            "notes": [f"Best play: {' · '.join(self._told(end, self.state.steps))}"],
        }

    def advice(self, adviser: Adviser) -> dict[str, Any] | None:
        """For the seat on turn, if its hand is known."""
        if self.state.phase == OVER or self.hands[self.state.turn] is None:
            return None
        view, notes = self.view_of(self.state.turn)
        if None not in self.hands:
            with suppress(TooHard):
                solved = self._solved()
                return solved | {"notes": solved["notes"] + notes}
            mover = self.who(view.seat)
            notes.append(
                f"This is too large to solve, so the coach advises {mover}, from one hand."
            )
        elif proof := proofs_of(Decisions.from_views(self.game, [view])).get(0):
            passes = ", if your partner lets your plays pass" * proof.needs_passes
            sure = f"The solver proves that you can score {signed(proof.best)} or more{passes}."
            exact = "You can work out every hand, so the solver has made these figures exact."
            notes.append(sure if proof.exact is None else exact)
        return hint_in_words(self.game, *adviser.advice([view])) | {"notes": notes}

    def scene(self) -> dict[str, Any]:
        game, state = self.game, self.state
        unseen = unseen_by(state, PERSON, game.tables.deck)
        held = (unseen if hand is None else state.hand[s] for s, hand in enumerate(self.hands))
        top = game.action_name(state.top) if state.top > PASS else None
        return {
            "moves": self.record["moves"],
            "told": self._told(state),
            "turn": None if state.phase == OVER else state.turn,
            "phase": game.phases[state.phase],
            "cards_left": state.cards_left.tolist(),
            "may_hold": list(map(game.spell, held)),
            "to_beat": top and f"{game.spoken(top)} from {self.who(state.top_seat)}",
        }
