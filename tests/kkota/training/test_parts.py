"""A user's own trunk, model, loss and reward."""

import hashlib
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import agents
import envs
import kkota
from agents.learning.selfplay import collect
from agents.learning.settings import PoolSettings, Recipe
from agents.naming import parts
from agents.network import weights
from agents.network.hardware import lacks_bfloat16_lstm
from agents.network.network import Network
from agents.network.settings import NetworkSettings
from agents.outside.importing import Source
from examples import my_parts
from kkota.table.sitting import Sitting
from kkota.training.curves import read_curves
from kkota.training.group import Group
from tests import odd_parts
from tests.helpers import ROOT, TINY, TINY_FLAGS, contents

ODD, EXAMPLES = ROOT / "tests" / "odd_parts.py", ROOT / "examples" / "my_parts.py"
RECURRENT = f"{EXAMPLES}:Recurrent"


def train(out, game="doudizhu", steps=3000, settings=None, **keys):
    return kkota.train(game, steps=steps, out=out, settings=TINY | (settings or {}), **keys)


def tensors_of(file):
    return weights.read(file).tensors


@pytest.fixture(scope="module")
def recurrent(tmp_path_factory):
    out = tmp_path_factory.mktemp("recurrent") / "run"
    train(out, "sasaki", 5000, trunk=f"{RECURRENT},memory=3")
    return out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("optimiser", "threads", "precision"),
    [("soap", 3, "float32"), ("adam", 2, "bfloat16"), ("soap", 1, "float32")],
)
def test_awkward_parts_resume_exactly(tmp_path, monkeypatch, optimiser, threads, precision):
    parts = {"trunk": f"{ODD}:Awkward", "algorithm": odd_parts.Reinforce, "reward": odd_parts.noisy}
    options = {"steps": 6000, "threads": threads, "precision": precision, "checkpoint_seconds": 0}
    options["settings"] = {"update.optimiser": optimiser}
    whole, real = train(tmp_path / "whole", **options, **parts), Group.update

    def update(self, number, progress):
        return real(self, number, progress) if number < 2 else 1 / 0

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Group, "update", update)
        train(tmp_path / "broken", **options, **parts)
    resumed = kkota.train(resume=tmp_path / "broken", **parts)
    assert Path(resumed["agent"]).read_bytes() == Path(whole["agent"]).read_bytes()

    first = tensors_of(min((tmp_path / "whole" / "agents").iterdir()))
    latest, average = map(
        tensors_of, (tmp_path / "whole/checkpoint.safetensors", Path(whole["agent"]))
    )
    unchanged = {name for name in first if "trunk" in name and first[name].equal(average[name])}
    assert {name.split(".")[2] for name in unchanged} - {"gru"} == {"frozen", "unused", "mask"}
    steps = 4 * whole["updates"]
    assert latest["model.trunk.seen"] == average["model.trunk.norm.num_batches_tracked"] == steps
    assert steps - 4 < average["model.trunk.seen"] < steps
    assert {"loss/mine", "baseline", "reward/shaped"} <= read_curves(tmp_path / "whole").keys()


@pytest.mark.slow
@pytest.mark.parametrize(("threads", "precision"), [(1, "float32"), (2, "bfloat16")])
def test_an_algorithms_own_weights_are_trained_saved_and_resumed(tmp_path, threads, precision):
    options = {"algorithm": odd_parts.WithHeads, "threads": threads, "precision": precision}
    flat = {"update.final_learning_rate": 1, "ppo.final_entropy": 1}
    train(tmp_path / "whole", steps=4000, settings=flat, **options)
    train(tmp_path / "parted", steps=1, settings=flat, **options)
    early = weights.read(tmp_path / "parted" / "checkpoint.safetensors").extra
    kkota.train(resume=tmp_path / "parted", steps=4000, **options)
    whole, parted = (
        weights.read(tmp_path / run / "checkpoint.safetensors") for run in ("whole", "parted")
    )
    torch.testing.assert_close(
        whole.tensors | whole.extra, parted.tensors | parted.extra, rtol=0, atol=0
    )
    own = [name for name in early if name.endswith("/value")]
    assert len(own) == 7 and not any(early[name].equal(whole.extra[name]) for name in own)
    assert len(set(read_curves(tmp_path / "parted")["head"].values())) > 1
    assert not any("kept" in name for name in tensors_of(tmp_path / "whole/agent.safetensors"))


def test_an_agent_that_an_algorithm_consults_is_not_trained(tmp_path):
    class Taught(agents.PPO):
        def __init__(self, recipe):
            super().__init__(recipe)
            self.teacher = agents.load("pretrained-1", recipe.game)

        def loss(self, batch):
            return (batch.logits - self.teacher.network(batch.inputs).logits()).square().mean(), {}

    train(tmp_path, steps=1, algorithm=Taught, precision="float32")
    assert not any("kept" in k for k in weights.read(tmp_path / "checkpoint.safetensors").extra)


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("trunk", [odd_parts.Attends, odd_parts.Packed, my_parts.Recurrent])
def test_sequence_models_train_and_ignore_their_padding(tmp_path, trunk, precision):
    if precision == "bfloat16" and trunk is not odd_parts.Attends and lacks_bfloat16_lstm():
        with pytest.raises(envs.BadInput, match="no bfloat16 LSTM for this CPU"):
            train(tmp_path, steps=1, trunk=trunk, precision=precision)
        precision = "auto"
    train(tmp_path, steps=1, trunk=trunk, precision=precision)
    agent, batch = agents.load(tmp_path, trunk=trunk), envs.make_batch("doudizhu", 9, seed=0)
    batch.play_random(9 * 40)
    alone = [agent.logits(batch.seen_by([deal], [batch.view(deal).seat])) for deal in range(9)]
    assert agent.logits(batch.pending()) == pytest.approx(np.concatenate(alone), abs=1e-5)


@pytest.mark.slow
def test_our_parts_by_the_users_doors_give_the_same_weights(tmp_path):
    train(tmp_path / "ours", settings={"network.layers": 3})
    named = {"trunk": "agents:ResidualTrunk,analysis=true", "algorithm": "agents:Foresight"}
    train(tmp_path / "named", **named, reward=odd_parts.nothing)
    train(tmp_path / "whole", model="agents:Analyst,move_width=8,critic_width=8")
    ours, *theirs = (tensors_of(run / "agent.safetensors") for run in sorted(tmp_path.iterdir()))
    torch.testing.assert_close([ours, ours], theirs, rtol=0, atol=0)


def test_learning_sees_the_history_that_play_saw(game):
    recipe, seen = Recipe(game=game), []
    network = Network(envs.get_game(game), NetworkSettings(width=8))
    network.model.register_forward_pre_hook(lambda _, given: seen.append(given[0].history))
    rollout = collect(network, recipe, 6, np.random.SeedSequence(0), agents.PPO(recipe).explore)
    ends = np.cumsum(rollout.step_sizes)
    for played, rows in zip(seen, np.split(np.arange(len(rollout)), ends[:-1]), strict=True):
        assert torch.equal(rollout.inputs(rows, "cpu")[0].history, played)


def test_our_trunk_never_builds_the_history(tmp_path, monkeypatch):
    monkeypatch.setattr("envs.encoding.v0.describe_histories", None)
    assert train(tmp_path, steps=1)["updates"] == 1


@pytest.mark.slow
def test_a_whole_model_learns_and_searches(tmp_path):
    rules, model = {"bidding": False}, f"{EXAMPLES}:Bilinear"
    train(tmp_path, steps=60_000, rules=rules, model=model, algorithm=my_parts.SmallLogits)
    name = f"{tmp_path},model={model}"
    (match,) = kkota.evaluate("doudizhu", [name, "random"], rules=rules, deals=60)["matches"]
    assert match["points"]["low"] > 0
    batch = envs.make_batch("doudizhu", 8, seed=0, **rules)
    batch.play_random(8 * 6)
    # With neither proofs nor rollouts, only the model's own critic can move the logits.
    plain, searched = (
        agents.load(one).logits(batch.pending())
        for one in (name, f"search:{tmp_path},samples=4,solver=false,depth=0,model={model}")
    )
    assert np.isfinite(searched).all() and np.abs(searched - plain).max() > 0.1
    assert agents.load(f"search:{name},samples=1").act(batch.view(0)) in batch.view(0).legal_moves


@pytest.mark.slow
def test_dmc_takes_a_trunk_and_a_reward(tmp_path):
    options = {"algorithm": "dmc", "trunk": my_parts.Plain, "reward": my_parts.no_running}
    latest = train(tmp_path, "sasaki", 60_000, **options)["latest"]
    assert latest["rates/run"] < 0.1


@pytest.mark.slow
def test_a_reward_that_punishes_running_stops_it(tmp_path):
    fast = {"update.learning_rate": 5e-3}
    train(tmp_path, "sasaki", 80_000, reward=f"{EXAMPLES}:no_running", settings=fast)
    rates = list(read_curves(tmp_path)["rates/run"].values())
    assert rates[0] > 0.3 and rates[-1] < 0.1


def test_a_reward_sees_every_choice_and_reaches_the_learners_returns():
    recipe = Recipe(game="doudizhu", pool=PoolSettings(opponents=["random"]))
    network, steps = Network(envs.get_game("doudizhu"), NetworkSettings(width=8)), []

    def cards_shed(step):
        steps.append(step)
        return np.maximum(step.before.cards_left - step.after.cards_left, 0)

    players = agents.PPO(recipe).explore, [agents.load("random")], parts.find("reward", cards_shed)
    rollout = collect(network, recipe, 20, np.random.SeedSequence(0), *players)
    assert sum(len(step.moves) for step in steps) > 1.5 * len(rollout)
    assert all((step.before.turns == step.decisions.seats).all() for step in steps)
    held = rollout.observations[:, network.game.observation_layout["hand"]].sum(1)
    rows, playing = np.arange(len(rollout)), rollout.phases == 1
    shed = held - rollout.ends.cards_left[rollout.deals, rollout.seats]
    shaped = (rollout.returns() - rollout.final_rewards[rollout.deals])[rows, rollout.seats]
    assert np.array_equal(shaped[playing], shed[playing])


@pytest.mark.slow
def test_the_agent_goes_wherever_ours_do(cli, recurrent):
    name = f"{recurrent},trunk={RECURRENT}"
    entrants = [name, f"search:{name},samples=2,temperature=0"]
    results = kkota.evaluate("sasaki", entrants, deals=2)
    hashed = (recurrent / "agent.safetensors").read_bytes() + EXAMPLES.read_bytes()
    assert results["agents"][0]["sha256"] == hashlib.sha256(hashed).hexdigest()
    assert kkota.partnership("sasaki", [name], deals=10)["beliefs"]
    assert cli("ladder", name, "--rungs", 1, "--deals", 4)[0] == 0
    assert kkota.ladder(recurrent, trunk=my_parts.Recurrent, rungs=1, deals=4)["ladder"]
    assert cli("advise", ROOT / "examples" / "at_the_table.json", "--agent", name)[0] == 0
    sitting = Sitting("sasaki", [name], {}, seed=0)
    while sitting.view.legal_moves:
        sitting.play(sitting.view.legal_moves[0])
    assert train("pooled", "sasaki", 1, {"pool.opponents": [name]})["updates"] == 1


@pytest.mark.slow
def test_another_process_plays_the_same(recurrent):
    match = {"game": "sasaki", "agents": [f"{recurrent},trunk={RECURRENT}", "greedy"], "deals": 502}
    assert kkota.evaluate(**match, workers=2) == kkota.evaluate(**match, workers=1)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --game sasaki --agents rule RUN",
        "evaluate --game sasaki --agents rule search:RUN",
        "train --resume RUN --steps 9000",
        "train --start-from RUN --steps 1",
        "ladder RUN",
    ],
)
def test_opening_a_file_runs_no_code(cli, recurrent, monkeypatch, command):
    monkeypatch.setattr(Source, "module", None)
    status, output = cli(*command.replace("RUN", str(recurrent)).split())
    assert (status, len(output.splitlines()), os.listdir()) == (2, 1, [])
    assert f"add ,trunk={RECURRENT} after" in output


@pytest.mark.slow
def test_naming_it_again_resumes_and_fine_tunes(cli, recurrent, tmp_path):
    shutil.copytree(recurrent, "run")
    shutil.copy(EXAMPLES, "Moved.py")
    assert cli("train", "--resume", "run,trunk=Moved.py:Recurrent", "--steps", 9000)[0] == 0
    assert cli("train", "--resume", "run", "--set", f"network.trunk={RECURRENT}")[0] == 0
    for other in ("Moved.py:Plain", "Moved.py:Recurrent,memory=4"):
        assert "keeps its trunk" in cli("train", "--resume", f"run,trunk={other}")[1]
    start = "--start-from", "run,trunk=Moved.py:Recurrent", "--set", "update.deals=8"
    assert cli("train", *start, "--steps", 1, "--out", "tuned")[0] == 0
    assert agents.load("tuned", trunk=my_parts.Recurrent).network.model.trunk.lstm.hidden_size == 3
    with pytest.raises(envs.BadInput, match=r"memory=4 does not fit.*\(16,\) in the class"):
        agents.load("tuned,trunk=Moved.py:Recurrent,memory=4")
    with pytest.raises(envs.BadInput, match="no trunk of a user's"):
        agents.load("pretrained-2", "sasaki", trunk=my_parts.Plain)


@pytest.mark.slow
def test_weights_frozen_by_hand_stay_frozen_after_a_resume(recurrent, tmp_path):
    agent = agents.load(recurrent, trunk=my_parts.Recurrent)
    agent.network.model.trunk.requires_grad_(False)
    kkota.train(start_from=agent, steps=1, out=tmp_path, settings={"update.deals": 8})
    kkota.train(resume=tmp_path, trunk=my_parts.Recurrent, steps=4000)
    before, after = (tensors_of(run / "agent.safetensors") for run in (recurrent, tmp_path))
    assert all(("trunk" in name) == before[name].equal(after[name]) for name in before)


@pytest.mark.parametrize(
    ("key", "name", "cause"),
    [
        ("network.trunk", "TooNarrow", "shape (5, 15), not (5, 16)"),
        ("network.trunk", "OneRow", "shape (1, 16), not (5, 16)"),
        ("network.trunk", "Pair", "tuple"),
        ("network.trunk", "TakesNothing", "TypeError"),
        ("network.trunk", "NoModule", "no torch.nn.Module"),
        ("network.trunk", "Simple,depth=3", "depth"),
        ("network.trunk", "Missing", "no class"),
        ("network.model", "Simple", "no method move_scores"),
        ("algorithm", "nothing", "AttributeError"),
        ("algorithm", "LateHead", "never be trained"),
        ("algorithm", "LazyHead", "holds head.weight"),
        ("algorithm", "VectorLoss", "one number"),
        ("algorithm", "BareLoss", "and a dict"),
        ("algorithm", "NanLoss", "not finite"),
        ("algorithm", "ExploresTooFar", "legal move"),
        ("algorithm", "ShortTargets", "weights"),
        ("reward", "by_decision_only", "decisions by seats"),
        ("reward", "forgets_to_return", "None"),
        ("reward", "not_a_number", "not finite"),
        ("reward", "raises", "return step.move"),
    ],
)
def test_a_faulty_part_is_named_in_one_message(cli, key, name, cause):
    flags = "--game", "sasaki", "--steps", 1, "--out", "run", *TINY_FLAGS
    status, output = cli("train", *flags, "--set", f"{key}={ODD}:{name}")
    assert (status, output.count("error:"), cause in output) == (2, 1, True), output
    assert name in output.splitlines()[-1]
    assert not key.startswith("network") or not os.listdir()


def test_a_trunk_whose_layers_torch_cannot_see_is_refused(tmp_path):
    with pytest.raises(envs.BadInput, match=r"PlainList uses a weight.*nn\.ModuleList"):
        train(tmp_path, steps=1, trunk=odd_parts.PlainList)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("raises", "the faulty line"), ("infinite", "not finite"), ("gradient", "not finite")],
)
def test_a_fault_in_mid_run_keeps_the_checkpoint(cli, tmp_path, monkeypatch, fault, cause):
    run, name = tmp_path / "run", f"{tmp_path / 'run'},trunk={ODD}:Fickle"
    train(run, trunk=f"{ODD}:Fickle", threads=2)
    before = contents(run)
    monkeypatch.setenv("FAULT", fault)
    status, output = cli("train", "--resume", name, "--steps", 6000)
    assert (status, cause in output, f"--resume {name}" in output) == (2, True, True), output
    assert "the trunk" in output and "worker.py" not in output
    assert all(contents(run)[file] == before[file] for file in before if "safetensors" in file)
    monkeypatch.delenv("FAULT")
    assert cli("train", "--resume", name)[0] == 0


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"trunk": "lstm"}, "residual, FILE.py:Name"),
        ({"algorithm": "sac"}, "ppo, dmc"),
        ({"reward": "mine.py:"}, "not a name like"),
        ({"reward": "nowhere.py:f"}, "does not exist"),
        ({"trunk": torch.nn.Linear(1, 1)}, "not an instance"),
        ({"trunk": my_parts.Plain, "model": my_parts.Bilinear}, "only one"),
    ],
)
def test_a_bad_name_is_refused(tmp_path, keys, cause):
    with pytest.raises(envs.BadInput, match=cause):
        train(tmp_path / "run", **keys)
    assert not os.listdir(tmp_path)
