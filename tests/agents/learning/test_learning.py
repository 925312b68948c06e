"""The learners' parts, and that they learn."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

import agents
import envs
import kkota
from agents.learning import optimiser, ppo, selfplay
from agents.learning.algorithm import segment_log_softmax
from agents.learning.settings import PoolSettings, Recipe, UpdateSettings
from agents.network import belief, weights
from agents.network.agent import NetworkAgent
from agents.network.hardware import cpu_has, uses_bfloat16
from agents.network.network import Network
from agents.network.settings import NetworkSettings
from tests.helpers import TINY


def test_lambda_returns_match_a_worked_example():
    # Deal 0 has three decisions and deal 1 has one. There are two seats.
    deals = np.array([0, 1, 0, 0])
    values = np.array([[0.0, 0], [9, 9], [1, -1], [2, -2]])
    rollout = SimpleNamespace(
        step_sizes=[2, 1, 1], deals=deals, values=values, step_rewards=0 * values
    )
    rollout.final_rewards = np.array([[4.0, -4], [-1, 1]])
    assert agents.Rollout.returns(rollout, 0.5).tolist() == [[2, -2], [-1, 1], [3, -3], [4, -4]]
    rollout.step_rewards[2] = 8, 0  # it counts for that decision and the earlier ones
    assert agents.Rollout.returns(rollout, 0.5).tolist() == [[6, -2], [-1, 1], [11, -3], [4, -4]]


def test_sampling_by_size_is_unbiased():
    random = np.random.default_rng(0)
    sizes = random.exponential(size=200_000)
    factors = ppo.sample_by_size(sizes, 0.3, random)
    kept = factors.nonzero()[0]
    assert len(kept) == pytest.approx(60_000, rel=0.03)
    assert sizes[kept].mean() > 1.4
    assert (sizes[kept] * factors[kept]).mean() == pytest.approx(1, rel=0.01)


def test_each_phase_has_its_own_scale_and_a_rare_one_borrows():
    phases = np.repeat([1, 2, 4], [30_000, 10_000, 1])
    advantages = np.repeat([0.5, -3, 0], [30_000, 10_000, 1])
    spreads = ppo.spreads_by_phase(advantages, phases)
    assert spreads[[0, 30_000, -1]] == pytest.approx([0.5, 3, 1.54], rel=0.01)
    assert ppo.spreads_by_phase(np.zeros(3), phases[:3]).all()


def test_the_ragged_softmax_is_the_plain_one_by_rows():
    scores = torch.tensor([1000.0, 999, -3, 0, 2])
    expected = torch.cat([scores[:2].log_softmax(0), scores[2:].log_softmax(0)])
    assert torch.allclose(segment_log_softmax(scores, torch.tensor([0, 0, 1, 1, 1]), 2), expected)


def test_the_clipped_objective_is_the_papers():
    ratios, advantages = torch.tensor([0.5, 1.1, 1.5] * 2), torch.tensor([2.0] * 3 + [-2.0] * 3)
    objective = agents.PPO(Recipe(game="sasaki")).clipped_objective(ratios.log(), advantages)
    assert objective.tolist() == pytest.approx([1, 2.2, 2.4, -1.6, -2.2, -3])


def test_explained_variance_counts_each_decision_by_its_weight():
    true, predicted = torch.tensor([0.0, 2, 4, 9]), torch.tensor([1.0, 2, 3, -9])
    weights = torch.tensor([1.0, 2, 1, 0])
    assert ppo.explained_variance(predicted, true, weights) == pytest.approx(0.75)


def test_each_epoch_is_another_pass_over_the_same_decisions(tmp_path, monkeypatch):
    seen, loss = [], agents.PPO.loss

    def spy(self, batch):
        seen.append(batch.targets.old_log_probs)
        return loss(self, batch)

    monkeypatch.setattr(agents.PPO, "loss", spy)
    run = kkota.train("sasaki", steps=1, settings=TINY | {"update.epochs": 3}, out=tmp_path)
    first, second, third = (torch.cat(seen[1 + 4 * n : 5 + 4 * n]) for n in range(3))
    assert len(seen) == 1 + 3 * 4 and not torch.equal(first, second)  # a trial comes first
    assert torch.equal(first.sort().values, third.sort().values)
    assert run["latest"]["policy/kl"] > 0 and run["latest"]["critic/explained_variance"] < 1


@pytest.mark.parametrize("two_sided", [False, True])
def test_soap_is_adam_in_the_eigenbasis_and_leaves_an_unused_input_alone(two_sided):
    generator = torch.Generator().manual_seed(0)
    inputs = (torch.rand(512, 1, generator=generator) > torch.linspace(0, 1, 12)).float()
    truth, weight = torch.randn(8, 12, generator=generator), torch.zeros(8, 12)
    state, settings = optimiser.initial_state(weight, two_sided), UpdateSettings(weight_decay=0.0)
    for count in range(1, 641):
        error = inputs @ (weight - truth).T
        optimiser.step(weight, error.T @ inputs, state, count, 0.1, settings)
    for side in ("", "output_")[: 1 + two_sided]:
        turned = state[f"{side}basis"].T @ state[f"{side}covariance"] @ state[f"{side}basis"]
        assert torch.allclose(turned, turned.diag().diag(), atol=1e-4 * turned.max())
    assert torch.allclose(state["average"][:, :-1], truth[:, :-1], atol=0.05)
    assert not weight[:, -1].any()


@pytest.mark.slow
def test_without_the_basis_it_is_torchs_adam():
    ours, theirs = torch.ones(3, 2), torch.ones(3, 2, requires_grad=True)
    state, settings = optimiser.initial_state(ours), UpdateSettings(optimiser="adam")
    adam = torch.optim.AdamW([theirs], 0.01, (0.9, 0.99), weight_decay=settings.weight_decay)
    for count in range(1, 20):
        theirs.grad = (torch.arange(6.0) + count).sin().view(3, 2)
        adam.step()
        optimiser.step(ours, theirs.grad, state, count, 0.01, settings)
    assert torch.allclose(ours, theirs, atol=1e-5)


def test_saving_and_loading_agree(game, tmp_path):
    network = Network(envs.get_game(game), NetworkSettings(width=24))
    (tmp_path / "a.safetensors").write_bytes(weights.to_bytes(network, {}))
    decisions = envs.make_batch(game, 20, seed=0).pending()
    loaded = agents.load(tmp_path / "a.safetensors")
    assert np.array_equal(loaded.logits(decisions), NetworkAgent(network).logits(decisions))


def test_belief_targets_are_the_true_hands_and_counting_allows_them(game):
    batch = envs.make_batch(game, 64, seed=0)
    batch.play_random(64 * 25)
    played, decisions, states = batch.game, batch.pending(), batch.states_of()
    others = (decisions.seats[:, None] + np.arange(1, played.seats)) % played.seats
    counts = np.take_along_axis(states.hands, others[..., None], 1)
    sure = 1000.0 * torch.nn.functional.one_hot(torch.from_numpy(counts), 5).movedim(-1, 1)
    infos = decisions.information_states
    assert belief.belief_loss(sure, infos, states).max() < 1e-6
    assert 0.1 < belief.belief_loss(0 * sure, infos, states).mean() < 1.5


def test_a_pool_takes_whole_sides():
    batch = envs.make_batch("sasaki", 500, seed=0)
    pool = PoolSettings(partners=["a", "b"], opponents=["c"])
    members, _ = selfplay.seat_pool(batch, pool, np.random.default_rng(0))
    sides, learner = batch.game.sides(batch.states), members == -1
    assert (learner.sum(1) == 1).all()
    assert np.array_equal(members == 2, sides != sides[learner][:, None])
    assert set(members.flat) == {-1, 0, 1, 2}


def test_a_rollout_has_only_the_learners_decisions():
    recipe = Recipe(
        game="doudizhu", rules={"bidding": False}, pool=PoolSettings(opponents=["random"])
    )
    network = Network(envs.get_game("doudizhu"), NetworkSettings(width=8))
    seed, explore = np.random.SeedSequence(0), ppo.PPO(recipe).explore
    rollout = selfplay.collect(network, recipe, 40, seed, explore, [agents.load("random")])
    assert {frozenset(rollout.seats[rollout.deals == deal]) for deal in range(40)} == {
        frozenset({0}),
        frozenset({1, 2}),
    }
    assert (rollout.final_rewards.sum(1) == 0).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [("doudizhu", {}), ("doudizhu", {"algorithm": "dmc"}), ("sasaki", {"objective": "wins"})],
)
def test_it_learns_to_beat_its_untrained_self(tmp_path, name, settings):
    rules = envs.get_game(name).fixed_sides
    settings = TINY | {"network.width": 32, "network.move_width": 32, "update.deals": 64} | settings
    kkota.train(name, rules=rules, steps=80_000, out=tmp_path / "run", settings=settings)
    first = min((tmp_path / "run" / "agents").iterdir())
    match = kkota.evaluate(name, [tmp_path / "run", first], rules=rules, deals=300)["matches"][0]
    assert match["win_rate"]["low"] > 0.6


def test_bfloat16_trains_and_stores_float32(tmp_path):
    kkota.train("sasaki", steps=1, out=tmp_path / "run", precision="bfloat16", settings=TINY)
    trained, first = (
        weights.read(file).network().model
        for file in sorted((tmp_path / "run" / "agents").iterdir(), reverse=True)
    )
    assert trained.key.weight.dtype == torch.float32
    assert not torch.equal(trained.key.weight, first.key.weight)


@pytest.mark.parametrize("has_instructions", [True, False])
def test_the_number_format_follows_the_cpu(monkeypatch, has_instructions):
    assert "avx512_bf16" in torch.cpu.get_capabilities() or "neon" in torch.cpu.get_capabilities()
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_instructions})
    assert uses_bfloat16("auto", torch.device("cpu")) == has_instructions
    assert not uses_bfloat16("float32", torch.device("cpu"))


def test_a_torch_that_does_not_list_the_cpus_instructions(monkeypatch):
    listed = [cpu_has(name) for name in ("avx512_vl", "avx512_bf16")]
    monkeypatch.delattr(torch.cpu, "get_capabilities")
    assert cpu_has("avx512_vl") == listed[0] and cpu_has("avx512_bf16") <= listed[1]
