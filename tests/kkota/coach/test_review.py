import json
import re
from html import unescape

import numpy as np
import pytest

import agents
import envs
import kkota
from kkota.coach.adviser import Adviser, Opinion
from kkota.coach.judging import JudgedMove, judged
from kkota.coach.report import DealReview
from kkota.reports.statistics import Tally
from tests.helpers import ROOT, completed, steered_deals
from tests.kkota.reports.test_tables import FIGURE, read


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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_page_opens_only_clear_mistakes(cli, game, tmp_path):
    (deal,) = played(game, ["random", "pretrained-2"], 1)
    (tmp_path / "deal.json").write_text(json.dumps(deal))
    for _ in range(2):  # a review that is named may be written over
        flags = "--agent", "<b>=pretrained-2", "--samples", 20, "--out", "review.html"
        assert cli("review", "deal.json", *flags)[0] == 0
    page, choices = (
        (tmp_path / "review.html").read_text("utf-8"),
        kkota.review(deal, agent="pretrained-2", samples=20)["choices"],
    )
    steps = [(v, move) for v, move in envs.replay(deal) if v.seat == 0 and len(v.legal_moves) > 1]
    advice = Adviser("pretrained-2", envs.get_game(game)).advice
    assert [(c["move"], c["best"]) for c in choices] == [(m, advice([v])[0].move) for v, m in steps]
    assert all(c["mistake"] == (c["low"] > 0) for c in choices)
    assert page.count(" open>") == min(3, sum(c["mistake"] for c in choices))
    assert (
        "<b>=" not in page
        and "data:image/png" in page
        and "http" not in page.replace("http-equiv", "").split("base64")[0]
    )


class Lottery(Adviser):
    """Its own move is worth `edge` more than any other, though it turns a `share` of the deals."""

    def __init__(self, edge, share):
        self.game, self.edge, self.share = envs.get_game("sasaki"), edge, share
        self.random = np.random.default_rng(0)

    def advice(self, views):
        return [Opinion("run", None, None)] * len(views)

    def outcomes(self, views, moves, samples):
        turned = self.random.random((len(views), samples)) < self.share
        return 5 + np.stack([self.edge - 10 * (turned - self.share), 0 * turned], 1)


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.1, 0.005])
def test_level_moves_are_not_called_mistakes_and_costly_ones_are(share):
    steps = [(envs.make_batch("sasaki", 1, 0).pending().views()[0], "pass")] * 4000
    level, unconfirmed, costly = (
        np.mean([choice.mistake for choice in judged(Lottery(edge, share), steps, 96, confirm)])
        for edge, confirm in ((0, True), (0, False), (1.5, True))
    )
    assert level < 1 / 400 < unconfirmed and costly > 0.95


def test_a_mistake_is_confirmed_on_other_hands(monkeypatch):
    (deal,) = played("doudizhu", ["random", "rule"], 1, bidding=False)
    runs, outcomes = [], Adviser.outcomes
    monkeypatch.setattr(Adviser, "outcomes", lambda *a: runs.append(outcomes(*a)) or runs[-1])
    choices = [c for c in kkota.review(deal, samples=30)["choices"] if c["mistake"]]
    first, again = ((run[:, 0] - run[:, 1]).tolist() for run in runs)
    assert all(row[:30] in first for row in again)  # so the rest are draws that it had not seen
    fresh = [pytest.approx(np.mean(row[30:])) for row in again]
    assert choices and all(choice["cost"] in fresh for choice in choices)


def text_of(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def with_intervals(text):
    return re.sub(r"exactly (\d+) points?", r"\1.00 ± 0.00 points", text)


@pytest.mark.slow
def test_the_first_sentence_of_one_deal_agrees_with_its_choices(game, tmp_path, capsys):
    for deal in played(game, ["random", "rule"], 2, **envs.get_game(game).fixed_sides):
        kkota.review(deal, samples=20, out=tmp_path / "one.html", verbose=True)
        page, printed = (tmp_path / "one.html").read_text("utf-8"), capsys.readouterr().out
        lead = text_of(re.search('class="lead">(.*)</p>', page)[1])
        rows = [text_of(row) for row in re.findall(r"<summary>(\d.*?)</summary>", page, re.DOTALL)]
        agreed = sum("as the reviewer would" in row for row in rows)
        assert f"at {agreed} of your {len(rows)} choices" in lead and lead in printed
        costs = {
            number: found[1]
            for number, row in enumerate(rows, 1)
            if (found := re.search(f": costs ({FIGURE}) points", with_intervals(row)))
        }
        assert f"finds {len(costs) or 'no'} clear mistake" in lead
        assert len(costs) == page.count('"choice mistake"') == printed.count(" yes")
        assert all(read(cost).low > 0 for cost in costs.values())
        if costs:
            number, cost = re.search(
                rf"is choice (\d+): .*? costs ({FIGURE})", with_intervals(lead)
            ).group(1, 2)
            assert costs[int(number)] == cost
            assert read(cost).mean == max(read(other).mean for other in costs.values())


def test_the_sentence_does_not_hide_a_costlier_choice_that_is_unclear():
    def choice(step, cost, low, high):
        return JudgedMove(step, "play", "3T", None, "T", "3", cost, low, high, low > 0, None, None)

    choices = [choice(0, 1.0, 0.2, 2.19), choice(3, 3.0, -1.0, 7.0)]
    review = DealReview(envs.get_game("doudizhu"), "it", 96, [], choices, None, [3], True)
    assert review.verdict().endswith(
        "You had a hint at 1 of them. It finds 1 clear mistake. That is choice 1: 10, in place of"
        " 3, costs 1.00 [0.20, 2.19] points. More may have been lost at choice 2: 10, in place of"
        " 3, too close to call, at a cost of 3.00 ± 4.00 points."
    )


@pytest.mark.slow
def test_the_first_sentence_of_many_deals_agrees_with_its_tables(tmp_path):
    deals = [
        deal | {"players": ["you", "rule", "rule"], "seat": 0, "hinted": [0]}
        for deal in played("doudizhu", ["random", "rule"], 12, bidding=False)
    ]
    kkota.review(deals, samples=10, out=tmp_path / "many.html")
    page = (tmp_path / "many.html").read_text("utf-8")
    lead = text_of(re.search('class="lead">(.*)</p>', page)[1])
    total = re.match(f"In 12 seats of Dou Dizhu, your choices cost ({FIGURE}) points", lead)[1]
    assert "12 of these choices followed a hint" in lead
    by_phase, by_kind = (
        [re.findall("<td.*?>(.*?)</td>", row) for row in table.split("<tr>")[1:]]
        for table in re.findall("<table.*?</table>", page, re.DOTALL)
    )
    for rows in by_phase, by_kind:
        assert sum(read(row[-1]).mean for row in rows) == pytest.approx(read(total).mean, abs=0.01)
    name, *_, cost = max(by_kind, key=lambda row: read(row[-1]).mean)
    assert (f'The costliest kind of move is "{name}"' in lead) == (read(cost).low > 0)


def test_a_second_review_keeps_the_first(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number, deal in enumerate(played("doudizhu", ["rule", "rule"], 2, bidding=False), 1):
        kkota.review(deal, samples=10, out=True, verbose=True)
        assert f"review-000{number}.html" in capsys.readouterr().out
    assert len({page.read_bytes() for page in tmp_path.glob("*.html")}) == 2


def test_a_folder_of_both_games_is_summed_up_by_player(cli, tmp_path):
    (tmp_path / "table").mkdir()
    for name in envs.GAMES:
        for number, deal in enumerate(played(name, ["random", "rule"], 2)):
            deal["players"][0], deal["seat"] = "<i>me", 0
            (tmp_path / "table" / f"{name}{number}.json").write_text(json.dumps(deal))
    status, output = cli("review", "table", "--out", "review.html")
    assert (status, output.count("the choices of <i>me cost"), "of rule" in output) == (0, 2, False)
    assert "<i>" not in (tmp_path / "review.html").read_text("utf-8")


def test_every_deal_file_of_a_results_folder_is_reviewed(cli, tmp_path):
    deals = list(map(json.dumps, played("doudizhu", ["rule", "rule"], 4, bidding=False)))
    texts = {"a.json": deals[0], "b.jsonl": "\n".join(deals[1:3]), "c.JSON": deals[3]}
    (tmp_path / "all").mkdir()
    for name, text in (texts | {"results.json": '{"all_rules": {}}'}).items():
        (tmp_path / "all" / name).write_text(text)
    status, output = cli("review", "all", "--seat", 0, "--samples", 10)
    assert (status, "In 4 seats" in output, output.count("results.json")) == (0, True, 1)


def test_a_red_team_that_is_no_list_is_refused():
    deal = {"game": "sasaki", "hands": [completed("sasaki")[0], None, None, None], "red_team": 0}
    with pytest.raises(envs.BadInput, match="red_team must be a list"):
        kkota.review(deal)


def test_bids_are_not_judged_on_a_guessed_kitty(capsys):
    hands = ["3344556677889TTJQKA2", None, None]
    deal = {"game": "doudizhu", "hands": hands, "first_bidder": 0, "moves": ["bid3", "33"]}
    choices = kkota.review(deal, samples=10)["choices"]
    assert [choice["move"] for choice in choices] == ["33"] and "kitty" in capsys.readouterr().err
    with pytest.raises(envs.BadInput, match="hinted must be a list of places"):
        kkota.review(deal | {"hinted": "all"}, samples=10)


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
