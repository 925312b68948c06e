import hashlib

import numpy as np
import pytest

import agents
import kkota
from agents.naming.kinds import zoo_files
from envs import get_game
from kkota.arena.entrants import checked_conditions
from kkota.arena.schedule import Schedule
from kkota.suites.frozen import SUITES, standings_of

# By suite: a hash of all its deals, and of the frozen scripts' moves in the first 500.
PINS = {
    "sasaki-v1": ("c15070db266fb015", "20a26cf4fb7e4bbf"),
    "doudizhu-v1": ("aea7a917078b0b13", "94659890a496a029"),
    "doudizhu-auction-v1": ("d90432f7af7f2069", "6028002322ea6c96"),
}


@pytest.mark.parametrize("name", SUITES)
def test_a_suite_never_changes(name):
    suite, deals, moves = SUITES[name], hashlib.sha256(), hashlib.sha256()
    conditions = checked_conditions(suite.game, suite.rules, suite.seed)
    spans = Schedule(suite.deals).spans()
    for span in spans:
        batch = conditions.deal(span)
        deals.update(repr([batch.record(deal) for deal in range(span.deals)]).encode())
    for script in ("greedy", "rule-1"):
        batch, agent = conditions.deal(spans[0]), agents.load(script)
        while decisions := batch.pending():
            batch.step(chosen := agent.choose(decisions))
            moves.update(repr(chosen.tolist()).encode())
        moves.update(repr(batch.scores.tolist()).encode())
    assert (suite.deals, suite.opponents) == (10_000, ("greedy", "rule-1", "pretrained-1"))
    assert (deals.hexdigest()[:16], moves.hexdigest()[:16]) == PINS[name]


@pytest.mark.parametrize("name", SUITES)
def test_the_standings_hold_each_shipped_agent_as_it_is(name):
    game, rows = SUITES[name].game, {row.agent: row for row in standings_of(name)}
    shipped = [
        "random",
        "greedy",
        "rule",
        "easy",
        "pretrained-1",
        "pretrained-2",
        "pretrained-3",
        "pretrained-4",
        "search:pretrained-2",
        "search:pretrained-4",
    ]
    for agent in (*shipped, *zoo_files(get_game(game))):
        assert rows[agent].sha256 == agents.load(agent, game).digest
    assert agents.load("pretrained", game).digest in {row.sha256 for row in rows.values()}


@pytest.mark.slow
def test_the_score_is_the_same_with_two_workers(cli, tmp_path):
    (tmp_path / "rule-1").write_text("no file stands in for an opponent")
    flags = "--suite", "Doudizhu-V1", "--deals", 40, "--workers", 2, "--out", "out"
    status, output = cli("benchmark", "easy", *flags)
    results = kkota.benchmark("easy", "doudizhu-v1", deals=40, workers=1)
    assert (status, kkota.read_results("out"), results["suite"]) == (0, results, "doudizhu-v1")
    against = [match["points"]["mean"] for match in results["matches"]]
    assert results["score"]["mean"] == pytest.approx(np.mean(against))
    assert "on the first 40 of its 10,000 deals" in output and "clearly behind" in output
    assert "easy --suite doudizhu-v1 --deals 40" in (tmp_path / "out/report.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("rule --suite sasaki", "unknown suite"),
        ("rule --suite sasaki-v1 --deals 10001", "10,000"),
        ("rlcard --suite sasaki-v1", "plays doudizhu"),
    ],
)
def test_bad_input_is_refused(cli, tmp_path, flags, cause):
    status, output = cli("benchmark", *flags.split())
    assert (status, cause in output, list(tmp_path.iterdir())) == (2, True, []), output
