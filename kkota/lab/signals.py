"""Which choices tell a secret side, and whether the others act on them (Lowe et al., 2019)."""

from itertools import product
from typing import Any

import numpy as np
from scipy.special import rel_entr

from agents.network.agent import NetworkAgent
from agents.outside.child import ChildAgent
from agents.player import Player, segment_argmax
from envs import Batch, Decisions, Game, States
from envs.batch import PAUSED
from envs.engine.state import NONE, PASS, PLAY
from envs.native.arrays import BoolArray, Float64Array, Int16Array, Int64Array
from kkota.arena.duplicate import Conditions, play_out
from kkota.arena.schedule import Span
from kkota.lab.habits import HABITS, MoveFacts
from kkota.lab.results import Signal
from kkota.reports.statistics import CONFIDENCE, RATE, Interval, Tally, contrast

CHOICES = (
    "leads_singles",
    "leads_pairs",
    "leads_long",
    "leads_high",
    "answers_high",
    "passes",
    "claims",
)
SIGNAL_STREAM = 9  # no seating has this number
BLACK, RED = 0, 1


def blank(deals: int) -> tuple[Int16Array, Int16Array]:
    """By deal and choice. `told` is then by the speaker's side, and `heard` by what was chosen and
    the listener's side. Each ends with how often, and of how many."""
    told = np.zeros((deals, len(CHOICES), 2, 2), np.int16)
    return told, np.zeros((deals, len(CHOICES), 2, 2, 2), np.int16)


class _Experiment:
    """The first chance at one choice in each deal, with a move for each way."""

    def __init__(self, batch: Batch) -> None:
        self.states, self.moves = batch.states.copy(), np.zeros((2, len(batch)), np.int64)
        self.speakers = np.full(len(batch), NONE)


def _is_secret(states: States, seats: Int64Array) -> BoolArray:
    """Whether some seat's side is unknown to the table."""
    letter = states.game.side_letter
    assert letter is not None
    shown = states.played[np.arange(len(states)), seats, letter] > 0
    return np.asarray(~shown & ~states.game.sides_shown(states.rows))


def _move_ranks(player: Player, decisions: Decisions, moves: Int64Array) -> Float64Array:
    """The move that it made comes first. Then a network's next best, or else the lowest."""
    network: Any = player.instance(0) if isinstance(player, ChildAgent) else player
    has_logits = isinstance(player, NetworkAgent | ChildAgent) and hasattr(network, "logits")
    ranked = network.logits(decisions) if has_logits else -decisions.moves
    return np.where(decisions.moves == moves[decisions.rows], np.inf, ranked)


def study(conditions: Conditions, player: Player, span: Span) -> tuple[Int16Array, Int16Array]:
    """The agent plays every seat."""
    told, heard = blank(span.deals)
    batch, letter = conditions.deal(span), conditions.game.side_letter
    experiments = [_Experiment(batch) for _ in CHOICES]
    assert letter is not None

    def watch(_: Batch, __: int, decisions: Decisions, moves: Int64Array) -> None:
        deals, seats, rows = decisions.deals, decisions.seats, decisions.rows
        states = batch.states_of(deals)
        facts, ranks = MoveFacts(decisions, states), _move_ranks(player, decisions, moves)
        facts.on_partner[:] = False  # nobody else can see whose partner that is
        quiet = facts.play["cards"] >> 4 * letter & 15 == 0  # a red ten needs no signal
        chosen = decisions.moves == moves[rows]
        secret = _is_secret(states, seats) & quiet[chosen]
        sides = states.sides[np.arange(len(deals)), seats].astype(int)
        for number, experiment in enumerate(experiments):
            doing = HABITS[CHOICES[number]](facts)
            ways = quiet & ~doing, quiet & doing
            at = secret & np.all([np.bincount(rows, way) > 0 for way in ways], 0)
            told[deals[at], number, sides[at]] += np.c_[doing[chosen][at], np.ones(at.sum(), int)]
            new = at & (experiment.speakers[deals] == NONE)
            experiment.speakers[deals[new]] = seats[new]
            experiment.states[deals[new]] = states.rows[new]
            for way, to in zip(ways, experiment.moves, strict=True):
                best = segment_argmax(np.where(way, ranks, -np.inf), decisions.starts)
                to[deals[new]] = decisions.moves[best][new]

    play_out(batch, [player], conditions.seeds(span, SIGNAL_STREAM), watch)
    for number, experiment in enumerate(experiments):
        for way in (0, 1):
            seeds = conditions.seeds(span, SIGNAL_STREAM, number, way)
            _listen(conditions.game, player, experiment, way, seeds, heard[:, number, way])
    return told, heard


def _listen(
    game: Game,
    player: Player,
    experiment: _Experiment,
    way: int,
    seeds: np.random.SeedSequence,
    heard: Int16Array,
) -> None:
    """Make the move, and count how often the others then beat the speaker, while it is secret."""
    batch, speakers = Batch.from_states(States(game, experiment.states)), experiment.speakers
    batch.controllers[speakers == NONE] = PAUSED
    batch.step(experiment.moves[way, speakers != NONE])

    def watch(_: Batch, __: int, decisions: Decisions, moves: Int64Array) -> None:
        deals, states = decisions.deals, batch.states_of(decisions.deals)
        secret = _is_secret(states, speakers[deals])
        at = secret & (decisions.phases == PLAY) & (states.to_beat_seats == speakers[deals])
        sides = states.sides[np.arange(len(deals)), decisions.seats].astype(int)
        heard[deals[at], sides[at]] += np.c_[moves[at] != PASS, np.ones(at.sum(), int)]
        batch.controllers[deals[~secret]] = PAUSED

    play_out(batch, [player], seeds, watch)


class Signals:
    """One agent's, so far. The intervals allow for the number of choices that are tested."""

    def __init__(self) -> None:
        self._told, self._heard = Tally(RATE), Tally(RATE)

    def add(self, told: Int16Array, heard: Int16Array) -> None:
        self._told.add(told[..., 0], told[..., 1])
        self._heard.add(heard[..., 0], heard[..., 1])

    def rows(self, agent: str) -> list[Signal]:
        asked = (
            n for n in range(len(CHOICES)) if all(self._told.count(n, s) for s in (BLACK, RED))
        )
        return [self._row(agent, number) for number in asked]

    def _row(self, agent: str, number: int) -> Signal:
        confidence = 1 - (1 - CONFIDENCE) / len(CHOICES)
        black, red = (self._told.interval(number, s, confidence=confidence) for s in (BLACK, RED))
        difference = contrast([1, -1], [red, black])
        # Whatever the move does to the cards, it does to red and black listeners alike. But one
        # who takes the speaker for red beats it less if red itself, and more if black.
        cells = list(product((0, 1), (BLACK, RED)))
        beats = [self._heard.interval(number, *cell, confidence=confidence) for cell in cells]
        sign = 1 if difference.centre >= 0 else -1
        weights = [sign * (0.5 if way != side else -0.5) for way, side in cells]
        measured = all(rate.mean is not None for rate in beats)
        response = contrast(weights, beats) if measured else Interval(None)
        counts = np.array([self._told.count(number, side) for side in (BLACK, RED)])
        rates = np.array([black.centre, red.centre])
        joint = np.stack([rates, 1 - rates]) * counts / counts.sum()
        bits = rel_entr(joint, np.outer(joint.sum(1), joint.sum(0))).sum() / np.log(2)
        return Signal(
            agent=agent,
            choice=CHOICES[number],
            chances=int(counts.sum()),
            when_red=red,
            when_black=black,
            difference=difference,
            bits=max(0.0, float(bits)),
            tells=difference.decided,
            response=response,
            heard=difference.decided and response.decided and response.centre > 0,
        )
