"""Each page's Python and commands, in order and in this process, with small budgets."""

import json
import re
import shutil
import sys
from collections import defaultdict
from functools import partial
from glob import glob
from pathlib import Path

import numpy as np
import pytest

import agents
import envs
import kkota
from kkota.training import monitor
from kkota.training.folder import RunFolder
from tests.helpers import ROOT, TINY, curves
from tests.manual import PAGES, blocks_in, commands_in, file_named_in

pytestmark = pytest.mark.slow

# `test_docs.py` parses these.
CANNOT_RUN = re.compile(r"^kkota (play|serve) | --ray | llm:| sb3:|^kkota export .* --minutes ")
ONE_UPDATE = {"threads": 1, "update.deals": 8, "update.minibatches": 2, "update.optimiser": "adam"}
RESUMED_STEPS = 2000
TRAINING = ("train", "sweep", "exploit")
QUICK_SEARCH = "quick=search:pretrained,samples=2,depth=0,candidates=2"

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="the example program needs Node")


def small(name, deals, keywords):
    """The keywords of `kkota.NAME`, with a budget that a test can afford."""
    if name == "review":
        return keywords | {"samples": 10}
    if name not in TRAINING:
        if keywords.get("agents", [""])[:1] == ["search:pretrained"]:
            keywords = keywords | {"agents": [QUICK_SEARCH, *keywords["agents"][1:]]}
        most = 2 if name == "benchmark" else min(deals, keywords.get("deals") or deals)
        if keywords.get("extend"):  # it keeps its deals, or gets more
            most = 2 * deals if "deals" in keywords else None
        return keywords | {"workers": 1} | ({"deals": most} if most else {})
    keywords = {key: value for key, value in keywords.items() if key != "minutes"}
    if keywords.get("resume"):
        return keywords | {"steps": RESUMED_STEPS}
    settings = (
        ({} if keywords.get("start_from") else TINY) | ONE_UPDATE | keywords.get("settings", {})
    )
    fewer = {"seeds": 2, "deals": deals, "workers": 1} if name == "sweep" else {}
    fewer |= {"deals": deals} if name == "exploit" else {}
    return keywords | {"steps": 1, "settings": settings} | fewer


class Reader:
    """Follows a page, and keeps what came of it."""

    def __init__(self, cli, monkeypatch):
        self.cli, self.monkeypatch = cli, monkeypatch
        self.names = {"__name__": "__main__"}  # the Python blocks' variables
        self.results = defaultdict(list)  # by function of `kkota`, whether called by a command
        self.outputs = defaultdict(list)  # by command

    def follow(self, page, deals=2):
        for name in (*TRAINING, "evaluate", "benchmark", "ladder", "partnership", "review"):
            call = partial(self._call, name, getattr(kkota, name), deals)
            self.monkeypatch.setitem(vars(kkota), name, call)
        for language, code in blocks_in(page):
            if language == "python":
                self._run_python(*file_named_in(code))
            for words in commands_in(language, code):
                if words[0] == "kkota" and not CANNOT_RUN.search(" ".join(words)):
                    words = [one for word in words for one in sorted(glob(word)) or [word]]
                    status, output = self.cli(*words[1:])
                    assert status == 0, output
                    self.outputs[words[1]].append(output)
        return self.results

    def _call(self, name, function, deals, /, *arguments, **keywords):
        self.results[name].append(function(*arguments, **small(name, deals, keywords)))
        return self.results[name][-1]

    def _run_python(self, file, code):
        if file is None:
            expected = re.findall(r"^print\(.*\)  # (.*)", code, re.MULTILINE)
            printed = []
            self.names["print"] = lambda *values: printed.append(" ".join(map(str, values)))
            exec(code, self.names)
            assert printed[: len(expected)] == expected
        elif not (ROOT / file).exists():
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(code, encoding="utf-8")


@pytest.fixture
def reader(cli, monkeypatch, tmp_path):
    installed = shutil.ignore_patterns("node_modules")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=installed)
    # The matches behind a run's curve would cost more than all else, so `rule` plays both sides.
    monkeypatch.setattr(monitor, "agent_of", lambda network: agents.load("rule"))
    return Reader(cli, monkeypatch)


@pytest.fixture
def first_run(runs, tmp_path):
    shutil.copytree(runs["sasaki"], tmp_path / "runs" / "first")


def config_of(run):
    return RunFolder(Path(run["out"])).read_config()


def points(results):
    return {(match["a"], match["b"]): match["points"] for match in results["matches"]}


def test_every_page_with_an_example_is_followed_below():
    source = Path(__file__).read_text(encoding="utf-8")
    for page in PAGES:
        if any(
            language == "python" or re.search("(?m)^kkota (?!serve)", code)
            for language, code in blocks_in(page)
        ):
            assert f'follow("{page}"' in source


@needs_node
def test_the_readme(reader, first_run):
    results = reader.follow("README.md")
    env = reader.names["env"]
    assert not env.agents and sum(env.view("player_0").scores) == 0
    assert config_of(results["train"][0]).network.trunk.endswith("my_parts.py:Recurrent")
    assert len(results["sweep"][0]["settings"]) == 2
    assert [m["b"] for m in results["benchmark"][0]["matches"]] == [
        "greedy",
        "rule-1",
        "pretrained-1",
    ]
    assert len(results["partnership"][0]["ad_hoc"][0]["by_partner"]) == 4


def test_the_tutorial(reader):
    results = reader.follow("docs/tutorial.md", deals=100)
    first, extended = map(points, results["evaluate"])
    assert first["mine.py:Polite", "greedy"]["low"] > 0 > first["mine.py:Polite", "rule"]["high"]
    assert len(extended) == 6 and first.items() <= extended.items()
    assert Path("results/polite/report.html").is_file()
    assert config_of(results["train"][0]).rules == {"bidding": False}
    score, matches = reader.names["score"], results["benchmark"][1]["matches"]
    assert score["mean"] == pytest.approx(np.mean([m["points"]["mean"] for m in matches]))


def test_environments(reader):
    reader.follow("docs/environments.md")
    assert reader.names["batch"].over.all() and reader.names["batch"].scores.any()
    assert not reader.names["info"].get("illegal")


def test_the_portable_player(reader):
    results = reader.follow("docs/portable.md")
    assert list(points(results["evaluate"][0])) == [("doudizhu.onnx", "rule")]


def test_positions(reader):
    reader.follow("docs/positions.md")
    assert "Seat 1's moves" in reader.outputs["advise"][0]
    assert reader.names["decisions"].from_position.mean() > 0.5


@needs_node
def test_agents(reader):
    program, text = reader.follow("docs/agents.md")["evaluate"]
    agent, view = reader.names["agent"], reader.names["view"]
    assert agent.policy(view).keys() == set(view.legal_moves)
    assert agent.value(view).keys() == {"points", "win"} and len(agent.belief(view)) == 4
    assert list(points(program)) == [("mine", "greedy")]
    answers = text["agents"][0]["answers"]  # it passes even on a lead, and is asked once more
    assert answers["asked"] > answers["illegal"] == 2 * answers["fallbacks"]


def test_training(reader):
    results = reader.follow("docs/training.md")
    short, second, tuned, grown, league, watched, long, resumed = results["train"]
    assert any(tag.startswith("against_pool/") for tag in league["latest"])
    assert "against_greedy" in watched["latest"]
    assert kkota.read_results("results/exploit")["gain"] == results["exploit"][0]["gain"]
    assert (config_of(second).game, config_of(second).ppo.entropy) == ("doudizhu", 0.05)
    assert Path("results/ladder/ladder.png").is_file()
    fine = config_of(tuned)
    assert (fine.update.learning_rate, fine.ppo.entropy) == (0.0002, 0.02)
    assert fine.network == agents.load("pretrained", "sasaki").network.settings
    sizes = agents.load(grown["out"]).network.settings
    assert (sizes.width, sizes.layers, sizes.move_width) == (256, 5, TINY["network.move_width"])
    assert resumed["out"] == long["out"] and resumed["steps"] >= RESUMED_STEPS > long["steps"]
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [tag for tag in curves(short["out"]) if f"`{tag}`" not in page] == []


def test_your_ideas(reader):
    results = reader.follow("docs/your-ideas.md")
    _, remembering, auxiliary, clone, improved, student, beyond, started, resumed = results["train"]
    trunk = reader.names["Remembering"]
    assert agents.load(remembering["out"], trunk=trunk).network.memory_size == 32
    assert "loss/goes_out" in auxiliary["latest"]
    assert "distillation/agreement" in student["latest"] and "loss/policy" in beyond["latest"]
    assert isinstance(reader.names["mine"].network.model.trunk, reader.names["Recurrent"])
    assert "imitation/accuracy" in curves(clone["out"])
    assert "loss/policy" in curves(improved["out"])
    assert resumed["steps"] > started["steps"]
    entropy, losses = results["sweep"]
    assert [s["changes"] for s in entropy["settings"]] == [{"ppo.entropy": e} for e in (0.03, 0.1)]
    ours, theirs = ({point["tag"] for point in s["curves"]} for s in losses["settings"])
    assert theirs - ours == {"loss/logits"} and "reward/shaped" in ours
    for name in "report.html", "curves.png", "curves.csv", "settings.csv", "matches.csv":
        assert Path("sweeps/entropy", name).is_file()


def test_search(reader):
    """`test_examples.py` checks that the example beats `greedy`."""
    ours, example = reader.follow("docs/search.md")["evaluate"]
    assert list(points(ours)) == [("quick", "rule")]
    assert list(points(example)) == [("examples/determinized_search.py:Search", "greedy")]
    assert reader.names["agent"].parameters == agents.SearchParameters(samples=64, depth=12)
    hands = reader.names["deals"].hands
    assert len(np.unique(hands[:, 0], axis=0)) == 1 < len(np.unique(hands[:, 1], axis=0))
    assert (reader.names["batch"].states_of().cards_left.sum(1) < 54).all()


@needs_node
def test_evaluation(reader, first_run):
    Path("subs/ann").mkdir(parents=True)
    shutil.copy(ROOT / "examples/my_agent.py", "subs/ann/bot.py")
    results = reader.follow("docs/evaluation.md", deals=10)
    first, *_, extended, longer = results["evaluate"]
    assert [len(r["agents"]) for r in (first, extended, longer)] == [3, 4, 4]
    assert (extended["deals"], longer["deals"]) == (10, 20)
    assert kkota.read_results("results/more/results.json")["deals"] == 20
    for name in "report.html", "matches.md", "matches.tex", "roles_against.csv", "scores":
        assert Path("results/mine", name).exists()
    assert [r["suite"] for r in results["benchmark"]] == ["sasaki-v1", "doudizhu-v1"]


def test_the_partnership_lab(reader, first_run):
    pairs, strangers = reader.follow("docs/partnership.md", deals=6)["partnership"]
    matrix = pairs["cross_play"]
    assert np.shape(matrix) == (2, 2) and matrix[0][1] == matrix[1][0]
    assert len(strangers["ad_hoc"][0]["by_partner"]) == 4
    assert "pretrained" in {signal["agent"] for signal in pairs["signals"]}


def test_playing(reader):
    one, first, many = reader.follow("docs/playing.md", deals=3)["review"]
    deal = json.loads(Path("results/mine/games.jsonl").read_text("utf-8").splitlines()[12])
    steps = list(envs.replay(deal))
    choices = [move for view, move in steps if view.seat == 2 and len(view.legal_moves) > 1]
    assert [choice["move"] for choice in one["choices"]] == choices
    assert all(c["cost"] == 0 for c in first["choices"] if c["move"] == c["best"])
    assert [row["player"] for row in many["games"]["doudizhu"]] == ["mine"]
    assert Path("review.html").is_file() and Path("losses.html").is_file()
    assert all(move in reader.outputs["replay"][0] for _, move in steps)
    advised = envs.view_from("examples/at_the_table.json").legal_moves
    assert all(move in reader.outputs["advise"][0] for move in advised)


def test_contributing(reader, monkeypatch, tmp_path):
    folders = [*agents.encoders.__path__, str(tmp_path / "agents" / "encoders")]
    monkeypatch.setattr(agents.encoders, "__path__", folders)
    (run,) = reader.follow("docs/contributing.md")["train"]
    assert agents.load(run["out"]).network.settings.encoder == "choices-1"
    decisions = envs.make_batch("doudizhu", 1, seed=0).pending()
    features = agents.Inputs.of(decisions).decision_features("choices-1")
    assert features.tolist() == [[*decisions.observations[0], 4]]  # pass, and three bids
    del sys.modules["agents.encoders.choices_1"]


def test_the_zoos_card(reader):
    pooled, coded = reader.follow("agents/pretrained/zoo/README.md")["train"]
    assert config_of(pooled).pool.partners == ["zoo:3579jk-1", "zoo:468tqa-1", "zoo:shy"]
    assert coded["latest"]["reward/shaped"] < 0
