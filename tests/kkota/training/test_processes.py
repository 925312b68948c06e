"""A long run's workers are processes. Here short runs are given them too."""

import psutil
import pytest

import envs
import kkota
from kkota.training import config
from kkota.training.local_group import LocalGroup
from tests.helpers import TINY, contents

pytestmark = pytest.mark.slow

OWN_PARTS = {
    "trunk": "tests.odd_parts:Awkward",
    "algorithm": "tests.odd_parts:Reinforce",
    "reward": "tests.odd_parts:noisy",
    "pool.opponents": ["greedy"],
}


def trained(out, settings):
    parts = {key: value for key, value in settings.items() if "." not in key}
    others = {key: value for key, value in settings.items() if "." in key}
    kkota.train("sasaki", steps=6000, threads=2, out=out, settings=TINY | others, **parts)
    return contents(out)["agent.safetensors"]


def workers():
    children = psutil.Process().children()
    return [child for child in children if LocalGroup.__module__ in child.cmdline()]


@pytest.mark.parametrize("settings", [{}, OWN_PARTS, {"algorithm": "tests.odd_parts:WithHeads"}])
def test_they_learn_as_threads_do_even_if_one_is_killed(tmp_path, monkeypatch, capsys, settings):
    by_threads, real, kills = trained(tmp_path / "threads", settings), LocalGroup.update, [1]

    def update(self, number, progress):
        (worker,) = workers()
        if number == 1 and kills and not settings:
            kills.clear()
            worker.kill()
        return real(self, number, progress)

    monkeypatch.setattr(config, "SHORT_STEPS", 0)
    monkeypatch.setattr(LocalGroup, "update", update)
    assert trained(tmp_path / "processes", settings) == by_threads
    assert ("worker was lost" in capsys.readouterr().err) == (not settings)
    assert not workers()


def test_a_users_fault_in_another_process_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "SHORT_STEPS", 0)
    with pytest.raises(envs.BadInput, match=r"(?s)raises_in_a_child.*ZeroDivisionError"):
        trained(tmp_path, {"reward": "tests.odd_parts:raises_in_a_child"})
    assert not workers()
