import json

import numpy as np
import pytest

import agents
import envs
import kkota
from kkota.reports.statistics import Tally
from tests.helpers import ROOT, completed, steered_deals


def played(game, names, deals, **rules):
    """The first name has seat 0."""
    batch, players = (
        envs.make_batch(game, deals, 0, redeal=False, **rules),
        [agents.load(n, game) for n in names],
    )
    batch.controllers[:, 1:] = 1
    while len(batch.waiting()):
        for number, player in enumerate(players):
            if decisions := batch.pending(number):
                batch.step(player.choose(decisions), decisions.deals)
    seats = [names[0], *[names[1]] * (batch.game.seats - 1)]
    return [batch.record(deal) | {"players": seats} for deal in range(deals)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pretrained-2", "zoo:hoarder"])
def test_a_value_foretells_the_score(game, name):
    agent, said, scores = agents.load(name, game), [], []
    for deal in played(game, [name] * 2, 150 if name == "pretrained-2" else 40):
        late = deal | {"moves": deal["moves"][: len(deal["moves"]) * 4 // 5], "seat": 1}
        said.append(agent.value(envs.view_from(late)))
        scores.append(deal["scores"][1])
    points, win = (np.array([value[key] for value in said]) for key in ("points", "win"))
    assert np.corrcoef(points, scores)[0, 1] > 0.6
    assert np.mean((win - (np.array(scores) > 0)) ** 2) < 0.15
    end = agent.value(envs.view_from(deal | {"seat": 1}))
    assert end == {"points": scores[-1], "win": scores[-1] > 0}


@pytest.mark.slow
def test_hidden_cards_change_no_value_and_no_cost(game):
    (deal,) = played(game, ["random", "rule"], 1)
    deal = {key: value for key, value in deal.items() if key != "scores"}
    deal["moves"] = deal["moves"][:25]
    view = envs.view_from(deal | {"seat": 0})
    whole = kkota.review(deal, agent="pretrained-2", seat=0)
    hidden = deal | {"hands": [deal["hands"][0], *[None] * (len(deal["hands"]) - 1)]}
    hidden |= {
        key: seen for key in ("kitty", "opener") if (seen := getattr(view, key, None)) is not None
    }
    hidden |= {"red_team": view.red_team} if "run" in deal["moves"] else {}
    assert kkota.review(hidden, agent="pretrained-2") == whole
    assert any(choice["cost"] for choice in whole["choices"])


def test_a_missed_doubling_is_a_mistake():
    hands = completed("doudizhu", "333444555666777BR", "8888", "9999")
    deal = {"game": "doudizhu", "landlord": 0, "hands": hands}
    env = envs.make("doudizhu", bidding=False)
    env.reset(options={"hands": hands})
    moves = []
    for card in env.view().hand[:-3]:
        moves += [card, "pass", "pass"]
    last = env.view().hand[-3]
    choice = kkota.review(deal | {"moves": [*moves, "B"]}, agent="rule")["choices"][-1]
    assert (choice["hand"], choice["best"], choice["value"]) == (last + "BR", "BR", None)
    assert choice["mistake"] and choice["cost"] > 1


@pytest.mark.slow
def test_costs_add_up_to_what_was_lost():
    rules = {"bidding": False}
    weak, strong = (
        played("doudizhu", [one, "pretrained-2"], 60, **rules) for one in ("greedy", "pretrained-2")
    )
    (row,) = kkota.review(weak, agent="pretrained-2", player="greedy", samples=10)["games"][
        "doudizhu"
    ]
    lost = Tally()
    lost.add(np.array([a["scores"][0] - b["scores"][0] for a, b in zip(strong, weak, strict=True)]))
    assert (
        0 < row["cost"]["low"] < lost.interval().high and lost.interval().low < row["cost"]["high"]
    )
    for way in ("by_phase", "by_kind"):
        assert sum(part["cost"]["mean"] for part in row[way]) == pytest.approx(row["cost"]["mean"])


def test_a_page_opens_only_clear_mistakes(cli, game, tmp_path):
    (deal,) = played(game, ["random", "pretrained-2"], 1)
    (tmp_path / "deal.json").write_text(json.dumps(deal))
    for _ in range(2):  # a review may be written over
        assert cli("review", "deal.json", "--agent", "<b>=pretrained-2", "--samples", 20)[0] == 0
    page, choices = (
        (tmp_path / "review.html").read_text("utf-8"),
        kkota.review(deal, agent="pretrained-2", samples=20)["choices"],
    )
    steps = [(v, move) for v, move in envs.replay(deal) if v.seat == 0 and len(v.legal_moves) > 1]
    agent = agents.load("pretrained-2", game)
    assert [(c["move"], c["best"]) for c in choices] == [(move, agent.act(v)) for v, move in steps]
    assert all(c["mistake"] == (c["low"] > 0) for c in choices)
    assert page.count(" open>") == min(3, sum(c["mistake"] for c in choices))
    assert (
        "<b>=" not in page
        and "data:image/png" in page
        and "http" not in page.replace("http-equiv", "").split("base64")[0]
    )


def test_a_folder_of_both_games_is_summed_up_by_player(cli, tmp_path):
    (tmp_path / "table").mkdir()
    for name in envs.GAMES:
        for number, deal in enumerate(played(name, ["random", "rule"], 2)):
            deal["players"][0], deal["seat"] = "<i>me", 0
            (tmp_path / "table" / f"{name}{number}.json").write_text(json.dumps(deal))
    status, output = cli("review", "table")
    assert (status, output.count("the choices of <i>me cost"), "of rule" in output) == (0, 2, False)
    assert "<i>" not in (tmp_path / "review.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("deal.json --seat 4", "seat must be"),
        ("deal.json --player nobody", "nobody"),
        ("deal.json --index 1", "no deal number 1"),
        ("deal.json --out deal.json", "is no review"),
        ("missing.json", "cannot read"),
        (f"{ROOT}/examples/at_the_table.json --seat 0", "hand is not given"),
    ],
)
def test_bad_input_is_refused(cli, tmp_path, flags, cause):
    text = json.dumps(next(steered_deals("sasaki", 1)))
    (tmp_path / "deal.json").write_text(text)
    status, output = cli("review", *flags.split())
    assert (status, cause in output, (tmp_path / "deal.json").read_text()) == (2, True, text), (
        output
    )
