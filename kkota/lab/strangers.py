"""What agents lose with each other, and score with partners that they have never met."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from envs.kernels.arrays import BoolArray, Float64Array
from kkota.lab.results import AdHoc, PairCost, WithPartner
from kkota.reports.statistics import Interval, Tally, contrast

MOST_UNEQUAL = 0.5  # points a deal between two agents' scores with their own copies
CURVATURE = 0.2  # the most gap that unequal strength is taken to give, over its square


class PairCosts:
    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._gaps, self._differences = names, Tally(), Tally()

    def add(self, points: Float64Array, counted: BoolArray) -> None:
        """`points` is by deal, agent and partner."""
        alone, counts = points.diagonal(axis1=1, axis2=2), counted[:, None, None]
        self._gaps.add(((alone[:, :, None] + alone[:, None, :]) / 2 - points) * counts, counts)
        self._differences.add((alone[:, :, None] - alone[:, None, :]) * counts, counts)

    def rows(self, typical: float) -> list[PairCost]:
        rows = []
        for a, b in combinations(range(len(self.names)), 2):
            gap, unequal = (
                t.interval(a, b, typical=typical) for t in (self._gaps, self._differences)
            )
            rows.append(
                PairCost(self.names[a], self.names[b], gap, unequal, _allowing(gap, unequal))
            )
        return rows


def _allowing(gap: Interval, unequal: Interval) -> Interval | None:
    """Scores are not linear in strength, so unequal agents have a gap with no convention."""
    if gap.low is None or gap.high is None or abs(unequal.centre) > MOST_UNEQUAL:
        return None
    slack = CURVATURE * (abs(unequal.centre) + (unequal.margin or 0)) ** 2
    return Interval(gap.mean, gap.low - slack, gap.high + slack)


class Strangers:
    def __init__(self, partners: Sequence[str], references: Sequence[Interval | None]) -> None:
        self.partners, self.references, self._points = partners, references, Tally()

    def add(self, points: Float64Array, counted: BoolArray) -> None:
        """`points` is by deal, agent and stranger."""
        with_mean = np.concatenate([points, points.mean(2, keepdims=True)], 2)
        self._points.add(with_mean * counted[:, None, None], counted[:, None, None])

    def row(self, agent: int, name: str, typical: float) -> AdHoc:
        known = [reference for reference in self.references if reference]
        # Each partner's reference was measured on deals of its own.
        overall = contrast([1 / len(known)] * len(known), known) if all(self.references) else None

        def scores(column: int, best: Interval | None) -> tuple[Interval, Any, Any]:
            score = self._points.interval(agent, column, typical=typical)
            return score, best, best and contrast([1, -1], [best, score])

        by_partner = [
            WithPartner(partner, *scores(column, self.references[column]))
            for column, partner in enumerate(self.partners)
        ]
        return AdHoc(name, *scores(len(self.partners), overall), by_partner)
