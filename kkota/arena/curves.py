"""How a score changes with the deals that the players have had together."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from envs.native.arrays import Float64Array
from kkota.arena.results import OverSeries
from kkota.arena.schedule import Schedule
from kkota.reports.statistics import CONFIDENCE, Interval, Tally
from kkota.reports.tables import Table, columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PLOTTED = 10  # curves, since there are so many colours


class Curve:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self._places, self._gain = schedule, Tally(), Tally()

    def add(self, points: Float64Array) -> None:
        """By deal."""
        if series := self.schedule.series:
            self._places.add(places := points.reshape(-1, series))
            if half := series // 2:
                self._gain.add((places[:, -half:] - places[:, :half]).mean(1))

    def fields(self, game_size: float, confidence: float = CONFIDENCE) -> dict[str, Any]:
        """Those of `OverSeries`."""
        if not (series := self.schedule.series):
            return {}
        place = partial(self._places.interval, typical=max(1, game_size), confidence=confidence)
        gain = partial(self._gain.interval, typical=self.schedule.reach(game_size))
        return {
            "by_deal": list(map(place, range(series))),
            "late_gain": gain(confidence=confidence) if series > 1 else Interval(None),
        }


def tables_of(rows: Mapping[str, OverSeries], heading: str) -> list[Table]:
    curves = {name: row.by_deal for name, row in rows.items() if row.by_deal}
    return [
        Table(
            "late_gain",
            "Over a series: the points a deal in its second half, less those in its first",
            "Between agents without memory, this is zero but for the luck of the cards.",
            columns(heading, late_gain="points"),
            [[name, rows[name].late_gain] for name in curves],
        ),
        Table(
            "by_deal",
            "The points in each deal of a series",
            "",
            columns(heading, deal="count", points="points"),
            [[name, *pair] for name in curves for pair in enumerate(curves[name], 1)],
        ),
    ]


def plot_of(rows: Mapping[str, OverSeries]) -> "Figure | None":
    """Of many, it shows those that gain or lose the most."""
    from kkota.reports import pages  # Matplotlib is slow to load

    gains = {name: abs(row.late_gain.centre) for name, row in rows.items() if row.late_gain}
    if not (shown := sorted(gains, key=lambda name: -gains[name])[:MOST_PLOTTED]):
        return None
    figure, (axes,) = pages.new_plot(height=3.6 + 0.12 * len(shown))
    for name in (name for name in rows if name in shown):
        curve = rows[name].by_deal or []
        deals, means = np.arange(1, len(curve) + 1), np.array(pages.means_of(curve))
        (line,) = axes.plot(deals, means, ".-", label=pages.plot_label(name))
        below, above = pages.margins(curve)
        axes.fill_between(deals, means - below, means + above, color=line.get_color(), alpha=0.15)
    axes.set(xlabel="deals played together, with this one", ylabel="points in the deal")
    axes.locator_params("x", integer=True)
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return figure
