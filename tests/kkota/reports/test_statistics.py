from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from kkota.arena.ratings import cycles, rating_weights
from kkota.reports.statistics import (
    RATE,
    Interval,
    Tally,
    across,
    between,
    deals_to_decide,
    weighted,
)

RANDOM = np.random.default_rng


def tally_of(values, counts=None, bounds=None):
    tally = Tally(bounds)
    tally.add(values, counts)
    return tally


def test_a_mean_added_in_parts_nears_students_interval():
    values, tally = RANDOM(0).normal(3, 2, 5000), Tally()
    for part in np.split(values, [7, 30]):
        tally.add(part)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert vars(tally.interval()) == pytest.approx(
        {"mean": values.mean(), "low": expected.low, "high": expected.high}, abs=0.003
    )


@pytest.mark.parametrize(("wins", "deals"), [(30, 30), (0, 10), (3, 100), (900, 2000)])
def test_a_plain_rate_has_about_the_exact_binomial_interval(wins, deals):
    tally = Tally(RATE)
    tally.add(np.arange(deals) < wins)
    interval, exact = tally.interval(), stats.binomtest(wins, deals).proportion_ci()
    assert (interval.low, interval.high) == pytest.approx(
        exact, abs=0.02 * (exact.high - exact.low)
    )


@pytest.mark.parametrize("deals", [10, 30, 100, 2000])
@pytest.mark.parametrize(
    "odds",
    [
        {-4: 0.05, -2: 0.2, 0: 0.5, 2: 0.2, 4: 0.05},
        {-2: 0.01, 2: 0.6, 4: 0.3, 8: 0.07, 16: 0.02},
        {0: 0.985, 2: 0.01, 4: 0.004, -2: 0.001},
    ],
    ids=["even", "lopsided", "near-twins"],
)
def test_intervals_hold_at_every_size(odds, deals):
    scores = RANDOM(deals).choice(list(odds), (deals, 1000), p=list(odds.values()))
    for tally, measure in ((Tally(), np.array), (Tally(RATE), lambda s: (np.sign(s) + 1) / 2)):
        tally.add(measure(scores))
        truth = measure(list(odds)) @ list(odds.values())
        found = [tally.interval(trial, typical=3) for trial in range(1000)]
        assert np.mean([one.low <= truth <= one.high for one in found]) > 0.93


@pytest.mark.parametrize(("a", "b"), [(2, 2), (2, 6), (4, 4)])
def test_an_interval_between_groups_holds(a, b):
    random = RANDOM(a + b)
    trials = [(random.normal(0, 3, a), random.normal(0, 1, b)) for _ in range(1500)]
    found = [between(pair, Interval(*[pair[0].mean() - pair[1].mean()] * 3)) for pair in trials]
    assert np.mean([one.decided for one in found]) < 0.07


def coverage(tally, truth, trials):
    return np.mean([(i := tally.interval(t)).low <= truth <= i.high for t in range(trials)])


def test_intervals_cover_a_heavy_tailed_truth():
    random = RANDOM(1)
    scores = random.choice([-2, 2], (500, 3000), p=[0.4, 0.6]) << random.choice(
        4, (500, 3000), p=[0.7, 0.2, 0.08, 0.02]
    )
    assert 0.93 < coverage(tally_of(scores), 0.4 * (0.7 + 0.4 + 0.32 + 0.16), 3000) < 0.98


def test_intervals_cover_a_rate_whose_chances_cluster_in_deals():
    random = RANDOM(2)
    chances = random.poisson(4, (300, 3000))
    made = random.binomial(chances, random.beta(0.6, 1.4, chances.shape))
    assert 0.93 < coverage(tally_of(made, chances, RATE), 0.3, 3000) < 0.98


def test_too_little_data_gives_no_interval():
    assert vars(tally_of(np.array([3, 0]), np.array([1, 0])).interval()) == {
        "mean": 3,
        "low": None,
        "high": None,
    }
    assert tally_of(np.zeros(2), np.zeros(2)).interval().mean is None


def test_the_deals_to_decide_a_match_do_so_four_times_in_five():
    needed = deals_to_decide(0.1, 2 / 100**0.5, 100)
    tally = tally_of(RANDOM(3).normal(0.1, 2, (needed, 1000)))
    assert np.mean([tally.interval(t).decided for t in range(1000)]) == pytest.approx(0.8, abs=0.04)


def test_ratings_recover_a_true_scale():
    truth, pairs = np.array([2, -0.5, 0, -1.5]), list(combinations(range(4), 2))
    assert np.array([truth[a] - truth[b] for a, b in pairs]) @ rating_weights(
        4, pairs
    ) == pytest.approx(truth)


def test_cycles():
    assert cycles(3, [(0, 1), (1, 2), (0, 2)]) == []
    assert cycles(5, [(0, 1), (1, 2), (2, 3), (3, 1), (3, 4)]) == [[1, 2, 3]]


def test_a_mean_over_agents_has_students_interval():
    assert vars(across([1, 2, 3])) == pytest.approx(
        {"mean": 2, "low": -0.484, "high": 4.484}, abs=1e-3
    )


def test_a_difference_of_lopsided_intervals_is_decided_when_they_do_not_meet():
    assert weighted([1, -1], [Interval(3, 2, 9), Interval(1, -5, 1.5)]) == Interval(2, 0.5, 14)
