import re

import numpy as np
import pytest

from kkota.reports.statistics import Interval
from kkota.reports.tables import Table, columns, shown

NUMBER = r"[-+]?\d+\.\d+"
FIGURE = rf"{NUMBER}(?: ± {NUMBER}| \[{NUMBER}, {NUMBER}\])?"


def read(text):
    """The interval that a reader takes from a figure."""
    assert re.fullmatch(FIGURE, text), text
    numbers = map(float, re.findall(NUMBER, text))
    return Interval.about(*numbers) if "±" in text else Interval(*numbers)


@pytest.mark.parametrize(
    ("value", "style", "decimals", "text"),
    [
        (Interval(1, 0.51, 1.5), "points", 3, "+1.000 ± 0.500"),
        (Interval(1, 0.12, 2.19), "number", 2, "1.00 [0.12, 2.19]"),
        (Interval(-1, -2.01, -0.02), "points", 2, "-1.00 [-2.01, -0.02]"),
        (Interval(1, 0.0002, 3), "points", 2, "+1.0000 [+0.0002, +3.0000]"),
        (Interval(1, 0.884, 1), "rate", 3, "1.000 [0.884, 1.000]"),
        (Interval(0.9, 0.795, 1), "rate", 3, "0.900 [0.795, 1.000]"),
        (Interval(0, 0, 0), "points", 3, "+0.000 ± 0.000"),
        (Interval(-0.0001, -1, 1), "points", 3, "+0.000 ± 1.000"),
        (-0.04, "number", 1, "0.0"),
        (Interval(None), "points", 3, "-"),
    ],
)
def test_how_a_figure_is_shown(value, style, decimals, text):
    assert shown(value, style, decimals) == text


@pytest.mark.parametrize("decimals", [1, 2, 3])
def test_what_is_shown_never_disagrees_with_the_interval(decimals):
    random = np.random.default_rng(decimals)
    for _ in range(2000):
        below = 10 ** random.uniform(-4, 0)
        mean, above = below * random.uniform(0.8, 1.3, 2)
        interval = Interval(mean, mean - below, mean + above)
        for points in (interval, -interval):
            text = shown(points, "points", decimals)
            assert read(text).decided == points.decided and not re.search(r"-0\.0+\b", text)
            assert vars(read(text)) == pytest.approx(vars(points), abs=above / 8 + 2 / 10**decimals)
        rate = Interval(1 - mean, 1 - mean - above, 1 - mean + below).clipped()
        seen = read(shown(rate, "rate", decimals))
        assert 0 <= seen.low <= seen.high <= 1 + 1e-9


def test_papers_get_both_ends_too():
    table = Table("t", "T", "", columns(points="points"), [[Interval(-1, -3, -0.5)]])
    assert r"| -1.000 \[-3.000, -0.500\] |" in table.to_markdown()
    assert r"$-$1.000 {[}$-$3.000, $-$0.500{]} \\" in table.to_latex()
