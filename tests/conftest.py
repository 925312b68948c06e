import gc
import math
import os

# Every kernel that the tests run, in this process or a child, checks its array bounds.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings

import envs
import kkota
from kkota import workers
from kkota.arena.tournament import Matches
from kkota.training import monitor
from tests.endpoint import serving
from tests.helpers import TINY

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# At full size, the matches behind a tiny run's curve cost more than its training.
monitor.GAMES = 48
# Only a test that asks for worker processes pays for them, however slow the machine is.
workers.SECONDS_WORTH_SHARING = math.inf

# Each full collection walks all of torch's and Numba's objects.
gc.freeze()
gc.set_threshold(50_000)

LONGEST = ("test_ray.py", "test_packaging.py", "test_notebooks.py", "test_sweep.py")


def pytest_collection_modifyitems(items):
    """The longest go first, so that the workers end together."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture(params=envs.GAMES)
def game(request):
    return request.param


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A finished tiny run of each game. Tests that change one copy it first."""
    folder = tmp_path_factory.mktemp("runs")
    for name in envs.GAMES:
        kkota.train(name, steps=12_000, out=folder / name, checkpoint_seconds=0, settings=TINY)
    return {name: folder / name for name in envs.GAMES}


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. Returns its status and its output."""
    from kkota.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        output = capsys.readouterr()
        return status, output.out + output.err

    return run


@pytest.fixture
def played(monkeypatch):
    """The chunks of matches that this process plays."""
    tasks, real = [], Matches.play
    monkeypatch.setattr(Matches, "play", lambda *given: tasks.append(given[1]) or real(*given))
    return tasks


@pytest.fixture
def endpoint(monkeypatch):
    with serving(monkeypatch) as server:
        yield server
