"""Pools with weights and the run's own past, series of deals, memory, and the callback."""

import numpy as np
import pytest
import torch

import agents
import envs
import kkota
from agents.learning.seating import seat_pool
from agents.learning.selfplay import collect
from agents.learning.settings import PoolSettings, Recipe
from agents.naming import parts
from agents.network.agent import NetworkAgent
from agents.network.growth import grown
from agents.network.network import Network
from agents.network.settings import NetworkSettings
from envs import BadInput
from kkota.training.config import resolve
from kkota.training.curves import read_curves
from kkota.training.past import Past
from tests.helpers import ROOT, TINY

QUICK = TINY | {"update.optimiser": "adam", "update.deals": 12, "update.minibatches": 2}
STEADY = {"update.final_learning_rate": 1, "ppo.final_entropy": 1}
NO_BIDDING = {"bidding": False}
REMEMBERING = f"{ROOT / 'examples' / 'my_parts.py'}:Remembering"


def seated(game, rules={}, size=3000, **pool):  # noqa: B006
    batch = envs.make_batch(game, size, seed=0, redeal=False, **rules)
    return batch, *seat_pool(batch, PoolSettings(**pool), np.random.default_rng(0))


def series_of(network, players=(), **pool):
    recipe = Recipe(game=network.game.name, pool=PoolSettings(series=4, **pool))
    explore = agents.PPO(recipe).explore
    return collect(network, recipe, 11, np.random.SeedSequence(0), explore, players)


def remembering(game, trunk=None):
    settings = NetworkSettings(width=16, memory=0 if trunk else 8, trunk=trunk or "residual")
    network = Network(envs.get_game(game), settings, trunk and parts.find("trunk", trunk))
    if not trunk:  # new experts are silent
        network.model.experts.shifts.weight.data.normal_(generator=torch.Generator())
    return network


def test_members_are_drawn_by_their_weights():
    _, members, _ = seated("sasaki", opponents=["a,weight=3", "b,temperature=2", "c,Weight = 4"])
    shares = [(members == member).any(1).mean() for member in range(3)]
    assert shares == pytest.approx([3 / 8, 1 / 8, 4 / 8], abs=0.03)


@pytest.mark.parametrize("name", ["rule,weight=0", "rule,weight=x", "self,temperature=2"])
def test_a_bad_weight_is_refused(name):
    with pytest.raises(BadInput, match="weight"):
        kkota.train("sasaki", settings={"pool.opponents": name})


def test_a_series_keeps_its_seats_and_they_do_not_give_the_teams_away():
    _, members, own = seated("sasaki", partners=["a"], opponents=["b"], series=5)
    tables = members.reshape(-1, 5, 4)
    assert (tables == tables[:, :1]).all()
    assert np.array_equal(np.nonzero(members == -1)[1], own)
    assert all(len(set(table)) == 2 for table in members.tolist())
    _, members, _ = seated("doudizhu", NO_BIDDING, partners=["a"], opponents=["b"], series=5)
    assert set(map(tuple, members.tolist())) == {(-1, 1, 1), (1, -1, 0), (1, 0, -1)}


def test_a_series_gets_updates_with_enough_tables():
    sizes = [resolve({"game": "sasaki", "pool": {"series": n}}).update for n in (1, 20, 1000)]
    assert [(u.deals, u.minibatches) for u in sizes] == [(256, 6), (5120, 120), (32_768, 768)]


def test_a_member_is_told_of_each_of_its_deals_in_order():
    class Notes(agents.Player):
        def start_tables(self, count):
            self.ends = np.zeros((count, 4), int)

        def end_deals(self, finished):
            assert all(view.scores for view in finished.views())
            self.ends[finished.deals, finished.seats] += 1

        def choose(self, decisions):
            assert len(set(self.ends[decisions.deals, decisions.seats])) == 1
            return decisions.moves[decisions.starts[1:] - 1]

    notes = Notes()
    rollout = series_of(remembering("sasaki"), [notes], opponents=["notes"])
    assert np.array_equal(notes.ends, 4 * (rollout.members[::4] == 0))
    assert (rollout.members[rollout.deals, rollout.seats] == -1).all()
    own = rollout.final_rewards[rollout.members == -1].mean()
    assert rollout.pool_scores() == {0: pytest.approx(own)}


@pytest.mark.parametrize("trunk", [None, REMEMBERING])
def test_learning_and_the_agent_have_the_memory_that_play_had(game, trunk):
    network = remembering(game, trunk)
    rollout = series_of(network)
    rows = np.random.default_rng(0).permutation(len(rollout))[:200]
    inputs, _, _, played = rollout.inputs(rows, "cpu")
    logits = network(inputs.remembering(rollout.memories(rows, network))).logits()
    assert torch.allclose(logits, played, atol=1e-4)
    assert not torch.allclose(network(inputs).logits(), played, atol=1e-4)
    reader = network.model.trunk.cell if trunk else network.model.experts.reader
    assert all(g.any() for g in torch.autograd.grad(logits.sum(), list(reader.parameters())))

    agent, row = NetworkAgent(network), np.flatnonzero(rollout.deals == 6)[-1]
    seat, played = rollout.seats[row], rollout.move_scores[slice(*rollout.starts[row : row + 2])]
    asked = envs.Decisions.of_states(envs.States(network.game, rollout.states[[row]]))
    for deal in (4, 5):
        agent.end_deal(envs.Batch.from_states(rollout.ends).view(deal, int(seat)))
    assert np.allclose(agent.logits(asked), played, atol=1e-4)
    agent.start_series()
    assert np.array_equal(agent.logits(asked), NetworkAgent(network).logits(asked))


def test_a_trained_network_grows_a_memory_and_plays_on():
    agent = agents.load("pretrained-1", "sasaki")
    settings = agent.network.settings.model_copy(update={"memory": 8})
    larger, asked = grown(agent.network, settings, 0), envs.make_batch("sasaki", 50, 0).pending()
    assert larger.memory_size == 8
    assert np.allclose(NetworkAgent(larger).logits(asked), agent.logits(asked), atol=1e-4)


def test_a_new_memory_learns_beside_a_frozen_policy(runs, tmp_path):
    pool = {"pool.opponents": ["greedy", "random"], "pool.series": 2, "network.memory": 2}
    options = {"settings": QUICK | pool, "algorithm": "guessing", "start_from": runs["doudizhu"]}
    kkota.train("doudizhu", steps=600, out=tmp_path, **options)
    kkota.train(resume=tmp_path, steps=1500)
    old, new = (agents.load(run).network.state_dict() for run in (runs["doudizhu"], tmp_path))
    changed = {name.split(".")[1] for name in old if not torch.equal(old[name], new[name])}
    assert changed == {"critic_embedding", "critic_layers", "seat_values"}
    assert new["model.experts.shifts.weight"].any()
    with pytest.raises(BadInput, match=r"set network\.memory=2"):
        kkota.train("doudizhu", algorithm="guessing", settings=pool | {"network.memory": 1})


def test_experts_leave_the_calls_alone():
    network, asked = remembering("doudizhu"), envs.make_batch("doudizhu", 20, 0).pending()
    inputs = agents.Inputs.of(asked).remembering(torch.ones(20, 8))
    assert not network.model.experts(inputs).any()


def test_the_past_stays_small_and_spans_the_run():
    past = Past({})
    for update in range(100):
        layer = torch.nn.Linear(1, 1)
        layer.bias.data[0] = update
        past.keep_up(update, lambda layer=layer: layer)
        past = Past(past.state())
    random = np.random.default_rng(0)
    assert {int(past.drawn(random)["bias"]) for _ in range(99)} == set(range(0, 100, 16))


def test_a_series_with_a_memory_and_its_own_past_resumes_exactly(tmp_path):
    pool = {
        "pool.opponents": ["self,weight=2", "simple=greedy"],
        "pool.series": 3,
        "network.memory": 4,
    }
    options = {"algorithm": "guessing", "settings": QUICK | STEADY | pool}
    whole = kkota.train("doudizhu", steps=2500, out=tmp_path / "whole", **options)
    cut = kkota.train("doudizhu", steps=900, out=tmp_path / "cut", **options)
    assert 1 < cut["updates"] < whole["updates"] - 1
    kkota.train(resume=tmp_path / "cut", steps=2500)
    files = (tmp_path / name / "agent.safetensors" for name in ("whole", "cut"))
    assert len({file.read_bytes() for file in files}) == 1
    assert {"against_pool/self", "against_pool/simple", "loss/guess"} <= whole["latest"].keys()
    assert agents.load(tmp_path / "whole").network.memory_size == 4


def test_a_callback_sees_each_update_adds_curves_and_stops_the_run(tmp_path):
    seen = []

    def watch(progress):
        seen.append(progress)
        return progress.updates < 3 and {"mine/twice": 2 * progress.latest["policy/entropy"]}

    run = kkota.train("doudizhu", steps=10**9, settings=QUICK, out=tmp_path, callback=watch)
    assert [one.updates for one in seen] == [1, 2, 3]
    assert run["steps"] == seen[-1].steps
    twice = {one.steps: pytest.approx(2 * one.latest["policy/entropy"]) for one in seen[:2]}
    assert {step: read_curves(tmp_path)["mine/twice"][step] for step in twice} == twice
    asked = envs.make_batch("doudizhu", 4, 0).pending()
    saved, *told = (one.logits(asked) for one in (agents.load(tmp_path), *(p.agent for p in seen)))
    assert [np.array_equal(saved, logits) for logits in told] == [False, False, True]

    with pytest.raises(ZeroDivisionError):
        kkota.train(resume=tmp_path, callback=lambda progress: 1 / 0)
    with pytest.raises(BadInput, match="None, False or a dict"):
        kkota.train(resume=tmp_path, callback=lambda progress: "stop")
    assert kkota.train(resume=tmp_path, callback=lambda progress: False)["updates"] == 6


@pytest.mark.slow
def test_a_memory_learns_to_tell_two_members_apart(tmp_path):
    pool = {"pool.opponents": ["greedy", "random"], "pool.series": 4, "network.memory": 2}
    settings = TINY | pool | {"update.deals": 96, "update.optimiser": "adam"}
    options = {"rules": NO_BIDDING, "algorithm": "guessing", "settings": settings, "out": tmp_path}
    run = kkota.train("doudizhu", steps=100_000, **options)
    assert run["latest"]["loss/guess"] < 0.55  # chance is ln 2, and a first deal is always so
