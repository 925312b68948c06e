"""From the chunks of a study of series to its results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from envs.native.arrays import Int64Array
from kkota.arena.curves import Curve
from kkota.arena.schedule import Schedule
from kkota.lab.teams import TeamScores

LEFT_OUT = (
    "Preferences, beliefs and the cost of conventions are measured only without --series, since"
    " they ask an agent about positions outside its series."
)


def scores_of(
    chunks: Iterable[Int64Array], schedule: Schedule, teams: TeamScores, partners: Sequence[str]
) -> dict[str, Any]:
    """Fields of `StudyResults`. Each chunk has the results by deal, game, agent and partner."""
    curves = [[Curve(schedule) for _ in range(len(partners) + 1)] for _ in teams.names]
    size = 0.0  # of one game's result
    for results in chunks:
        by_series = schedule.by_unit(points := results.mean(1))
        size = max(size, float(np.sqrt(np.square(results).mean((0, 1)).max())))
        teams.add_strangers(by_series, np.ones(len(by_series), bool))
        for own, by_partner in zip(curves, points.transpose(1, 2, 0), strict=True):
            for curve, by_deal in zip(own, [*by_partner, by_partner.mean(0)], strict=True):
                curve.add(by_deal)
    rows, teams.typical = [], schedule.reach(size)
    for agent, own in enumerate(curves):
        row, fields = teams.ad_hoc(agent, partners), [curve.fields(size) for curve in own]
        parts = [replace(part, **keys) for part, keys in zip(row.by_partner, fields, strict=False)]
        rows.append(replace(row, by_partner=parts, **fields[-1]))
    return {
        "ad_hoc": rows,
        "ranking": teams.ranking(),
        "deals_with_pairs": schedule.deals,
        "notes": [LEFT_OUT, *schedule.warnings],
    }
