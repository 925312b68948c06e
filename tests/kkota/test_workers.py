"""When work leaves this process."""

import os

import pytest

from kkota import cores, workers


@pytest.mark.parametrize(
    ("worth_sharing", "portable", "processes"), [(0, True, 2), (0, False, 1), (3600, True, 1)]
)
def test_long_and_portable_work_spreads_unasked(monkeypatch, worth_sharing, portable, processes):
    monkeypatch.setattr(workers, "SECONDS_WORTH_SHARING", worth_sharing)
    monkeypatch.setattr(cores, "available", lambda: 2)
    with workers.worker_pool(None, None) as pool:
        done = list(pool.spread(lambda task: os.getpid(), range(6), 6, portable))
    assert sorted(task for task, _ in done) == list(range(6))
    assert done[0] == (0, os.getpid()) and len({pid for _, pid in done}) == processes
