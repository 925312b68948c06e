"""Series of deals, in tournaments and in the lab."""

import json
import shlex
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import agents
import envs
import kkota
from kkota.arena.schedule import Schedule
from kkota.arena.summary import MatchTally
from kkota.reports.report import ResultsReport
from tests.helpers import ROOT, Picks, contents
from tests.series_agents import Batched, Counts, Strict, StrictPlayer, Tires

PYTHON = f"exec:{shlex.quote(sys.executable)} -BS"
OPEN = {"game": "doudizhu", "rules": {"bidding": False}}
SHORT = {"game": "sasaki", "deals": 8, "series": 4}


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Without pages, which would take most of the time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ResultsReport, "files", lambda self: dict(self.attachments))


def match_of(agent, other="greedy", **options):
    (match,) = kkota.evaluate(agents={"a": agent, "b": other}, strict=True, **options)["matches"]
    return match


def means(intervals):
    return [interval["mean"] for interval in intervals]


@pytest.mark.parametrize(
    "agent",
    [
        Strict(),
        StrictPlayer(),
        Counts(),
        f"{PYTHON} {ROOT}/tests/agents/outside/series_bot.py,copies=2",
        pytest.param(f"{ROOT}/tests/series_agents.py:Strict", marks=pytest.mark.slow),
        pytest.param(f"{ROOT}/tests/series_agents.py:Batched", marks=pytest.mark.slow),
    ],
    ids=["object", "player", "one hook", "program", "class", "batched class"],
)
def test_every_kind_of_agent_keeps_one_seat_for_one_series(agent):
    assert match_of(agent, **SHORT) == match_of(Batched(), **SHORT)
    assert not getattr(agent, "ended", None) and not getattr(agent, "deals", 0)


class Learns(Batched):
    def choose(self, decisions):
        late = self.deals[decisions.deals, decisions.seats] >= 2
        return np.where(late, agents.load("rule").choose(decisions), super().choose(decisions))


def test_memory_bends_the_curve_and_nothing_else_does():
    options = OPEN | {"deals": 400, "series": 4}
    flat, bent = match_of("rule", **options), match_of(Learns(), **options)
    assert flat["late_gain"]["low"] < 0 < flat["late_gain"]["high"]
    assert all(one["low"] < flat["points"]["mean"] < one["high"] for one in flat["by_deal"])
    assert bent["late_gain"]["low"] > 0
    assert np.mean(means(bent["by_deal"])) == pytest.approx(bent["points"]["mean"])


def test_without_memory_a_series_plays_the_same_games(game, here):
    single = kkota.evaluate(
        game, ["rule", "greedy"], deals=6, seating="solo", save_deals=True, out="a"
    )
    series = kkota.evaluate(game, ["rule", "greedy"], deals=6, series=3, save_deals=True, out="b")
    assert Path("a/games.jsonl").read_text() == Path("b/games.jsonl").read_text()
    assert series.keys() - single.keys() == {"series"} and series["seating"] == "solo"
    assert series["matches"][0].keys() - single["matches"][0].keys() == {"by_deal", "late_gain"}
    assert "fewer than 10 series" in series["warnings"][0]
    for key, name in (("roles", "points"), ("choices", "rate")):
        assert means(r[name] for r in series[key]) == pytest.approx(
            means(r[name] for r in single[key])
        )


def test_the_series_is_the_unit_of_an_interval():
    alike = np.random.default_rng(0).uniform(-1, 1, (12, 1)).repeat(50, 0)
    by_series, by_deal = MatchTally(Schedule(600, series=50)), MatchTally(Schedule(12))
    by_series.add(alike)
    by_deal.add(alike[::50])
    assert vars(by_series.points) == pytest.approx(vars(by_deal.points))


def test_a_series_may_cross_a_chunk_of_cards():
    single, series = (match_of("rule", **OPEN, deals=510, series=n) for n in (None, 3))
    assert series["points"]["mean"] == pytest.approx(single["points"]["mean"])


def test_a_match_stops_only_after_ten_whole_series():
    match = match_of("rule", "random", **OPEN, deals=2100, series=7, until_decided=True)
    assert match["decided"] and match["deals"] == 105 and len(match["by_deal"]) == 7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"deals": 10}, "give --deals 8 or 12"),
        ({"series": 0}, "series must be"),
        ({"seating": "sides"}, "its seating is solo"),
        ({"agents": [Picks(threading.Lock()), "greedy"]}, "cannot be copied for each seat"),
    ],
)
def test_what_a_series_refuses(options, cause):
    with pytest.raises(envs.BadInput, match=cause):
        kkota.evaluate(**SHORT | {"agents": ["rule", "greedy"]} | options)


def test_a_hook_that_fails_withdraws_its_agent():
    results = kkota.evaluate(agents=[Tires(), "rule", "greedy"], **SHORT)
    (failure,) = results["failed"]
    assert "enough" in failure["reason"] and "scores" in failure["deal"]
    assert results["matches"] == kkota.evaluate(agents=["rule", "greedy"], **SHORT)["matches"]


@pytest.mark.slow
def test_a_lost_process_never_plays_on_without_its_memory(here, monkeypatch):
    monkeypatch.setattr("agents.outside.child.MOVE_SECONDS", 0.5)
    with pytest.raises(envs.BadInput, match="that was a batch"):
        match_of(f"{ROOT}/tests/series_agents.py:SlowBatches", **SHORT)


def test_a_program_for_single_deals_plays_on_without_events(capsys, here):
    Path("old.py").write_text(
        "import json, sys\nfor line in sys.stdin:\n"
        "    print(json.dumps({'move': json.loads(line)['legal_moves'][0]}), flush=True)"
    )
    options = OPEN | {"deals": 2, "series": 2}
    assert match_of(f"{PYTHON} old.py", **options) == match_of(Picks(0), **options)
    assert capsys.readouterr().err.count('did not answer "start_series"') == 1


def test_a_text_agent_pays_for_no_answer_twice(here):
    prompts, chance = [], np.random.default_rng(0)

    def ask(prompt):
        prompts.append(prompt)
        legal = prompt.rpartition("egal moves: ")[2].splitlines()[0].rstrip(".").split(", ")
        return str(chance.choice(legal))

    options = {"game": "doudizhu", "series": 2, "deals": 2, "out": "t"}
    first = match_of(agents.TextAgent(ask), **options)
    for file in (Path("t/results.json"), *Path("t/scores").iterdir()):
        file.unlink()
    Path("t/plan.json").write_text('{"format": 1}')
    prompts.clear()
    assert match_of(agents.TextAgent(ask), **options) == first and not prompts


def test_a_series_extends_and_keeps_its_length(here, monkeypatch, played):
    monkeypatch.setattr("kkota.arena.schedule.SERIES_GAMES", 18)
    kkota.evaluate(agents=[Strict(), "easy"], out="t", **OPEN, deals=8, series=4)
    before = contents(Path("t"))
    with pytest.raises(envs.BadInput, match="keeps its series"):
        kkota.evaluate(extend="t", series=2)
    with pytest.raises(envs.BadInput, match="another --series"):
        kkota.evaluate(agents=[Strict(), "easy"], out="t", **OPEN, deals=16)
    assert contents(Path("t")) == before
    played.clear()
    more = kkota.evaluate(agents=[Strict()], extend="t", deals=12)
    assert [task.span for task in played] == [(8, 4, 4)]
    assert more == kkota.evaluate(agents=[Strict(), "easy"], **OPEN, deals=12, series=4)


class Later(Counts):
    def __init__(self, move):
        self.move = move

    def act(self, view):
        return view.legal_moves[self.move if self.deals else 0]


def test_a_change_that_only_memory_shows_is_noticed(here):
    kkota.evaluate(agents=[Later(0), "greedy"], out="t", **SHORT)
    with pytest.raises(envs.BadInput, match="'Later' has changed"):
        kkota.evaluate(agents=[Later(-1), "rule"], extend="t")


@pytest.mark.slow
def test_workers_change_nothing():
    options = {"agents": [Strict(), "random", "greedy"], **SHORT}
    assert kkota.evaluate(**options, workers=2) == kkota.evaluate(**options, workers=1)


def test_a_sasaki_guest_scores_its_own_seat(here):
    kkota.evaluate(agents=[Batched(), "rule"], save_deals=True, out="t", **SHORT)
    games = list(map(json.loads, Path("t/games.jsonl").read_text().splitlines()))
    alone = [game for game in games if game["players"].count("Batched") == 1]
    own = [game["scores"][game["players"].index("Batched")] for game in alone]
    study = kkota.partnership(agents=[Strict()], partners=["rule", "greedy"], **SHORT)
    (row,) = study["ad_hoc"]
    assert (
        means(row["by_partner"][0]["by_deal"]) == np.reshape(own, (2, 4, 4)).mean((0, 2)).tolist()
    )
    assert (
        means(row["by_deal"])
        == np.mean([means(p["by_deal"]) for p in row["by_partner"]], 0).tolist()
    )
    for options, cause in (
        ({"opponent": "greedy"}, "no --opponent"),
        ({"signals": True}, "leave out"),
    ):
        with pytest.raises(envs.BadInput, match=cause):
            kkota.partnership(agents=["rule"], **SHORT | options)


def test_peasants_score_as_they_do_in_single_deals():
    single, series = (
        kkota.partnership("doudizhu", ["rule", "greedy"], deals=12, series=n) for n in (None, 3)
    )
    assert means(np.ravel(series["cross_play"])) == pytest.approx(
        means(np.ravel(single["cross_play"]))
    )


@pytest.mark.slow
@pytest.mark.parametrize("command", ["evaluate", "partnership"])
def test_the_report_plots_the_curve(cli, tmp_path, command):
    flags = "--game sasaki --agents rule greedy --series 2 --deals 20 --out t"
    status, output = cli(command, *flags.split())
    assert status == 0 and "Over a series" in output and "20 deals in series of 2" in output
    page = (tmp_path / "t" / "report.html").read_text("utf-8")
    assert "against the deals played together" in page and "--series 2" in page
    assert (tmp_path / "t" / "by_deal.csv").is_file()
