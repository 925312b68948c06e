"""The GPU's group. It runs on a CPU as well, which is all that most machines can test."""

from contextlib import closing

import numpy as np
import psutil
import pytest
import torch

import kkota
from agents.learning.worker import Assignment, Worker
from kkota.training import run, start
from kkota.training.gpu.group import GpuGroup
from kkota.training.gpu.messages import DESCRIBED
from kkota.training.gpu.server import PLAYER, Server
from kkota.training.objects import Objects
from tests.helpers import TINY, contents

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SETTINGS = TINY | {"precision": "float32", "device": DEVICE}


def players():
    return [child for child in psutil.Process().children() if PLAYER in child.cmdline()]


@pytest.mark.parametrize("game", ["doudizhu", "sasaki"])
def test_a_players_minibatch_gives_a_plain_workers_gradient(game):
    keys = {"game": game, "update.minibatches": 1, "ppo.keep": 1.0, "device": "cpu"}
    recipe = start.new_config(None, SETTINGS | keys, Objects())
    setup = start.load_ingredients(recipe, Objects()).setup
    network, assignment = start.first_checkpoint(recipe, Objects()).network, Assignment(3, 0.5, 24)
    plain, expected = Worker(setup, network, 0, 1), []
    plain.prepare_ours({})
    for plain.index in range(3):
        plain.collect(assignment)
        expected.append((plain.report.frames, plain.gradient(0)))

    with closing(Server(setup, network.to(DEVICE), 2)) as server:
        minibatches = server.play([assignment] * 3)
    for (inputs, played), (frames, gradient) in zip(minibatches, expected, strict=True):
        found = plain.gradient_of(0, inputs, played.chosen, DESCRIBED, played.lesson).cpu().numpy()
        assert played.report.frames == frames
        assert np.linalg.norm(found - gradient) < 1e-3 * np.linalg.norm(gradient)
    assert not players()


def test_it_learns_even_if_a_player_is_killed_and_a_cpu_can_resume(tmp_path, monkeypatch, capsys):
    real, kills = GpuGroup.update, [1]

    def update(self, number, progress):
        if number == 1 and kills:
            players()[kills.pop()].kill()
        return real(self, number, progress)

    with monkeypatch.context() as patch:
        patch.setattr(run, "_suits_gpu_group", lambda *_: True)
        patch.setattr(GpuGroup, "update", update)
        settings = SETTINGS | {"update.deals": 256, "update.minibatches": 4, "rules.bidding": False}
        settings["update.learning_rate"] = 0.02
        first = kkota.train("doudizhu", steps=80_000, threads=2, out=tmp_path, settings=settings)
    assert "worker was lost" in capsys.readouterr().err and not players()
    untrained = min((tmp_path / "agents").iterdir())
    match = kkota.evaluate("doudizhu", [tmp_path, untrained], deals=300, rules={"bidding": False})
    assert match["matches"][0]["points"]["mean"] > 0.5
    before = contents(tmp_path)["agent.safetensors"]
    later = kkota.train(resume=tmp_path, steps=first["steps"] + 1, device="cpu")
    assert later["updates"] == first["updates"] + 1
    assert contents(tmp_path)["agent.safetensors"] != before


@pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"algorithm": "dmc"},
        {"algorithm": "tests.odd_parts:Reinforce", "reward": "tests.odd_parts:noisy"},
        {"trunk": "examples/my_parts.py:Recurrent"},
        {"model": "examples/my_parts.py:Bilinear"},
        {"imitate": "games.jsonl"},
        {"settings": {"network.analysis": False}},
        {"settings": {"pool.opponents": ["pretrained", "greedy"]}},
    ],
    ids=str,
)
def test_what_runs_on_threads_trains_on_a_gpu_and_resumes(tmp_path, keys):
    keys, out = {"settings": {}} | keys, tmp_path / "run"
    settings = TINY | {"device": DEVICE, "threads": 2} | keys.pop("settings")
    if "imitate" in keys:
        kkota.evaluate(
            "sasaki", ["greedy", "random"], deals=20, out=tmp_path / "match", save_deals=True
        )
        keys["imitate"] = str(tmp_path / "match" / keys["imitate"])
    first = kkota.train("sasaki", steps=6000, out=out, settings=settings, **keys)
    before = contents(out)["agent.safetensors"]
    keys.pop("imitate", None)
    later = kkota.train(resume=out, steps=first["steps"] + 3000, **keys)
    assert later["updates"] > first["updates"] and np.isfinite(list(later["latest"].values())).all()
    assert contents(out)["agent.safetensors"] != before
