"""An agent is what its name and its hash say."""

import hashlib
import os

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.outside import time_limit
from agents.scripted.baselines import GreedyAgent
from kkota.arena.tournament import Tournament
from tests.helpers import Picks

WAYS = {  # to a number beside the agent: what it runs at the top, and the number as it plays
    "at the top": ("from helper import INDEX", "INDEX"),
    "while it plays": ("def index():\n import helper\n return helper.INDEX", "index()"),
    "by name": ("import importlib", "importlib.import_module('helper').INDEX"),
    "from a folder": ("import lib.helper", "lib.helper.INDEX"),
    "by its path": ("import sys\nsys.path.append(HERE + 'lib')\nimport inner", "inner.INDEX"),
    "as data": ("INDEX = int(open(HERE + 'index.txt').read())", "INDEX"),
}
AGENT = "HERE = __file__[:-8]\n{}\nclass A:\n def act(self, view): return view.legal_moves[{}]"
MATCH = {"game": "doudizhu", "rules": {"bidding": False}, "deals": 12}


class Uniform(agents.Player):
    def choose(self, decisions):
        return decisions.moves[
            decisions.starts[:-1] + self.random.integers(np.diff(decisions.starts))
        ]


class Last(GreedyAgent):
    def act(self, view):
        assert super().act(view) in view.legal_moves
        return view.legal_moves[-1]


class LastOfBatch(GreedyAgent):
    def act_batch(self, views):
        return [view.legal_moves[-1] for view in views]


def write(folder, way, index):
    (folder / "lib").mkdir(parents=True, exist_ok=True)
    for name in ("helper.py", "lib/helper.py", "lib/inner.py"):
        (folder / name).write_text(f"INDEX = {index}")
    (folder / "index.txt").write_text(str(index))
    (folder / "agent.py").write_text(AGENT.format(*WAYS[way]))
    return f"{folder / 'agent.py'}:A"


def points(*entrants, **options):
    results = kkota.evaluate(agents=list(entrants), **MATCH | options)
    return [match["points"]["mean"] for match in results["matches"]]


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_each_agent_has_its_own_modules(tmp_path, monkeypatch, way):
    monkeypatch.syspath_prepend(tmp_path)
    write(tmp_path, way, "'the working folder has a helper too'")
    names = write(tmp_path / "v1", way, 0), write(tmp_path / "v2", way, -1)
    assert points(*names, "greedy") == points(Picks(0), Picks(-1), "greedy")


def test_agents_that_are_loaded_alone_keep_their_modules_too(tmp_path):
    loaded = [agents.load(write(tmp_path / str(n), "while it plays", -n)) for n in (0, 1)]
    view = envs.make_batch("doudizhu", 1, seed=0).view(0)
    assert [agent.act(view) for agent in loaded * 2] == ["pass", "bid3"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("way", ["at the top", "while it plays"])
def test_the_code_that_was_hashed_plays_to_the_end(tmp_path, monkeypatch, way):
    name, real = write(tmp_path, way, -1), Tournament.tasks
    hashed = (tmp_path / "agent.py").read_bytes() + (tmp_path / "helper.py").read_bytes()
    expected = points(Picks(-1), "greedy", deals=502)

    def tasks(self, *span):
        for file in ("agent.py", "helper.py"):
            (tmp_path / file).write_text("1 / 0")
        return real(self, *span)

    monkeypatch.setattr(Tournament, "tasks", tasks)
    results = kkota.evaluate(agents=[name, "greedy"], **MATCH | {"deals": 502}, workers=2)
    assert [results["matches"][0]["points"]["mean"]] == expected
    assert results["agents"][0]["sha256"] == hashlib.sha256(hashed).hexdigest()


@pytest.mark.slow
@pytest.mark.parametrize("way", sorted(WAYS.keys() - {"by name"}))
def test_chunks_are_played_again_after_a_change(tmp_path, monkeypatch, way):
    name, options = write(tmp_path / "agent", way, 0), {"out": tmp_path / "out"}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Tournament, "results", lambda *_: 1 / 0)
        points(name, "greedy", **options)
    write(tmp_path / "agent", way, -1)
    assert points(name, "greedy", **options) == points(Picks(-1), "greedy")


def test_data_that_changes_in_mid_tournament_stops_it(tmp_path, monkeypatch):
    name, real = write(tmp_path, "as data", 0), Tournament.tasks
    monkeypatch.setattr(
        Tournament, "tasks", lambda *given: write(tmp_path, "as data", -1) and real(*given)
    )
    with pytest.raises(envs.BadInput, match=r"index\.txt has changed"):
        points(name, "greedy")


@pytest.mark.parametrize("kind", [Last, LastOfBatch])
def test_an_override_plays(kind):
    assert (
        points(kind(), "greedy")
        == points(f"{__file__}:{kind.__name__}", "greedy")
        == points(Picks(-1), "greedy")
    )
    view = envs.make_batch("doudizhu", 1, seed=0).view(0)
    assert [kind().act(view)] == kind().act_batch([view]) == ["bid3"]


def test_a_named_player_is_seeded_and_keeps_its_arrays(monkeypatch):
    monkeypatch.setattr(envs.Decisions, "views", None)
    assert (
        points(f"{__file__}:Uniform", "greedy")
        == points(Uniform(), "greedy")
        == points("random", "greedy")
    )


@pytest.mark.parametrize("named", [False, True])
def test_an_agent_that_changes_folder_moves_no_results(tmp_path, monkeypatch, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "away").mkdir()
    (tmp_path / "agent.py").write_text(AGENT.format("import os", "os.chdir(HERE + 'away') or 0"))
    points("agent.py:A" if named else agents.load("agent.py:A"), "greedy", out="results")
    assert (tmp_path / "results" / "results.json").is_file() and not os.listdir(tmp_path / "away")


def test_a_constructor_that_hangs_is_stopped_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr(time_limit, "LEAST_SECONDS_TO_MAKE", 0.2)
    (tmp_path / "agent.py").write_text(
        "class A:\n act = print\n def __init__(self):\n  while True: pass"
    )
    with pytest.raises(envs.BadInput, match=r"making .*:A.* took more than"):
        points(f"{tmp_path / 'agent.py'}:A", "greedy", move_seconds=0.01)


def test_names_are_distinct():
    results = kkota.evaluate(agents=["a=random", "a=greedy", "a #1=random"], **MATCH)
    assert [agent["name"] for agent in results["agents"]] == ["a #2", "a #3", "a #1"]
