"""A sweep's results. The seed is the unit of every interval.

Each seed's agents play a round robin on deals of that seed's own. So the seeds give independent
samples, and their spread holds the luck of the deals as well as that of training.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np

from kkota import terminal
from kkota.arena import jobs
from kkota.arena.entrants import SavedAgent, checked_conditions, enter, provenance
from kkota.arena.schedule import Schedule
from kkota.arena.tournament import Tournament, checked_seating
from kkota.reports.statistics import Interval, across
from kkota.sweeps.grid import Setting
from kkota.training.curves import read_curves
from kkota.training.folder import RunFolder
from kkota.workers import WorkerPool

AGAINST_RULE = "against_rule/points"


@dataclass(frozen=True)
class Point:
    tag: str
    steps: int
    value: Interval


@dataclass(frozen=True)
class SettingResult:
    label: str
    changes: dict[str, Any]
    runs: list[str]  # folders within the sweep's, by seed
    rating: Interval
    against_rule: Interval
    curves: list[Point]


@dataclass(frozen=True)
class SweepMatch:
    a: str
    b: str
    points: Interval
    win_rate: Interval
    decided: bool
    points_by_seed: list[float]


@dataclass(frozen=True)
class Comparison:
    game: str
    all_rules: dict[str, Any]
    seeds: list[int]
    deals: int
    versions: dict[str, str]
    settings: list[SettingResult]
    matches: list[SweepMatch]


def compare(
    folder: Path, grid: Sequence[Setting], deals: int, pool: WorkerPool, verbose: bool
) -> Comparison:
    configs = [RunFolder(folder / setting.runs[0].folder).read_config() for setting in grid]
    first, *others = (config.rule_sets[0] for config in configs)
    rules = {key: value for key, value in first.items() if all(o.get(key) == value for o in others)}
    seeds, rounds = [run.config.seed for run in grid[0].runs], list[dict[str, Any]]()
    with terminal.progress(verbose and len(grid) > 1) as show:
        for number, seed in enumerate(seeds):
            conditions = checked_conditions(configs[0].game, rules, seed)
            if len(grid) > 1:
                entrants = enter([_agent(folder, s, number) for s in grid], conditions, 2, None)
                job = Tournament(
                    conditions, entrants, Schedule(deals), checked_seating(conditions, None)
                )
                rounds.append(jobs.run(job, None, pool, verbose=False))
                show(
                    (number + 1) / len(seeds), f"the matches of {number + 1} of {len(seeds)} seeds"
                )

    def over_seeds(table: str, row: int, *keys: str) -> list[float]:
        return [reduce(getitem, keys, results[table][row]) for results in rounds]

    settings, matches = [], []
    for row, setting in enumerate(grid):
        curves = _curves([read_curves(folder / run.folder) for run in setting.runs])
        final = [point.value for point in curves if point.tag == AGAINST_RULE][-1]
        runs = [run.folder.as_posix() for run in setting.runs]
        rating = _mean(over_seeds("ratings", row, "mean") or [0.0])
        settings.append(SettingResult(setting.label, setting.changes, runs, rating, final, curves))
    for row, (a, b) in enumerate(combinations(grid, 2)):
        by_seed = over_seeds("matches", row, "points", "mean")
        points, wins = _mean(by_seed), _mean(over_seeds("matches", row, "win_rate", "mean"))
        matches.append(
            SweepMatch(a.label, b.label, points, wins.clipped(), points.decided, by_seed)
        )
    facts = provenance(conditions, deals, [])
    return Comparison(facts.game, facts.all_rules, seeds, deals, facts.versions, settings, matches)


def _agent(folder: Path, setting: Setting, number: int) -> SavedAgent:
    run = setting.runs[number]
    return SavedAgent(setting.label, folder / run.folder, run.parts)


def _mean(by_seed: Sequence[float]) -> Interval:
    if len(by_seed) == 1:
        return Interval(by_seed[0])
    interval = across(by_seed)
    return Interval(interval.mean, interval.low, interval.high)


def _curves(by_seed: Sequence[dict[str, dict[int, float]]]) -> list[Point]:
    """At the marks that every seed passed, and at their ends, which a budget of time sets apart."""
    marks = sorted(set.intersection(*(set(curves[AGAINST_RULE]) for curves in by_seed)))
    ends = [max(curves[AGAINST_RULE]) for curves in by_seed]
    places = [[mark] * len(ends) for mark in marks] + ([] if marks[-1] == max(ends) else [ends])
    points = []
    for tag in sorted(by_seed[0]):
        for steps in places:
            values = [
                curves.get(tag, {}).get(at, np.nan)
                for curves, at in zip(by_seed, steps, strict=True)
            ]
            if np.isfinite(values).all():
                points.append(Point(tag, round(np.mean(steps)), _mean(values)))
    return points
