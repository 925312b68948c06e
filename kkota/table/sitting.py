"""One person's sitting at the table: deal after deal against agents, with a running score."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.naming.loading import load, seat_opponents
from agents.outside.checking import Misplay, choice_of
from agents.outside.seeding import seeded_for
from agents.player import Player
from envs import BadInput, Batch, Decisions, Game, IllegalMove, States, View, get_game
from envs.checks.errors import brief
from envs.core.text import Trick, table_names, tricks_of
from envs.engine.rng import streams
from envs.engine.state import State
from envs.records.deal_files import player_name
from envs.records.deals import record_of
from kkota import files, terminal
from kkota.coach.adviser import Adviser, Opinion, percent, value_in_words
from kkota.coach.report import LIKELIEST, YOU, likeliest
from kkota.table.combinations import nearest_rule
from kkota.table.suits import Card, Suits, written

HINTS = 3
CAPTION = LIKELIEST.format("the coach")
SOLVED = "The solver's exact answer, with every hand open:"
STAND_IN = "rule"
LONGEST_ID = 100
# All that a person in a study is told.
UNNAMED, UNNAMED_FAULT = "another player", "Another player cannot go on"
NOT_IN_A_STUDY = "this table is part of a study, so that is turned off"


@cache
def coach_of(game: str) -> Adviser:
    return Adviser("pretrained", get_game(game))


def hint_in_words(game: Game, opinion: Opinion) -> dict[str, Any]:
    """The solver's opinion is the one without a policy."""
    ranked = [(move, percent(share)) for move, share in likeliest(opinion.policy, HINTS)]
    hints = [(m, f"{game.spoken(m)} · {worth}") for m, worth in ranked or [(opinion.move, "best")]]
    caption = CAPTION if ranked else SOLVED
    return {"caption": caption, "hints": hints, "outlook": value_in_words(opinion.value)}


def _checked_id(text: str) -> str:
    if not 0 < len(name := player_name(text)) <= LONGEST_ID or terminal.printable(name) != name:
        raise BadInput(f"--study takes 1 to {LONGEST_ID} printable characters, not {brief(text)}")
    return name


class ShownMove(NamedTuple):
    """A move as the person saw it, and their view and hand after it."""

    seat: int
    phase: str
    move: str
    cards: list[Card]
    after: View
    hand: list[Card]
    face_up: dict[int, list[Card]]  # the other hands that the person sees


class FinishedDeal(NamedTuple):
    number: int
    record: dict[str, Any]
    file: Path | None


class Sitting:
    """Until a deal is over, it gives out only what the person would see at a real table.

    `study` is the id of a person who may not know who the others are. Only the saved deals tell.
    """

    about_position: str | None = None  # if its deals start from one

    def __init__(
        self,
        game: str,
        opponents: Sequence[str],
        rules: Mapping[str, Any],
        seed: int | None = None,
        out: Path | None = None,
        study: str | None = None,
    ) -> None:
        self.study = None if study is None else _checked_id(study)
        self.game, self.out = get_game(game, rules), out
        self.rules = self.next_rules = self.game.rules(rules)
        self._generator = streams(seed, 1)
        self._random, self._global_seeds = np.random.default_rng(seed), np.random.SeedSequence(seed)
        if self.study and out:  # now, and not after the person has played
            with files.writing(out):
                out.mkdir(parents=True, exist_ok=True)
        self.seat_agents(opponents)
        self.adviser = coach_of(self.game.name)
        self.adviser.compile(self.rules)
        self.totals = [0] * self.game.seats  # from the person round the table
        self.deals = 0
        self.finished: list[FinishedDeal] = []
        self.deal()

    @property
    def name(self) -> str:
        """Among a server's sittings."""
        return self.game.name

    @property
    def level(self) -> str:
        return self.opponents[0] if len(self.opponents) == 1 else "mixed"

    def seat_agents(self, opponents: Sequence[str]) -> None:
        """They take over from the next move. The deal and the score go on."""
        players = seat_opponents(opponents, self.game, self.rules)
        for player in players:
            player.check_rules(self.next_rules)
        self._players = players
        self.opponents = list(opponents)
        for name, player in zip(opponents, players, strict=False):
            if self.study and self.out and hasattr(player, "surroundings"):  # not to the terminal
                player.surroundings.log = self.out / "logs" / f"{files.safe_name(name)}.log"
            player.reseed(int(self._random.integers(2**62)))
            with suppress(Exception):  # it compiles now. A fault will show in the deal
                player.choose(Batch(self.game, 1, 0, rule_sets=[self.rules]).pending())

    def choose_rules(self, options: Mapping[str, Any]) -> None:
        """They apply from the next deal."""
        rules = self.game.rules(options)
        for player in self._players:
            player.check_rules(rules)
        self.next_rules = rules

    @property
    def may_deal(self) -> bool:
        """New rules need not wait for a deal in which the person has chosen nothing."""
        return bool(self.view.scores) or (self.next_rules != self.rules and not self._has_chosen)

    def _dealt(self, given: Mapping[str, Any] | None) -> tuple[State, int]:
        """With the person's seat, which moves one on with each deal, since seats differ."""
        seat = self.deals % self.game.seats
        if given is None:
            return self.game.deal(self.game.blank_state(self.rules), self._generator), seat
        return self.game.start(self.rules, given), seat

    def _open_hands(self) -> dict[int, str]:
        hand, landlord = (getattr(self.view, key, None) for key in ("open_hand", "landlord"))
        return {landlord: hand} if hand and landlord is not None else {}

    def _face_up(self) -> dict[int, list[Card]]:
        hands = self._open_hands().items()
        return {seat: self._suits.show(seat, hand) for seat, hand in hands if seat != self.seat}

    def deal(self, given: Mapping[str, Any] | None = None) -> None:
        self.game, self.rules = get_game(self.game.name, self.next_rules), self.next_rules
        self._state, self.seat = self._dealt(given)
        self.deals += 1
        self.view = self.first_view = self.game.view(self._state, self.seat)
        self.who = table_names(self.seat, self.game.seats)
        self._suits = Suits(self._state, self.view, int(self._random.integers(2**62)))
        self.first_hand, self.first_face_up = list(self._suits.hand), self._face_up()
        self.first_top = self._in_shown_order(self._suits.top)
        self.steps: list[ShownMove] = []
        self.hands_left: list[list[Card]] = []
        self.fault: str | None = None  # why the seat on turn has not moved
        self.unsaved: str | None = None
        self._has_chosen = False
        self._seconds, self._since, self._faults = list[float](), time.monotonic(), list[str]()
        self._hinted: set[int] = set()  # the places in the history where a hint was given
        self._stand_ins: dict[int, Player] = {}
        self._movers: list[dict[str, None]] = [{} for _ in range(self.game.seats)]
        self._play_on()

    def name_of(self, seat: int) -> str:
        """As the person is told it."""
        return UNNAMED if self.study and seat != self.seat else self._true_name(seat)

    def _true_name(self, seat: int) -> str:
        place = (seat - self.seat) % self.game.seats
        if seat in self._stand_ins:
            return STAND_IN
        return self.opponents[(place - 1) % len(self.opponents)] if place else YOU

    def move_of(self, picked: Sequence[int]) -> str:
        """The legal move that these places in the hand make. The error says why they make none."""
        hand = self.view.hand
        if not picked or len(set(picked) & set(range(len(hand)))) != len(picked):
            raise IllegalMove("select cards from your hand")
        if min(picked) < getattr(self.view, "barred_threes", 0) and self.view.phase == "play":
            raise IllegalMove("the first play may hold neither the 3♥ nor the 3♠")
        return self.checked("".join(hand[place] for place in sorted(picked)))

    def checked(self, move: str) -> str:
        try:
            action = self.game.to_action(move)
        except IllegalMove:
            cards = ""
            with suppress(BadInput):
                cards = self.game.spell(self.game.pack(self.game.read_cards(move)))
            if not cards:
                raise
            raise IllegalMove(nearest_rule(cards, self.view)) from None
        if self.view.turn != self.seat:
            raise IllegalMove("the deal is over" if self.view.scores else "it is not your turn")
        if not self.view.action_mask[action]:
            raise IllegalMove(self.game.reason(self._state, action, self.game.spoken))
        return self.game.action_name(action)

    def kind_of(self, move: str) -> str:
        """What a legal play counts as now."""
        if self.view.phase != "play":
            return self.view.phase
        kind = self.game.kind_name(self.game.action_id(move))
        return "pair" if kind == "pig" and move == self.view.hand else kind

    def play(
        self, move: str, picked: Sequence[int] | None = None, seconds: float | None = None
    ) -> None:
        """A page gives the `seconds`, since it first takes its time to show the others' moves."""
        self._apply(self.game.action_id(self.checked(move)), picked, seconds)
        self._has_chosen = True
        self._play_on()

    def hint(self) -> Opinion:
        """With the likeliest moves alone. The deal's record will say that it was given."""
        if self.study:
            raise BadInput(NOT_IN_A_STUDY)
        if not self.view.legal_moves:
            raise BadInput("it is not your turn")
        self._hinted.add(len(self.steps))
        (opinion,) = self.adviser.advice([self.view])
        return replace(opinion, policy=dict(likeliest(opinion.policy, HINTS)))

    def stand_in(self) -> None:
        """`rule` plays the rest of the deal for an agent that has failed."""
        if self.fault is None or self.view.turn is None:
            raise BadInput("no agent has failed")
        self._stand_ins[self.view.turn], self.fault = load(STAND_IN, self.game.name), None
        self._since = time.monotonic()
        self._play_on()

    def tricks(self) -> list[Trick]:
        return tricks_of(self.game, self._state)

    def record(self) -> dict[str, Any]:
        """Of a finished deal."""
        if self.view.scores is None:
            raise BadInput("this deal is not over")
        movers = enumerate(self._movers)
        names = [", then ".join(names) or self._true_name(seat) for seat, names in movers]
        record = record_of(self.game, self._state) | {"players": names, "seat": self.seat}
        if self.game.needs_suits and not self.view.start:  # those that the person saw
            hands = [list(left) for left in self.hands_left]
            hands[self.seat] += self._suits.hand
            for step in self.steps:
                hands[step.seat] += step.cards
            record["hands"] = list(map(written, hands))
        if self.study:
            names[self.seat] = self.study
            record |= {"study": self.study, "seconds": self._seconds}
            record |= {"note": ". ".join(self._faults)} if self._faults else {}
        return record | ({"hinted": sorted(self._hinted)} if self._hinted else {})

    @property
    def kitty(self) -> list[Card]:
        return self._suits.kitty

    def _in_shown_order(self, cards: list[Card]) -> list[Card]:
        return [cards[at] for at in self.game.shown_order("".join(c["letter"] for c in cards))]

    def _apply(
        self, action: int, picked: Sequence[int] | None = None, seconds: float | None = None
    ) -> None:
        since, self._since = self._since, time.monotonic()
        self._seconds.append(round(self._since - since if seconds is None else seconds, 3))
        before, seat, move = self.view, self.view.turn, self.game.action_name(action)
        assert seat is not None
        self.game.play(self._state, action)
        self.view = self.game.view(self._state, self.seat)
        cards = self._suits.play(before, seat, move, picked) if self.game.move_cards[action] else []
        self._suits.take_up(self.view)
        after = self.view, list(self._suits.hand), self._face_up()
        self.steps.append(ShownMove(seat, before.phase, move, self._in_shown_order(cards), *after))

    def _play_on(self) -> None:
        """Up to the person's next real choice."""
        while (turn := self.view.turn) is not None:
            decision = Decisions.of_states(States(self.game, self._state.row[None]))
            if len(decision.moves) == 1:
                self._apply(int(decision.moves[0]))
            elif turn == self.seat or not self._ask_agent(turn, decision):
                return
        for seat, score in enumerate(self.view.scores or ()):
            self.totals[(seat - self.seat) % self.game.seats] += score
            hand = "" if seat == self.seat else self.game.spell(self._state.hand[seat])
            self.hands_left.append(self._suits.show(seat, hand))
        record = self.record()
        self.finished.append(FinishedDeal(self.deals, record, self._save(record)))

    def _ask_agent(self, seat: int, decision: Decisions) -> bool:
        place, name = (seat - self.seat) % self.game.seats, self._true_name(seat)
        player = self._stand_ins.get(seat) or self._players[place - 1]
        try:
            with seeded_for(player, self._global_seeds):
                move = int(choice_of(f"The agent {name!r}", player, decision)[0])
        except Misplay as error:
            self._faults.append(str(error))
            self.fault = UNNAMED_FAULT if self.study else str(error)
            return False
        self._movers[seat][name] = None
        self._apply(move)
        return True

    def _save(self, record: dict[str, Any]) -> Path | None:
        if self.out is None:
            return None
        try:
            self.out.mkdir(parents=True, exist_ok=True)
            return files.write_new(self.out, "deal", ".json", json.dumps(record) + "\n")
        except OSError as error:
            self.unsaved = f"The deal was not saved in {self.out}: {error.strerror or error}."
            terminal.warn(self.unsaved)
            return None
