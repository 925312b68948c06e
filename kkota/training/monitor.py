"""What a run shows of itself: curves, and a line of progress. None of it affects the weights."""

from collections import defaultdict

import numpy as np

from agents.learning.worker import Report
from agents.model import neural
from agents.model.network import Network
from agents.scripted.rule import RuleAgent
from envs import get_game
from envs.kernels.arrays import Float64Array
from kkota.arena.duplicate import Conditions, default_seating, play_chunk, points_of
from kkota.training.config import Config
from kkota.training.curves import Curves
from kkota.training.folder import Counters

MONITOR_STREAM = 3
GAMES = 600  # against `rule`, for each point of that curve


class Monitor:
    """Points come more seldom as a run goes on, so the file and the cost stay small."""

    def __init__(self, config: Config, curves: Curves, counters: Counters) -> None:
        self.curves, self.game = curves, get_game(config.game)
        rules = config.rule_sets[0]
        seating = default_seating(self.game, rules)
        self.conditions = Conditions(self.game, rules, config.seed, MONITOR_STREAM)
        self.seating = seating
        self.latest: dict[str, float] = {}
        self._reports: list[Report] = []
        self._logged_steps, self._logged_at = counters.steps, counters.seconds
        self._played_at = -np.inf

    def against_rule(self, network: Network, games: int = GAMES) -> dict[str, float]:
        deals = games // (2 if self.seating == "sides" else 2 * self.game.seats)
        players = neural.agent_of(network), RuleAgent()
        played = play_chunk(self.conditions, self.seating, players, 0, deals)
        points, wins = points_of(played.results)
        return {"against_rule/points": points.mean(), "against_rule/win_rate": wins.mean()}

    def wants_network(self, counters: Counters, last: bool) -> bool:
        return last or counters.seconds - self._played_at >= max(10, counters.seconds / 20)

    def record(self, reports: list[Report], counters: Counters, network: Network | None) -> None:
        self._reports += reports
        seconds = counters.seconds - self._logged_at
        if network is None and seconds < counters.seconds / 500:
            return
        numbers = _averaged(self._reports)
        numbers["speed/steps_per_second"] = (counters.steps - self._logged_steps) / max(
            seconds, 1e-9
        )
        numbers["speed/minutes"] = counters.seconds / 60
        if network is not None:
            numbers |= self.against_rule(network)
            self._played_at = counters.seconds
        self.curves.add(counters.steps, numbers)
        self.latest |= {name: float(value) for name, value in numbers.items()}
        self._reports, self._logged_steps, self._logged_at = [], counters.steps, counters.seconds

    def line(self, counters: Counters) -> str:
        minutes, seconds = divmod(int(counters.seconds), 60)
        return (
            f"{minutes}:{seconds:02d}  {counters.steps:,} steps"
            f"  {self.latest.get('speed/steps_per_second', 0):,.0f}/s"
            f"  against rule {self.latest.get('against_rule/points', 0):+.2f}"
        )


def _averaged(reports: list[Report]) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    choices: dict[str, Float64Array] = defaultdict(lambda: np.zeros(2))
    for report in reports:
        for name, numbers in report.numbers.items():
            values[name] += numbers
        for phase, counts in report.choices.items():
            choices[phase] += counts
    rates = {f"rates/{phase}": made / asked for phase, (made, asked) in choices.items() if asked}
    return {name: float(np.mean(numbers)) for name, numbers in values.items()} | rates
