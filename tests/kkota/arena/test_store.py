"""Finished work is used again just while it still holds, and is never lost."""

import json
import random
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import envs
import kkota
from kkota import files
from kkota.arena import jobs
from kkota.arena.tournament import Matches
from kkota.reports.report import ResultsReport
from tests.helpers import Picks, contents, steered_deals

MATCH = {"game": "doudizhu", "rules": {"bidding": False}, "deals": 10}
PYTHON = shlex.quote(sys.executable)
PROGRAM = """import json, sys
from helper import INDEX
for line in sys.stdin:
    print(json.dumps({"move": json.loads(line)["legal_moves"][INDEX]}), flush=True)
"""
CLASS = """from safetensors.numpy import load_file
class Bot:
    def __init__(self):
        self.index = int(load_file("weights.safetensors")["index"][0])
    def act(self, view):
        return view.legal_moves[self.index]
"""
WAYS = {
    "a program's import": f"exec:{PYTHON} -BS program.py",
    "a program's module": f"exec:{PYTHON} -BS -m program",
    "a class's weights": "bot.py",
    "an object's attribute": None,
}


def agent_of(way, index):
    for name, text in {"program": PROGRAM, "bot": CLASS, "helper": f"INDEX = {index}"}.items():
        Path(f"{name}.py").write_text(text)
    safetensors.numpy.save_file({"index": np.array([index])}, "weights.safetensors")
    return WAYS[way] or Picks(index)


def points(results):
    return [match["points"] for match in results["matches"]]


@pytest.fixture(autouse=True)
def without_pages(tmp_path, monkeypatch):
    """They would take most of the time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ResultsReport, "files", lambda self: {"report.html": self.verdict})


def interrupted(monkeypatch, **options):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(jobs, "provenance", lambda *_: 1 / 0)
        kkota.evaluate(**options)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_no_old_score_stands_under_a_changed_agent(monkeypatch, played, capsys, way):
    old, new = (points(kkota.evaluate(agents=[Picks(n), "greedy"], **MATCH)) for n in (0, -1))
    interrupted(monkeypatch, agents={"a": agent_of(way, 0), "b": "greedy"}, out="t", **MATCH)
    resumed = kkota.evaluate(agents={"a": agent_of(way, -1), "b": "greedy"}, out="t", **MATCH)
    assert points(resumed) == new != old and "a has changed" in capsys.readouterr().err
    before, more = contents(Path("t")), {"a": agent_of(way, 0), "c": "rule"}
    with pytest.raises(envs.BadInput, match="'a' has changed"):
        kkota.evaluate(agents=more, extend="t")
    assert contents(Path("t")) == before
    played.clear()
    assert points(kkota.evaluate(agents=more, extend="t", out="u"))[:1] == old
    assert [task.entrants for task in played] == [(0, 2), (1, 2)]  # its first self was kept


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "file", "cause"),
    [
        ("a program's import", "program.py", r"program\.py has changed"),
        ("a program's import", "helper.py", "no longer makes its earlier moves"),
        ("a class's weights", "weights.safetensors", "no longer makes its earlier moves"),
    ],
)
def test_an_agent_that_changes_as_it_plays_gets_no_score(monkeypatch, way, file, cause):
    entrants, real = [agent_of(way, 0), "greedy", "rule"], Matches.play

    def play(self, task, sample):
        if task.entrants == (0, 2) and file == "program.py":
            Path(file).write_text(PROGRAM + "# saved")
        elif task.entrants == (0, 2):
            agent_of(way, -1)
        return real(self, task, sample)

    monkeypatch.setattr(Matches, "play", play)
    with pytest.raises(envs.BadInput, match=f"changed while it played: .*{cause}"):
        kkota.evaluate(agents=entrants, strict=True, **MATCH)


class Whimsical(Picks):
    """It has a generator that Kkota cannot seed."""

    def __init__(self, index, share, seed):
        self.index, self.share, self.own = index, share, random.Random(seed)

    def act(self, view):
        whim = self.own.random() < self.share
        return self.own.choice(view.legal_moves) if whim else super().act(view)


class Seeded(Picks):
    def act(self, view):
        return random.choices(
            view.legal_moves, [10 + self.index * n for n, _ in enumerate(view.legal_moves)]
        )[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        *((Whimsical(0, share, 0), Whimsical(0, share, 1), True) for share in (0.003, 0.1, 1)),
        (Whimsical(0, 0.3, 0), Whimsical(-1, 0.3, 1), False),
        (Whimsical(0, 0, 0), Whimsical(0, 1, 1), False),
        (Whimsical(0, 1, 0), Whimsical(0, 0, 1), False),
        (Seeded(1), Seeded(1), True),
        (Seeded(1), Seeded(2), False),
    ],
)
def test_chance_is_told_from_a_change(monkeypatch, played, old, new, is_same):
    options = MATCH | {"out": "t", "deals": 20}
    interrupted(monkeypatch, agents=[old, "greedy"], **options)
    kkota.evaluate(agents=[new, "greedy"], **options)
    assert len(played) == (1 if is_same else 2)


def test_our_own_agents_are_replayed_too(monkeypatch, played):
    interrupted(monkeypatch, agents=["greedy", "random", "easy"], out="t", **MATCH)
    monkeypatch.setattr(
        "agents.scripted.baselines.GreedyAgent.choose", lambda _, d: d.moves[d.starts[:-1]]
    )
    played.clear()
    kkota.evaluate(agents=["greedy", "random", "easy"], out="t", **MATCH)
    assert [task.entrants for task in played] == [(0, 1), (0, 2)]


def test_what_decides_no_move_costs_no_chunk(monkeypatch, played):
    program = agent_of("a program's import", 0)
    interrupted(monkeypatch, agents=[program, "greedy", "rule"], out="t", **MATCH)
    monkeypatch.setattr("importlib.metadata.version", lambda _: "99")
    played.clear()
    kkota.evaluate(agents=[f"mine={program},seconds=5,copies=2", "rule"], out="t", **MATCH)
    assert played == []


def write_deals(count, seed=0):
    deals = ({"game": "sasaki", "hands": d["hands"]} for d in steered_deals("sasaki", count, seed))
    Path("deals.jsonl").write_text("\n".join(map(json.dumps, deals)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"until_decided": True}, "would cut their matches short"),
        ({"agents": {"mine": f"exec:{PYTHON} -BS -m program"}}, "'mine' has changed"),
        ({"agents": {"mine": "exec:no-such-bot", "new": "rule"}}, "'mine' cannot be loaded now"),
        ({"deal_file": 1}, "those are of other deals"),
        ({"extend": None, "out": "t", "game": "sasaki", "deal_file": 0}, "'greedy' is left out"),
    ],
)
def test_no_result_is_replaced_by_less(change, cause):
    write_deals(4)
    mine = {"mine": agent_of("a program's import", 0), "random": "random"}
    kkota.evaluate("sasaki", mine | {"greedy": "greedy"}, deal_file="deals.jsonl", out="t")
    before = contents(Path("t"))
    if "deal_file" in change:
        write_deals(4, change["deal_file"])
        change = change | {"deal_file": "deals.jsonl"}
    with pytest.raises(envs.BadInput, match=cause):
        kkota.evaluate(**{"agents": mine, "extend": "t"} | change)
    assert contents(Path("t")) == before


def test_of_two_extensions_at_once_the_second_loses_nothing(monkeypatch):
    kkota.evaluate(agents=["greedy", "random"], out="t", **MATCH)
    real = jobs.run

    def after_the_other(*arguments):
        monkeypatch.setattr(jobs, "run", real)
        kkota.evaluate(agents=["rule"], extend="t")
        return real(*arguments)

    monkeypatch.setattr(jobs, "run", after_the_other)
    with pytest.raises(envs.BadInput, match="'rule' is left out"):
        kkota.evaluate(agents=[Picks(0)], extend="t")
    assert kkota.read_results("t")["agents"][-1]["name"] == "rule"
    with files.owning(Path("t")), pytest.raises(envs.BadInput, match="in use"):
        kkota.evaluate(agents=[Picks(0)], extend="t")


def test_a_folder_extends_from_anywhere(tmp_path, monkeypatch, runs, played):
    shutil.copytree(runs["sasaki"], "work/run")
    monkeypatch.chdir("work")
    write_deals(4)
    first = kkota.evaluate("sasaki", ["run", "greedy"], deal_file="deals.jsonl", out="../t")
    for folder, extend, name in ((tmp_path, "t", "rule"), (tmp_path / "t", ".", "random")):
        monkeypatch.chdir(folder)
        played.clear()
        more = kkota.evaluate(agents=[name], extend=extend)
        assert (more["agents"][0], more["deal_file"]) == (first["agents"][0], first["deal_file"])
        assert {task.entrants[1] for task in played} == {len(more["agents"]) - 1}


def test_a_study_gains_agents_in_its_folder(monkeypatch):
    options = {"game": "sasaki", "deals": 4, "partners": ["random"]}
    kkota.partnership(agents=["rule"], out="t", **options)
    before = contents(Path("t/scores"))
    more = kkota.partnership(agents=["rule", "greedy"], out="t", **options)
    assert more == kkota.partnership(agents=["rule", "greedy"], **options)
    assert before.items() < contents(Path("t/scores")).items() and len(before) == 2


def test_a_users_file_is_never_taken_for_a_killed_start():
    Path("t").mkdir()
    Path("t/x.partial").write_text("mine")
    with pytest.raises(envs.BadInput, match="already exists"):
        kkota.evaluate(agents=["greedy", "random"], out="t", **MATCH)


class Killed(BaseException):
    pass


def killed_after(writes, monkeypatch, **options):
    """The results, if it gets that far. Each write is atomic, so a kill comes between two."""
    real, left = files.write_atomically, iter(range(writes))

    def write(path, *content):
        if next(left, None) is None:
            raise Killed
        real(path, *content)

    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(files, "write_atomically", write)
        return kkota.evaluate(**options)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_any_history_gives_a_fresh_runs_results_and_loses_no_chunk(monkeypatch, played, seed):
    chance, entrants, deals = random.Random(seed), {"a": Picks(0), "random": "random"}, 4
    for module in ("schedule", "duplicate", "job"):
        monkeypatch.setattr(f"kkota.arena.{module}.CHUNK", 5)
    folder, earlier, finished, chunks = Path("0"), None, {}, {}
    for step in range(1, 13):
        match chance.choice(["extend by deals", "extend by an agent", "change", "resume"]):
            case "extend by deals":
                deals += chance.randint(1, 3)
            case "extend by an agent":
                entrants |= chance.choice([{"greedy": "greedy"}, {"rule": "rule"}])
            case "change":
                entrants["a"] = Picks(chance.choice([0, -1, 1]))
        options = MATCH | {"agents": entrants, "deals": deals, "monkeypatch": monkeypatch}
        earlier, writes = (
            folder if folder in finished else earlier,
            chance.choice([*range(8), 99, 99, 99, 99]),
        )
        played.clear()
        try:
            results = killed_after(writes, **options, out=folder, extend=earlier)
        except envs.BadInput as error:
            assert "has changed. To keep them" in str(error)
            folder = Path(str(step))
            results = killed_after(writes, **options, out=folder, extend=earlier)
        stored = {path: path.read_bytes() for path in Path().glob("*/scores/*.npz")}
        assert stored.items() >= chunks.items()
        # Only a chunk that a kill caught in play is played without being new.
        new = {path.name for path in stored} - {path.name for path in chunks}
        assert len(new) <= len(played) <= len(new) + (results is None)
        chunks = stored
        if (folder / "results.json").exists():
            finished[folder] = kkota.read_results(folder)
        if results:
            fresh = kkota.evaluate(**MATCH | {"agents": entrants, "deals": deals})
            assert results == finished[folder] == fresh
        assert all(kkota.read_results(place) == kept for place, kept in finished.items())
