import json
import pickle
import re
import sys

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.portable.file import CHECKSUM, KEY, onnx_modules
from tests.decisions import varied_decisions
from tests.helpers import TINY, output_of, python
from tests.manual import blocks_in, text_of

pytestmark = pytest.mark.slow
onnx = onnx_modules()[0]


def test_the_model_is_the_network_under_all_the_rules(models, game):
    exported, network = agents.load(models / f"{game}.onnx"), agents.load("portable", game)
    decisions = varied_decisions(game, 60)[:150]
    assert np.mean(exported.choose(decisions) == network.choose(decisions)) > 0.99
    assert (models / f"{game}.onnx").stat().st_size < 8e6
    for option in exported.game.options:
        assert not any(exported.unseen_rules({option.name: value}) for value in option.values)
    full = [view for view in decisions.views() if min(view.cards_left) > 10][:5]  # with no proof
    for view in full:
        assert exported.policy(view) == pytest.approx(network.policy(view), abs=1e-4)
        assert exported.value(view) == pytest.approx(network.value(view), rel=1e-3, abs=1e-4)
    assert len(full) == 5


def test_a_seat_that_is_not_on_turn_has_a_value_and_no_policy(models, game):
    batch, agent = envs.make_batch(game, 1, seed=0), agents.load(models / f"{game}.onnx")
    view = batch.view(0, (batch.view(0).seat + 1) % batch.game.seats)
    assert agent.policy(view) == {} and 0 < agent.value(view)["win"] < 1


def test_a_temperature_samples_and_a_copy_plays_the_same(models):
    agent = agents.load(f"{models / 'sasaki.onnx'},temperature=5")
    copy, decisions = pickle.loads(pickle.dumps(agent)), varied_decisions("sasaki", 60)[:40]
    assert np.array_equal(moves := agent.choose(decisions), copy.choose(decisions))
    assert not np.array_equal(moves, agent.choose(decisions))


def test_the_manuals_client_passes_the_vectors(models, game, tmp_path):
    (client,) = (code for language, code in blocks_in("docs/portable.md") if language == "python")
    assert len([line for line in client.splitlines() if line[:1] not in "#"]) <= 30
    vectors = json.loads((models / f"{game}.vectors.json").read_text())
    output = output_of(python("-I", "-c", client, models / f"{game}.onnx", cwd=tmp_path))
    assert output.split() == [vector["move"] for vector in vectors]
    positions = [vector["position"] for vector in vectors]
    assert {one["phase"] for one in positions} == set(envs.get_game(game).versions()[-1].phases[1:])
    assert {"start" in one for one in positions} == {True, False}
    for name, spec in json.loads((models / f"{game}.json").read_text())["inputs"].items():
        assert f"| `{name}` | {spec['type']} |" in text_of("docs/portable.md")


def test_another_network_is_distilled_first(runs, tmp_path, capsys):
    settings = TINY | {"update.deals": 8, "update.optimiser": "adam"}
    out = tmp_path / "new" / "mine.v2.onnx"
    written = kkota.export(runs["doudizhu"], out, steps=1, settings=settings, deals=4, verbose=True)
    assert f"scores {written['points']['mean']:+.3f}" in capsys.readouterr().out
    names = ["mine.v2-student", "mine.v2.json", "mine.v2.onnx", "mine.v2.vectors.json"]
    assert sorted(path.name for path in out.parent.iterdir()) == names
    exported, view = agents.load(out), envs.make_batch("doudizhu", 1, seed=0).view(0)
    assert exported.policy(view) == pytest.approx(
        agents.load(written["student"]).policy(view), 1e-4
    )
    with pytest.raises(envs.BadInput, match="cannot bid under auction=rob"):
        exported.act(envs.make_batch("doudizhu", 1, seed=0, preset="app").view(0))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("portable --out a.onnx", "for each game"),
        ("portable --game sasaki --out a.bin", "must end in .onnx"),
        ("portable --game sasaki --out mine.onnx", "mine.json already exists"),
        ("pretrained-1 --game sasaki --out a.onnx", "add --minutes"),
        ("search:portable --game sasaki --out a.onnx", "add --minutes"),
    ],
)
def test_a_refused_export_writes_nothing(cli, tmp_path, arguments, cause):
    (tmp_path / "mine.json").write_text("mine")
    status, output = cli("export", *arguments.split())
    assert (status, cause in output) == (2, True), output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_only_onnx_files_need_the_extra(models, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(envs.BadInput, match=re.escape(".[onnx]")):
        agents.load(models / "sasaki.onnx")
    assert ".[onnx]" in cli("export", "rule", "--minutes", 1, "--out", "a.onnx")[1]
    view = envs.make_batch("sasaki", 1, seed=0).view(0)
    assert agents.load("portable", "sasaki").act(view) in view.legal_moves


def test_a_file_of_another_game_or_no_model_is_refused(models, tmp_path):
    with pytest.raises(envs.BadInput, match="plays sasaki, not doudizhu"):
        agents.load(models / "sasaki.onnx", "doudizhu")
    with pytest.raises(envs.BadInput, match="no such file"):
        agents.load(tmp_path / "a.onnx")
    flipped = bytearray(whole := (models / "sasaki.onnx").read_bytes())
    flipped[-50_000] ^= 1
    for content, cause in ((whole[:9000], "damaged"), (flipped, "damaged"), (b"", "no metadata")):
        (tmp_path / "a.onnx").write_bytes(content)
        with pytest.raises(envs.BadInput, match=cause):
            agents.load(tmp_path / "a.onnx")


def with_outside_weights(model, metadata):
    """In a branch of the graph, where a look at the top level would miss them."""
    branch = next(node for node in model.graph.node if node.op_type == "If").attribute[0].g
    tensor = branch.initializer.add(name="outside", data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="weights.bin")


def with_outputs_swapped(model, metadata):
    swap = {"policy": "win", "win": "policy"}
    for node in model.graph.node:
        node.output[:] = [swap.get(name, name) for name in node.output]


CHANGES = {
    "another file": with_outside_weights,
    "outputs of shapes": with_outputs_swapped,
    "not a standard one": lambda model, _: model.graph.node.add(op_type="Add", domain="mine"),
    "a loop": lambda model, _: model.graph.node.add(op_type="Loop"),
    "ONNX Runtime refuses": lambda model, _: model.graph.node.pop(),
    "upgrade": lambda _, metadata: metadata.update(format=2),
    "'letters' in its metadata": lambda _, metadata: metadata.update(game="doudizhu"),
    "cannot load": lambda _, metadata: metadata.update(trained_rules=3),
}


@pytest.mark.parametrize("cause", CHANGES)
def test_a_foreign_model_is_refused(models, tmp_path, cause):
    model = onnx.load(models / "sasaki.onnx")
    notes = {entry.key: entry.value for entry in model.metadata_props}
    assert notes.keys() == {KEY, CHECKSUM}
    CHANGES[cause](model, metadata := json.loads(notes[KEY]))
    onnx.helper.set_model_props(model, {KEY: json.dumps(metadata)})
    (tmp_path / "a.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(envs.BadInput, match=cause):
        agents.load(tmp_path / "a.onnx").choose(varied_decisions("sasaki", 60)[:1])
