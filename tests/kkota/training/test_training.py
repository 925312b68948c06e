"""Runs: their folders, exact resume, and what goes wrong."""

import errno
import os
import random
import shutil
import signal
import time
from types import SimpleNamespace

import pytest
import torch

import agents
import envs
import kkota
from agents.learning.worker import Worker
from agents.network import weights
from examples.my_agent import Shedder
from kkota import files, terminal
from kkota.training.folder import MOST_EARLIER_AGENTS
from kkota.training.monitor import last_mark
from kkota.training.objects import Objects
from kkota.training.start import new_config
from tests.bad_agents import CrashesOnArrays
from tests.helpers import TINY, TINY_FLAGS, contents, curves, output_of, python

STEPS = 75_000
FLAGS = [
    *TINY_FLAGS,
    "--game",
    "sasaki",
    "--steps",
    STEPS,
    "--threads",
    2,
    "--set",
    "checkpoint_seconds=0.05",
]


def after_a_checkpoint(process, run):
    newest = run / "checkpoint.previous.safetensors"

    def stamp():
        return next((path.stat().st_mtime_ns for path in run.glob(newest.name)), None)

    before = stamp()
    while stamp() == before and process.poll() is None:
        time.sleep(0.005)


@pytest.fixture
def run(runs, tmp_path):
    return shutil.copytree(runs["sasaki"], tmp_path / "run")


def test_tensorboard_has_losses_speed_strength_and_rates(runs):
    common = {
        "loss/policy",
        "loss/value",
        "loss/belief",
        "speed/steps_per_second",
        "against_rule/points",
    }
    assert common | {"rates/run", "rates/stop", "rates/jata", "rates/kkota"} <= set(
        curves(runs["sasaki"])
    )
    assert common | {"rates/bid"} <= set(curves(runs["doudizhu"]))


@pytest.mark.slow
def test_every_seed_is_judged_at_the_same_steps(tmp_path):
    for seed in (0, 1):
        options = {"steps": 20_000, "curve_steps": 6000, "seed": seed, "settings": TINY}
        kkota.train("sasaki", out=tmp_path / str(seed), **options)
        assert curves(tmp_path / str(seed))["against_rule/points"] == [
            0,
            6000,
            12_000,
            18_000,
            20_000,
        ]


def test_the_marks_thin_out_in_a_long_run():
    marks = sorted({last_mark(steps, 10) for steps in range(0, 100_000, 5)})
    assert marks[:22] == [*range(0, 201, 10), 220] and len(marks) < 120


def test_a_seed_repeats(runs, tmp_path):
    for seed in (0, 1):
        kkota.train("sasaki", steps=12_000, seed=seed, out=tmp_path / str(seed), settings=TINY)
    same, other = ((tmp_path / name / "agent.safetensors").read_bytes() for name in "01")
    assert same == (runs["sasaki"] / "agent.safetensors").read_bytes() != other


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
def test_a_run_that_is_killed_and_stopped_ends_with_the_same_bytes(cli, tmp_path):
    assert cli("train", *FLAGS, "--out", "whole")[0] == 0
    run, chance = tmp_path / "broken", random.Random(0)
    arguments = [*FLAGS, "--out", run]
    for sent in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT):
        process = python("-m", "kkota", "train", *arguments)
        after_a_checkpoint(process, run)
        time.sleep(chance.random() / 10)
        process.send_signal(sent)
        output = output_of(process, -sent if sent == signal.SIGKILL else 128 + sent)
        assert sent == signal.SIGKILL or "--resume" in output
        arguments = ["--resume", run]
    assert cli("train", *arguments)[0] == 0
    assert contents(run)["agent.safetensors"] == contents(tmp_path / "whole")["agent.safetensors"]
    assert all(steps == sorted(set(steps)) for steps in curves(run).values())
    assert len(list((run / "agents").glob("*.safetensors"))) <= MOST_EARLIER_AGENTS


def test_resuming_a_finished_run_says_so_and_a_new_total_goes_on(cli, run):
    before = contents(run)
    status, output = cli("train", "--resume", run)
    assert (status, "already finished" in output, contents(run)) == (0, True, before)
    assert kkota.train(resume=run, steps=20_000, threads=2)["steps"] >= 20_000


def test_a_damaged_checkpoint_falls_back_to_the_same_result(cli, run):
    whole, newest = contents(run)["agent.safetensors"], run / "checkpoint.safetensors"
    damaged = bytearray(newest.read_bytes())
    damaged[-100] ^= 1
    newest.write_bytes(damaged)
    status, output = cli("train", "--resume", run)
    assert (status, "Falling back" in output) == (0, True)
    assert contents(run)["agent.safetensors"] == whole
    assert all(steps == sorted(set(steps)) for steps in curves(run).values())


@pytest.mark.parametrize("damage", [os.remove, lambda file: os.truncate(file, 999)])
def test_a_finished_runs_lost_agent_is_made_again(cli, run, damage):
    whole = (run / "agent.safetensors").read_bytes()
    damage(run / "agent.safetensors")
    assert cli("train", "--resume", run)[0] == 0
    assert (run / "agent.safetensors").read_bytes() == whole


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ('"ppo"', '"dmc"', "algorithm"),
        ("seed = 0", "seed = 1", "seed"),
        ("[rules]", "[rules]\nown_jata = false", "rule"),
        ("clip = 0.2", "clip = 0.3", "ppo"),
    ],
)
def test_an_edited_config_is_refused_as_a_flag_is(cli, run, old, new, key):
    (run / "config.toml").write_text((run / "config.toml").read_text().replace(old, new))
    status, output = cli("train", "--resume", run, "--steps", 20_000)
    assert (status, f"keeps its {key}" in output) == (2, True)


def test_a_file_that_a_reader_holds_is_replaced_once_it_lets_go(tmp_path, monkeypatch):
    real, refusals = os.replace, iter([True, True])

    def replace(*paths):
        if next(refusals, False):
            raise PermissionError
        real(*paths)

    monkeypatch.setattr(os, "replace", replace)
    files.write_atomically(tmp_path / "a", "new")
    assert (tmp_path / "a").read_text() == "new"


def test_commands_are_quoted_for_the_platform(monkeypatch):
    assert terminal.quoted("my run") == "'my run'"
    monkeypatch.setattr(terminal, "sys", SimpleNamespace(platform="win32"))
    assert [terminal.quoted(text) for text in ("my run", r"runs\a")] == ['"my run"', r"runs\a"]


def test_with_no_whole_checkpoint_nothing_is_touched(cli, run):
    for file in run.glob("checkpoint*"):
        file.write_bytes(file.read_bytes()[:999])
    before = contents(run)
    status, output = cli("train", "--resume", run)
    assert (status, "no checkpoint" in output, contents(run)) == (2, True, before)


@pytest.mark.slow
def test_a_full_disk_keeps_the_last_checkpoint(cli, run, monkeypatch):
    real = os.fsync

    def fsync(descriptor):
        if os.fstat(descriptor).st_size > 10_000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real(descriptor)

    before = contents(run)["checkpoint.safetensors"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        status, output = cli("train", "--resume", run, "--steps", 20_000)
    assert (status, "No space left" in output) == (1, True)
    assert contents(run)["checkpoint.safetensors"] == before
    assert not list(run.rglob("*.partial"))
    assert cli("train", "--resume", run)[0] == 0


def test_a_loss_that_is_not_finite_is_never_saved(cli, run, monkeypatch):
    real, before = Worker.gradient, contents(run)
    monkeypatch.setattr(
        Worker, "gradient", lambda self, minibatch: real(self, minibatch) * float("nan")
    )
    status, output = cli("train", "--resume", run, "--steps", 20_000)
    assert (status, "not finite" in output) == (1, True)
    assert all(
        contents(run)[name] == before[name] for name in before if name.endswith("safetensors")
    )


def test_two_processes_cannot_share_a_run(cli, run):
    with files.owning(run):
        status, output = cli("train", "--resume", run, "--steps", 20_000)
    assert (status, "in use" in output) == (2, True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--game sasaki --out run", "already exists"),
        ("--game sasaki --out run/config.toml", "already exists"),
        ("--resume run --seed 5", "keeps its seed"),
        ("--resume run --rule own_jata=false", "keeps its rules"),
        ("--resume nowhere", "not a run"),
        ("", "no game"),
        ("--game sasaki --minutes 0", "minutes"),
        ("--game sasaki --minutes nan", "minutes"),
        ("--game sasaki --steps many", "--steps"),
        ("--game sasaki --workers 0", "workers"),
        ("--game sasaki --device abacus", "device"),
        ("--game sasaki --set ppo", "KEY=VALUE"),
        ("--game sasaki --rule bidding=false", "own_jata"),
        ("--game sasaki --set pool.opponents=['rlcard']", "plays doudizhu"),
        ("--config nothing.toml", "doudizhu-no-bidding"),
        ("--game doudizhu --start-from run", "plays sasaki"),
        ("--start-from run --set network.width=8", "cannot be changed"),
        ("--game sasaki --start-from rule", "saved agent"),
    ],
)
def test_bad_input_exits_with_one_message_and_writes_nothing(cli, run, tmp_path, flags, cause):
    before = contents(tmp_path)
    status, output = cli("train", *flags.split())
    assert (status, len(output.splitlines())) == (2, 1)
    assert cause in output
    assert (contents(tmp_path), os.listdir(tmp_path)) == (before, ["run"])


@pytest.mark.slow
def test_fine_tuning_starts_from_the_agent_under_other_rules(tmp_path):
    settings = {"update.deals": 16, "threads": 1}
    kkota.train(
        "sasaki",
        start_from="pretrained-2",
        rules={"own_jata": False},
        steps=1,
        out=tmp_path,
        settings=settings,
    )
    first, last = (
        weights.read(file).network().model for file in sorted((tmp_path / "agents").iterdir())
    )
    shipped = agents.load("pretrained-2", "sasaki").network.model
    assert torch.equal(first.key.weight, shipped.key.weight)
    assert 0 < (last.key.weight - shipped.key.weight).abs().max() < 0.1


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, (True, 0.6, 2048, 8)),
        ({"steps": 10**7}, (True, 0.6, 2048, 8)),
        ({"minutes": 2}, (False, 0.8, 2048, 16)),
        ({"steps": 1000}, (False, 0.8, 768, 10)),
        ({"algorithm": "dmc"}, (False, 0.8, 2048, 16)),
        ({"network.model": "agents:Analyst"}, (False, 0.8, 2048, 16)),
        ({"network.analysis": False}, (False, 0.8, 2048, 16)),
        ({"pool.opponents": "random"}, (False, 0.8, 2048, 16)),
        ({"pool.series": 16}, (True, 0.6, 4096, 16)),
        ({"network.gated": False, "update.minibatches": 5}, (False, 0.6, 2048, 5)),
        ({"format": 3}, (False, 0.8, 2048, 16)),
        ({"start_from": "pretrained-2"}, (False, 0.8, 2048, 16)),
        ({"distil": "pretrained-2"}, (False, 0.8, 768, 10)),
    ],
)
def test_only_long_self_play_has_dou_dizhus_own_defaults(changes, expected):
    config = new_config({"game": "doudizhu"}, changes, Objects())
    sizes = config.update.deals, config.update.minibatches
    assert (config.network.gated, config.ppo.gae_lambda, *sizes) == expected


def test_fine_tuning_is_gentle_unless_told_otherwise():
    def rates(changes):
        config = new_config("sasaki", changes, Objects())
        return config.update.learning_rate, config.ppo.entropy, config.update.deals

    assert rates({}) == (3.5e-3, 0.1, 256)
    assert rates({"start_from": "pretrained", "update.deals": 64}) == (2e-4, 0.02, 64)
    assert rates({"start_from": "pretrained", "ppo.entropy": 0.1}) == (2e-4, 0.1, 2048)


@pytest.mark.slow
def test_a_pool_of_any_agents_repeats(runs, tmp_path):
    pool = {"pool.partners": [f"{runs['sasaki']},temperature=1", "random"], "pool.self_play": 0.2}
    pool["pool.opponents"] = ["greedy", "examples.my_agent:Shedder"]
    for name in "ab":
        kkota.train("sasaki", steps=5000, threads=2, out=tmp_path / name, settings=TINY | pool)
    assert (
        contents(tmp_path / "a")["agent.safetensors"]
        == contents(tmp_path / "b")["agent.safetensors"]
    )


@pytest.mark.slow
def test_agent_objects_in_a_pool_and_as_the_start(runs, tmp_path):
    settings = TINY | {"pool.opponents": [Shedder(), agents.load("greedy")]}
    kkota.train(start_from=agents.load(runs["sasaki"]), steps=1, out=tmp_path, settings=settings)
    with pytest.raises(envs.BadInput, match=r"Shedder.*again"):
        kkota.train(resume=tmp_path, steps=5000)
    assert kkota.train(resume=tmp_path, steps=5000, settings=settings)["steps"] >= 5000


@pytest.mark.parametrize("agent", ["tests.bad_agents:Crashes", CrashesOnArrays()])
def test_an_agent_in_a_pool_that_fails_is_named(tmp_path, agent):
    pool = {"pool.opponents": [agent]}
    with pytest.raises(envs.BadInput, match=r"Crashes.*ZeroDivisionError"):
        kkota.train("sasaki", steps=1, out=tmp_path, settings=TINY | pool)


@pytest.mark.slow
def test_the_ladder_rates_earlier_agents(cli, runs, tmp_path):
    assert cli("ladder", runs["sasaki"], "--rungs", 2, "--deals", 20, "--out", "ladder")[0] == 0
    assert (tmp_path / "ladder" / "ladder.png").read_bytes().startswith(b"\x89PNG")
    results = kkota.ladder(runs["sasaki"], rungs=2, deals=20, baselines=["random"])
    early, late = (rung["steps"] for rung in results["ladder"])
    assert 0 < early < 12_000 <= late
    assert [rating["agent"] for rating in results["ratings"]][2:] == ["random"]
