"""Learning from a teacher, on fresh deals."""

import shutil

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.learning.own_value import OwnValueTargets
from agents.learning.selfplay import collect
from agents.learning.settings import DistillationSettings, Recipe
from agents.network.network import Network
from agents.network.settings import NetworkSettings
from agents.player import segment_argmax
from envs.engine.state import PLAY
from kkota.training.folder import RunFolder
from kkota.training.objects import Objects
from kkota.training.start import new_config
from tests.helpers import TINY, TINY_FLAGS

QUICK = TINY | {"update.optimiser": "adam"}


def taught(game, teacher, own_deals=0.25, deals=12, **keys):
    settings = DistillationSettings(own_deals=own_deals)
    recipe = Recipe(game=game, distil="teacher", distillation=settings, **keys)
    student = Network(envs.get_game(game), NetworkSettings(width=8))
    explore = agents.Distillation(recipe).explore
    rollout = collect(student, recipe, deals, np.random.SeedSequence(0), explore, [teacher])
    states = envs.States(student.game, rollout.states)
    return rollout, states, envs.Decisions.of_states(states)


def follows(rollout):
    best = segment_argmax(rollout.move_scores, rollout.starts)
    return np.mean(rollout.legal_moves[best] == rollout.moves)


def test_the_targets_are_the_teachers_whoever_moves(game):
    teacher = agents.load("pretrained-2", game)
    rollout, states, decisions = taught(game, teacher, own_deals=1)
    assert np.allclose(rollout.move_scores, teacher.logits(decisions), atol=1e-3)
    assert np.allclose(rollout.values, teacher.critic_values(states), atol=1e-2)
    own, wanted = OwnValueTargets.of(rollout, 0.8), teacher._own_values(decisions)
    assert np.allclose(own.returns[:, 0] * rollout.stakes, wanted[:, 0], atol=1e-2)
    assert np.allclose(own.wins, wanted[:, 1], atol=1e-3)
    assert follows(rollout) < 0.6 < 0.8 < follows(taught(game, teacher, own_deals=0)[0])


@pytest.mark.parametrize(("name", "objective"), [("greedy", "points"), ("pretrained-1", "wins")])
def test_without_values_in_the_runs_unit_the_scores_teach_them(name, objective):
    teacher = agents.load(name, "sasaki")
    rollout, _, decisions = taught("sasaki", teacher, objective=objective)
    best = segment_argmax(rollout.move_scores, rollout.starts)
    assert np.array_equal(rollout.legal_moves[best], teacher.choose(decisions))
    scores = rollout.as_values(rollout.final_rewards[rollout.deals])
    targets = agents.Distillation(Recipe(game="sasaki")).targets(rollout, None)
    assert np.allclose(targets.values, scores)
    assert np.allclose(OwnValueTargets.of(rollout, 0.8).returns, scores)


def test_the_large_values_of_bids_do_not_take_over_the_critic():
    rollout, _, _ = taught("doudizhu", agents.load("rule"), 0, 768, rules={"preset": "app"})
    targets = agents.Distillation(Recipe(game="doudizhu")).targets(rollout, None)
    squares, plays = targets.values[:, 0] ** 2, rollout.phases == PLAY
    weighted = targets.value_weights * squares
    assert weighted[~plays].sum() / weighted.sum() < 0.5 < squares[~plays].sum() / squares.sum()
    assert np.allclose(targets.value_weights[plays], 1)


@pytest.mark.slow
def test_a_student_comes_to_agree_with_its_teacher(tmp_path):
    settings = {"update.deals": 24, "update.minibatches": 6, "network.width": 32, "threads": 1}
    options = {"steps": 16_000, "settings": settings, "out": tmp_path / "a"}
    run = kkota.train("doudizhu", distil="pretrained-1", rules={"bidding": False}, **options)
    assert run["latest"]["distillation/agreement"] > 0.55
    assert run["latest"]["against_rule/points"] > -1.5  # an untrained network has about -3


def test_a_student_takes_its_teachers_rules_unless_it_is_given_some(tmp_path):
    mix = [{"preset": "app"}, {"bidding": False}]
    options = {"steps": 1, "settings": QUICK, "rule_mix": mix, "out": tmp_path / "a"}
    run = kkota.train("doudizhu", drop_history=0.5, objective="wins", **options)["out"]
    objects = Objects()
    for teacher in (run, f"search:{run},depth=1", objects.as_text(agents.load(run))):
        config = new_config(None, {"distil": teacher}, objects)
        assert (config.game, config.rule_sets, config.objective) == ("doudizhu", mix, "wins")
        assert (config.algorithm, config.drop_history) == ("distillation", 0.15)
    own = new_config(None, {"distil": run, "rules.spring": True, "drop_history": 0.0}, objects)
    assert (own.rule_sets, own.drop_history) == ([{"spring": True}], 0)


def test_it_resumes_exactly_with_the_teacher_that_it_began_with(runs, tmp_path, monkeypatch):
    teacher = shutil.copytree(runs["sasaki"], tmp_path / "teacher")
    options = {"distil": teacher, "settings": QUICK | {"update.final_learning_rate": 1}}
    whole = kkota.train(steps=5000, out=tmp_path / "whole", **options)
    assert whole["updates"] > kkota.train(steps=1, out=tmp_path / "cut", **options)["updates"]
    shutil.rmtree(teacher)
    kkota.train(resume=tmp_path / "cut", steps=5000)
    files = (tmp_path / name / "agent.safetensors" for name in ("whole", "cut"))
    assert len({file.read_bytes() for file in files}) == 1


def test_the_strongest_agent_is_recorded_by_its_number_and_code_must_be_named_again(cli, tmp_path):
    assert new_config(None, {"game": "sasaki", "distil": "pretrained"}, Objects()).distil[-2] == "-"
    (tmp_path / "bot.py").write_text("class Bot:\n def act(self, v): return v.legal_moves[0]")
    flags = "train", "--game", "sasaki", "--distil", "bot.py:Bot", "--steps", 1, *TINY_FLAGS
    assert cli(*flags, "--out", "a")[0] == 0
    assert RunFolder(tmp_path / "a").read_config().distil == "bot.py:Bot"
    status, output = cli("train", "--resume", "a", "--steps", 2000)
    assert status == 2
    assert "--set distil=bot.py:Bot" in output


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--distil", "pretrained"], "there is a 'pretrained-"),
        (["--game", "sasaki", "--distil", "nobody"], "nobody"),
        (["--game", "sasaki", "--distil", "exec:true"], "never taken from a config"),
        (["--game", "sasaki", "--set", "algorithm=distillation"], "needs a teacher"),
        (["--game", "sasaki", "--distil", "rule", "--set", "algorithm=dmc"], "from its teacher"),
    ],
)
def test_a_wrong_teacher_is_refused_before_anything_is_written(cli, tmp_path, flags, cause):
    status, output = cli("train", *flags)
    assert status == 2
    assert cause in output
    assert not list(tmp_path.iterdir())
