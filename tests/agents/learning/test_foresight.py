"""The critic's values of moves that were not played."""

import numpy as np
import pytest

import agents
import envs
import kkota
from agents.learning import foresight, selfplay
from agents.learning.settings import PoolSettings, PPOSettings, Recipe
from tests.helpers import TINY


def played(game, pool=(), **keys):
    recipe = Recipe(game=game, pool=PoolSettings(opponents=list(pool)), **keys)
    network, explore = agents.load("pretrained-2", game).network, agents.PPO(recipe).explore
    players = [agents.load(name) for name in pool]
    return selfplay.collect(network, recipe, 60, np.random.SeedSequence(0), explore, players)


@pytest.mark.parametrize("objective", ["points", "wins"])
def test_the_played_moves_value_is_the_next_decisions(game, objective):
    mix = [{option.name: option.values[1] for option in envs.get_game(game).options}, {}]
    rollout = played(game, objective=objective, rule_mix=mix)
    foreseen = foresight._values_after(rollout, np.arange(len(rollout)), rollout.chosen)
    assert foreseen == pytest.approx(rollout.returns(0), abs=1e-3)


def test_candidates_are_the_likeliest_moves_and_never_alone():
    probs = np.array([0.1, 0.5, 0.01, 0.39, 0.99, 0.01, 0.3, 0.7])
    places, odds = foresight._candidates(probs, np.array([0, 4, 6, 8]), 2)
    assert places.tolist() == [[1, 3], [0, 0], [1, 0]]
    assert odds == pytest.approx(np.array([[0.5, 0.39], [0, 0], [0.7, 0.3]]))


def targets_of(algorithm, rollout):
    recipe = Recipe(game=rollout.ends.game.name, ppo=PPOSettings(keep=1.0))
    return algorithm(recipe).targets(rollout, np.random.default_rng(0))


def test_what_is_foreseen_averages_to_nothing_over_the_policys_draws(game):
    """So the critic's errors add no bias, whatever they are."""
    advantages = targets_of(agents.Foresight, played(game)).candidate_advantages
    assert np.abs(advantages[advantages != 0]).mean() > 0.02
    assert advantages.sum(1) == pytest.approx(0, abs=1e-3)


def test_less_is_left_to_learn_from_the_played_move_alone(game):
    rollout = played(game)
    plain, foreseen = (targets_of(one, rollout) for one in (agents.PPO, agents.Foresight))
    assert np.square(foreseen.advantages).mean() < 0.98 * np.square(plain.advantages).mean()


def test_a_pool_goes_without():
    rollout = played("doudizhu", ["random"])
    plain, foreseen = (vars(targets_of(one, rollout)) for one in (agents.PPO, agents.Foresight))
    np.testing.assert_equal(foreseen, plain)


class ReadsFeatures(agents.Analyst):
    def values(self, features, hidden):
        return super().values(features, hidden) + features[:, :1]


@pytest.mark.slow
def test_a_subclass_that_changes_the_critic_is_used_everywhere(tmp_path):
    run = kkota.train("doudizhu", model=ReadsFeatures, steps=1, settings=TINY, out=tmp_path)
    agent = agents.load(f"search:{run['out']},samples=2", model=ReadsFeatures)
    recipe = Recipe(game="doudizhu")
    explore, seed = agents.PPO(recipe).explore, np.random.SeedSequence(0)
    rollout = selfplay.collect(agent.network, recipe, 20, seed, explore)
    foreseen = foresight._values_after(rollout, np.arange(len(rollout)), rollout.chosen)
    assert foreseen == pytest.approx(rollout.returns(0), abs=1e-3)
    states = envs.States(agent.game, rollout.states[:20])
    assert agent.critic_values(states) == pytest.approx(rollout.values[:20], abs=1e-3)
    view = envs.make_batch("doudizhu", 1, seed=0).view(0)
    assert agent.act(view) in view.legal_moves
