"""A network knows the rules that it trained under."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import save_file

import agents
import envs
import kkota
from agents.learning.selfplay import collect
from agents.learning.settings import Recipe
from agents.naming.kinds import zoo_files
from agents.network import weights
from agents.search.likelihood import past_policy
from tests import release_2
from tests.helpers import TINY

NO_BIDDING = {"bidding": False}


def train(out, **keys):
    return kkota.train("doudizhu", steps=1, out=out, settings=TINY, **keys)["out"]


@pytest.fixture(scope="module")
def never_bid(tmp_path_factory):
    return train(tmp_path_factory.mktemp("never_bid"), rules=NO_BIDDING)


@pytest.mark.parametrize("form", ["{}", "search:{},samples=2"])
def test_it_is_refused_in_a_phase_that_it_never_saw(never_bid, form):
    name, batch = form.format(never_bid), envs.make_batch("doudizhu", 1, seed=0)
    agent, view = agents.load(name), batch.view(0)
    for ask in (agent.act, agent.policy, agent.value, lambda view: agent.check_rules(view.rules)):
        with pytest.raises(envs.BadInput, match="cannot bid: add --rule bidding=false"):
            ask(view)
    with pytest.raises(envs.BadInput, match="cannot bid"):
        kkota.evaluate("doudizhu", [name, "rule"], deals=2)
    batch.step([batch.game.action_id("bid3")])
    assert agent.act(batch.view(0)) in batch.view(0).legal_moves


def test_search_learns_nothing_from_bids_that_its_network_cannot_judge(never_bid):
    bidding = envs.make_batch("doudizhu", 3, seed=0).pending()
    assert np.ptp(agents.load(never_bid).logits(bidding)) > 0
    assert np.ptp(past_policy(agents.load(never_bid))(bidding)) == 0


def test_fine_tuning_and_growth_add_to_the_rules(never_bid, tmp_path):
    rules = {"spring": True, "show_kitty": True}
    assert agents.load(never_bid).unseen_rules(rules) == {"bidding": True, **rules}
    wider = TINY | {"network.width": 32}
    kkota.train(start_from=never_bid, rules={"spring": True}, steps=1, out=tmp_path, settings=wider)
    for bidding in (True, False):
        unseen = agents.load(tmp_path).unseen_rules(rules | {"bidding": bidding})
        assert unseen == {"show_kitty": True}
    assert agents.load(min((tmp_path / "agents").iterdir())).unseen_rules({}) == {"bidding": True}


def test_imitation_trains_under_the_rules_of_its_deals(tmp_path):
    batch = envs.make_batch("doudizhu", 4, seed=0, redeal=False, spring=True, **NO_BIDDING)
    batch.play_out(agents.load("greedy").choose)
    (tmp_path / "deals.json").write_text(json.dumps(list(map(batch.record, range(4)))))
    run = train(tmp_path / "run", imitate=tmp_path / "deals.json", rules={"bidding": True})
    assert agents.load(run).unseen_rules({}) == {"bidding": True, "spring": False}


def test_the_shipped_agents_play_every_phase(game):
    for name in ("pretrained-1", "pretrained-2", *zoo_files(envs.get_game(game))):
        assert agents.load(name, game).unseen_rules({}) == {}
    unseen = agents.load("pretrained-2", game).unseen_rules(release_2.OPTIONS[game])
    assert unseen.keys() == release_2.OPTIONS[game].keys() - {
        "bidding",
        "show_kitty",
        "double_sequences",
    }


def test_an_earlier_releases_file_tells_what_it_can(never_bid, tmp_path):
    saved, file = weights.read(Path(never_bid, "agent.safetensors")), tmp_path / "old"
    header = {key: value for key, value in saved.facts.items() if key != "trained_rules"}
    header["checksum"] = weights._checksum(header, saved.tensors)
    save_file(saved.tensors, file, {"kkota": json.dumps(header)})
    assert agents.load(file).unseen_rules({}) == {"bidding": True}
    (tmp_path / "config.toml").write_text('start_from = "pretrained"\n')
    assert agents.load(file).unseen_rules({}) == {}


def test_a_mix_longer_than_a_workers_deals_is_played_whole(never_bid):
    recipe = Recipe(game="doudizhu", rule_mix=[{}] * 8 + [{"spring": True}] * 8)
    network, explore = agents.load(never_bid).network, agents.PPO(recipe).explore
    assert collect(network, recipe, 8, np.random.SeedSequence(0), explore).ends.fields.spring.any()
