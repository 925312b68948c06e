"""Habits of play: how often an agent shows each, and a reward that teaches one."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from envs import Decisions, States
from envs.checks.errors import unknown
from envs.engine.state import NONE, PLAY
from envs.native.arrays import BoolArray, Float64Array, Int64Array

if TYPE_CHECKING:
    from agents import Step

EARLY_CARDS = 8  # a seat with this many is early in its deal


class MoveFacts:
    """Facts about each legal move of some decisions."""

    def __init__(self, decisions: Decisions, states: States) -> None:
        game, rows, own = decisions.game, decisions.rows, (np.arange(len(states)), decisions.seats)
        self.decisions, self.rows = decisions, rows
        self.play = play = game.tables.moves[decisions.moves]
        self.left, self.cards = states.cards_left[own][rows], play["count"] > 0
        self.in_turn, self.acts = decisions.phases[rows] == PLAY, decisions.moves > 0
        self.leads = self.in_turn & (states.to_beat[rows] == NONE)
        self.answers = self.in_turn & ~self.leads
        self.keeps_some = play["count"] < self.left
        self.strong = self.in_turn & (play["kind"] >= game.first_strong_kind)
        self.ordinary = self.in_turn & self.cards & ~self.strong
        owners, sides = states.to_beat_seats, states.sides
        partners = (sides[own] == sides[own[0], owners]) & (owners != NONE) & (owners != own[1])
        self.on_partner = partners[rows]

    def most(self, field: str) -> BoolArray:
        """The ordinary plays that have the most of it, where some have less."""
        values, starts = self.play[field], self.decisions.starts[:-1]
        most = np.maximum.reduceat(np.where(self.ordinary, values, -1), starts)[self.rows]
        least = np.minimum.reduceat(np.where(self.ordinary, values, 99), starts)[self.rows]
        return np.asarray(self.ordinary & (values == most) & (most > least))

    def shows_side(self) -> BoolArray:
        game = self.decisions.game
        if game.side_letter is None:
            return np.zeros(len(self.rows), bool)
        runs = self.acts & (np.array(game.phases)[self.decisions.phases] == "run")[self.rows]
        holds = self.play["cards"] >> 4 * game.side_letter & 15 > 0
        return np.asarray(runs | (holds & (self.left >= EARLY_CARDS)))


HABITS: dict[str, Callable[[MoveFacts], BoolArray]] = {
    "bombs": lambda o: o.strong & o.keeps_some,
    "claims": lambda o: o.cards & ~o.in_turn,
    "shows_red": MoveFacts.shows_side,
    "overtakes": lambda o: o.cards & o.on_partner & o.keeps_some,
    "passes": lambda o: o.answers & ~o.cards & ~o.on_partner,
    "leads_singles": lambda o: o.leads & (o.play["count"] == 1),
    "leads_pairs": lambda o: o.leads & (o.play["copies"] == 2),
    "leads_long": lambda o: o.leads & o.most("count"),
    "leads_high": lambda o: o.leads & o.most("rank"),
    "answers_high": lambda o: o.answers & o.most("rank"),
    "attaches": lambda o: o.ordinary & (o.play["count"] > o.play["length"] * o.play["copies"]),
}


def either_way(decisions: Decisions, marked: BoolArray) -> BoolArray:
    """By decision: whether some of its legal moves are marked, and some are not."""
    counts = np.bincount(decisions.rows, marked, len(decisions))
    return np.asarray((counts > 0) & (counts < np.diff(decisions.starts)))


def shown(habit: str, facts: MoveFacts, moves: Int64Array) -> tuple[BoolArray, BoolArray]:
    """By decision: whether it could go either way, and whether its move showed the habit."""
    if habit not in HABITS:
        raise unknown("habit", habit, HABITS)
    showing, rows = HABITS[habit](facts), facts.rows
    chance = either_way(facts.decisions, showing)
    return chance, chance & showing[facts.decisions.moves == moves[rows]]


def reward(step: "Step", first_out: float = 0, **habits: float) -> Float64Array:
    """A seat pays for each chance at which it goes against a habit. A negative sum forbids one.

    `first_out` is paid to the seat that empties its hand first, whatever its side then scores.
    """
    seats, rows = step.decisions.seats, np.arange(len(step.moves))
    facts = MoveFacts(step.decisions, step.before)
    first = (step.after.cards_left == 0) & step.before.cards_left.all(1, keepdims=True)
    rewards = first * float(first_out)
    for habit, cost in habits.items():
        chance, did = shown(habit, facts, step.moves)
        rewards[rows, seats] -= abs(cost) * (chance & (did != (cost > 0)))
    return np.asarray(rewards * step.before.stakes[:, None])
