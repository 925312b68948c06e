"""The table without a browser: its server, its terminal form, replay and advice."""

import io
import json
import random
import sys
from collections import Counter

import pytest
from fastapi.testclient import TestClient

import envs
from kkota.table.scene import scene_of
from kkota.table.server import make_app
from kkota.table.sitting import Sitting
from tests.helpers import ROOT, completed, random_rules, steered_deals, steered_hands

ADDRESS = "http://127.0.0.1:8123"


@pytest.fixture
def client():
    return TestClient(
        make_app(Sitting("doudizhu", ["rule"], {"bidding": False}, seed=0), 8123), ADDRESS
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test:8123"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers):
    assert client.get("/api/state", headers={"Origin": ADDRESS}).status_code == 200
    assert client.get("/api/state", headers=headers).status_code == 403
    assert (
        client.post(
            "/api/setup", headers=headers, json={"game": "sasaki", "level": "easy"}
        ).status_code
        == 403
    )


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("move", {"move": "pass"}),
        ("move", {"move": "<b>"}),
        ("move", {"picked": [0, 0]}),
        ("move", {"picked": [99]}),
        ("move", {"picked": "all"}),
        ("move", {"picked": [0], "moment": "stale"}),
        ("move", {"move": "3" * 5000}),
        ("move", {"moment": float("nan")}),
        ("move", {"move": "\ud800"}),
        ("deal", {}),
        ("stand-in", {}),
        ("setup", {"game": "sasaki", "level": "examples.my_agent:Shedder"}),
    ],
)
def test_a_bad_request_changes_nothing(client, path, body):
    before = client.get("/api/state").json()
    text, headers = (
        json.dumps({"moment": before["moment"], **body}),
        {"Content-Type": "application/json"},
    )
    answer = client.post(f"/api/{path}", content=text, headers=headers)
    assert 400 <= answer.status_code < 500 and answer.json()["error"]
    assert client.get("/review").status_code == 400
    assert client.get("/api/state").json() == before


def test_the_page_is_told_nothing_of_the_hidden_cards():
    told = []
    for others in (["4H 4D 4S AH", "TH 5H 5D"], ["TH TD KH", "AH AD AS"]):
        sitting = Sitting("sasaki", ["greedy"], {}, seed=0)
        own = "3H 3D 4C 5C 6C 7C 8C 9C TC JC QC KC"
        sitting.deals = 0
        sitting.deal({"hands": completed("sasaki", own, *others)})
        told.append(scene_of(sitting))
    assert told[0] == told[1]
    assert told[0]["steps"][-1]["after"]["phase"] == "play"


@pytest.mark.slow
def test_every_card_keeps_one_suit_and_prompts_are_real_choices(game, tmp_path):
    chance = random.Random(0)
    for _ in range(12):
        sitting = Sitting(game, ["random"], random_rules(game, chance), seed=0, out=tmp_path)
        sitting.deal(steered_hands(game, chance))
        while sitting.view.phase != "over":
            assert len(sitting.view.legal_moves) > 1
            sitting.play(chance.choice(sitting.view.legal_moves))
        cards = [card for step in sitting.steps for card in step.cards] + sitting.steps[-1].hand
        cards += [card for hand in sitting.hands_left for card in hand]
        assert max(Counter((card["letter"], card["suit"]) for card in cards).values()) == 1
        assert all(
            card["suit"] or (game == "doudizhu" and card["letter"] in "BR") for card in cards
        )
        first = next((step.cards for step in sitting.steps if step.cards), [])
        if sitting.rules.get("bar_opening_threes"):
            assert not [card for card in first if card["letter"] == "3" and card["suit"] in "HS"]
    assert envs.view_from(max(tmp_path.iterdir())).scores == sitting.view.scores


@pytest.mark.parametrize(
    ("top", "tried", "reason"),
    [
        ("R", "T", "this single does not beat the single red joker: it must be higher in rank"),
        ("34567", "456789", "3 4 5 6 7: it must have the same length, 5 cards"),
        ("33", "T", "3 3: that takes a higher pair or a bomb or a rocket"),
    ],
)
def test_a_refusal_spells_the_cards_and_the_rule(top, tried, reason):
    game, hands = envs.get_game("doudizhu"), completed("doudizhu", top, tried)
    state = game.start({"bidding": False}, {"hands": hands})
    game.play(state, game.action_id(top))
    assert game.reason(state, game.action_id(tried), game.spoken).endswith(reason)


@pytest.mark.slow
def test_every_ending_and_question_is_put_in_words(game):
    said, chance = set(), random.Random(1)
    sitting = Sitting(game, ["rule"], {}, seed=0)
    for _ in range(60):
        sitting.deal(steered_hands(game, chance))
        while not sitting.view.scores:
            said.add(scene_of(sitting)["question"])
            sitting.play(chance.choice(sitting.view.legal_moves))
        story, score = scene_of(sitting)["story"], sitting.view.scores[sitting.seat]
        assert story[-1] == f"You score {score:+d}.".replace("+0", "0")
        said.update(story)
    wanted = ["from your partner", "Your team: you and"]
    wanted += {"sasaki": ["place pays nothing", "Claim it with"], "doudizhu": ["bomb"]}[game]
    assert all(any(words in line for line in said) for words in wanted)


def test_a_deal_in_the_terminal(cli, game, monkeypatch, tmp_path):
    typed = iter(["hint", "nonsense"])

    def answer(prompt):
        return (
            "n"
            if "Another" in prompt
            else next(typed, prompt.split("[")[1].split("]")[0].split()[1])
        )

    monkeypatch.setattr("builtins.input", answer)
    status, output = cli("play", "--game", game, "--terminal", "--seed", 1, "--opponents", "hard")
    assert (status, "%" in output, "Not legal" in output, "Your total" in output) == (
        0,
        True,
        True,
        True,
    )
    assert cli("replay", next((tmp_path / "results" / "table").iterdir()))[0] == 0


def test_the_terminal_ends_with_its_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    assert cli("play", "--terminal")[0] == 0


@pytest.mark.slow
def test_replay_gives_an_opinion_of_each_choice(cli, game, tmp_path):
    deals = list(steered_deals(game, 2))
    (tmp_path / "games.jsonl").write_text("\n".join(map(json.dumps, deals)))
    status, output = cli("replay", "games.jsonl", "--index", 1)
    choices = sum(len(view.legal_moves) > 1 for view, _ in envs.replay(deals[1]))
    assert (status, output.count("agrees:") + output.count("DIFFERS:")) == (0, choices)
    assert cli("replay", "games.jsonl", "--index", 2)[0] == cli("advise", "games.jsonl")[0] == 2


@pytest.mark.parametrize("agent", ["pretrained-2", "search:pretrained-2,samples=4", "greedy"])
def test_advise_ranks_the_moves(cli, agent):
    status, output = cli("advise", ROOT / "examples" / "at_the_table.json", "--agent", agent)
    assert status == 0
    assert "99" in output.partition("best first")[2]


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    for module in ("fastapi", "ray", "douzero.evaluation.rlcard_agent"):
        monkeypatch.setitem(sys.modules, module, None)
    for extra, flags in {
        "table": "play",
        "ray": "train --game sasaki --ray local",
        "rlcard": "evaluate --game doudizhu --agents rule rlcard",
    }.items():
        status, output = cli(*flags.split())
        assert (status, f'pip install ".[{extra}]"' in output) == (2, True)
