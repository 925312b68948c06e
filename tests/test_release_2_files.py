"""Files that release 2 wrote open, and go on as they did there. Never change a sample or a pin."""

import gzip
import json
import os
import pickle
import tomllib
from pathlib import Path

import gymnasium
import pytest

import envs
import kkota
from agents.network.network import Network
from kkota.sweeps.plan import read_plan
from kkota.training.places import Places
from tests import release_2
from tests.helpers import Picks
from tests.release_2 import FROZEN, PICKLES, RUNS, pins


@pytest.fixture
def thaw(tmp_path, monkeypatch):
    """The samples name each other by relative paths."""
    monkeypatch.chdir(tmp_path)
    return lambda *names: release_2.thaw(tmp_path, *names)


def close_to(saved):
    """For plain data of any depth. It allows keys that a later release added."""
    if isinstance(saved, dict):
        return HasItems({key: close_to(value) for key, value in saved.items()})
    if isinstance(saved, list):
        return list(map(close_to, saved))
    return pytest.approx(saved) if isinstance(saved, float) else saved


class HasItems(dict):
    def __eq__(self, other):
        return all(key in other and other[key] == value for key, value in self.items())


def stamps(pattern):
    """Set each file's time to 0, so that writing the same bytes again would show."""
    files = sorted(Path().glob(pattern))
    assert files
    for file in files:
        os.utime(file, (0, 0))
    return files


def untouched(files):
    return all(file.exists() and file.stat().st_mtime == 0 for file in files)


def opponents_of(run):
    config = tomllib.loads(Path(run, "config.toml").read_text(encoding="utf-8"))
    return config["pool"]["opponents"]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_keeps_its_agent_and_learns_on_as_it_did(thaw, name, monkeypatch):
    if name == "analyst":  # release 2's foresight skipped its `values`, which halves ours
        values = Network.values
        monkeypatch.setattr(Network, "values", lambda self, states: 2 * values(self, states))
    thaw(f"runs/{name}")
    pinned = pins()["runs"][name]
    assert release_2.runs_opinion(name) == pytest.approx(pinned["opinion"], abs=2e-5)
    assert release_2.one_more_update(name) == pinned["counters"]
    # A lost moment or basis of the optimiser would show here.
    assert release_2.runs_opinion(name) == pytest.approx(pinned["resumed opinion"], abs=5e-5)
    assert pinned["resumed opinion"] != pytest.approx(pinned["opinion"], abs=2e-3)


def test_an_imitation_run_still_notices_other_deals(thaw, game):
    thaw(f"runs/imitation-{game}")
    file = Path(f"deals-{game}.jsonl")
    file.write_text("".join(file.read_text().splitlines(keepends=True)[1:]))
    with pytest.raises(envs.BadInput, match="have changed"):
        kkota.train(resume=f"runs/imitation-{game}")


def test_a_run_keeps_the_pretrained_that_it_named(thaw):
    thaw("runs/pool")
    assert opponents_of("runs/pool") == ["pretrained"]
    for _ in range(2):  # the second time, from the files that the first wrote
        release_2.one_more_update("pool")
        assert opponents_of("runs/pool") == ["pretrained-2"]


def test_a_sweep_resumes_with_the_runs_that_it_has(thaw):
    thaw("sweep")
    saved, runs = kkota.read_results("sweep"), stamps("sweep/runs/*/*/*.safetensors")
    resumed = kkota.sweep(resume="sweep", workers=1)
    assert untouched(runs)
    for key in ("seeds", "settings", "matches"):
        assert resumed[key] == close_to(saved[key])


def test_a_sweep_of_dou_dizhu_keeps_its_defaults(thaw):
    thaw("sweep")
    plan = json.loads((path := Path("sweep/sweep.json")).read_text())
    path.write_text(json.dumps(plan | {"shared": {"game": "doudizhu"}}))
    plan = read_plan(Path("sweep"))
    config = plan.settings(Places())[0].runs[0].config
    assert (config.network.gated, config.update.optimiser) == (False, "soap")
    assert "--set=format=3" in plan.command()


def test_a_sweep_keeps_the_pretrained_that_it_named(thaw):
    thaw("sweep")
    runs = stamps("sweep/runs/*/*/*.safetensors")
    resumed = kkota.sweep(resume="sweep", vary={"ppo.entropy": [0.03, 0.2]}, workers=1)
    assert untouched(runs)
    assert [setting["changes"]["ppo.entropy"] for setting in resumed["settings"]] == [
        0.03,
        0.1,
        0.2,
    ]
    assert opponents_of(Path("sweep", resumed["settings"][-1]["runs"][0])) == ["pretrained-2"]


@pytest.mark.parametrize("name", ["tournament", "own-deals-sasaki", "own-deals-doudizhu"])
def test_a_tournament_extends_without_playing_its_chunks_again(thaw, played, name):
    thaw(name, "runs/default")
    saved, chunks = kkota.read_results(name), stamps(f"{name}/scores/*")
    extended = kkota.evaluate(agents=["random"], extend=name, workers=1)
    assert extended["deal_file"] == saved["deal_file"]
    assert extended["agents"][:-1] == close_to(saved["agents"])
    old = [match for match in extended["matches"] if match["b"] != "random"]
    assert old == close_to(saved["matches"])
    assert untouched(chunks)
    new = len(saved["agents"])
    assert [task.entrants for task in played] == [(earlier, new) for earlier in range(new)]


@pytest.mark.slow
def test_a_tournament_of_classes_extends_unless_their_moves_have_changed(thaw, played):
    thaw("outside")
    saved, names = kkota.read_results("outside/classes"), ["Reads", "Draws"]
    named = [*(f"outside/bots.py:{name}" for name in names), "greedy"]
    extended = kkota.evaluate(agents=named, extend="outside/classes", out="more", workers=1)
    assert extended["agents"][0] == close_to(saved["agents"][0])
    assert extended["matches"][0] == close_to(saved["matches"][0])
    assert [task.entrants for task in played] == [(0, 2), (1, 2)]
    Path("outside/late.txt").write_text("0")
    with pytest.raises(envs.BadInput, match="Reads' has changed"):
        kkota.evaluate(agents=named, extend="outside/classes", workers=1)


def test_an_unfinished_job_keeps_its_chunks_and_its_answers(thaw, played, endpoint):
    thaw("outside")
    plan, asked = json.loads(Path("outside/unfinished/plan.json").read_text()), endpoint.requests
    names = [source for _, source in plan["agents"]]
    endpoint.take_every_url()
    resumed = kkota.evaluate("sasaki", names, deals=2, out="outside/unfinished")
    assert [task.entrants for task in played] == [(0, 2), (1, 2)]
    assert len(asked) == resumed["agents"][-1]["answers"]["asked"] - 20


def test_a_pickled_seat_keeps_its_class_though_the_files_are_gone():
    env = pickle.loads(gzip.decompress((FROZEN / "outside/seat.pickle.gz").read_bytes()))
    same = gymnasium.make("kkota/SasakiSeat-v0", opponents=Picks(-1))
    for thing in (pickle.loads(pickle.dumps(env)), env):
        for one in (thing, same):
            one.reset(seed=3)
        assert release_2.played_on("seat", thing) == release_2.played_on("seat", same)


def test_a_file_of_deals_gives_the_same_match(thaw, game):
    thaw(f"own-deals-{game}")
    saved = kkota.read_results(f"own-deals-{game}")
    file, rules = saved["deal_file"]["path"], saved["rules"]
    again = kkota.evaluate(game, ["rule-1", "greedy"], deal_file=file, rules=rules, workers=1)
    assert again["deal_file"] == saved["deal_file"]
    assert again["matches"][0]["points"] == close_to(saved["matches"][0]["points"])


def test_a_benchmark_loads_and_repeats(thaw):
    thaw("benchmark")
    saved = kkota.read_results("benchmark")
    again = kkota.benchmark("rule", saved["suite"], deals=saved["deals"], workers=1)
    assert saved.keys() <= again.keys()
    for key in ("seed", "seating", "agents", "score", "matches"):
        assert again[key] == close_to(saved[key])


def test_a_partnership_study_loads_and_repeats(thaw):
    thaw("partnership")
    saved = kkota.read_results("partnership")
    options = {"opponent": "greedy", "signals": True, "deals": saved["deals"], "workers": 1}
    again = kkota.partnership("sasaki", ["rule", "greedy"], **options)
    assert saved.keys() <= again.keys()
    again["signals"] = [row for row in again["signals"] if not row["choice"].startswith("opens_")]
    for key in ("cross_play", "cooperation", "pairs", "signals", "beliefs"):
        assert again[key] == close_to(saved[key])


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickle_plays_on_as_it_did(name):
    file = FROZEN / "pickles" / f"{name}.pickle.gz"
    saved = pickle.loads(gzip.decompress(file.read_bytes()))
    lines = file.with_name(f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    for thing in (pickle.loads(pickle.dumps(saved)), saved):
        views, outcome = release_2.played_on(name, thing)
        assert views == [envs.view_from(json.loads(line)) for line in lines]
        assert outcome == pins()["pickles"][name]
