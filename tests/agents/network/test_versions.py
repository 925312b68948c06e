"""Networks under the rules of apps and contests, which need version 1 of Dou Dizhu."""

import json

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.learning.selfplay import collect
from agents.learning.settings import Recipe
from agents.network.growth import grown
from tests.helpers import TINY

V0, V1 = envs.get_game("doudizhu").versions()
MIX = [{}, {"preset": "app"}, {"preset": "contest"}]


def train(out, settings=TINY, **keys):
    return kkota.train("doudizhu", steps=1, out=out, settings=settings, **keys)["out"]


def steps_of(size, choose, **rules):
    batch = envs.make_batch("doudizhu", size, seed=0, redeal=False, **rules)
    while decisions := batch.pending():
        yield decisions, batch.states_of(decisions.deals)
        batch.step(choose(decisions))


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return agents.load(train(tmp_path_factory.mktemp("mixed"), TINY | {"rule_mix": MIX}))


@pytest.mark.parametrize("name", ["pretrained-1", "pretrained-2"])
@pytest.mark.parametrize("preset", ["app", "contest"])
def test_a_shipped_network_calls_as_rule_does_and_plays_its_own_cards(name, preset):
    agent, rule = agents.load(name, "doudizhu"), agents.load("rule")
    agent.check_rules({"preset": preset})
    assert agent.unseen_rules({"preset": preset}).keys() >= {"auction", "doubling"}
    differences = np.zeros(len(V1.phases))
    for decisions, _ in steps_of(12, agent.choose, preset=preset):
        np.add.at(differences, decisions.phases, agent.choose(decisions) != rule.choose(decisions))
    assert np.flatnonzero(differences).tolist() == [V1.phases.index("play")]


def test_a_shipped_network_values_a_deal_at_each_seats_stake():
    agent, env = agents.load("pretrained-2", "doudizhu"), envs.make("doudizhu", doubling="app")
    values = []
    for doubles in (["pass"] * 3, ["double", "pass", "superdouble"]):
        env.reset(seed=3)
        for move in ("bid3", *doubles):
            assert 0 <= agent.value(env.view())["win"] <= 1
            env.step(move)
        values.append(agent.value(env.view())["points"])
    assert values[1] == pytest.approx(values[0] * (2 + 8) / 2)


def test_search_plays_every_phase():
    agent = agents.load("search:pretrained-2,samples=2,depth=1", "doudizhu")
    batch = envs.make_batch("doudizhu", 2, seed=1, redeal=False, doubling="app", open_hand=True)
    batch.play_out(agent.choose, depth=10)
    assert {"bid", "show", "double", "play"} <= {step[1] for step in batch.history(0)}


def test_a_users_network_is_refused_in_the_phases_that_it_never_saw(runs, mixed):
    agent, batch = agents.load(runs["doudizhu"]), envs.make_batch("doudizhu", 1, 0, preset="app")
    for call, message in (("call", "bid under auction=rob"), ("pass", "cannot")):
        with pytest.raises(envs.BadInput, match=message):
            agent.act(batch.view(0))
        batch.step([V1.action_id(call)])
    with pytest.raises(
        envs.BadInput, match="cannot double under doubling=app: add --rule doubling=none"
    ):
        agent.check_rules({"doubling": "app"})
    batch.play_out(agents.load("greedy").choose, depth=5)
    assert agent.act(batch.view(0)) in batch.view(0).legal_moves
    history = agents.Inputs.of(batch.pending(), game=V0).history
    assert history.shape[1:] == (2, V0.history_layout.size)  # the auction's two passes


def test_a_network_of_version_1_plays_both_versions(mixed):
    assert mixed.network.game is V1
    assert [mixed.unseen_rules(rules) for rules in MIX] == [{}] * 3
    old, new = (envs.make_batch("doudizhu", 5, 0, version=v).pending() for v in (0, 1))
    assert mixed.logits(old).tolist() == mixed.logits(new).tolist()


def test_an_auction_that_was_skipped_is_not_one_that_it_saw(tmp_path):
    mix = [{"auction": "rob"}, {"bidding": False}]
    agent = agents.load(train(tmp_path, TINY | {"rule_mix": mix}))
    assert agent.unseen_rules({"bidding": False}) == {}
    with pytest.raises(envs.BadInput, match="add --rule auction=rob"):
        agent.check_rules({})


@pytest.mark.parametrize("name", ["pretrained-1", "pretrained-2"])
def test_growth_into_version_1_keeps_the_card_play_and_the_values(name):
    agent = agents.load(name, "doudizhu")
    larger = agents.NetworkAgent(grown(agent.network, agent.network.settings, 0, V1))
    for decisions, states in steps_of(3, agent.choose, preset="contest"):
        if len(cards := np.flatnonzero(decisions.phases == V1.phases.index("play"))):
            for ask, given in (("logits", decisions[cards]), ("critic_values", states[cards])):
                before = getattr(agent, ask)(given)
                assert getattr(larger, ask)(given) == pytest.approx(before, abs=1e-3)


def test_fine_tuning_and_imitation_reach_version_1(runs, tmp_path):
    tuned = train(tmp_path / "tuned", start_from=runs["doudizhu"], rules={"preset": "app"})
    assert agents.load(tuned).unseen_rules({"preset": "app"}) == {}
    batch = envs.Batch(V0, 6, 0, False, MIX)
    batch.play_out(agents.load("rule").choose)
    (tmp_path / "deals.json").write_text(json.dumps(list(map(batch.record, range(6)))))
    assert agents.load(train(tmp_path / "run", imitate=tmp_path / "deals.json")).network.game is V1


def test_returns_are_in_each_seats_own_stake(mixed):
    recipe = Recipe(game="doudizhu", rules={"doubling": "app", "bidding": False})
    rollout = collect(
        mixed.network, recipe, 16, np.random.SeedSequence(0), agents.PPO(recipe).explore
    )
    bombs_to_come = rollout.ends.stakes[rollout.deals] / V1.stakes(rollout.states)
    in_play = rollout.phases == V1.phases.index("play")
    sizes = np.abs(rollout.as_values(rollout.returns())) / bombs_to_come[:, None]
    assert np.ptp(rollout.seat_stakes, axis=1).any()
    assert np.sort(sizes[in_play]).tolist() == [[1, 1, 2]] * in_play.sum()


def test_a_share_of_the_deals_lose_their_history(game, runs):
    recipe, network = Recipe(game=game, drop_history=0.5), agents.load(runs[game]).network
    rollout = collect(network, recipe, 48, np.random.SeedSequence(0), agents.PPO(recipe).explore)
    ends = rollout.ends[rollout.ends.from_position]
    assert 10 < len(ends) < 30
    assert 0 < np.count_nonzero(ends.fields.gone) < len(ends)
    assert not rollout.final_rewards.sum(1).any()


def test_a_network_is_told_of_a_dropped_history_and_records_it(runs, tmp_path):
    first = train(tmp_path / "first", TINY | {"drop_history": 0.5}, start_from=runs["doudizhu"])
    network = agents.load(train(tmp_path / "second", start_from=first)).network
    assert (network.game, network.trained_rules.values["drop_history"]) == (V1, [True])
