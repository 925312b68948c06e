"""Drawn deals are weighted by how likely the others' moves were in them."""

import numpy as np
import pytest

import agents
import envs
from agents.model import inference
from agents.model.lookahead import Sampler
from envs.games.doudizhu.rules import KITTY
from envs.kernels import runner
from envs.kernels.cards import count_of
from envs.kernels.state import LOG
from tests.helpers import env_after, steered_deals


def sampler_of(game, view):
    logits = np.zeros((5, game.seats - 1, game.tables.slots), np.float32)
    return Sampler(game, game.own_copy(view), logits)


def test_a_likelihood_is_that_of_the_others_moves_under_the_policy(game, monkeypatch):
    monkeypatch.setattr(inference, "LARGEST_BATCH", 1)
    agent = agents.load("pretrained-1", game)
    for record in steered_deals(game, 6):
        moves = record["moves"][: len(record["moves"]) // 2]
        last, env, expected = env_after(record, moves), env_after(record, []), 0.0
        for move in moves:
            if (view := env.view()).seat != last.view().seat and len(view.legal_moves) > 1:
                expected += np.log(agent.policy(view)[move] + inference.LEAST_PROBABILITY)
            env.step(move)
        own, true = agent.game.own_copy(last.view()), last.unwrapped._deal[:LOG]
        heads = np.vstack([sampler_of(agent.game, last.view()).heads(2), true])
        found = inference.log_likelihoods(agent.game, agent.scores, own, heads)
        assert found[-1] == pytest.approx(expected, abs=0.01)


def test_a_drawn_deal_can_be_played_again(game):
    played = envs.get_game(game)
    for number, record in enumerate(steered_deals(game, 60)):
        view = env_after(record, record["moves"][: number % len(record["moves"])]).view()
        for state in sampler_of(played, view).draw(4):
            again, moves = state.copy(), played.moves_of(state)
            assert runner.replay(played.tables, again, moves) == len(moves)
            assert np.array_equal(again, state)


def test_a_hidden_kitty_is_any_three_of_the_landlords_cards():
    env = envs.make("doudizhu", bidding=False)
    env.reset(seed=0)
    env.step(env.view().legal_moves[0])
    game, landlord = envs.get_game("doudizhu"), env.view().landlord
    drawn = envs.States(game, sampler_of(game, env.view()).draw(3000))
    held = (drawn.hands + drawn.played)[:, landlord].mean(0)
    found = [count_of(drawn.rows[:, KITTY], slot).mean() for slot in range(15)]
    assert found == pytest.approx(held * 3 / 20, abs=0.04)


def test_the_weights_bring_the_hands_closer_to_the_truth(game):
    agent, batch = agents.load("pretrained-1", game), envs.make_batch(game, 40, 0, redeal=False)
    for _ in range({"doudizhu": 14, "sasaki": 28}[game]):
        batch.step(agent.choose(batch.pending()))
    decisions, errors = batch.pending(), []
    for own, logits, hands in zip(
        decisions.own_copies,
        agent.belief_logits(decisions).numpy(),
        batch.states_of(decisions.deals).hands,
        strict=True,
    ):
        plain = envs.States(batch.game, Sampler(batch.game, own, logits).heads(128)).hands.mean(0)
        worlds = inference.likely_worlds(Sampler(batch.game, own, logits), agent.scores, 128)
        drawn = envs.States(batch.game, worlds.heads).hands
        weighted = np.tensordot(worlds.shares(len(worlds))[0], drawn, 1)
        errors.append([((guess - hands) ** 2).sum() for guess in (plain, weighted)])
    assert np.mean(errors, 0)[1] < 0.95 * np.mean(errors, 0)[0]


def test_the_first_deals_are_a_fair_sample():
    random = np.random.default_rng(0)
    weights = random.random(100) ** 6
    values, means, variances = weights + random.random(100), [], []
    for _ in range(1000):
        worlds = inference.Worlds.of(np.arange(100), weights, random)
        shares, noise = worlds.shares(16)
        means.append(shares @ values[worlds.heads[:16]])
        variances.append(noise @ (values[worlds.heads[:16]] - means[-1]) ** 2)
    truth = np.average(values, weights=weights)
    assert np.mean(means) == pytest.approx(truth, abs=0.015)
    assert np.mean(variances) == pytest.approx(np.var(means), rel=0.25)
    shares, noise = worlds.shares(100)
    assert shares @ values[worlds.heads] == pytest.approx(truth) and not noise.any()
