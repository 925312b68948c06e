"""A sweep's results. The seed is the unit of every interval.

Each seed's agents play a round robin on deals of that seed's own. So the seeds give independent
samples, and their spread holds the luck of the deals as well as that of training.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from agents.network import weights
from envs import get_game
from kkota import terminal
from kkota.arena.entering import SavedAgent
from kkota.arena.entrants import package_versions
from kkota.arena.evaluating import evaluate
from kkota.arena.store import Within
from kkota.reports.statistics import Interval, across
from kkota.reports.tables import Column, Rate
from kkota.sweeps.plan import Run, Setting
from kkota.training.config import Config, flattened
from kkota.training.curves import read_curves
from kkota.training.folder import RunFolder

AGAINST_RULE = "against_rule/points"


@dataclass(frozen=True)
class Point:
    tag: str
    steps: int
    value: Interval


@dataclass(frozen=True)
class SettingResult:
    label: Annotated[str, Column("setting")]
    changes: dict[str, Any]
    runs: list[str]  # folders within the sweep's, by seed
    rating: Interval
    against_rule: Interval
    curves: list[Point]
    unseen_rules: dict[str, Any]  # those of the final matches that it never trained under


@dataclass(frozen=True)
class SweepMatch:
    a: str
    b: str
    points: Interval
    win_rate: Rate
    decided: bool
    points_by_seed: list[float]

    @property
    def verdict(self) -> str:
        if self.decided:
            return f"{self.a if self.points.centre > 0 else self.b} is better"
        # Points vary far more between seeds, since a weak agent may or may not raise the stakes.
        low, high = self.win_rate.low, self.win_rate.high
        if low is not None and high is not None and not low <= 0.5 <= high:
            return f"{self.a if low > 0.5 else self.b} wins more often; its points need more seeds"
        return "not told apart"


@dataclass(frozen=True)
class Comparison:
    game: str
    all_rules: dict[str, Any]
    seeds: list[int]
    deals: int
    versions: dict[str, str]
    settings: list[SettingResult]
    matches: list[SweepMatch]
    also_differ: list[str] = field(default_factory=list)  # config keys that were not varied


def compare(
    folder: Path, grid: Sequence[Setting], deals: int, verbose: bool, **pool: Any
) -> Comparison:
    """`pool` has the `workers` and `ray` of the matches."""
    configs = [RunFolder(folder / setting.runs[0].folder).read_config() for setting in grid]
    first, *others = (config.rule_sets[0] for config in configs)
    rules = {key: value for key, value in first.items() if all(o.get(key) == value for o in others)}
    game, seeds = get_game(configs[0].game), [run.config.seed for run in grid[0].runs]
    files = (RunFolder(folder / setting.runs[0].folder).agent_file for setting in grid)
    saved = list(map(weights.read, files))
    for one in saved:
        rules |= one.trained_rules.skipping_unseen(one.game, rules)
    game = game.for_rules(rules)
    rounds = []
    options: dict[str, Any] = {
        "deals": deals,
        "rules": rules,
        "out": Within(folder.absolute()),
        "strict": True,
    }
    with terminal.progress(verbose and len(grid) > 1) as show:
        for number, seed in enumerate(seeds if len(grid) > 1 else ()):
            agents = [_agent(folder, setting, number) for setting in grid]
            rounds.append(evaluate(game.name, agents, seed=seed, **options, **pool))
            show(len(rounds) / len(seeds), f"the matches of {len(rounds)} of {len(seeds)} seeds")
    settings, matches = [], []
    for row, setting in enumerate(grid):
        curves = _curves([_whole_curves(folder, run) for run in setting.runs])
        *_, final = Interval(None), *(one.value for one in curves if one.tag == AGAINST_RULE)
        runs = [run.folder.as_posix() for run in setting.runs]
        rating = across([results["ratings"][row]["mean"] for results in rounds] or [0.0])
        unseen = saved[row].trained_rules.unseen(saved[row].game, rules)
        settings.append(
            SettingResult(setting.label, setting.changes, runs, rating, final, curves, unseen)
        )
    for row, (a, b) in enumerate(combinations(grid, 2)):
        by_seed = [results["matches"][row]["points"]["mean"] for results in rounds]
        wins = across([results["matches"][row]["win_rate"]["mean"] for results in rounds]).clipped()
        points = across(by_seed)
        matches.append(SweepMatch(a.label, b.label, points, wins, points.decided, by_seed))
    all_rules, versions = dict(game.rules(rules)), package_versions(game)
    also_differ = _unnamed_differences(configs, grid[0].changes)
    return Comparison(game.name, all_rules, seeds, deals, versions, settings, matches, also_differ)


def _unnamed_differences(configs: Sequence[Config], varied: Collection[str]) -> list[str]:
    """Such as the sizes of two agents to start from."""
    named = tuple(f"{key.replace('.analysis', '.encoder')}." for key in varied)
    values = [dict(flattened(config.fixed_keys())) for config in configs]
    keys = {key for one in values for key in one if not f"{key}.".startswith(named)}
    return sorted(key for key in keys if any(one.get(key) != values[0].get(key) for one in values))


def _whole_curves(folder: Path, run: Run) -> dict[str, dict[int, float]]:
    """None of them, if their file has lost the run's end."""
    curves = read_curves(folder / run.folder)
    steps = weights.read(RunFolder(folder / run.folder).agent_file).facts["steps"]
    end = min(steps, run.config.steps or steps)
    return curves if end in curves.get(AGAINST_RULE, ()) else {}


def _agent(folder: Path, setting: Setting, number: int) -> SavedAgent:
    run = setting.runs[number]
    return SavedAgent(setting.label, folder / run.folder, run.parts)


def _curves(by_seed: Sequence[dict[str, dict[int, float]]]) -> list[Point]:
    """At the marks that every seed passed, and at their ends, which a budget of time sets apart."""
    if not all(by_seed):
        return []
    marks = sorted(set.intersection(*(set(curves[AGAINST_RULE]) for curves in by_seed)))
    ends = [max(curves[AGAINST_RULE]) for curves in by_seed]
    places = [[mark] * len(ends) for mark in marks] + ([] if max(ends) in marks else [ends])
    points = []
    for tag in sorted(by_seed[0]):
        for steps in places:
            values = [
                curves.get(tag, {}).get(at, np.nan)
                for curves, at in zip(by_seed, steps, strict=True)
            ]
            if np.isfinite(values).all():
                points.append(Point(tag, round(np.mean(steps)), across(values)))
    return points
