"""The examples, with the real libraries."""

import json
import re
import runpy
import sys

import gymnasium
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics

import agents
import envs
import kkota
from tests.helpers import ROOT


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.slow
def test_maskable_ppo(example, game, monkeypatch, tmp_path):
    import torch
    from sb3_contrib import MaskablePPO

    seats, weights, make, learn = [], [], gymnasium.make, MaskablePPO.learn

    def make_strict(**keywords):
        """A move outside the mask raises, where it would be replaced by a random one."""
        seats.append(RecordEpisodeStatistics(make(**keywords, strict=True)))
        return seats[-1]

    def watched_learn(model, steps):
        weights.append(model.policy.action_net.weight.detach().clone())
        weights.append(learn(model, steps).policy.action_net.weight)

    monkeypatch.setattr(gymnasium, "make", make_strict)
    monkeypatch.setattr(MaskablePPO, "learn", watched_learn)
    file = tmp_path / "model.zip"
    output = example(
        "maskable_ppo.py", "--game", game, "--steps", 1000, "--deals", 5, "--out", file
    )
    *training, untrained, trained = (list(seat.return_queue) for seat in seats)
    assert all(training) and min(map(min, training)) < 0 < max(map(max, training))
    assert weights[1].isfinite().all() and not torch.equal(*weights)
    assert len(untrained) == len(trained) == 5
    printed = list(map(float, re.findall(r"trained: +(\S+)", output)))
    assert printed == pytest.approx([sum(untrained) / 5, sum(trained) / 5])
    view = envs.make_batch(game, 1, seed=0).view(0)
    assert agents.load(f"sb3:{file}", game).act(view) in view.legal_moves


@pytest.mark.slow
def test_torchrl(example, game):
    output = example("torchrl_self_play.py", "--game", game, "--deals", 3)
    scores = [json.loads(found) for found in re.findall(r"\[.*\]", output)]
    assert [sum(deal) for deal in scores] == [0, 0, 0]
    assert any(map(any, scores))


@pytest.mark.slow
def test_the_batch_learner_learns(example):
    before, after = map(
        float, re.findall(r"[-+]\d+\.\d+", example("batch_learner.py", "--updates", 25))
    )
    assert after > before + 2


@pytest.mark.slow
def test_the_determinized_search_beats_greedy(game):
    search = f"{ROOT / 'examples' / 'determinized_search.py'}:Search,samples=12"
    rules = envs.get_game(game).fixed_sides
    results = kkota.evaluate(game, [search, "greedy"], rules=rules, deals=40, workers=1)
    assert results["matches"][0]["points"]["low"] > 0
