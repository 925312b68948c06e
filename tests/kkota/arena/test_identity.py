"""An agent is what its name and its hash say."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.naming import names
from agents.outside import child, importing
from agents.scripted.baselines import GreedyAgent
from kkota.arena.entering import by_folders, labelled_sources
from kkota.arena.entrants import Entry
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
    def _act_on_arrays(self, views):
        raise AssertionError("it should get the arrays themselves")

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
def test_each_agent_has_its_own_modules(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    write(tmp_path, "at the top", "'the working folder has a helper too'")
    names = [write(tmp_path / str(n), way, -(n % 2)) for n, way in enumerate(WAYS)]
    assert points(*names) == points(*(Picks(-(n % 2)) for n in range(len(WAYS))))


@pytest.fixture
def no_sources(monkeypatch):
    monkeypatch.setattr(importing, "_SOURCES", {})
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())
    yield
    for name in ("helper", "inner", "lib", "lib.helper"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("way", ["at the top", "from a folder", "by its path", "as data"])
def test_agents_that_are_loaded_here_keep_their_modules_too(tmp_path, no_sources, way):
    loaded = [agents.load(write(tmp_path / str(n), way, -n)) for n in (0, 1)]
    view = envs.make_batch("doudizhu", 1, seed=0).view(0)
    assert [agent.act(view) for agent in loaded * 2] == ["pass", "bid3"] * 2


def test_two_modules_that_this_process_cannot_keep_apart_are_refused(tmp_path, no_sources):
    agents.load(write(tmp_path / "a", "while it plays", 0))
    with pytest.raises(envs.BadInput, match=r"helper\.py have one name"):
        agents.load(write(tmp_path / "b", "at the top", -1))


def test_a_file_that_was_edited_is_loaded_anew(tmp_path, no_sources):
    view = envs.make_batch("doudizhu", 1, seed=0).view(0)
    moves = [agents.load(write(tmp_path, "at the top", index)).act(view) for index in (0, 1)]
    assert moves == ["pass", "bid1"]


@pytest.mark.slow
def test_the_code_that_was_hashed_plays_to_the_end(tmp_path, monkeypatch):
    name, real = write(tmp_path, "while it plays", -1), Tournament.rounds
    hashed = (tmp_path / "agent.py").read_bytes() + (tmp_path / "helper.py").read_bytes()
    expected = points(Picks(-1), "greedy", deals=502)

    def rounds(self, played):
        for file in ("agent.py", "helper.py"):
            (tmp_path / file).write_text("1 / 0")
        return real(self, played)

    monkeypatch.setattr(Tournament, "rounds", rounds)
    results = kkota.evaluate(agents=[name, "greedy"], **MATCH | {"deals": 502}, workers=2)
    assert [results["matches"][0]["points"]["mean"]] == expected
    assert results["agents"][0]["sha256"] == hashlib.sha256(hashed).hexdigest()


@pytest.mark.slow
def test_data_that_changes_in_mid_tournament_stops_it(tmp_path, monkeypatch):
    name, real = write(tmp_path, "as data", 0), Tournament.rounds
    monkeypatch.setattr(
        Tournament, "rounds", lambda *given: write(tmp_path, "as data", -1) and real(*given)
    )
    with pytest.raises(envs.BadInput, match=r"index\.txt has changed"):
        points(name, "greedy")


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Last, LastOfBatch])
def test_an_override_plays(kind):
    assert (
        points(kind(), "greedy")
        == points(f"{__file__}:{kind.__name__}", "greedy")
        == points(Picks(-1), "greedy")
    )
    view = envs.make_batch("doudizhu", 1, seed=0).view(0)
    assert [kind().act(view)] == kind().act_batch([view]) == ["bid3"]


@pytest.mark.slow
def test_a_named_player_is_seeded_and_keeps_its_arrays():
    assert (
        points(f"{__file__}:Uniform", "greedy")
        == points(Uniform(), "greedy")
        == points("random", "greedy")
    )


@pytest.mark.slow
@pytest.mark.parametrize("named", [False, True])
def test_an_agent_that_changes_folder_moves_no_results(tmp_path, monkeypatch, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "away").mkdir()
    (tmp_path / "agent.py").write_text(AGENT.format("import os", "os.chdir(HERE + 'away') or 0"))
    points("agent.py:A" if named else agents.load("agent.py:A"), "greedy", out="results")
    assert (tmp_path / "results" / "results.json").is_file() and not os.listdir(tmp_path / "away")


@pytest.mark.slow
def test_a_constructor_that_hangs_is_stopped_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr(child, "LEAST_SECONDS_TO_MAKE", 0.2)
    (tmp_path / "agent.py").write_text(
        "class A:\n act = print\n def __init__(self):\n  while True: pass"
    )
    with pytest.raises(envs.BadInput, match=r"making .*:A.* took more than"):
        points(f"{tmp_path / 'agent.py'}:A", "greedy", move_seconds=0.01)


def test_names_are_distinct():
    results = kkota.evaluate(agents=["a=random", "a=greedy", "a #1=random"], **MATCH)
    assert [agent["name"] for agent in results["agents"]] == ["a #2", "a #3", "a #1"]


def test_our_names_mean_our_agents(tmp_path, monkeypatch, runs, capsys):
    monkeypatch.chdir(tmp_path)
    ours = [agents.load(name, "sasaki").digest for name in ("pretrained", "easy", "rule")]
    for name in ("pretrained", "pretrained-1", "rule"):
        shutil.copytree(runs["sasaki"], name)
    assert [agents.load(name, "sasaki").digest for name in ("pretrained", "easy", "rule")] == ours
    assert agents.load("search:pretrained", "sasaki").digest == ours[0]
    results = kkota.evaluate("sasaki", ["pretrained", "./pretrained", Path("rule")], deals=2)
    theirs = agents.load(runs["sasaki"]).digest
    assert [agent["sha256"] for agent in results["agents"]] == [ours[0], theirs, theirs]
    assert "write ./pretrained" in capsys.readouterr().err


@pytest.mark.parametrize("label", ["lr=0.1", "lr=0.1, decay=2", "a:b", "rule"])
@pytest.mark.parametrize("name", ["greedy", "easy,temperature=2", "exec:bot --level=2,copies=2"])
def test_any_label_can_be_typed(label, name):
    typed = Entry(label, label, name, None).argument
    assert names.parse(typed) == (label, *names.parse(name)[1:])


def test_a_file_needs_its_class_named_only_if_it_has_several(tmp_path):
    (tmp_path / "one.py").write_text("from agents import Player\nclass A:\n def act(s, v): ...")
    assert type(agents.load(tmp_path / "one.py")).__name__ == "A"
    (tmp_path / "two.py").write_text("class A:\n def act(s, v): ...\nclass B(A): ...")
    with pytest.raises(envs.BadInput, match=r"write .*two\.py:A or .*two\.py:B"):
        agents.load(tmp_path / "two.py")


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("s/ann/bot.py s/bo/bot.py:B rule", "ann bo rule"),
        ("a/src/bot.py b/src/bot.py c/bot.py", "a/src b/src c"),
        ("x=ann/bot.py bo/bot.py cy/other.py", "x bo cy/other.py"),
        ("rule/bot.py bo/bot.py rule", "rule/bot.py bo rule"),
        ("a/bot.py:X a/bot.py:Y b/bot.py", "a/bot.py:X a/bot.py:Y b"),
        ("bot.py:X bot.py:Y", "bot.py:X bot.py:Y"),
        ("a/agent.safetensors b/agent.safetensors", "a b"),
    ],
)
def test_files_of_one_name_are_labelled_by_their_folders(typed, labels):
    assert [one[0] for one in by_folders(labelled_sources(typed.split()))] == labels.split()


def test_rules_that_a_network_never_trained_with_open_the_first_sentence(cli):
    flags = "--game", "doudizhu", "--rule", "spring=true", "--deals", 2, "--out", "out"
    output = cli("evaluate", *flags, "--agents", "pretrained-2", "rule")[1]
    assert "\nThough pretrained-2 never trained with spring=true," in output
    unseen = [agent["unseen_rules"] for agent in kkota.read_results("out")["agents"]]
    assert unseen == [{"spring": True}, {}]
