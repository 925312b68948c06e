"""A trained network grows, and what was written for the older one keeps its meaning."""

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.network.agent import NetworkAgent
from agents.network.growth import can_grow, grown
from agents.network.inputs import Inputs
from agents.network.network import Network
from agents.network.settings import NetworkSettings
from agents.player import segment_softmax
from kkota.training import config, start
from kkota.training.objects import Objects
from tests.helpers import TINY


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pretrained-2", "pretrained-1"])
def test_a_grown_network_starts_by_playing_the_same(game, name):
    agent, batch = agents.load(name, game), envs.make_batch(game, 64, seed=0)
    for _ in range(6):
        batch.step(agent.choose(batch.pending()))
    old, decisions = agent.network.settings, batch.pending()
    sizes = {"width": 2 * old.width, "layers": old.layers + 1, "encoder": "analysis-1"}
    sizes |= {"move_width": old.move_width + 12, "critic_width": old.critic_width + 44}
    larger = grown(agent.network, old.model_copy(update=sizes), 0)
    before, after = (
        segment_softmax(one.logits(decisions), decisions.starts)
        for one in (agent, NetworkAgent(larger))
    )
    assert np.abs(after - before).max() < 0.1
    values = [network.values(batch.states_of()) for network in (agent.network, larger)]
    assert ((values[0] - values[1]).abs().max() < 1e-3) == old.analysis


def test_a_gated_network_grows_in_every_size_and_keeps_its_outputs(game):
    batch = envs.make_batch(game, 16, seed=0)
    small = NetworkSettings(width=16, critic_width=24, gated=True)
    sizes = {"width": 32, "layers": 4, "critic_width": 48, "critic_layers": 5}
    network = Network(batch.game, small)
    larger = grown(network, small.model_copy(update=sizes | {"encoder": "history-1"}), 1)
    before, after = (one(Inputs.of(batch.pending())) for one in (network, larger))
    for head in (lambda one: one.logits(), lambda one: one.values(batch.states_of())):
        assert (head(after) - head(before)).abs().max() < 0.05 * head(before).std()
    for change in ({"gated": False}, {"critic_layers": 2}):
        assert not can_grow(batch.game, small, small.model_copy(update=change))


@pytest.mark.slow
def test_a_run_grows_and_its_new_units_learn(runs, tmp_path):
    sizes = {"network.width": 24, "network.move_width": 12, "network.critic_width": 12}
    settings = TINY | sizes | {"update.optimiser": "two-sided-soap", "update.learning_rate": 0.01}
    run = kkota.train(start_from=runs["sasaki"], steps=3000, settings=settings, out=tmp_path)
    assert kkota.train(resume=tmp_path, steps=run["steps"] + 1)["updates"] == run["updates"] + 1
    model = agents.load(tmp_path).network.model
    assert model.key.weight.shape == (12, 24)
    assert model.key.weight[8:, 16:].all() and model.seat_values.weight[:, 8:].any()


@pytest.mark.parametrize(("version", "analysis", "width"), [(1, False, 64), (3, True, 128)])
def test_a_config_keeps_the_defaults_of_its_format(version, analysis, width):
    network = config.resolve({"format": version, "game": "sasaki"}).network
    assert (network.analysis, network.move_width) == (analysis, width)


def test_sizes_that_were_written_for_release_1s_agent_get_that_agent(game):
    with pytest.raises(envs.BadInput, match="none can shrink"):
        start.new_config(
            {"game": game, "network": {"width": 8}}, {"start_from": "pretrained"}, Objects()
        )
    given = start.new_config(f"pretrained-{game}-2", {"start_from": "pretrained"}, Objects())
    assert given.network == agents.load(given.start_from, game).network.settings
    assert given.network == agents.load("pretrained-1", game).network.settings


@pytest.mark.slow
@pytest.mark.parametrize("way", ["resume", "out"])
def test_a_sweep_of_an_older_config_goes_on_with_its_own_network(tmp_path, way):
    keys = {"steps": 1, "settings": TINY, "seeds": 1, "deals": 4, "workers": 1}
    keys |= {"game": "sasaki", "vary": {"ppo.entropy": [0.1]}}
    kkota.sweep(**keys, format=2, out=tmp_path)
    again = {"format": 2} if way == "out" else {}
    runs = kkota.sweep(**keys | again | {"seeds": 2, way: tmp_path})["settings"][0]["runs"]
    assert [agents.load(tmp_path / run).network.settings.analysis for run in runs] == [False] * 2
