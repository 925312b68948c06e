"""The table without a browser: its server, its terminal form, replay and advice."""

import io
import json
import random
import sys
from collections import Counter

import pytest
from fastapi.testclient import TestClient

import envs
from envs.core.text import question, table_names
from kkota.table.scene import scene_of
from kkota.table.server import make_app
from kkota.table.sitting import Sitting
from tests.helpers import ROOT, completed, random_rules, steered_deals, steered_hands

ADDRESS = "http://127.0.0.1:8123"


class Eager:
    def act(self, view):
        return view.legal_moves[-1]


def sitting_with(game, starts, opponent="rule", **rules):
    sitting = Sitting(game, [opponent], rules, seed=0)
    sitting.deals = 0
    sitting.deal({"hands": completed(game, *starts)})
    return sitting


@pytest.fixture
def client():
    return TestClient(
        make_app(Sitting("doudizhu", ["rule"], {"bidding": False}, seed=0), 8123), ADDRESS
    )


def test_another_device_needs_the_key():
    address = "http://laptop.test:8123"
    phone = TestClient(make_app(Sitting("sasaki", ["rule"], {}, seed=0), 8123, "sesame"), address)
    for path in ("/", "/api/state", "/?key=wrong", "/?key=", "/?key=é"):
        assert phone.get(path).status_code == 403
    assert phone.get("/?key=sesame").url == f"{address}/"
    assert phone.get("/api/state", headers={"Origin": address}).status_code == 200
    assert phone.get("/api/state", headers={"Origin": "http://elsewhere.test"}).status_code == 403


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
        ("hint", {"moment": "stale"}),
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
    assert client.get(before["review"]).status_code == 404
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
        saved = json.loads(sitting.finished[-1].file.read_text())
        assert envs.view_from(saved) == sitting.view and "hinted" not in saved
        if game == "sasaki":
            seen = {card["letter"].replace("R", "T") + card["suit"] for card in sitting.first_hand}
            assert set(saved["hands"][sitting.seat].split()) == seen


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


@pytest.mark.parametrize(
    ("hands", "holder"),
    [(["3S", "3H 3D 3C"], 0), (["3D", "3H 3S 3C"], 1), (["3S 3D 3C", "", "3H"], 0)],
)
def test_the_opening_threes_that_are_shown_fit_the_deal(hands, holder):
    sitting = sitting_with("sasaki", hands)
    shown = [card["suit"] for card in sitting.first_hand if card["letter"] == "3"]
    while not sitting.view.scores:
        sitting.play(sitting.view.legal_moves[-1])
    assert ("S" in shown, "3S" in sitting.record()["hands"][holder]) == (holder == 0, True)


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        (
            "sasaki",
            {
                "89": "a sequence is 3 or more",
                "468": "of consecutive ranks",
                "3KA": "the ace only high",
                "44K": "the sasaki is 4 4 A",
                "99TR": "no double sequences",
                "5556": "nothing attached",
            },
        ),
        (
            "doudizhu",
            {
                "JQKA2": "5 or more cards of consecutive ranks, with no 2",
                "3456": "5 or more cards",
                "4445557": "a single for each trio",
                "AAA222": "from 3 to ace",
                "3344": "3 or more pairs",
                "33345": "one single, or with one pair",
                "44445": "two singles",
                "333BR": "jokers are no pair",
            },
        ),
    ],
)
def test_cards_that_make_nothing_get_the_nearest_rule(game, rules):
    sitting = sitting_with(game, [])
    for cards, rule in rules.items():
        with pytest.raises(envs.IllegalMove, match=f"no combination: .*{rule}"):
            sitting.play(cards[::-1].lower())


PASSES = ["pass"] * 4


@pytest.mark.parametrize(
    ("game", "hands", "moves", "asked"),
    [
        ("sasaki", ["TH TD"], [], "You hold both red tens, so you are alone against three. Run?"),
        ("sasaki", ["TH", "TD"], [], "You hold a red ten. Run? It shows the teams"),
        ("sasaki", ["TH TD"], ["run"], "West has run, alone with both red tens. Stop?"),
        ("sasaki", ["TH", "", "TD"], ["run"], "West has run, with East as partner. Stop?"),
        (
            "sasaki",
            ["3H TH TD", "TS TC"],
            [*PASSES, "RR"],
            "Beat the pig (two red 10s) from West, or pass.",
        ),
        (
            "sasaki",
            ["3H 4H 5H 6H 7H 8H 9H TS JH AH AD AS"],
            [*PASSES, "3456789TJ", *PASSES[1:], "A", *PASSES[1:]],
            "You played A. Claim it with your A A, a jata, and go out?",
        ),
        (
            "sasaki",
            ["3H 9H 9D 9S 9C"],
            [*PASSES, "9", *PASSES[1:]],
            "You played 9. Claim it with your 9 9, a jata, and lead next?",
        ),
        ("doudizhu", [], [], "Nobody has bid. Bid 1, 2 or 3? The highest bidder is the landlord"),
        ("doudizhu", [], ["bid1", "pass"], "West bid 1. Bid higher?"),
        ("doudizhu", [], ["pass", "pass"], "If you pass too, nobody scores."),
        ("doudizhu", ["BR"], ["bid3", "BR"], "the rocket (black joker and red joker) from East"),
    ],
)
def test_a_question_says_what_will_happen(game, hands, moves, asked):
    rules = {"bar_opening_threes": False} if game == "sasaki" else {}
    deal = {"game": game, "rules": rules, "hands": completed(game, *hands), "moves": moves}
    view, game = envs.view_from(deal), envs.get_game(game)
    assert asked in question(game, view, table_names(view.seat, game.seats), aloud=True)


def test_cards_are_told_as_they_look():
    sitting = sitting_with(
        "doudizhu", ["TTTJJJQQQKKKAAA22", "33334444555566667", "77788889999TJQKA2"]
    )
    assert scene_of(sitting)["start"]["notes"][0] == ["showed 10"]
    sitting.play("bid3")
    story = " ".join(scene_of(sitting)["story"])
    assert "card, 10, was" in story and "The kitty was 2, black joker and red joker." in story
    assert "The kitty was 2BR." in sitting.view.describe()  # a language model reads notation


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


@pytest.mark.slow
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
    (saved,) = (tmp_path / "results" / "table").iterdir()
    assert len(json.loads(saved.read_text())["hinted"]) == 1 and cli("replay", saved)[0] == 0
    assert "West (hard)" in output and saved.name in output and "seat " not in output


def test_the_terminal_ends_with_its_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    assert cli("play", "--terminal")[0] == 0


@pytest.mark.slow
def test_replay_gives_an_opinion_of_each_choice(cli, game, monkeypatch, tmp_path):
    monkeypatch.setattr("kkota.coach.advice.SAMPLES", 10)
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
