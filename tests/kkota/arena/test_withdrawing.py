"""The broken are withdrawn and named, and the others go on."""

import time
from pathlib import Path

import psutil
import pytest

import envs
import kkota
from kkota.arena import playing
from tests.bad_agents import BROKEN, Cheats, Crashes, write_bots
from tests.helpers import Picks, contents

MATCH = {"game": "sasaki", "deals": 6}


class Slow(Picks):
    def act(self, view):
        time.sleep(60)


class SlowInBatches:
    """A move takes a moment, and a batch of several would take a minute."""

    def act(self, view):
        return view.legal_moves[-1]

    def act_batch(self, views):
        time.sleep(60 * (len(views) > 1))
        return list(map(self.act, views))


class Believer(Picks):
    def __init__(self):
        super().__init__(-1)

    def belief(self, view):
        return dict.fromkeys(range(4), 0.4)


@pytest.mark.slow
def test_one_command_ranks_the_sound_and_names_the_broken(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(playing, "MOST_AWAKE", 2)  # so that some are stopped and started again
    sound, broken = write_bots(Path("subs"), 2)
    flags = "--game", "sasaki", "--deals", 20, "--move-seconds", 3, "--out", "out"
    before = set(psutil.Process().children(recursive=True))
    status, output = cli("evaluate", *flags, "--agents", *sorted(sound + broken), "rule")
    assert (status, set(psutil.Process().children(recursive=True)) - before) == (3, set())
    results, alone = kkota.read_results("out"), kkota.evaluate("sasaki", [*sound, "rule"], deals=20)
    assert results | {"failed": []} == alone
    assert [agent["name"] for agent in alone["agents"]] == ["sound-00", "sound-01", "rule"]
    assert {failure["name"] for failure in results["failed"]} == BROKEN.keys()
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    for failure in results["failed"]:
        assert BROKEN[failure["name"]][1] in failure["reason"] and failure["reason"] in output
        assert (failure["deal"] is None) == ("could not be loaded" in failure["reason"])
        assert failure["deal"] is None or len(envs.view_from(failure["deal"]).legal_moves) > 1
        assert f">{failure['name']}<" in page
    for text in (output, page):
        assert 0 < text.index("Ranking (") < text.index("Matches:") and "thinking" not in text
    assert "thinking" in (tmp_path / "out/logs/sound-00.log").read_text()
    assert cli("replay", "out/failures.jsonl", "--index", 1, "--all")[0] == 0


@pytest.mark.parametrize("options", [{}, {"until_decided": True, "deals": 60}])
def test_objects_are_withdrawn_too(options):
    options = MATCH | options
    results = kkota.evaluate(agents=["greedy", Crashes(), "rule", Cheats(), "random"], **options)
    assert [failure["name"] for failure in results["failed"]] == ["Crashes", "Cheats"]
    assert results | {"failed": []} == kkota.evaluate(
        agents=["greedy", "rule", "random"], **options
    )


def test_strict_stops_at_the_first_failure(cli, tmp_path):
    flags = "--game", "sasaki", "--deals", 2, "--agents", "rule", "greedy", "exec:no-such-bot"
    status, output = cli("evaluate", *flags, "--strict", "--out", "out")
    assert (status, "was not found" in output, list(tmp_path.iterdir())) == (2, True, [])
    with pytest.raises(envs.BadInput, match="'Crashes' raised ZeroDivisionError"):
        kkota.evaluate(agents=["greedy", "rule", Crashes()], strict=True, **MATCH)


def test_too_few_agents_stop_the_job_and_all_that_failed_are_named():
    with pytest.raises(envs.BadInput, match=r"'Crashes' raised.*'Cheats' chose.*cannot go on"):
        kkota.evaluate(agents=["greedy", Crashes(), Cheats()], **MATCH)


def test_a_suite_says_that_its_agent_failed():
    with pytest.raises(envs.BadInput, match=r"'Crashes' raised.*has no score on this suite"):
        kkota.benchmark(Crashes(), "sasaki-v1", deals=2)


def test_the_lab_withdraws_agents_and_partners_but_needs_its_opponent():
    results = kkota.partnership(agents=[Crashes(), "rule"], partners=["greedy", Cheats()], **MATCH)
    assert [failure["name"] for failure in results["failed"]] == ["Crashes", "Cheats"]
    assert results | {"failed": []} == kkota.partnership(
        agents=["rule"], partners=["greedy"], **MATCH
    )
    with pytest.raises(envs.BadInput, match="'Crashes' raised"):
        kkota.partnership(agents=["rule", "greedy"], opponent=Crashes(), **MATCH)


@pytest.mark.slow
def test_the_lab_measures_a_class_in_its_process_as_it_does_the_object():
    named, given = (
        kkota.partnership(agents={"mine": agent}, signals=True, **MATCH)
        for agent in (f"{__name__}:Believer", Believer())
    )
    assert named["beliefs"] and named | {"agents": []} == given | {"agents": []}


def test_a_mended_agent_joins_when_the_command_is_repeated(tmp_path, played):
    entrants = {"a": "greedy", "b": "rule", "c": Crashes(), "d": Cheats()}
    kkota.evaluate(agents=entrants, out=tmp_path, **MATCH)
    played.clear()
    results = kkota.evaluate(agents={"c": Picks(0)}, extend=tmp_path)
    assert [task.entrants for task in played] == [(0, 2), (1, 2)]
    assert [failure["name"] for failure in results["failed"]] == ["d"]
    mended = entrants | {"c": Picks(0), "d": Picks(-1)}
    assert kkota.evaluate(agents=mended, out=tmp_path, **MATCH)["failed"] == []
    assert not contents(tmp_path).keys() & {"failed.csv", "failures.jsonl"}


@pytest.mark.slow
def test_results_stay_when_their_agent_fails_in_later_deals(tmp_path):
    class Tires(Picks):
        def act_batch(self, views):
            return [self.act(view) for view in views] if len(views) < 200 else 1 / 0

    entrants = {"a": "greedy", "b": "rule", "c": Tires(0)}
    first = kkota.evaluate(agents=entrants, out=tmp_path, **MATCH)
    with pytest.raises(envs.BadInput, match=r"'c' now raised ZeroDivision.*add --out"):
        kkota.evaluate(agents=entrants, extend=tmp_path, deals=1000)
    assert kkota.evaluate(agents=entrants, extend=tmp_path, deals=1000, out=tmp_path / "new")[
        "failed"
    ]
    assert kkota.read_results(tmp_path) == first


def test_an_objects_move_is_ended_at_the_limit():
    with pytest.raises(envs.BadInput, match=r"'Slow' took more than 0\.05 seconds"):
        kkota.evaluate(agents=[Slow(0), "greedy"], move_seconds=0.05, **MATCH)


@pytest.mark.slow
def test_the_default_limit_is_on_a_move_and_not_on_a_batch(monkeypatch):
    monkeypatch.setattr("agents.outside.child.MOVE_SECONDS", 2)
    slow, plain = (
        kkota.evaluate(agents=[agent, "greedy"], **MATCH)["matches"][0]["points"]
        for agent in (f"{__name__}:SlowInBatches", Picks(-1))
    )
    assert slow == plain
