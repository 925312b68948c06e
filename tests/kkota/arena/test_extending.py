"""Tournaments that gain agents, stop early, or play a user's deals."""

import json
import shlex
import shutil
from html import unescape

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.naming.kinds import SHIPPED
from kkota.arena.entering import enter
from kkota.arena.entrants import checked_conditions
from kkota.arena.schedule import Schedule
from kkota.arena.summary import MatchTally
from tests.helpers import ROOT, contents, steered_deals

FIRST = ["greedy", "random"]
MINE = f"mine={ROOT / 'examples' / 'my_agent.py'}:Shedder"


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"until_decided": True}, {"save_deals": True}])
def test_extending_plays_what_is_missing_and_gives_the_whole(tmp_path, played, options):
    options = {"deals": 120, "seed": 4, "rules": {"spring": True}, "workers": 1, **options}
    whole = kkota.evaluate("doudizhu", [*FIRST, "rule"], out=tmp_path / "whole", **options)
    kkota.evaluate("doudizhu", FIRST, out=tmp_path / "part", **options)
    played.clear()
    assert kkota.evaluate(agents=["rule"], extend=tmp_path / "part", workers=1) == whole
    assert {task.entrants for task in played} == {(0, 2), (1, 2)}
    assert contents(tmp_path / "part").keys() == contents(tmp_path / "whole").keys()
    for name in ("matches.csv", *["games.jsonl"] * ("save_deals" in options)):
        assert contents(tmp_path / "part")[name] == contents(tmp_path / "whole")[name]


def test_extending_to_more_deals_in_another_folder_leaves_the_first(tmp_path, played):
    kkota.evaluate("sasaki", FIRST, deals=500, out=tmp_path / "a")
    before = contents(tmp_path / "a")
    more = kkota.evaluate(extend=tmp_path / "a", deals=520, out=tmp_path / "b")
    assert [task.span[:2] for task in played] == [(0, 500), (500, 20)]
    assert (more, before) == (kkota.evaluate("sasaki", FIRST, deals=520), contents(tmp_path / "a"))


@pytest.mark.slow
def test_a_changed_agent_and_an_older_folder_are_played_again(cli, tmp_path, runs, played):
    shutil.copy(runs["sasaki"] / "agent.safetensors", "net.safetensors")
    kkota.evaluate("sasaki", ["net.safetensors", *FIRST], deals=10, out="t")
    shutil.copy(ROOT / "agents/pretrained/release-2/sasaki.safetensors", "net.safetensors")
    played.clear()
    before, (status, output) = contents(tmp_path), cli("evaluate", "--extend", "t")
    assert (status, "has changed. To keep them" in output, contents(tmp_path)) == (2, True, before)
    assert "net.safetensors has changed" in cli("evaluate", "--extend", "t", "--out", "new")[1]
    assert [task.entrants for task in played] == [(0, 1), (0, 2)]
    (tmp_path / "old").mkdir()
    shutil.copy(ROOT / "tests/frozen/format-1/evaluate.json", "old/results.json")
    status, output = cli("evaluate", "--extend", "old", "--agents", "easy")
    assert (status, "keeps no scores by deal" in output) == (0, True)


@pytest.mark.parametrize(
    "name",
    [
        "exec:touch ran",
        "llm:m,url=http://127.0.0.1:1",
        "evil.py:Bot",
        "evil.py",
        "evil:Bot",
        "sb3:evil.py",
        "pretrained,trunk=evil.py:Bot",
        "search:pretrained,model=evil:Bot",
    ],
)
def test_results_never_run_code(cli, tmp_path, name):
    (tmp_path / "evil.py").write_text("open('ran', 'w')")
    results = kkota.evaluate("sasaki", FIRST, deals=2, out="t")
    results["agents"][0]["agent"] = name
    (tmp_path / "t" / "results.json").write_text(json.dumps(results))
    status, output = cli("evaluate", "--extend", "t", "--agents", "rule")
    assert (status, "name them again" in output, (tmp_path / "ran").exists()) == (2, True, False)


@pytest.mark.slow
def test_a_class_that_is_named_again_keeps_its_matches(cli, played):
    kkota.evaluate("sasaki", [MINE, "greedy"], deals=10, out="t")
    assert cli("evaluate", "--extend", "t", "--agents", "rule", MINE)[0] == 0
    assert [task.entrants for task in played] == [(0, 1), (0, 2), (1, 2)]


@pytest.mark.parametrize("flags", ["--seed 1", "--game doudizhu", "--deals 5", "--seating solo"])
def test_an_extension_keeps_its_terms(cli, tmp_path, flags):
    kkota.evaluate("sasaki", FIRST, deals=10, out="t")
    before = contents(tmp_path)
    status, output = cli("evaluate", "--extend", "t", "--agents", "rule", *flags.split())
    assert (status, "keeps its" in output, contents(tmp_path)) == (2, True, before)


def test_only_a_decided_match_stops_early():
    results = kkota.evaluate(
        "sasaki", ["a=random", "b=random", "rule"], deals=600, until_decided=True
    )
    assert [(m["deals"], m["decided"]) for m in results["matches"]] == [
        (600, False),
        *[(50, True)] * 2,
    ]


@pytest.mark.slow
def test_looking_early_finds_few_false_winners():
    schedule, random, false = Schedule(2000, True), np.random.default_rng(0), 0
    for _ in range(600):
        tally, results = MatchTally(schedule), random.choice([-6, -2, -1, 1, 2, 6], (2000, 2))
        for look in schedule.looks:
            tally.add(results[tally.deals : look])
            if tally.points.decided:
                false += 1
                break
    assert 0 < false <= 0.05 * 600


def test_saved_deals_give_the_same_match_again(game, tmp_path):
    options = {"game": game, "agents": ["rule", "greedy"]}
    rules = {envs.get_game(game).options[-1].name: envs.get_game(game).options[-1].values[1]}
    first = kkota.evaluate(**options, rules=rules, deals=30, out=tmp_path, save_deals=True)
    again = kkota.evaluate(**options, deal_file=tmp_path / "games.jsonl", seed=9)
    assert (again["deals"], again["rules"], again["matches"]) == (30, rules, first["matches"])


def test_a_bad_file_of_deals_names_its_line(cli, tmp_path):
    sasaki, doudizhu = (next(steered_deals(name, 1)) for name in ("sasaki", "doudizhu"))
    faults = {"of doudizhu": doudizhu, "every hand": sasaki | {"hands": [None] * 4}}
    for cause, second in faults.items():
        (tmp_path / "d.jsonl").write_text(f"{json.dumps(sasaki)}\n{json.dumps(second)}\n")
        status, output = cli(
            "evaluate", "--game", "sasaki", "--agents", *FIRST, "--deal-file", "d.jsonl"
        )
        assert (status, "line 2" in output, cause in output) == (2, True, True), output


def test_a_report_names_the_winner_and_its_command_repeats_it(cli, tmp_path):
    entrants = ["it's $1 & 2_3=rule", "random"]
    first = kkota.evaluate("doudizhu", entrants, deals=40, seed=3, rules={"spring": True}, out="a")
    page = unescape((tmp_path / "a" / "report.html").read_text(encoding="utf-8"))
    assert "it's $1 & 2_3 is best, with 95% confidence" in page and "Kitty" in page
    command = page.rpartition("<pre><code>")[2].partition("</code>")[0]
    assert cli(*shlex.split(command)[1:], "--out", "b")[0] == 0
    assert kkota.read_results("b") == first
    assert r"it's \$1 \& 2\_3 & random &" in (tmp_path / "a" / "matches.tex").read_text()
    assert r"| it's \$1 \& 2\_3 | random |" in (tmp_path / "a" / "matches.md").read_text(
        encoding="utf-8"
    )


def test_roles_are_compared_against_one_opponent():
    entrants = ["pretrained-1", "random", "rule"]
    rows = kkota.evaluate("doudizhu", entrants, rules={"bidding": False}, deals=100)[
        "roles_against"
    ]
    peasants = {
        r["agent"]: r["points"]["mean"]
        for r in rows
        if (r["role"], r["against"]) == ("peasant after the landlord", "rule")
    }
    assert peasants["pretrained-1"] > peasants["random"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pretrained", "hard", "search:pretrained,samples=1,depth=0"])
def test_pretrained_stays_the_agent_that_it_was(tmp_path, monkeypatch, played, name):
    with monkeypatch.context() as earlier:
        earlier.setitem(SHIPPED, "pretrained", SHIPPED["pretrained-1"])
        first = kkota.evaluate("sasaki", [name, "greedy"], deals=2, out=tmp_path)
    played.clear()
    more = kkota.evaluate(agents=["random"], extend=tmp_path)
    assert (more["agents"][0], more["matches"][0]) == (first["agents"][0], first["matches"][0])
    assert {task.entrants for task in played} == {(0, 2), (1, 2)}


def test_a_search_object_with_other_settings_is_another_agent():
    conditions = checked_conditions("sasaki", {}, 0)
    searches = [agents.load("search:pretrained-1", "sasaki", depth=depth) for depth in (8, 8, 2)]
    first, same, other = (entrant.identity for entrant in enter(searches, conditions, 2))
    assert first == same != other
