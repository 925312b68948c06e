"""A game that Kkota knows only by one line of its registry."""

import pickle

import pytest
from pettingzoo.test import api_test

import agents
import envs
import kkota
import tests.race  # noqa: F401
from tests.helpers import TINY

pytestmark = pytest.mark.slow


def test_it_plays_under_options_with_any_values():
    env = envs.make("race", stake=5, leader="Third")
    env.reset(seed=0)
    assert env.agent_selection == "player_2"
    assert "Your lead." in env.view().describe()
    while (view := env.view()).phase != "over":
        assert envs.view_from(view.to_dict()) == view
        env.step(view.legal_moves[-1])
    assert sorted(view.scores) == [-5, -5, 10] and view.tricks > 0
    assert env.record()["rules"] == {"stake": 5, "leader": "third"}
    assert envs.view_from(env.record()).scores == view.scores
    assert pickle.loads(pickle.dumps(env)).view() == view
    with pytest.raises(envs.BadInput, match="stake must be 1, 2 or 5, not 3"):
        envs.make("race", stake=3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_pettingzoos_checks():
    api_test(envs.make("race"), 100)


def test_it_trains_and_enters_a_tournament(tmp_path):
    run = kkota.train("race", steps=40_000, out=tmp_path / "run", settings=TINY)
    entrants = [run["out"], "rule", "random"]
    results = kkota.evaluate("race", entrants, deals=200, out=tmp_path / "results", workers=1)
    against_random = [match for match in results["matches"] if match["b"] == "random"]
    assert len(against_random) == 2
    assert all(match["points"]["low"] > 0 for match in against_random)
    view = envs.make_batch("race", 1, seed=0).view(0)
    assert agents.load(run["out"]).act(view) in view.legal_moves
