"""Means with 95% intervals. The deal is the unit, since its games are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from envs.kernels.arrays import NumberArray

CONFIDENCE = 0.95
POWER = 0.8  # of the estimate of how many deals would decide a match


@dataclass(frozen=True)
class Interval:
    """Each is None where there is too little to go on."""

    mean: float | None
    low: float | None = None
    high: float | None = None

    @property
    def centre(self) -> float:
        """The mean, or 0 without one."""
        return self.mean or 0.0

    @property
    def margin(self) -> float | None:
        """The longer of its two arms."""
        if self.low is None or self.high is None:
            return None
        return max(self.high - self.centre, self.centre - self.low)

    @property
    def decided(self) -> bool:
        """Whether it is clear of zero."""
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)

    def __neg__(self) -> "Interval":
        return Interval(*(None if v is None else 0 - v for v in (self.mean, self.high, self.low)))

    def clipped(self) -> "Interval":
        """For a rate, which cannot leave 0 to 1."""
        return Interval(*(v and min(1.0, max(0.0, v)) for v in (self.mean, self.low, self.high)))


@dataclass(frozen=True)
class GroupInterval(Interval):
    spread: float | None = None  # the standard deviation of the group's agents


class Tally:
    """The ratio of two sums over deals, for each cell of an array, in constant memory.

    With a count of 1 in every deal it is a plain mean with Student's interval. Otherwise the error
    is the delta method's.
    """

    def __init__(self) -> None:
        self._sums: Any = 0

    def add(self, values: NumberArray, counts: NumberArray | None = None) -> None:
        """Both have a row for each deal."""
        values = np.asarray(values, np.float64)
        counts = np.ones_like(values) if counts is None else np.asarray(counts, np.float64)
        counts = np.broadcast_to(counts, values.shape)
        terms = values, counts, values * values, values * counts, counts * counts, counts > 0
        self._sums = self._sums + np.stack([term.sum(0) for term in terms])

    def count(self, *cell: int) -> int:
        return round(self._sums[(1, *cell)])

    def error(self, *cell: int) -> float | None:
        """The standard error."""
        total, count, squares, cross, count_squares, deals = self._sums[(slice(None), *cell)]
        if deals < 2:
            return None
        mean = total / count
        residual = max(0.0, squares - 2 * mean * cross + mean * mean * count_squares)
        return float(np.sqrt(residual * deals / (deals - 1)) / count)

    def interval(self, *cell: int) -> Interval:
        total, count, *_, deals = self._sums[(slice(None), *cell)]
        mean = float(total / count) if count else None
        return around(mean, self.error(*cell), deals)


def around(mean: float | None, error: float | None, samples: float) -> Interval:
    if mean is None or error is None:
        return Interval(mean)
    margin = float(stdtrit(samples - 1, (1 + CONFIDENCE) / 2)) * error
    return Interval(mean, mean - margin, mean + margin)


def deals_to_decide(mean: float, error: float, deals: int) -> int | None:
    """How many deals would likely decide a match, if the mean so far is the truth."""
    if abs(mean) < 1e-12:
        return None
    needed = deals * ((ndtri((1 + CONFIDENCE) / 2) + ndtri(POWER)) * error / mean) ** 2
    return int(float(f"{needed:.2g}"))


def across(values: Sequence[float]) -> GroupInterval:
    """A mean over a few agents, with the agents as the unit."""
    spread = float(np.std(values, ddof=1))
    interval = around(float(np.mean(values)), spread / len(values) ** 0.5, len(values))
    return GroupInterval(**vars(interval), spread=spread)
