"""Settings times seeds."""

import csv
import os
import signal
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import envs
import kkota
from examples import my_parts
from kkota.sweeps.plan import read_values
from kkota.training.curves import read_curves
from tests.helpers import ROOT, TINY, TINY_FLAGS, output_of, python

SMALL = {"game": "doudizhu", "steps": 2000, "deals": 10, "workers": 1, "curve_steps": 1000}
SMALL["rules"] = {"bidding": False}  # two seatings of a deal, not six
PLAIN = f"{ROOT / 'examples' / 'my_parts.py'}:Plain"


@pytest.mark.slow
def test_it_tells_a_useless_setting_apart_and_not_equal_ones(cli, tmp_path):
    flags = "--game", "doudizhu", "--rule", "bidding=false", "--steps", 30_000, "--deals", 200
    vary = "--vary", "update.learning_rate=0.01,0.0100001,1e-9", "--set", "curve_steps=15000"
    status, output = cli(
        "sweep", *flags, *vary, *TINY_FLAGS, "--seeds", 3, "--workers", 1, "--out", "s"
    )
    assert status == 0 and "clearly ahead of update.learning_rate=1e-09" in output, output
    results = kkota.read_results("s")
    assert [match["decided"] for match in results["matches"]] == [False, True, True]
    match = results["matches"][1]
    expected = stats.ttest_1samp(match["points_by_seed"], 0).confidence_interval()
    assert (match["points"]["low"], match["points"]["high"]) == pytest.approx(expected)
    first_runs = [tmp_path / "s" / setting["runs"][0] for setting in results["settings"]]
    again = kkota.evaluate("doudizhu", first_runs, rules={"bidding": False}, deals=200)
    assert again["matches"][1]["points"]["mean"] == match["points_by_seed"][0]

    with open("s/curves.csv", newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["tag"] == "against_rule/points"]
    assert [row["steps"] for row in rows] == ["0", "15000", "30000"] * 3
    runs = [read_curves(tmp_path / "s" / run) for run in results["settings"][0]["runs"]]
    mean = np.mean([curves["against_rule/points"][30_000] for curves in runs])
    assert float(rows[2]["mean_low"]) < float(rows[2]["mean"]) == pytest.approx(mean)
    assert Path("s/curves.png").read_bytes().startswith(b"\x89PNG")
    assert "Over 3 seeds" in Path("s/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
def test_a_killed_sweep_on_two_cores_ends_as_a_whole_one_on_one(cli, tmp_path):
    flags = "sweep", "--game", "doudizhu", "--rule", "bidding=false", *TINY_FLAGS
    flags += "--steps", 8000, "--deals", 10, "--seeds", 2
    flags += "--vary", f"network.trunk=residual,{PLAIN},layers=1", "--set", "curve_steps=8000"
    process = python("-m", "kkota", *flags, "--workers", 2, "--out", "broken", cwd=tmp_path)
    while len(list(tmp_path.glob("broken/runs/*/*/events*"))) < 2 and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    output_of(process, -signal.SIGKILL)  # which waits for its workers to let go of the pipe
    assert "runs no code" in cli("sweep", "--resume", "broken")[1]
    for out, workers in (("broken", 2), ("whole", 1)):
        assert cli(*flags, "--workers", workers, "--out", out)[0] == 0
    broken, whole = (kkota.read_results(out) for out in ("broken", "whole"))
    assert broken["matches"] == whole["matches"]


@pytest.mark.slow
def test_it_gains_seeds_and_values_without_training_again(tmp_path):
    options = {**SMALL, "settings": TINY, "out": tmp_path}
    first = kkota.sweep(vary={"ppo.entropy": [0.1, 0.1]}, seeds=1, **options)
    assert [s["label"] for s in first["settings"]] == ["ppo.entropy=0.1", "ppo.entropy=0.1 #2"]
    assert first["matches"][0]["points"] == {"mean": 0, "low": None, "high": None}
    agent = tmp_path / first["settings"][0]["runs"][0] / "agent.safetensors"
    written = agent.stat().st_mtime_ns
    more = kkota.sweep(resume=tmp_path, vary={"ppo.entropy": [0.1, 0.2]}, seeds=2, workers=1)
    assert (more["seeds"], agent.stat().st_mtime_ns) == ([0, 1], written)
    with pytest.raises(envs.BadInput, match="other steps"):
        kkota.sweep(vary={"ppo.entropy": [0.1]}, **options | {"steps": 3000})
    plan = tmp_path / "sweep.json"
    plan.write_text(plan.read_text().replace('"format": 3', '"format": 1'))
    with pytest.raises(envs.BadInput, match="no release"):
        kkota.sweep(resume=tmp_path)


@pytest.mark.slow
def test_it_varies_objects_on_a_budget_of_time(tmp_path):
    rewards = ["none", partial(my_parts.no_running, cost=1)]
    options = {**SMALL, "game": "sasaki", "rules": {}, "steps": None, "minutes": 0.002}
    options["settings"] = TINY
    results = kkota.sweep(
        vary={"reward": rewards}, trunk=my_parts.Plain, seeds=2, out=tmp_path, **options
    )
    assert results["settings"][1]["label"] == "reward=examples.my_parts:no_running,cost=1"
    assert results["settings"][1]["against_rule"]["low"] is not None


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.03, 0.1", [0.03, 0.1]),
        ("true,False", [True, False]),
        ("residual,a.py:A,depth=2,b.py:B", ["residual", "a.py:A,depth=2", "b.py:B"]),
        ("[1, 2]", [1, 2]),
        ("['rule'],[]", [["rule"], []]),
    ],
)
def test_values_as_they_are_typed(text, values):
    assert read_values(text) == values


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vary ppo.entropy", "KEY=VALUE"),
        ("--vary ppo.entropy=0.1,", "empty"),
        ("--vary ppo.entrpy=0.1,0.2", "unknown config key"),
        ("--vary ppo.entropy=0.1,-1", "ppo.entropy"),
        ("--vary seed=1,2", "--seeds"),
        ("--vary network.trunk=residual,nowhere.py:A", "does not exist"),
        ("--vary ppo.clip=1,2 --vary ppo.clip=3", "twice"),
        ("--imitate nowhere.jsonl", "cannot read"),
        ("--seeds 0", "seeds"),
        ("--workers 0", "workers"),
        ("--resume nowhere", "not a sweep"),
        (f"--out {ROOT / 'docs'}", "not a sweep"),
    ],
)
def test_bad_input_is_refused_before_any_training(cli, flags, cause):
    status, output = cli("sweep", "--game", "sasaki", *flags.split())
    assert (status, len(output.splitlines()), cause in output, os.listdir()) == (2, 1, True, [])
