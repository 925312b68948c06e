import csv
import json
import os
from html.parser import HTMLParser

import numpy as np
import pytest

import agents
import envs
import kkota
from kkota.arena.duplicate import MatchChunk, as_bytes
from kkota.arena.entering import enter
from kkota.arena.entrants import checked_conditions
from kkota.arena.schedule import Schedule
from kkota.arena.summary import Summary
from kkota.arena.tournament import Tournament
from tests.helpers import ROOT, env_after

NO_BIDDING = {"bidding": False}
SETTINGS = [
    ("sasaki", {}, None),
    ("sasaki", {}, "solo"),
    ("doudizhu", {}, None),
    ("doudizhu", NO_BIDDING, None),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "rules", "seating"), SETTINGS)
def test_a_deterministic_agent_against_itself_is_exactly_zero(name, rules, seating):
    match = kkota.evaluate(name, ["pretrained-1"] * 2, rules=rules, seating=seating, deals=60)[
        "matches"
    ][0]
    assert match["points"] == {"mean": 0, "low": 0, "high": 0}
    assert match["win_rate"] == {"mean": 0.5, "low": 0.5, "high": 0.5}


@pytest.mark.parametrize(("name", "rules", "seating"), SETTINGS)
def test_the_saved_games_give_the_results_by_the_definition(tmp_path, name, rules, seating):
    results = kkota.evaluate(
        name,
        ["rule", "random"],
        rules=rules,
        seating=seating,
        deals=20,
        out=tmp_path,
        save_deals=True,
    )
    assert results == json.loads((tmp_path / "results.json").read_text())
    games, values = list(envs.read_deals(tmp_path / "games.jsonl")), []
    for saved in games:
        scores, players = np.array(saved["scores"]), np.array(saved["players"])
        assert list(env_after(saved).view().scores) == saved["scores"]
        ours = players == "rule"
        alone = ours if ours.sum() == 1 else ~ours
        values.append(
            scores[ours].sum()
            if results["seating"] == "sides"
            else scores[alone].sum() * (1 if ours.sum() == 1 else -1)
        )
    assert len({str(saved["hands"]) for saved in games}) == 20
    assert len({(str(saved["hands"]), str(saved["players"])) for saved in games}) == len(games)
    match = results["matches"][0]
    assert match["points"]["mean"] == pytest.approx(np.mean(values))
    assert match["win_rate"]["mean"] == pytest.approx((np.sign(values).mean() + 1) / 2)
    seats = [
        score
        for g in games
        for score, who in zip(g["scores"], g["players"], strict=True)
        if who == "rule"
    ]
    roles = [role for role in results["roles"] if role["agent"] == "rule"]
    assert sum(role["seats"] * role["points"]["mean"] for role in roles) == pytest.approx(
        sum(seats)
    )
    steps = [
        (v.phase, m)
        for g in games
        for v, m in envs.replay(g)
        if g["players"][v.seat] == "rule" and len(v.legal_moves) > 1
    ]
    for choice in (choice for choice in results["choices"] if choice["agent"] == "rule"):
        made = [move != "pass" for phase, move in steps if phase == choice["choice"]]
        assert (choice["chances"], choice["rate"]["mean"]) == (
            len(made),
            pytest.approx(np.mean(made)),
        )


@pytest.mark.slow
def test_results_do_not_depend_on_the_workers(runs):
    loaded = agents.load(f"{ROOT / 'examples/my_agent.py'}")
    names = [loaded, f"{runs['doudizhu']},temperature=1", "tests.bad_agents:Dice"]
    one, two = (
        kkota.evaluate("doudizhu", names, rules=NO_BIDDING, deals=520, workers=n) for n in (1, 2)
    )
    assert one == two
    assert len(one["agents"][1]["sha256"]) == 64


def test_objects_take_part_and_act_batch_is_used():
    class Batched:
        largest = 0

        def act(self, view):
            raise AssertionError("act_batch should be used")

        def act_batch(self, views):
            self.largest = max(self.largest, len(views))
            return agents.load("greedy").act_batch(views)

    mine = Batched()
    match = kkota.evaluate("sasaki", {"mine": mine, "ours": agents.load("greedy")}, deals=30)[
        "matches"
    ][0]
    assert (match["a"], match["b"], match["points"]["mean"]) == ("mine", "ours", 0)
    assert match["points"]["high"] > 0  # thirty level deals do not show that they are one agent
    assert mine.largest > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cause", "flags"),
    [
        ("Crashes", "ZeroDivisionError", ["--workers", 2, "--deals", 501]),
        ("CrashesInABatch", "ZeroDivisionError", []),
        ("Exits", "SystemExit", []),
        ("SaysNothing", "illegal move None", []),
        ("DropsAMove", "0 moves", []),
        ("CrashesLaterOnArrays", "ZeroDivisionError", []),
        ("DiesInABatch", "ended with status 7", []),
    ],
)
def test_a_faulty_agent_stops_a_match_of_two_and_its_deal_is_saved(
    cli, tmp_path, name, cause, flags
):
    entrants = "greedy", f"faulty=tests.bad_agents:{name}"
    status, output = cli(
        "evaluate", "--game", "sasaki", "--agents", *entrants, "--deals", 20, "--out", "out", *flags
    )
    assert (status, "'faulty'" in output, cause in output) == (2, True, True)
    assert not (tmp_path / "out" / "results.json").exists()
    view = envs.view_from(tmp_path / "out" / "failure.json")
    assert len(view.legal_moves) > 1
    assert not name.startswith(("Crashes", "Dies")) or len(view.history) >= 12
    assert cli("replay", "out/failure.json")[0] == 0


def test_a_player_subclass_is_checked_too():
    class Passes(agents.Player):
        def choose(self, decisions):
            return np.zeros(len(decisions), int)

    with pytest.raises(envs.BadInput, match="'Passes' chose the illegal action 0"):
        kkota.evaluate("sasaki", [Passes(), "greedy"], deals=5)


@pytest.mark.slow
def test_an_interrupted_tournament_goes_on(tmp_path, monkeypatch):
    arguments = {"game": "sasaki", "agents": ["greedy", "random"], "deals": 1600, "workers": 1}
    whole, played, real = kkota.evaluate(**arguments), [], Tournament.play

    def play(self, task, sample):
        played.append(task.span.first)
        if played == [0, 500, 1000]:
            raise KeyboardInterrupt
        return real(self, task, sample)

    monkeypatch.setattr(Tournament, "play", play)
    with pytest.raises(KeyboardInterrupt, match="--out"):
        kkota.evaluate(**arguments, out=tmp_path)
    with pytest.raises(envs.BadInput, match="other seed"):
        kkota.evaluate(**arguments, out=tmp_path, seed=1)
    next((tmp_path / "scores").iterdir()).write_bytes(b"damaged")
    assert kkota.evaluate(**arguments, out=tmp_path) == whole
    assert len(played) == 3 + 3
    with pytest.raises(envs.BadInput, match="already holds results"):
        kkota.evaluate(**arguments, out=tmp_path)


def test_agents_with_one_label_form_a_group():
    results = kkota.evaluate("sasaki", ["x=greedy", "x=random", "rule"], deals=40)
    (group,) = results["groups"]
    against = [match["points"]["mean"] for match in results["matches"] if match["b"] == "rule"]
    assert group["agents"] == ["x #1", "x #2"]
    assert group["against"][0]["mean"] == pytest.approx(np.mean(against))
    assert group["against"][0]["spread"] == pytest.approx(np.std(against, ddof=1))


def test_two_groups_have_one_interval_between_them():
    entrants = ["a=greedy", "a=random", "b=rule", "b=pretrained-1"]
    a, b = (group["against"][0] for group in kkota.evaluate("sasaki", entrants, deals=40)["groups"])
    assert (a["low"], a["mean"], a["high"]) == pytest.approx((-b["high"], -b["mean"], -b["low"]))
    each = [12.706 * group["spread"] / 2**0.5 for group in (a, b)]
    assert np.hypot(*each) < a["high"] - a["mean"] < np.hypot(*each) + 1


def test_a_lopsided_or_tiny_match_claims_no_certainty():
    options = {"agents": ["rule", "random"], "rules": NO_BIDDING}
    assert kkota.evaluate("doudizhu", deals=12, **options)["matches"][0]["win_rate"]["low"] < 0.8
    tiny = kkota.evaluate("doudizhu", deals=4, **options)
    assert tiny["matches"][0]["points"]["low"] is None and "no honest" in tiny["warnings"][0]


def test_a_cycle_is_warned_of_and_an_undecided_match_says_how_many_deals():
    conditions = checked_conditions("sasaki", {}, 0)
    entrants = enter(
        [f"{label}=random" for label in ("rock", "paper", "scissors")], conditions, 2, None
    )
    pairs, noise = [(0, 1), (0, 2), (1, 2)], np.tile([[1], [-1]], (50, 2))
    idle = {name: np.zeros((100, 2, 4), int) for name in ("scores", "controllers", "roles")}
    idle |= {name: np.zeros((100, 2, 4, 6), int) for name in ("asked", "acted")}
    idle |= {name: as_bytes([]) for name in ("widest", "games")}

    def results_for(*means):
        summary = Summary(conditions.game, entrants, pairs, Schedule(100))
        chunks = (MatchChunk(results=noise + mean, **idle) for mean in means)
        summary.add(zip(pairs, chunks, strict=True), "sides")
        return summary.standings()

    assert "rock beats scissors beats paper beats rock" in results_for(-1, 1, -1)["warnings"][0]
    undecided = results_for(-1, 0.1, -1)
    assert (undecided["warnings"], undecided["matches"][1].deals_to_decide) == ([], 790)


def test_names_stay_text(cli, tmp_path):
    labels = ["<script>alert(1)</script>", "@SUM(A1) [bold]$\\frac$\x1b[2J", '-"네"']
    entrants = [f"{labels[0]}=rule", f"{labels[1]}=greedy"]
    status, output = cli("evaluate", "--game", "sasaki", "--deals", 10, "--agents", *entrants)
    assert (status, "[bold]" in output, "\x1b[2J" in output) == (0, True, False)
    kkota.evaluate("sasaki", dict.fromkeys(labels, "random"), deals=10, out=tmp_path / "out")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attributes: tags.append((tag, dict(attributes))),
        texts.append,
    )
    parser.feed((tmp_path / "out" / "report.html").read_text(encoding="utf-8"))
    assert set(labels) <= set(texts)
    assert not {"script", "link"} & {tag for tag, _ in tags}
    assert all(attributes["src"].startswith("data:") for tag, attributes in tags if tag == "img")
    with open(tmp_path / "out" / "ratings.csv", encoding="utf-8", newline="") as file:
        assert {row["agent"] for row in csv.DictReader(file)} == {
            labels[0],
            "'" + labels[1],
            "'" + labels[2],
        }


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--game sasaki --agents rule nobody", "greedy"),
        ("--game sasaki --agents rule rlcard", "plays doudizhu"),
        ("--game sasaki --agents rule", "from 2"),
        ("--game chess --agents rule rule", "sasaki"),
        ("--game sasaki --agents rule rule --deals 0", "deals"),
        ("--game sasaki --agents rule rule --deals 1000000000000", "deals"),
        ("--game sasaki --agents rule rule --seed -1", "seed"),
        ("--game sasaki --agents rule rule --workers 0", "workers"),
        ("--game sasaki --agents rule rule --move-seconds nan", "move_seconds"),
        ("--game sasaki --agents rule rule --seating round", "solo"),
        ("--game doudizhu --agents rule rule --seating sides", "auction"),
        ("--game doudizhu --agents rule rule --rule bidding=maybe", "True or False"),
    ],
)
def test_bad_input_is_refused_before_any_play(cli, flags, cause):
    status, output = cli("evaluate", *flags.split())
    assert (status, len(output.splitlines()), cause in output, os.listdir()) == (2, 1, True, [])
