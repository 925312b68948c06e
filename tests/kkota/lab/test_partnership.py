import json
from math import comb

import numpy as np
import pytest

import envs
import kkota
from tests.helpers import completed, env_after


def known_partner(view, seat):
    if view.game == "doudizhu":
        return view.landlord not in (view.seat, seat)
    return view.teams_known and (seat in view.red_team) == (view.seat in view.red_team)


class Helper:
    """Never plays over a known partner, and leads to suit one who has a single card left."""

    def act(self, view):
        if view.phase in ("run", "stop"):
            return "run" if view.phase == "run" else "pass"
        if view.to_beat is not None:
            return "pass" if known_partner(view, view.to_beat_seat) else view.legal_moves[1]
        last_card = [seat for seat, n in enumerate(view.cards_left) if n == 1 and seat != view.seat]
        singles = [move for move in view.legal_moves if len(move) == 1]
        if last_card:
            return (
                singles[0] if any(known_partner(view, seat) for seat in last_card) else singles[-1]
            )
        return singles[0]


class Unsure(Helper):
    def act(self, view):
        return "pass" if view.phase == "run" else super().act(view)

    def belief(self, view):
        return [0.5] * 4


def measures(game, agent):
    results = kkota.partnership(game, [agent], opponent="greedy", deals=400)
    return {
        row["measure"]: row for row in results["cooperation"] if row["stage"].startswith("after")
    }


@pytest.mark.slow
def test_greedy_is_blind(game):
    rows = measures(game, "greedy")
    for measure in rows.keys() - {"feeds"}:
        assert rows[measure]["partner"]["mean"] == rows[measure]["opponent"]["mean"] == 1
    partner, opponent = rows["feeds"]["partner"], rows["feeds"]["opponent"]
    assert partner["low"] < opponent["high"] and opponent["low"] < partner["high"]


@pytest.mark.slow
def test_a_scripted_helper_is_helpful(game):
    rows = measures(game, Helper())
    assert set(rows) == {"beats", "feeds", *(["claims"] if game == "sasaki" else [])}
    for measure in rows.keys() - {"feeds"}:
        assert (rows[measure]["partner"]["mean"], rows[measure]["opponent"]["mean"]) == (0, 1)
    assert rows["feeds"]["partner"]["low"] > rows["feeds"]["opponent"]["high"] + 0.2


def test_cross_play_in_doudizhu_is_the_peasants_total():
    results = kkota.partnership("doudizhu", ["rule", "greedy"], opponent="rule", deals=200)
    roles = kkota.evaluate("doudizhu", ["rule", "rule"], rules={"bidding": False}, deals=200)[
        "roles"
    ]
    (own, mixed), (mirrored, weak) = (
        [cell["mean"] for cell in row] for row in results["cross_play"]
    )
    assert own == pytest.approx(-roles[0]["points"]["mean"])
    assert own > mixed == mirrored > weak
    assert results["gap"]["mean"] == pytest.approx((own + weak) / 2 - mixed)
    assert (results["cross_play_against_lone"], results["beliefs"]) == (None, [])


@pytest.mark.slow
def test_a_study_from_the_command_line(cli, tmp_path):
    flags = (
        "--game",
        "sasaki",
        "--agents",
        "<b>net=pretrained-2",
        "rule",
        "--deals",
        200,
        "--out",
        "p",
    )
    status, output = cli("partnership", *flags)
    assert (status, "rule has no belief" in output) == (0, True)
    results = json.loads((tmp_path / "p" / "results.json").read_text())
    assert results["cross_play"][1][1]["mean"] == 0
    assert 130 < results["deals_with_pairs"] < 175
    assert results["cross_play_against_lone"][0][0]["low"] is not None
    assert [belief["agent"] for belief in results["beliefs"]] == ["<b>net"]
    assert "<b>net" not in (tmp_path / "p" / "report.html").read_text(encoding="utf-8")
    assert {"cross_play.csv", "preferences.csv", "beliefs.csv"} <= {
        p.name for p in (tmp_path / "p").iterdir()
    }


@pytest.mark.slow
def test_an_outside_belief_is_scored():
    (belief,) = kkota.partnership("sasaki", [Unsure()], opponent="greedy", deals=50)["beliefs"]
    scores = [
        belief["overall"][score]["agent"]["mean"] for score in ("accuracy", "brier", "log_loss")
    ]
    assert scores == pytest.approx([0.5, 0.25, np.log(2)], abs=1e-5)


def test_a_belief_that_is_no_probability_stops_the_study():
    wrong = type("Wrong", (Unsure,), {"belief": lambda self, view: [2, 0, 0, 0]})()
    with pytest.raises(envs.BadInput, match=r"'Wrong'.*4 probabilities"):
        kkota.partnership("sasaki", [wrong], deals=10)


def test_counting_matches_worked_odds():
    game, record = (
        envs.get_game("sasaki"),
        {"game": "sasaki", "hands": completed("sasaki", "3H", "TH", "TD")},
    )

    def counted(moves, agent):
        return game.count_sides(
            game.information_state(env_after(record, moves).view(agent)).row[None]
        )[0]

    assert counted([], "player_3") == pytest.approx([1 - comb(24, 2) / comb(36, 2)] * 3 + [0])
    # Once the opener is known to hold the 3♥, it has 11 places for the other red ten, not 12.
    assert counted(["pass"] * 4, "player_1") == pytest.approx([11 / 35, 1, 12 / 35, 12 / 35])


def test_counting_is_calibrated_when_play_tells_nothing():
    batch = envs.make_batch("sasaki", 20_000, seed=0, redeal=False)
    while len(declaring := np.flatnonzero(batch.pending().phases == 2)):
        batch.step(np.zeros(len(declaring), int), declaring)
    decisions = batch.seen_by(np.arange(20_000), np.zeros(20_000, int))
    counted, truth = (
        batch.game.count_sides(decisions.information_states),
        batch.game.sides(batch.states),
    )
    for value in np.unique(counted.round(6)):
        cases = truth[counted.round(6) == value]
        assert abs(cases.mean() - value) <= 4 * (value * (1 - value) / len(cases)) ** 0.5


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--game doudizhu --agents rule --rule bidding=true", "bidding"),
        ("--game sasaki --agents rule --opponent nobody", "unknown agent"),
        ("--game sasaki --agents rule --deals 1", "deals"),
    ],
)
def test_bad_input_is_refused(cli, tmp_path, flags, cause):
    status, output = cli("partnership", *flags.split())
    assert (status, cause in output, list(tmp_path.iterdir())) == (2, True, [])
