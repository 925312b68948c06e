"""Tournaments and the service under the rules of apps and contests."""

import json

import pytest

import agents
import envs
import kkota
from tests.helpers import ROOT, steered_deals
from tests.kkota.service.test_service import client_for

APP = {"preset": "app"}


@pytest.mark.slow
def test_a_tournament_saves_its_deals_and_another_plays_them(tmp_path):
    names = ["pretrained-2", "rule", str(ROOT / "examples" / "my_agent.py")]
    first = kkota.evaluate("doudizhu", names, deals=4, rules=APP, out=tmp_path, save_deals=True)
    assert (first["versions"]["environment"], first["failed"]) == ("doudizhu-v1", [])
    assert first["agents"][0]["unseen_rules"].keys() >= {"auction", "doubling", "open_hand"}
    for deal in envs.read_deals(tmp_path / "games.jsonl"):
        assert list(envs.view_from(deal).scores) == deal["scores"]
    second = kkota.evaluate("doudizhu", names[:2], deal_file=tmp_path / "games.jsonl")
    assert second["all_rules"] == first["all_rules"]
    assert second["matches"][0]["points"] == first["matches"][0]["points"]
    with pytest.raises(envs.BadInput, match="keeps its rules"):
        kkota.evaluate(agents=["greedy"], extend=tmp_path, rules={"preset": "contest"})


def test_the_service_answers_in_every_phase():
    agent, phases = agents.load("pretrained-2", "doudizhu"), set()
    with client_for("pretrained-2") as client:
        for deal in steered_deals("doudizhu", 4, version=1):
            for view, _ in list(envs.replay(deal))[:7]:
                answer = client.post("/move", content=json.dumps(view.to_dict())).json()
                assert answer["move"] == agent.act(view)
                assert answer["value"] == pytest.approx(agent.value(view))
                phases.add(view.phase)
    assert phases == {"bid", "double", "show", "play"}
