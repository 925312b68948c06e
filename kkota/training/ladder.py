"""A run's ladder: its earlier agents rated against each other and the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from agents.naming import parts
from envs import BadInput
from envs.checks.errors import whole_number
from kkota.arena import jobs, store
from kkota.arena.duplicate import MatchChunk
from kkota.arena.entering import SavedAgent, enter
from kkota.arena.entrants import Provenance, checked_conditions, checked_deals
from kkota.arena.job import Played
from kkota.arena.results import AgentInterval, Standings
from kkota.arena.schedule import Schedule
from kkota.arena.store import Results
from kkota.arena.tournament import Tournament, checked_seating
from kkota.reports import pages
from kkota.reports.report import ResultsReport
from kkota.training.folder import MOST_EARLIER_AGENTS, RunFolder
from kkota.training.places import with_parts

BASELINES = ("greedy", "rule")


def _spread(steps: list[int], rungs: int) -> list[int]:
    """The newest, and others at about even gaps."""
    left, picked = list(steps), []
    for target in np.linspace(steps[-1], 0, rungs, endpoint=False)[: len(steps)]:
        picked.append(left.pop(int(np.abs(np.array(left) - target).argmin())))
    return sorted(picked)


@dataclass(frozen=True)
class Rung(AgentInterval):
    steps: int = 0


@dataclass(frozen=True)
class LadderStandings(Standings):
    ladder: list[Rung]


def _plot(results: LadderStandings) -> Figure:
    rungs = results.ladder
    figure, (axes,) = pages.new_plot()
    pages.plot_intervals(axes, [rung.steps for rung in rungs], rungs, capsize=3, label="this run")
    for number, rating in enumerate(results.ratings[len(rungs) :], 1):
        label = pages.plot_label(rating.agent)
        axes.axhline(rating.centre, linestyle="--", color=f"C{number}", label=label)
    axes.set(xlabel="game moves of training", ylabel="rating, in points a deal", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.legend(frameon=False)
    return figure


@dataclass(frozen=True)
class Ladder(Tournament):
    steps: Sequence[int] = ()  # of the first entrants

    def results(self, played: Played[MatchChunk], facts: Provenance) -> LadderStandings:
        standings = super().results(played, facts)
        rated = zip(self.steps, standings.ratings, strict=False)
        rungs = [Rung(**vars(rating), steps=steps) for steps, rating in rated]
        return LadderStandings(**vars(standings), ladder=rungs)

    def report(self, results: Standings, played: Played[MatchChunk]) -> ResultsReport:
        assert isinstance(results, LadderStandings)
        report, figure = super().report(results, played), _plot(results)
        values = {**report.values, "ladder": figure}
        return report._replace(values=values, attachments={"ladder.png": figure})


def ladder(
    run: str | Path,
    *,
    rungs: int = 6,
    baselines: Sequence[Any] | None = None,
    deals: int = 1000,
    seed: int = 0,
    rules: Mapping[str, Any] | None = None,
    out: store.Out = None,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
    trunk: parts.NameOrCode | None = None,
    model: parts.NameOrCode | None = None,
) -> Results:
    """Rate a run's earlier agents against each other and some baselines.

    ``deals``, ``seed``, ``out``, ``workers``, ``ray`` and ``verbose`` are as in :func:`evaluate`.

    Args:
        run: The run's folder.
        rungs: How many of its agents play, at about even gaps up to the newest.
        baselines: The other entrants. The default is ``greedy`` and ``rule``.
        rules: The game's options that are to differ from the run's.
        trunk: The class or the name of the run's trunk, if that is your own.
        model: The class or the name of the run's model, if that is your own.

    Returns:
        A tournament's results, and under ``"ladder"`` each earlier agent's steps and rating.
    """
    out = store.anchored(out)
    run, named = with_parts(run)
    named |= {"trunk": trunk} if trunk else {"model": model} if model else {}
    folder = RunFolder(Path(run))
    config = folder.read_config()
    earlier = {steps: file for steps, file in folder.earlier_agents().items() if steps}
    if not earlier:
        raise BadInput(f"{run} has saved no trained agent yet")
    picked = _spread(list(earlier), whole_number("rungs", rungs, 1, MOST_EARLIER_AGENTS))
    conditions = checked_conditions(config.game, {**config.rule_sets[0], **(rules or {})}, seed)
    deals = checked_deals(deals)
    saved = [SavedAgent(f"{steps} steps", earlier[steps], named) for steps in picked]
    entrants = enter([*saved, *(BASELINES if baselines is None else baselines)], conditions, 2)
    seating = checked_seating(conditions, None)
    job = Ladder(conditions, entrants, Schedule(deals), seating, steps=picked)
    return jobs.run(job, out, workers, ray, verbose)
