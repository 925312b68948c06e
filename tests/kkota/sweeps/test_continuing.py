"""A sweep that is repeated or resumed: nothing stale, nothing mixed and nothing lost."""

import shutil
from pathlib import Path

import pytest

import agents
import envs
import kkota
from kkota.sweeps.plan import Plan
from kkota.training.curves import FILE
from kkota.training.places import Places
from tests.helpers import TINY, contents
from tests.kkota.training.test_pins import FILES, FLAGS, edit, write_files

SWEEP = "sweep", *FLAGS, "--rule", "bidding=false", "--deals", 2, "--workers", 1, "--out", "s"
RESUME = "sweep", "--resume", "s", "--workers", 1


def labels(folder="s"):
    return [setting["label"] for setting in kkota.read_results(folder)["settings"]]


@pytest.fixture
def rival(cli, runs):
    write_files()
    shutil.copytree(runs["doudizhu"], "rival")
    return lambda: shutil.copy(min(Path("rival/agents").iterdir()), "rival/agent.safetensors")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "file"),
    [
        ("reward=mine.py:fined", "amounts.py"),
        ("start_from=rival", "rival/agent.safetensors"),
        ("pool.opponents=rival", "rival"),
    ],
)
def test_a_repeat_with_a_changed_file_is_refused(cli, rival, setting, file):
    assert cli(*SWEEP, "--set", setting, "--seeds", 1)[0] == 0
    rival(), edit("amounts.py")
    before = contents(Path("s"))
    for seeds in (1, 2):
        status, output = cli(*SWEEP, "--set", setting, "--seeds", seeds)
        assert (status, contents(Path("s"))) == (2, before)
        assert file in output.partition("has changed since s began")[2]


@pytest.mark.slow
def test_deleting_its_pins_accepts_an_edit(cli):
    write_files()
    flags = *SWEEP, "--set", "reward=mine.py:fined", "--seeds", 1
    assert cli(*flags)[0] == 0
    edit("mine.py")
    Path(cli(*flags)[1].split()[-1]).unlink()
    assert cli(*flags)[0] == 0


@pytest.mark.slow
def test_a_resumed_sweep_keeps_the_agent_that_it_started_from(cli, rival):
    assert cli(*SWEEP, "--start-from", "rival", "--seeds", 1)[0] == 0
    rival()
    assert "goes on with its earlier agent" in cli(*RESUME, "--seeds", 2)[1]
    starts = {file.read_bytes() for file in Path("s").glob("runs/*/*/agents/000000000000.*")}
    assert (len(starts), kkota.read_results("s")["seeds"]) == (1, [0, 1])


def test_a_file_that_changes_while_it_runs_stops_it(cli):
    write_files()
    edits = "def fined(step, table=None):\n    open('amounts.py', 'w').write('FINE = 1')"
    Path("mine.py").write_text(FILES["mine.py"].replace("def fined(step, table=None):", edits))
    status, output = cli(*SWEEP, "--set", "reward=mine.py:fined", "--seeds", 2)
    assert (status, "amounts.py). Put that back" in output) == (2, True)
    assert not list(Path("s").glob("runs/*/seed-1/*"))


def test_a_setting_that_never_trained_may_be_mended(cli):
    Path("mine.py").write_text("def fined(step): return 1 / 0")
    flags = *SWEEP, "--vary", "reward=none,mine.py:fined", "--seeds", 1
    assert "ZeroDivisionError" in cli(*flags)[1]
    write_files()
    assert cli(*flags)[0] == 0


@pytest.mark.slow
def test_values_are_added_and_results_never_shrink(cli):
    assert cli(*SWEEP, "--vary", "ppo.clip=0.1", "--seeds", 1, "--deals", 4)[0] == 0
    assert cli(*RESUME, "--vary", "ppo.clip=0.2")[0] == 0
    assert cli(*SWEEP, "--vary", "ppo.clip=0.2", "--seeds", 1, "--deals", 4)[0] == 0
    assert labels() == ["ppo.clip=0.1", "ppo.clip=0.2"]
    before = contents(Path("s"))
    for flags, cause in {
        "--deals 2": "at least those",
        "--seed 7": "at least those",
        "--vary ppo.keep=0.5,1": "does not vary ppo.keep",
    }.items():
        assert cause in cli(*RESUME, *flags.split())[1]
    assert contents(Path("s")) == before


@pytest.mark.slow
def test_final_matches_are_played_once(cli, played):
    assert cli(*SWEEP, "--seeds", 1, "--vary", "ppo.entropy=0.1,0.2")[0] == 0
    assert cli(*RESUME, "--vary", "ppo.entropy=0.3")[0] == 0
    assert [task.entrants for task in played] == [(0, 1), (0, 2), (1, 2)]


@pytest.mark.slow
def test_stored_code_must_be_named_again_from_any_folder(cli, rival, monkeypatch):
    flags = "--vary", "pool.opponents=bot.py:Bot", "--set", "reward=mine.py:fined", "--seeds", 1
    assert cli(*SWEEP, *flags, "--start-from", "rival")[0] == 0
    Path("bot.py.ran").unlink(), edit("bot.py")
    for named in (flags[:2], flags[2:], ("--vary", "pool.opponents=rule", *flags[2:])):
        assert "runs no code" in cli(*RESUME, *named)[1]
    assert not Path("bot.py.ran").exists()
    write_files()
    monkeypatch.chdir("s")
    moved = (
        "--vary",
        "pool.opponents=../bot.py:Bot,../rival,temperature=1",
        "--set",
        "reward=../mine.py:fined",
    )
    status, output = cli("sweep", "--resume", ".", "--workers", 1, *moved)
    assert status == 0, output
    added = f"pool.opponents={Path.cwd().parent / 'rival'},temperature=1"
    assert labels(".") == ["pool.opponents=bot.py:Bot", added]


@pytest.mark.parametrize(
    "vary", [{"steps": [500_000, 2_000_000]}, {"start_from": [None, "pretrained"]}]
)
def test_only_what_is_named_differs(vary):
    plan = Plan({"game": "doudizhu", "update": {"epochs": 2}}, vary, 1, 2).with_defaults(Places())
    first, second = (setting.runs[0].config for setting in plan.settings(Places()))
    assert (first.update, first.ppo, first.update.epochs) == (second.update, second.ppo, 2)


def test_a_long_run_and_a_short_one_have_the_same_network():
    plan = Plan({"game": "doudizhu"}, {"minutes": [10, 1]}, 1, 2).with_defaults(Places())
    first, second = (setting.runs[0].config for setting in plan.settings(Places()))
    assert first.network == second.network and first.network.gated


@pytest.mark.slow
def test_the_verdict_tells_of_unseen_rules_and_lost_curves(cli):
    flags = "--vary", "rules.bidding=true,false", "--seeds", 1
    output = " ".join(cli(*SWEEP, *flags)[1].split())
    assert "have bidding=false, which rules.bidding=true never trained under" in output
    first, second = sorted(Path("s").glob(f"runs/*/*/{FILE}"))
    first.unlink()
    assert cli(*RESUME)[0] == 0
    assert [bool(one["curves"]) for one in kkota.read_results("s")["settings"]] == [True, False]
    second.write_bytes(second.read_bytes()[:-9])
    status, output = cli(*RESUME)
    assert (status, "lost its curves" in " ".join(output.split())) == (0, True)


def test_a_start_that_is_an_object_is_known_by_its_weights(runs, tmp_path):
    start = agents.load(runs["doudizhu"])
    options = {"steps": 1, "seeds": 1, "deals": 2, "workers": 1, "settings": TINY}
    kkota.sweep(start_from=start, out=tmp_path, **options)
    start.network.model.key.weight.data += 1
    with pytest.raises(envs.BadInput, match="the agent to start from has changed"):
        kkota.sweep(start_from=start, out=tmp_path, **options)
