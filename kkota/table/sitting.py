"""One person's sitting at the table: deal after deal against agents, with a running score."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import agents
from agents.naming.loading import seat_opponents
from agents.outside.checking import choice_of
from agents.outside.seeding import seeded_for
from envs import BadInput, Batch, Decisions, IllegalMove, View, get_game
from envs.kernels.rng import streams
from envs.records.deals import record_of
from kkota import files, terminal
from kkota.table.opinions import ranked_moves
from kkota.table.suits import Card, Suits

LEVELS = {"easy": "pretrained,temperature=8", "medium": "rule", "hard": "pretrained"}
HINTS = 3


class Step(NamedTuple):
    """A move as the person saw it, and their view and hand after it."""

    seat: int
    phase: str
    move: str
    cards: list[Card]
    after: View
    hand: list[Card]


class Sitting:
    """All that it gives out comes from the person's own View."""

    def __init__(
        self,
        game: str,
        opponents: Sequence[str],
        rules: Mapping[str, Any],
        seed: int | None = None,
        out: Path | None = None,
    ) -> None:
        self.game, self.opponents, self.out = get_game(game), list(opponents), out
        self.rules = self.game.rules(rules)
        names = [LEVELS.get(name.lower(), name) for name in opponents]
        self._players = seat_opponents(names, self.game, self.rules)
        players = self._players[: len(names)]
        self._adviser = agents.load("pretrained", self.game.name)
        self._generator = streams(seed, 1)
        self._random, self._global_seeds = np.random.default_rng(seed), np.random.SeedSequence(seed)
        for player in players:
            player.reseed(int(self._random.integers(2**62)))
        for player in (*players, self._adviser):  # compile now, not at the first move
            batch = Batch(self.game, 1, 0, rule_sets=[self.rules])
            player.choose(batch.pending())
        self.totals = [0] * self.game.seats  # from the person round the table
        self.deals = 0
        self.deal()

    def deal(self, given: Mapping[str, Any] | None = None) -> None:
        """The person moves one seat on each deal, since seats differ."""
        bits = self.game.option_bits(self.rules)
        if given is None:
            self._state = self.game.deal(bits, self._generator)
        else:
            self._state = self.game.start(bits, given)
        self.seat = self.deals % self.game.seats
        self.deals += 1
        self.view = self.first_view = self.game.view(self._state, self.seat)
        self._suits = Suits(self.view, int(self._random.integers(2**62)))
        self.first_hand = list(self._suits.hand)
        self.steps: list[Step] = []
        self._play_on()

    def name_of(self, seat: int) -> str:
        place = (seat - self.seat) % self.game.seats
        return self.opponents[(place - 1) % len(self.opponents)] if place else "you"

    def move_of(self, picked: Sequence[int]) -> str:
        """The legal move that these places in the hand make. The error says why they make none."""
        hand = self.view.hand
        if (
            not picked
            or len(set(picked)) != len(picked)
            or not all(0 <= p < len(hand) for p in picked)
        ):
            raise IllegalMove("select cards from your hand")
        if min(picked) < getattr(self.view, "barred_threes", 0) and self.view.phase == "play":
            raise IllegalMove("the first play may hold neither the 3♥ nor the 3♠")
        try:
            move = self.game.action_id("".join(hand[place] for place in sorted(picked)))
        except BadInput:
            raise IllegalMove("these cards make no combination") from None
        return self.checked(move)

    def checked(self, move: str | int) -> str:
        action = self.game.to_action(move)
        if self.view.phase == "over":
            raise IllegalMove("the deal is over")
        if not self.view.action_mask[action]:
            raise IllegalMove(self.game.reason(self._state, action))
        return self.game.action_name(action)

    def kind_of(self, move: str) -> str:
        """What a legal play counts as now."""
        if self.view.phase != "play":
            return self.view.phase
        kind = self.game.kind_name(self.game.action_id(move))
        return "pair" if kind == "pig" and move == self.view.hand else kind

    def play(self, move: str, picked: Sequence[int] | None = None) -> None:
        self._apply(
            self.game.action_id(self.checked(move)), None if picked is None else list(picked)
        )
        self._play_on()

    def hints(self) -> list[tuple[str, float | None]]:
        return ranked_moves(self._adviser, self.view)[:HINTS] if self.view.legal_moves else []

    def _apply(self, action: int, picked: list[int] | None = None) -> None:
        before, seat, move = self.view, self.view.turn, self.game.action_name(action)
        assert seat is not None
        self.game.play(self._state, action)
        self.view = self.game.view(self._state, self.seat)
        cards = self._suits.play(before, seat, move, picked) if self.game.move_cards[action] else []
        self._suits.take_up(self.view.hand)
        self.steps.append(Step(seat, before.phase, move, cards, self.view, list(self._suits.hand)))

    def _play_on(self) -> None:
        """Up to the person's next real choice."""
        while (turn := self.view.turn) is not None:
            decision = Decisions.of_turn(self.game, self._state)
            if len(decision.moves) == 1:
                self._apply(int(decision.moves[0]))
            elif turn == self.seat:
                return
            else:
                player = self._players[(turn - self.seat) % self.game.seats - 1]
                name = f"the agent {self.name_of(turn)!r}"
                with seeded_for(player, self._global_seeds):
                    self._apply(int(choice_of(name, player, decision)[0]))
        for seat, score in enumerate(self.view.scores or ()):
            self.totals[(seat - self.seat) % self.game.seats] += score
        self._save()

    def _save(self) -> None:
        if self.out is None:
            return
        names = [self.name_of(seat) for seat in range(self.game.seats)]
        record = record_of(self.game, self._state) | {"players": names, "seat": self.seat}
        try:
            self.out.mkdir(parents=True, exist_ok=True)
            files.write_new(self.out, "deal", ".json", json.dumps(record) + "\n")
        except OSError as error:
            terminal.warn(f"The deal was not saved in {self.out}: {error}")
