"""Which deals are played together, and when a match may stop."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from kkota.reports.statistics import CONFIDENCE

CHUNK = 500  # deals; part of what a seed means, so it never changes
EARLY_LOOKS = (50, 100, 200, *(CHUNK << doubling for doubling in range(20)))
ERROR = 0.04  # less than 5%, since each look's interval is itself approximate


class Span(NamedTuple):
    """Some deals of one chunk."""

    first: int
    deals: int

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

    @cached_property
    def looks(self) -> list[int]:
        return [*(n for n in EARLY_LOOKS if self.until_decided and n < self.deals), self.deals]

    def spans(self, first: int = 0, end: int | None = None) -> list[Span]:
        cuts = sorted({*range(0, self.deals, CHUNK), *self.looks})
        return [Span(a, b - a) for a, b in pairwise(cuts) if first <= a < (end or self.deals)]

    def confidence(self, look: int) -> float:
        early = len(self.looks) - 1
        return 1 - ERROR / (2 if look == self.deals else 2 * early) if early else CONFIDENCE
