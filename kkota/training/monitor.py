"""What a run shows of itself: curves, and a line of progress. None of it affects the weights."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from agents.learning.settings import weighted
from agents.learning.worker import Report
from agents.naming import names
from agents.network.agent import agent_of
from agents.network.network import Network
from agents.network.trained_rules import TrainedRules
from agents.scripted.rule import RuleAgent
from envs import get_game
from envs.native.arrays import Float64Array
from kkota.arena.duplicate import AgentFailure, Conditions, default_seating, play_chunk, points_of
from kkota.arena.schedule import Span
from kkota.training.config import Config
from kkota.training.curves import Curves
from kkota.training.dataset import Dataset
from kkota.training.folder import Counters

MONITOR_STREAM = 3
HELD_OUT = "imitation/held_out_accuracy"
GAMES = 600  # against `rule`, for each point of that curve


def last_mark(steps: int, gap: int) -> int:
    """The marks are `gap` apart, and further from the twentieth on, so that they stay few."""
    return steps - steps % (gap << (steps // (20 * gap)).bit_length())


def marks_between(after: int, steps: int, gap: int) -> Iterator[int]:
    while (steps := last_mark(steps, gap)) > after:
        yield steps
        steps -= 1


class Monitor:
    """The agent is judged at marks that depend on the steps alone, so runs can be averaged."""

    def __init__(
        self, config: Config, curves: Curves, counters: Counters, dataset: Dataset | None
    ) -> None:
        rules = config.rule_sets[0]
        self.config, self.curves, self.game = config, curves, get_game(config.game, rules)
        self.seating = default_seating(self.game, rules)
        self.conditions = Conditions(self.game, rules, config.seed, MONITOR_STREAM)
        self.held_out = dataset.held_out if dataset else None
        self.latest: dict[str, float] = {}
        self._reports: list[Report] = []
        self._members = [names.parse(weighted(name)[0]).label for name in config.pool.names]
        self._logged_steps, self._logged_at = counters.steps, counters.seconds

    def judge(self, network: Network) -> dict[str, float]:
        deals = GAMES // (2 if self.seating == "sides" else 2 * self.game.seats)
        network = copy.copy(network)
        network.trained_rules = TrainedRules()  # imitation may be judged under other rules
        players = agent_of(network), RuleAgent()
        try:
            points, wins = points_of(
                play_chunk(self.conditions, self.seating, players, Span(0, deals)).results
            )
        except AgentFailure as failure:
            raise failure.__cause__ or failure from None
        numbers = {"against_rule/points": points.mean(), "against_rule/win_rate": wins.mean()}
        if self.held_out:
            numbers[HELD_OUT] = self.held_out.accuracy(players[0], network.game)
        return {name: float(value) for name, value in numbers.items()}

    def start(self, counters: Counters, network: Network) -> None:
        """It compiles the match too, before the clock starts."""
        self.latest |= self.judge(network)
        if not counters.steps:
            self.curves.add(0, self.latest)

    def record(
        self, reports: list[Report], counters: Counters, agent: Callable[[], Network], last: bool
    ) -> None:
        self._reports += reports
        self._last_reports = reports
        end = min(counters.steps, self.config.steps or counters.steps)
        marks = {*marks_between(self._logged_steps, end, self.config.curve_steps), *[end] * last}
        seconds = counters.seconds - self._logged_at
        if not marks and seconds < counters.seconds / 500:
            return
        numbers = self._averaged(self._reports)
        steps = counters.steps - self._logged_steps
        numbers["speed/steps_per_second"] = steps / max(seconds, 1e-9)
        numbers["speed/minutes"] = counters.seconds / 60
        numbers |= self.judge(agent()) if marks else {}
        for step in sorted(marks or [counters.steps]):
            self.curves.add(step, numbers)
        self.latest |= numbers
        self._reports, self._logged_steps, self._logged_at = [], counters.steps, counters.seconds

    def numbers(self) -> dict[str, float]:
        """Of the last update, and the latest of those that are measured less often."""
        return self.latest | self._averaged(self._last_reports)

    def line(self, counters: Counters) -> str:
        minutes, seconds = divmod(int(counters.seconds), 60)
        return (
            f"{minutes}:{seconds:02d}  {counters.steps:,} steps"
            f"  {self.latest.get('speed/steps_per_second', 0):,.0f}/s"
            f"  against rule {self.latest['against_rule/points']:+.2f}"
        ) + (f"  held-out accuracy {self.latest[HELD_OUT]:.1%}" if self.held_out else "")

    def _averaged(self, reports: list[Report]) -> dict[str, float]:
        values: dict[str, list[float]] = defaultdict(list)
        choices: dict[str, Float64Array] = defaultdict(lambda: np.zeros(2))
        for report in reports:
            for name, numbers in report.numbers.items():
                values[name] += numbers
            for member, score in report.pool_scores.items():
                values[f"against_pool/{self._members[member]}"].append(score)
            for phase, counts in report.choices.items():
                choices[phase] += counts
        rates = {
            f"rates/{phase}": float(made / asked)
            for phase, (made, asked) in choices.items()
            if asked
        }
        return {name: float(np.mean(numbers)) for name, numbers in values.items()} | rates
