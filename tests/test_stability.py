"""What users' programs and files rely on. Add to these pins; never change one."""

import gzip
import hashlib
import json
import pickle
import shutil
import struct

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.encoders import ANALYSIS, get_encoder
from kkota.training.folder import RunFolder
from tests.helpers import ROOT, env_after
from tests.public_names import public_names

FROZEN = ROOT / "tests" / "frozen" / "format-1"
PLAYED_KEYS = ("moves", "scores", "landlord", "red_team", "opener")
PINS = json.loads((FROZEN / "pins.json").read_text(encoding="utf-8"))


def digest(parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def fingerprints(name):
    """Of the ids, and of all that an environment and a network are given in some frozen deals."""
    game, seen, features = envs.get_game(name), [], []
    for deal in envs.read_deals(FROZEN / f"{name}.jsonl"):
        views = [view for view, _ in envs.replay(deal)]
        seen += [view.observation.tobytes() for view in views]
        features.append(envs.Decisions.from_views(game, views).move_features.tobytes())
        features.append(env_after(deal, deal["moves"][:9]).state().tobytes())
    env = envs.make(name)
    env.reset(seed=7)
    return {
        "actions": digest(
            f"{game.action_name(move)} ".encode() for move in range(game.num_actions)
        ),
        "layout": {
            field: [span.start, span.stop] for field, span in game.observation_layout.items()
        },
        "observations": digest(seen),
        "features": digest(features),
        "seed 7": env.view("player_0").hand,
    }


def test_public_names_stay():
    assert set(PINS["names"]) - public_names() == set()


def test_action_ids_and_observations_stay(game):
    assert fingerprints(game) == PINS[game]


def test_what_a_saved_network_reads_stays(game):
    played, parts = envs.get_game(game), []
    for deal in envs.read_deals(FROZEN / f"{game}.jsonl"):
        batch = envs.make_batch(game, 1, seed=0, redeal=False)
        batch.set_deals([{key: value for key, value in deal.items() if key not in PLAYED_KEYS}])
        while decisions := batch.pending():
            inputs = agents.Inputs.of(decisions)
            features, firsts = get_encoder(ANALYSIS).critic_features(batch.states_of())
            parts += [inputs.decision_features(ANALYSIS), inputs.move_features(ANALYSIS)]
            parts += [features, (decisions.seats - firsts) % played.seats]
            batch.step([decisions.moves[len(parts) * played.seats % len(decisions.moves)]])
    pinned = {"sasaki": "3d891b1ce0744bc6", "doudizhu": "9647129d56d17287"}
    assert digest(np.asarray(part).tobytes() for part in parts) == pinned[game]


def test_what_a_network_reads_of_the_history_stays(game):
    views = [
        envs.view_from(deal | {"moves": deal["moves"][: len(deal["moves"]) // 2], "scores": None})
        for deal in envs.read_deals(FROZEN / f"{game}.jsonl")
    ]
    inputs = agents.Inputs.of(envs.Decisions.from_views(envs.get_game(game), views))
    pinned = {"sasaki": "18a20f0f408bc6c1", "doudizhu": "e31859635f5444af"}
    assert digest([inputs.decision_features("history-1").numpy().tobytes()]) == pinned[game]


def test_frozen_deals_keep_their_scores(game):
    deals = list(envs.read_deals(FROZEN / f"{game}.jsonl"))
    assert (
        [list(envs.view_from(deal).scores) for deal in deals]
        == [deal["scores"] for deal in deals]
        != []
    )


def test_a_frozen_agent_keeps_its_policy():
    view = envs.view_from(FROZEN / "at_the_table.json")
    assert agents.load(FROZEN / "run").policy(view) == pytest.approx(PINS["policy"], abs=1e-5)


def test_release_1s_agents_never_change(game):
    pinned = {"sasaki": "7dea1159046f1906", "doudizhu": "0369567524715d0c"}
    assert agents.load("pretrained-1", game).digest[:16] == pinned[game]


def test_release_1s_pickles_play_on():
    saved = pickle.loads(gzip.decompress((FROZEN / "objects.pickle.gz").read_bytes()))
    assert [saved["compact"].unwrapped.view(), saved["sasaki"].view()] == saved["views"]
    assert saved["sasaki"].game is envs.get_game("sasaki")
    saved["compact"].step(saved["compact"].last()[0]["action_mask"].argmax())
    assert len(saved["compact"].unwrapped.view().history) == 2
    assert saved["batch"].pending().deals.tolist() == saved["decisions"].deals.tolist()
    while not saved["seat"].step(saved["seat"].action_masks().argmax())[2]:
        pass
    assert sum(saved["seat"].view().scores) == 0
    view = envs.view_from(FROZEN / "at_the_table.json")
    assert saved["agent"].policy(view) == pytest.approx(PINS["policy"], abs=1e-5)


@pytest.fixture
def thawed(tmp_path):
    folder = shutil.copytree(FROZEN, tmp_path / "copy")
    checkpoint = gzip.decompress((folder / "checkpoint.safetensors.gz").read_bytes())
    (folder / "run" / "checkpoint.safetensors").write_bytes(checkpoint)
    return folder


def test_a_frozen_run_resumes(thawed):
    run = thawed / "run"
    finished = kkota.train(resume=run)
    assert finished["updates"] == PINS["updates"]
    assert kkota.train(resume=run, steps=finished["steps"] + 1)["updates"] == PINS["updates"] + 1


def test_a_frozen_run_keeps_the_pretrained_that_it_named(thawed):
    config = thawed / "run" / "config.toml"
    names = '["pretrained", "x=search:Pretrained,samples=2", "pretrained/run"]'
    config.write_text(config.read_text().replace("opponents = []", f"opponents = {names}"))
    assert RunFolder(thawed / "run").read_config().pool.opponents == [
        "pretrained-1",
        "x=search:Pretrained-1,samples=2",
        "pretrained/run",
    ]


@pytest.mark.parametrize("command", ["evaluate", "partnership"])
def test_frozen_results_load_and_repeat(command):
    saved = kkota.read_results(FROZEN / f"{command}.json")
    names = [agent["agent"] for agent in saved["agents"]]
    options = {"opponent": "greedy"} if command == "partnership" else {}
    again = getattr(kkota, command)(
        saved["game"], names, deals=saved["deals"], seed=saved["seed"], **options
    )
    assert saved.keys() <= again.keys()
    cell = "cross_play" if command == "partnership" else "ratings"
    means = [[c["mean"] for c in np.ravel(results[cell])] for results in (saved, again)]
    assert means[0] == pytest.approx(means[1])


@pytest.mark.parametrize(
    "name",
    [
        "run/config.toml",
        "run/checkpoint.safetensors",
        "run/agent.safetensors",
        "at_the_table.json",
        "evaluate.json",
    ],
)
def test_a_newer_format_is_refused(thawed, name):
    file = thawed / name
    content = file.read_bytes()
    for old in (b"format = 1", b'"format": 1', b'\\"format\\": 1'):
        content = content.replace(old, old[:-1] + b"9")
    file.write_bytes(content)
    readers = {"agent": agents.load, "at_the_table": envs.view_from, "evaluate": kkota.read_results}
    with pytest.raises(envs.BadInput, match=r"format 9.*upgrade"):
        readers.get(file.stem, lambda _: kkota.train(resume=file.parent))(file)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-1],
        lambda content: content[:-9] + bytes([content[-9] ^ 4]) + content[-8:],
        lambda content: content.replace(b'width\\": 8', b'width\\": 9'),
        lambda content: struct.pack("<Q", 1 << 60) + content[8:],
        lambda content: b"\x80\x04cos\nsystem\n.",
    ],
)
def test_a_damaged_agent_is_refused(tmp_path, damage):
    (tmp_path / "a.safetensors").write_bytes(
        damage((FROZEN / "run" / "agent.safetensors").read_bytes())
    )
    with pytest.raises(envs.BadInput, match=r"cannot load .*a\.safetensors"):
        agents.load(tmp_path / "a.safetensors")
