"""A resumed run goes on with what it began with, and runs only the code that is named again."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import agents
import envs
import kkota
from kkota.training import config, start
from kkota.training.fingerprints import hash_of_code
from kkota.training.folder import RunFolder
from kkota.training.objects import Objects
from tests.helpers import TINY, TINY_FLAGS, Picks, contents, steered_deals

FLAGS = "--game", "doudizhu", "--steps", 1, *TINY_FLAGS, "--set", "update.deals=8"
FILES = {
    "amounts.py": "FINE = 0\n",
    "mine.py": """
import numpy as np
import amounts
import agents

def fined(step, table=None):
    return np.full((len(step.moves), 3), amounts.FINE + len(open(table).read()) if table else 0.0)

class Loss(agents.PPO):
    def __init__(self, recipe):
        super().__init__(recipe)
        self.table = open("table.json").read()

class Trunk(agents.ResidualTrunk):
    pass
""",
    "bot.py": """
open(__file__ + ".ran", "w").close()

class Bot:
    def act(self, view):
        return view.legal_moves[0]
""",
    "table.txt": "1",
    "table.json": "1",
}


def write_files():
    for name, text in FILES.items():
        Path(name).write_text(text)


def edit(file):
    Path(file).write_text(Path(file).read_text() + "\nEDITED = 1\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "file"),
    [
        ("reward=mine.py:fined", "amounts.py"),
        ("reward=mine.py:fined,table=table.txt", "table.txt"),
        ("algorithm=mine.py:Loss", "table.json"),
        ("network.trunk=mine.py:Trunk", "mine.py"),
        pytest.param("pool.opponents=bot.py:Bot", "bot.py", marks=pytest.mark.slow),
    ],
)
def test_a_changed_file_is_refused_by_name(cli, setting, file):
    write_files()
    assert cli("train", *FLAGS, "--set", setting, "--out", "run")[0] == 0
    edit(file)
    before, resume = contents(Path("run")), ("train", "--resume", "run", "--set", setting)
    status, output = cli(*resume, "--steps", 1000)
    assert (status, contents(Path("run"))) == (2, before)
    assert file in output.partition("has changed since run began")[2]
    write_files()
    assert cli(*resume, "--steps", 1000)[0] == 0


def test_a_part_that_has_failed_may_be_mended(cli):
    write_files()
    flags = "--set", "reward=mine.py:fined,table=nowhere"
    assert cli("train", *FLAGS, *flags, "--out", "run")[0] == 2
    Path("mine.py").write_text(FILES["mine.py"].replace("if table", "if False"))
    assert cli("train", "--resume", "run", *flags)[0] == 0
    edit("mine.py")
    assert "has changed" in cli("train", "--resume", "run", *flags, "--steps", 1000)[1]


@pytest.mark.slow
def test_a_pool_class_is_known_by_its_moves(cli):
    Path("bot.py").write_text(
        FILES["bot.py"].replace("[0]", "[int(open(__file__ + '.pick').read())]")
    )
    flags = "--set", "pool.opponents=bot.py:Bot"
    Path("bot.py.pick").write_text("0")
    assert cli("train", *FLAGS, *flags, "--out", "run")[0] == 0
    Path("bot.py.pick").write_text("-1")
    assert "it makes other moves" in cli("train", "--resume", "run", *flags)[1]


def test_objects_are_known_by_their_code_and_their_moves(tmp_path):
    def options(fine, index):
        tally = []

        def fined(step):
            tally.append(1)
            return np.full((len(step.moves), 3), fine)

        return {"reward": fined, "settings": TINY | {"pool.opponents": [Picks(index)]}}

    same = options(1, 0)
    kkota.train("doudizhu", steps=1, out=tmp_path, **same)
    for other, cause in ((options(2, 0), "the reward"), (options(1, -1), "the pool's agent")):
        with pytest.raises(envs.BadInput, match=f"{cause}.* has changed"):
            kkota.train(resume=tmp_path, **other)
    for again in (same, options(1, 0)):
        assert kkota.train(resume=tmp_path, **again)["updates"] == 1


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("# fine", "\n\n# a remark", False),
        ("UNUSED = 1", "UNUSED = 2", False),
        ("real = 1", "real = 2", False),
        ("[0.5]", "[0.25]", True),
        ("+ 1", "- 1", True),
        ("size=3", "size=4", True),
    ],
)
def test_the_hash_of_code_follows_what_it_uses(old, new, differs):
    text = """
UNUSED = 1
real = 1
TABLE = {"a": [0.5]}  # fine
def helper(x): return x.real + 1
class Base:
    def __init__(self, size=3): pass
class Mine(Base):
    def loss(self): return [helper(x) for x in TABLE["a"]]
"""
    hashes = set()
    for source in (text, text.replace(old, new)):
        exec(source, names := {"__name__": "notebook"})
        hashes.add(hash_of_code(names["Mine"]))
    assert len(hashes) == 1 + differs


@pytest.mark.slow
def test_it_keeps_the_agent_of_a_run_that_trains_on(cli, runs):
    shutil.copytree(runs["doudizhu"], "rival")
    flags = *FLAGS, "--set", "pool.opponents=rival,temperature=1"
    for out in ("early", "late"):
        assert cli("train", *flags, "--out", out)[0] == 0
    assert "has changed" not in cli("train", "--resume", "early", "--steps", 1000)[1]
    shutil.copy(min(Path("rival/agents").iterdir()), "rival/agent.safetensors")
    status, output = cli("train", "--resume", "late", "--steps", 1000)
    assert (status, "goes on with its earlier agent" in output) == (0, True)
    early, late = (Path(out, "agent.safetensors").read_bytes() for out in ("early", "late"))
    assert early == late
    shutil.rmtree("rival")
    assert cli("train", "--resume", "late", "--steps", 1500)[0] == 0


def test_a_config_numbers_the_strongest_agent(monkeypatch):
    pool = ["hard", "search:pretrained,samples=2", "pretrained-1", "rule"]
    changes = {"start_from": "pretrained", "pool.opponents": pool}
    saved, now = start.new_config("sasaki", changes, Objects()), f"pretrained-{config.RELEASE}"
    assert agents.load(now, "sasaki").digest == agents.load("pretrained", "sasaki").digest
    assert saved.start_from == now
    assert saved.pool.opponents == [now, f"search:{now},samples=2", *pool[2:]]
    monkeypatch.setattr(start, "RELEASE", config.RELEASE + 1)
    assert start.resumed_config(Path(), saved, changes, Objects()).pool == saved.pool


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["bot.py:Bot", "sb3:bot.py", "rival,trunk=bot.py:Bot", "bot:Bot", "bot.py"]
)
def test_a_stored_pool_runs_no_code(cli, runs, name):
    write_files()
    shutil.copytree(runs["doudizhu"], "rival")
    run = RunFolder(shutil.copytree(runs["doudizhu"], Path("run")))
    stored = config.changed(run.read_config().model_dump(), {"pool.opponents": ["rule", name]})
    run.write_config(config.resolve(stored))
    for flags in ((), ("--set", "pool.opponents=rule")):
        status, output = cli("train", "--resume", "run", *flags)
        assert (status, f"needs {name} in its pool.opponents" in output) == (2, True), output
    assert cli("ladder", "run", "--rungs", 1, "--deals", 2, "--baselines", "random")[0] == 0
    assert not Path("bot.py.ran").exists()


@pytest.mark.slow
def test_it_resumes_from_another_working_folder(cli, runs, tmp_path, monkeypatch):
    write_files()
    shutil.copy(runs["doudizhu"] / "agent.safetensors", "x=1.safetensors")
    Path("deals.json").write_text(json.dumps(list(steered_deals("doudizhu", 3))))
    reward = "--set", "reward=mine.py:fined,table=table.txt"
    shutil.copy("x=1.safetensors", "rival.safetensors")
    pool = "--set", 'pool.opponents=["x=1.safetensors", "bot.py:Bot"]'
    start_from = "--start-from", "rival.safetensors"
    assert cli("train", *FLAGS, *pool, *reward, *start_from, "--out", "runs/a")[0] == 0
    assert cli("train", *FLAGS, "--imitate", "deals.json", "--out", "runs/b")[0] == 0
    monkeypatch.chdir("runs")
    assert cli("train", "--resume", "b", "--steps", 1000)[0] == 0
    resume = "train", "--resume", "a,reward=../mine.py:fined", "--steps", 1000
    advised = shlex.split(cli(*resume)[1].partition("If you trust it, add ")[2])
    assert cli(*resume, *advised)[0] == 0
    Path("b/pins.json").unlink()  # as in release 2
    assert cli("train", "--resume", "b", "--steps", 2000)[0] == 0


@pytest.mark.parametrize(
    ("text", "pool"),
    [("runs/a", ["runs/a"]), ("rule, runs/a,temperature=2", ["rule", "runs/a,temperature=2"])],
)
def test_a_pool_needs_no_brackets(text, pool):
    changes = {"pool.opponents": config.read_setting(text)}
    assert start.new_config("sasaki", changes, Objects()).pool.opponents == pool
    with pytest.raises(envs.BadInput, match="each name needs quotes"):
        config.read_setting(f"[{text}]")


def test_a_new_budget_may_repeat_part_of_the_old(runs):
    saved = RunFolder(runs["sasaki"]).read_config()
    resumed = start.resumed_config(Path(), saved, {"steps": saved.steps, "minutes": 5}, Objects())
    assert (resumed.steps, resumed.minutes) == (saved.steps, 5)


def test_a_pools_agents_are_closed(tmp_path):
    closed = set()

    class Closes(type(agents.load("greedy"))):
        def close(self):
            closed.add(self)

    pool = {"pool.opponents": [member := Closes()]}
    kkota.train("doudizhu", steps=1, threads=2, out=tmp_path, settings=TINY | pool)
    assert member in closed
