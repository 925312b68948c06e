"""Which choices tell a seat's secret, and whether the others act on them (Lowe et al., 2019)."""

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
from kkota.lab.conventions import CODES, first_ranks, marked, secrets, speaks
from kkota.lab.habits import HABITS, MoveFacts
from kkota.lab.results import Signal
from kkota.reports.statistics import CONFIDENCE, RATE, Interval, Tally, contrast

TESTED_HABITS = (
    "leads_singles",
    "leads_pairs",
    "leads_long",
    "leads_high",
    "answers_high",
    "passes",
    "claims",
)
OPENINGS = {f"opens_{code}": code for code in CODES}
CHOICES = (*TESTED_HABITS, *OPENINGS)
SIGNAL_STREAM = 9  # no seating has this number
# The response, from the listeners' rates of playing: by what was said, and then by their side.
# Whatever a move does to the cards, it does to red and black listeners alike. But one who takes
# the speaker for red beats it less if red itself, and more if black.
TO_A_SIDE = {(0, 0): -0.5, (0, 1): 0.5, (1, 0): 0.5, (1, 1): -0.5}
TO_STRENGTH = {(0, 0): 1.0, (1, 0): -1.0}  # the other peasant's


def blank(deals: int) -> tuple[Int16Array, Int16Array]:
    """By deal and choice. `told` is then by the speaker's secret, and `heard` by what was chosen
    and the listener's side. Each ends with how often, and of how many."""
    told = np.zeros((deals, len(CHOICES), 2, 2), np.int16)
    return told, np.zeros((deals, len(CHOICES), 2, 2, 2), np.int16)


class _Experiment:
    """The first chance at one choice in each deal, with a move for each way."""

    def __init__(self, batch: Batch) -> None:
        self.states, self.moves = batch.states.copy(), np.zeros((2, len(batch)), np.int64)
        self.speakers = np.full(len(batch), NONE)


def _is_secret(states: States, seats: Int64Array) -> BoolArray:
    """Whether the table has yet to see some seat's secret. It never sees a hand's strength."""
    if (letter := states.game.side_letter) is None:
        return np.ones(len(states), bool)
    shown = states.played[np.arange(len(states)), seats, letter] > 0
    return np.asarray(~shown & ~states.game.sides_shown(states.rows))


def _ways(decisions: Decisions, states: States) -> dict[str, tuple[BoolArray, BoolArray]]:
    """For each choice: the legal moves that go against it, and those that make it."""
    facts, letter, rows = MoveFacts(decisions, states), states.game.side_letter, decisions.rows
    facts.on_partner[:] = False  # nobody else can see whose partner that is
    counted, ways = _is_secret(states, decisions.seats)[rows], {}
    if letter is not None:
        counted &= facts.play["cards"] >> 4 * letter & 15 == 0  # a red ten needs no signal
        ways = {habit: (counted, HABITS[habit](facts)) for habit in TESTED_HABITS}
    opens = counted & facts.cards & speaks(states, first_ranks(states))[rows]
    ways |= {name: (opens, marked(code)[facts.play["rank"]]) for name, code in OPENINGS.items()}
    return {name: (among & ~doing, among & doing) for name, (among, doing) in ways.items()}


def _move_ranks(player: Player, decisions: Decisions, moves: Int64Array) -> Float64Array:
    """The move that it made comes first. Then a network's next best, or else the lowest."""
    network: Any = player.instance(0) if isinstance(player, ChildAgent) else player
    has_logits = isinstance(player, NetworkAgent | ChildAgent) and hasattr(network, "logits")
    ranked = network.logits(decisions) if has_logits else -decisions.moves
    return np.where(decisions.moves == moves[decisions.rows], np.inf, ranked)


def study(conditions: Conditions, player: Player, span: Span) -> tuple[Int16Array, Int16Array]:
    """The agent plays every seat."""
    (told, heard), batch = blank(span.deals), conditions.deal(span)
    experiments = [_Experiment(batch) for _ in CHOICES]

    def watch(_: Batch, __: int, decisions: Decisions, moves: Int64Array) -> None:
        deals, seats, rows = decisions.deals, decisions.seats, decisions.rows
        states, ranks = batch.states_of(deals), _move_ranks(player, decisions, moves)
        chosen = decisions.moves == moves[rows]
        truths = secrets(states)[np.arange(len(deals)), seats].astype(int)
        for choice, ways in _ways(decisions, states).items():
            experiment, did = experiments[number := CHOICES.index(choice)], ways[1][chosen]
            at = (ways[0][chosen] | did) & np.all([np.bincount(rows, way) > 0 for way in ways], 0)
            told[deals[at], number, truths[at]] += np.c_[did[at], np.ones(at.sum(), int)]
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
            _listen(batch.game, player, experiment, way, seeds, heard[:, number, way])
    return told, heard


def _listen(
    game: Game,
    player: Player,
    experiment: _Experiment,
    way: int,
    seeds: np.random.SeedSequence,
    heard: Int16Array,
) -> None:
    """Make the move, and count how often the others then play, while the secret lasts."""
    batch, speakers = Batch.from_states(States(game, experiment.states)), experiment.speakers
    batch.controllers[speakers == NONE] = PAUSED
    batch.step(experiment.moves[way, speakers != NONE])

    def watch(_: Batch, __: int, decisions: Decisions, moves: Int64Array) -> None:
        deals, states = decisions.deals, batch.states_of(decisions.deals)
        secret, at = _is_secret(states, speakers[deals]), states.to_beat_seats == speakers[deals]
        if game.side_letter is None:  # any answer but to that very move, whose rank differs
            at = ~(at & (states.to_beat == experiment.moves[way, deals])) & (states.to_beat != NONE)
        at &= secret & (decisions.phases == PLAY) & (decisions.seats != speakers[deals])
        sides = states.sides[np.arange(len(deals)), decisions.seats].astype(int)
        heard[deals[at], sides[at]] += np.c_[moves[at] != PASS, np.ones(at.sum(), int)]
        batch.controllers[deals[~secret]] = PAUSED

    play_out(batch, [player], seeds, watch)


class Signals:
    """One agent's, so far. The intervals allow for the number of habits, or of codes, tested."""

    def __init__(self, game: Game) -> None:
        self._of_sides = game.side_letter is not None
        self._told, self._heard = Tally(RATE), Tally(RATE)

    def add(self, told: Int16Array, heard: Int16Array) -> None:
        self._told.add(told[..., 0], told[..., 1])
        self._heard.add(heard[..., 0], heard[..., 1])

    def rows(self, agent: str) -> list[Signal]:
        asked = (
            n for n in range(len(CHOICES)) if self._told.count(n, 0) and self._told.count(n, 1)
        )
        return [self._row(agent, number) for number in asked]

    def _row(self, agent: str, number: int) -> Signal:
        tests = len(OPENINGS if CHOICES[number] in OPENINGS else TESTED_HABITS)
        confidence = 1 - (1 - CONFIDENCE) / tests
        no, yes = (self._told.interval(number, truth, confidence=confidence) for truth in (0, 1))
        difference = contrast([1, -1], [yes, no])
        weights = TO_A_SIDE if self._of_sides else TO_STRENGTH
        plays = [self._heard.interval(number, *cell, confidence=confidence) for cell in weights]
        response, sign = Interval(None), 1 if difference.centre >= 0 else -1
        if all(rate.mean is not None for rate in plays):
            response = contrast([sign * weight for weight in weights.values()], plays)
        counts = np.array([self._told.count(number, truth) for truth in (0, 1)])
        rates = np.array([no.centre, yes.centre])
        joint = np.stack([rates, 1 - rates]) * counts / counts.sum()
        bits = rel_entr(joint, np.outer(joint.sum(1), joint.sum(0))).sum() / np.log(2)
        names = ("when_red", "when_black") if self._of_sides else ("when_strong", "when_weak")
        return Signal(
            agent=agent,
            choice=CHOICES[number],
            chances=int(counts.sum()),
            difference=difference,
            bits=max(0.0, float(bits)),
            tells=difference.decided,
            response=response,
            heard=difference.decided and response.decided and response.centre > 0,
            **dict(zip(names, (yes, no), strict=True)),
        )
