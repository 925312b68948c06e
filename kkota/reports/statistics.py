"""Means with 95% intervals. The deal is the unit, since its games are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from envs.native.arrays import BoolArray, NumberArray

CONFIDENCE = 0.95
FEWEST_DEALS = 10  # for an interval of points, which have no bounds
RATE = (0.0, 1.0)
POWER = 0.8  # of the estimate of how many deals would decide a match


@dataclass(frozen=True)
class Interval:
    """Each is None where there is too little to go on."""

    mean: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def about(cls, mean: float, margin: float) -> "Interval":
        return cls(mean, mean - margin, mean + margin)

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

    def clipped(self, least: float = 0.0, most: float = 1.0) -> "Interval":
        ends = self.mean, self.low, self.high
        return Interval(*(None if v is None else min(most, max(least, v)) for v in ends))


class Tally:
    """The ratio of two sums over deals, for each cell of an array, in constant memory.

    Student's interval is too narrow where a rare deal decides the mean, as between near-twins. So
    each end is a quantile of the Bayesian bootstrap (Rubin, 1981) after one more deal is put on
    that side, as in Gaffke's bound (2005). Three moments give the quantile.
    """

    def __init__(self, bounds: tuple[float, float] | None = None) -> None:
        self.bounds = bounds
        self._sums: Any = 0

    def add(self, values: NumberArray, counts: NumberArray | None = None) -> None:
        """Both have a row for each deal."""
        values = np.asarray(values, np.float64)
        counts = np.ones_like(values) if counts is None else np.asarray(counts, np.float64)
        counts = np.broadcast_to(counts, values.shape)
        # Entry [i, j] sums values^i * counts^j, over the deals that count.
        powers = [
            np.stack([counts > 0, part, part * part, part * part * part])
            for part in (values, counts)
        ]
        self._sums = self._sums + np.einsum("id...,jd...->...ij", *powers)

    def add_where(self, values: NumberArray, counted: BoolArray) -> None:
        """Only the `counted` deals."""
        counts = counted.reshape(-1, *[1] * (values.ndim - 1))
        self.add(values * counts, counts)

    def count(self, *cell: int) -> int:
        return round(self._sums[(*cell, 0, 1)])

    def _moments(self, *cell: int) -> tuple[int, float, float, float]:
        """The deals, the mean, and the summed squares and cubes of each deal's effect on it."""
        s = self._sums[cell]
        deals, mean = round(s[0, 0]), s[1, 0] / s[0, 1]
        squares = s[2, 0] - 2 * mean * s[1, 1] + mean**2 * s[0, 2]
        cubes = s[3, 0] - 3 * mean * s[2, 1] + 3 * mean**2 * s[1, 2] - mean**3 * s[0, 3]
        size = s[0, 1] / deals
        return deals, float(mean), max(0.0, squares) / size**2, cubes / size**3

    def error(self, *cell: int) -> float | None:
        """The standard error."""
        if self._sums[(*cell, 0, 0)] < 2:
            return None
        deals, _, squares, _ = self._moments(*cell)
        return float(np.sqrt(squares / deals / (deals - 1)))

    def size(self, *cell: int) -> float:
        """The root mean square of a deal's value."""
        return float(np.sqrt(self._sums[(*cell, 2, 0)] / max(1, self._sums[(*cell, 0, 2)])))

    def interval(
        self, *cell: int, typical: float = 1.0, confidence: float = CONFIDENCE
    ) -> Interval:
        """Without bounds, the added deal lies one `typical` result from the mean."""
        if not self._sums[(*cell, 0, 1)]:
            return Interval(None)
        deals, mean, squares, cubes = self._moments(*cell)
        if deals < (2 if self.bounds else FEWEST_DEALS):
            return Interval(mean)
        reach = max(typical, self.size(*cell))
        low, high = self.bounds or (mean - reach, mean + reach)
        below = _upper_margin(deals, squares, -cubes, mean - low, confidence)
        above = _upper_margin(deals, squares, cubes, high - mean, confidence)
        interval = Interval(mean, mean - below, mean + above)
        return interval.clipped(*self.bounds) if self.bounds else interval


def _upper_margin(
    deals: int, squares: float, cubes: float, added: float, confidence: float
) -> float:
    """From the deals' sums about their mean, and the added deal's distance from it."""
    count = deals + 1
    shift = added / count
    second = (squares + added**2) / count - shift**2
    third = (cubes + added**3) / count - 3 * shift * second - shift**3
    if second < 1e-18:
        return max(0.0, shift)
    deviation = np.sqrt(second / (count + 1))
    skew = 2 * third / ((count + 1) * (count + 2)) / deviation**3
    # Wilson and Hilferty's quantile of a gamma distribution with these moments.
    z, k = ndtri((1 + confidence) / 2), skew / 6
    quantile = z if abs(k) < 1e-6 else ((1 + k * z - k * k) ** 3 - 1) / (3 * k)
    return max(0.0, float(shift + deviation * quantile))


def weighted(weights: Sequence[float], intervals: Sequence[Interval]) -> Interval:
    """For a weighted sum. The ends add, which holds however the parts are correlated."""
    parts = [(weight, part) for weight, part in zip(weights, intervals, strict=True) if weight]
    mean = float(sum(weight * part.centre for weight, part in parts))
    if any(part.margin is None for _, part in parts):
        return Interval(mean)
    ends = [sorted(w * (end or 0) for end in (part.low, part.high)) for w, part in parts]
    return Interval(mean, *(float(sum(pair[side] for pair in ends)) for side in (0, 1)))


def contrast(weights: Sequence[float], intervals: Sequence[Interval]) -> Interval:
    """For a weighted sum of parts that are independent. The margins add in squares."""
    total = weighted(weights, intervals)
    margin = float(np.linalg.norm(np.multiply(weights, [part.margin or 0 for part in intervals])))
    return total if total.margin is None else Interval.about(total.centre, margin)


def deals_to_decide(mean: float, error: float, deals: int) -> int | None:
    """How many deals would likely decide a match, if the mean so far is the truth."""
    if abs(mean) < 1e-12:
        return None
    needed = deals * ((ndtri((1 + CONFIDENCE) / 2) + ndtri(POWER)) * error / mean) ** 2
    return int(float(f"{max(FEWEST_DEALS, needed if needed > deals else 2 * deals):.2g}"))


def across(values: Sequence[float]) -> Interval:
    """A mean over a few agents, with the agents as the unit."""
    if len(values) == 1:
        return Interval(values[0])
    error = float(np.std(values, ddof=1)) / len(values) ** 0.5
    margin = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * error
    return Interval.about(float(np.mean(values)), margin)


def between(groups: Sequence[Sequence[float]], over_deals: Interval) -> Interval:
    """For a sum of groups' means, given each agent's value, with the luck of the deals added.

    The margins add in squares (Banerjee, 1960), which holds however the groups' spreads differ.
    """
    if over_deals.margin is None:
        return Interval(over_deals.centre)
    margins = [across(values).margin or 0 for values in groups if len(values) > 1]
    return Interval.about(over_deals.centre, float(np.linalg.norm([*margins, over_deals.margin])))
