"""A position goes wherever a deal does."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from fastapi.testclient import TestClient

import agents
import envs
import kkota
from kkota.service.batcher import Batcher
from kkota.service.launch import make_app
from tests.helpers import ROOT, TINY

EXAMPLE = ROOT / "examples" / "position.json"
PUZZLES = {
    "doudizhu": {"landlord": 2, "turn": 0, "hands": ["3455KK", "", "345522"]},
    "sasaki": {"turn": 0, "hands": ["3455R", "", "4489K", "66QA"], "red_team": [1]},
}


def played_out(game, count):
    """Records of endgames, from their positions on."""
    batch = envs.make_batch(game, count, seed=0, redeal=False)
    rule = agents.load("rule", game)
    batch.play_out(rule.choose, 8)
    batch.drop_history()
    batch.play_out(rule.choose)
    return [batch.record(deal) for deal in np.flatnonzero(batch.states_of().from_position)]


@pytest.mark.parametrize(
    "name", ["random", "greedy", "rule", "pretrained", "search:pretrained,samples=2"]
)
def test_every_agent_plays_a_position_to_its_end(game, name):
    agent, env = agents.load(name, game), envs.make(game)
    env.reset(options=PUZZLES[game])
    while (view := env.view()).scores is None:
        env.step(agent.act(envs.view_from(json.loads(json.dumps(view.to_dict())))))
    assert sum(view.scores) == 0 and len(view.history) > 3


def test_the_seat_environment_takes_a_seat_with_cards(game):
    env = gymnasium.make(f"kkota/{game.title()}Seat-v0")
    seats = {env.reset(seed=seed, options=PUZZLES[game])[1]["seat"] for seed in range(12)}
    assert 0 in seats and 1 not in seats


def test_advice_and_the_service_agree(cli):
    with TestClient(make_app(Batcher("pretrained"), 8000), "http://127.0.0.1:8000") as client:
        position = json.loads(EXAMPLE.read_text(encoding="utf-8"))
        answer = client.post("/move", json=position).json()
        assert answer == client.post("/move", json=envs.view_from(position).to_dict()).json()
    status, output = cli("advise", EXAMPLE)
    assert status == 0 and "6699QA" in output
    assert answer["move"] == agents.load("pretrained", "doudizhu").act(envs.view_from(EXAMPLE))


def test_a_review_judges_the_moves_since(game):
    deal = played_out(game, 2)[0]
    choices = [move for view, move in envs.replay(deal) if view.seat == 0 and view.legal_moves[1:]]
    assert [one["move"] for one in kkota.review(deal, seat=0, samples=10)["choices"]] == choices


def test_tournaments_and_imitation_read_positions(game, cli):
    deals = played_out(game, 12)
    Path("ends.jsonl").write_text("\n".join(map(json.dumps, deals)), encoding="utf-8")
    options = "--deal-file", "ends.jsonl", "--save-deals", "--out", "out"
    assert cli("evaluate", "--game", game, "--agents", "rule", "greedy", *options)[0] == 0
    saved = {tuple(deal["hands"]) for deal in envs.read_deals("out/games.jsonl") if "turn" in deal}
    assert saved == {tuple(deal["hands"]) for deal in deals}
    run = kkota.train(game, imitate="ends.jsonl", steps=1, out="run", settings=TINY)
    assert run["latest"]["imitation/accuracy"] > 0
