"""Which deals are played together, and when a match may stop."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from envs.checks.errors import BadInput, whole_number
from envs.native.arrays import Float64Array, NumberArray
from kkota.reports.statistics import CONFIDENCE, FEWEST_DEALS

DEALS = 2000
CHUNK = 500  # deals; part of what a seed means, so it never changes
SERIES_GAMES = 4000  # of a chunk; fewer would leave a network too few tables for a batch
EARLY_LOOKS = (50, 100, 200, *(CHUNK << doubling for doubling in range(20)))
ERROR = 0.04  # less than 5%, since each look's interval is itself approximate
TOO_FEW = f"With fewer than {FEWEST_DEALS} {{}}, no honest interval can be given for points."


def whole_series(deals: int, series: int | None) -> int:
    return deals + -deals % (series or 1)


class Span(NamedTuple):
    """Some deals of one chunk, or some whole series."""

    first: int
    deals: int
    series: int | None = None  # the deals of each

    @property
    def end(self) -> int:
        return self.first + self.deals


@dataclass(frozen=True)
class Schedule:
    """Repeated confidence intervals (Jennison and Turnbull, 1989), where a match may stop early.

    The last look takes half of `ERROR`, and the others share the rest. So the intervals of all
    looks hold together, and with them the one at which the match stops.
    """

    deals: int
    until_decided: bool = False
    series: int | None = None
    games: int = 2  # of a deal

    @classmethod
    def checked(
        cls, deals: int | None, series: int | None, games: int, until_decided: bool = False
    ) -> "Schedule":
        series = None if series is None else whole_number("series", series, 1, CHUNK)
        deals = whole_series(DEALS, series) if deals is None else deals
        if (whole := whole_series(deals, series)) != deals:
            less = f"{whole - series} or " if series and whole > series else ""
            raise BadInput(
                f"{deals:,} deals are no whole number of series of {series}:"
                f" give --deals {less}{whole}"
            )
        return cls(deals, bool(until_decided), series, games)

    @property
    def unit(self) -> int:
        """The deals that count as one in an interval."""
        return self.series or 1

    @property
    def warnings(self) -> list[str]:
        units = "series" if self.series else "deals"
        return [TOO_FEW.format(units)] * (self.deals < FEWEST_DEALS * self.unit)

    def reach(self, typical: float) -> float:
        """What a deal or series that the others missed might be worth, from one game's size.

        With less for a series, ten series miss a rare and large effect too often.
        """
        return max(1.0, typical / min(2, self.unit))

    def by_unit(self, by_deal: NumberArray) -> Float64Array:
        """The mean of each series."""
        return np.asarray(by_deal.reshape(-1, self.unit, *by_deal.shape[1:]).mean(1))

    @cached_property
    def looks(self) -> list[int]:
        early = {whole_series(n, self.series) for n in EARLY_LOOKS if self.until_decided}
        return [*sorted(n for n in early if FEWEST_DEALS * self.unit <= n < self.deals), self.deals]

    def spans(self, first: int = 0, end: int | None = None) -> list[Span]:
        size = max(1, SERIES_GAMES // self.games // self.unit) * self.unit if self.series else CHUNK
        cuts = pairwise(sorted({*range(0, self.deals, size), *self.looks}))
        return [Span(a, b - a, self.series) for a, b in cuts if first <= a < (end or self.deals)]

    def confidence(self, look: int) -> float:
        early = len(self.looks) - 1
        return 1 - ERROR / (2 if look == self.deals else 2 * early) if early else CONFIDENCE
