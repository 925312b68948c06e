"""Each notebook runs at a small size, and shows what its own results hold."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest
from nbclient import NotebookClient

import envs
import kkota
from tests.helpers import ROOT, curves

pytestmark = pytest.mark.slow

DEALS = 20
SMALL = f"MINUTES, STEPS, SEEDS, DEALS = 0.01, 1, 2, {DEALS}"
SMALL_TRAINING = """
from kkota.training import defaults, monitor
monitor.GAMES, defaults.NEW_SASAKI["update"]["deals"] = 16, 32
"""


class Shown(NamedTuple):
    text: str
    images: int
    values: list  # of the names that were asked for, after the last cell


def run(name, *expressions):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)
    trains = any("kkota.train(" in cell.source for cell in notebook.cells)
    for cell in notebook.cells:
        if "sizes" in cell.metadata.get("tags", ()):
            cell.source += f"\n{SMALL}{SMALL_TRAINING if trains else ''}"
    asking = f"import json; print(json.dumps([{', '.join(expressions)}]))"
    notebook.cells.append(nbformat.v4.new_code_cell(asking))
    NotebookClient(notebook, timeout=400, resources={"metadata": {"path": "."}}).execute()
    outputs = [output for cell in notebook.cells[:-1] for output in cell.get("outputs", ())]
    return Shown(
        "".join(output.get("text", "") for output in outputs),
        sum("image/png" in output.get("data", ()) for output in outputs),
        json.loads("".join(output.text for output in notebook.cells[-1].outputs)),
    )


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # so that they start no further process
    monkeypatch.chdir(tmp_path)


def test_each_notebook_has_a_test():
    source = Path(__file__).read_text(encoding="utf-8")
    names = {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")}
    assert names == set(re.findall(r'run\(\s*"(\d[\w-]+)"', source))


def test_environments():
    shown = run("1-environments", "env.record()", "batch.scores.tolist()")
    deal, scores = shown.values
    ends = [int(score) for score in re.findall(r"score ([-+]\d+)", shown.text)]
    assert ends == list(envs.view_from(deal).scores)
    assert "3456789TJQKA" in shown.text  # the refusal names the move
    assert all(sum(row) == 0 and all(row) for row in scores)
    landlords_share = sum(row[0] > 0 for row in scores) / len(scores)
    assert 0.3 < landlords_share < 0.45
    assert f"the landlord won {landlords_share:.1%}" in shown.text


def test_train_and_plot():
    shown = run("2-train-and-plot", "run", "[len(plot.lines[0].get_xdata()) for plot in plots]")
    trained, points = shown.values
    steps = curves(trained["out"])
    assert trained["updates"] > 0 and 0 < steps["loss/value"][-1] <= trained["steps"]
    assert points == [
        len(steps[t]) for t in ("against_rule/points", "loss/value", "policy/entropy")
    ]
    ladder = kkota.read_results(Path(trained["out"], "ladder"))
    assert ladder["deals"] == DEALS and ladder["ladder"][-1]["steps"] == trained["steps"]
    assert shown.images == 2


def test_benchmark_your_agent():
    shown = run("3-benchmark-your-agent", "results", "deal")
    results, deal = shown.values
    points = {(match["a"], match["b"]): match["points"]["mean"] for match in results["matches"]}
    assert len(points) == 6 and points["mine", "pretrained"] < 0 > points["greedy", "rule"]
    roles = [row for row in results["roles"] if row["agent"] == "mine"]
    assert len(roles) >= 2
    for row in roles:
        assert f"{row['role']:28} {row['points']['mean']:+.2f}" in shown.text
    plays = [move for _, move in envs.replay(deal) if move != "pass"]
    assert [line.split()[-1] for line in shown.text.splitlines()[-len(plays) :]] == plays


def test_partnership_study():
    shown = run("4-partnership-study", "study", "means.tolist()")
    study, means = shown.values
    assert [agent["name"] for agent in study["agents"]] == ["seed 1", "seed 2"]
    assert len({agent["sha256"] for agent in study["agents"]}) == 2
    assert means == [[cell["mean"] for cell in row] for row in study["cross_play"]]
    spared = [
        row for row in study["cooperation"] if row["measure"] == "beats" and row["preference"]
    ]
    assert shown.text.count("spares a partner") == len(spared)
    cost = study["pairs"][0]["convention"]
    assert (f"{cost['mean']:+.3f} (" if cost else study["notes"][0]) in shown.text
    assert shown.images == 2


def test_your_idea():
    shown = run("5-your-idea", "run", "results", "sweep")
    trained, results, sweep = shown.values
    assert "Recurrent" in Path(trained["out"], "config.toml").read_text(encoding="utf-8")
    assert [(m["a"], m["b"], m["deals"]) for m in results["matches"]] == [("mine", "greedy", DEALS)]
    trunks = [setting["changes"]["network.trunk"] for setting in sweep["settings"]]
    assert trunks == ["residual", "__main__:Recurrent"]
    assert [len(match["points_by_seed"]) for match in sweep["matches"]] == [2]
    assert shown.images == 1
