"""The examples, with the real libraries."""

import json
import re
import runpy
import sys

import pytest

from tests.helpers import ROOT


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_maskable_ppo(example, game):
    output = example("maskable_ppo.py", "--game", game, "--steps", 1000, "--deals", 5)
    assert len(re.findall(r"trained: +[-+]\d", output)) == 2


def test_torchrl(example, game):
    output = example("torchrl_self_play.py", "--game", game, "--deals", 3)
    scores = [json.loads(found) for found in re.findall(r"\[.*\]", output)]
    assert [sum(deal) for deal in scores] == [0, 0, 0]
    assert any(map(any, scores))


def test_the_batch_learner_learns(example):
    before, after = map(
        float, re.findall(r"[-+]\d+\.\d+", example("batch_learner.py", "--updates", 25))
    )
    assert after > before + 2
