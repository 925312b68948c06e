"""Drawn deals are weighted by how likely the others' moves were in them."""

import numpy as np
import pytest

import agents
import envs
from agents.search import likelihood
from envs.core.sampler import Sampler
from envs.engine.cards import counts
from tests.helpers import env_after, steered_deals


def drawn_for(view, samples):
    return envs.Decisions.from_views(envs.get_game(view.game), [view]).determinize(samples)


@pytest.mark.parametrize(("temperature", "floor"), [(1, 1e-5), (3, 0.01)])
def test_a_likelihood_is_that_of_the_others_moves(game, temperature, floor, monkeypatch):
    monkeypatch.setattr(likelihood, "DECISIONS_AT_ONCE", 1)
    agent = agents.load("pretrained-1", game, temperature=temperature)
    settings = agents.SearchParameters(likelihood_temperature=temperature, least_probability=floor)
    for record in steered_deals(game, 6):
        moves = record["moves"][: len(record["moves"]) // 2]
        last, env, expected = env_after(record, moves), env_after(record, []), 0.0
        for move in moves:
            if (view := env.view()).seat != last.view().seat and len(view.legal_moves) > 1:
                expected += np.log(agent.policy(view)[move] + floor)
            env.step(move)
        rows = np.vstack([drawn_for(last.view(), 2).rows, last.deal_state().row])
        states = envs.States(agent.game, rows)
        found = likelihood.log_likelihoods(agent.logits, states, last.view().seat, settings)
        assert found[-1] == pytest.approx(expected, abs=0.01)


def test_a_drawn_deal_can_be_played_again(game):
    played = envs.get_game(game)
    for number, record in enumerate(steered_deals(game, 60)):
        view = env_after(record, record["moves"][: number % len(record["moves"])]).view()
        for state in map(played.state_class, drawn_for(view, 4).rows):
            again = state.copy()
            assert played.replay(again, played.moves_of(state))
            assert np.array_equal(again.row, state.row)


def test_a_hidden_kitty_is_any_three_of_the_landlords_cards():
    env = envs.make("doudizhu", bidding=False)
    env.reset(seed=0)
    env.step(env.view().legal_moves[0])
    drawn = drawn_for(env.view(), 3000)
    held = (drawn.hands + drawn.played)[:, env.view().landlord].mean(0)
    found = counts(drawn.fields.kitty, 15).mean(0)
    assert found == pytest.approx(held * 3 / 20, abs=0.04)


@pytest.mark.slow
def test_the_weights_bring_the_hands_closer_to_the_truth(game):
    agent, batch = agents.load("pretrained-1", game), envs.make_batch(game, 40, 0, redeal=False)
    for _ in range({"doudizhu": 14, "sasaki": 28}[game]):
        batch.step(agent.choose(batch.pending()))
    decisions, errors, settings = batch.pending(), [], agents.SearchParameters()
    for info, logits, hands in zip(
        decisions.information_states,
        agent.belief_logits(decisions),
        batch.states_of(decisions.deals).hands,
        strict=True,
    ):
        plain = Sampler(batch.game, info, logits).draw(128).hands.mean(0)
        deals = likelihood.likely_deals(Sampler(batch.game, info, logits), agent.logits, settings)
        drawn = deals.states.hands
        weighted = np.tensordot(deals.shares(len(deals))[0], drawn, 1)
        errors.append([((guess - hands) ** 2).sum() for guess in (plain, weighted)])
    assert np.mean(errors, 0)[1] < 0.95 * np.mean(errors, 0)[0]


def test_the_first_deals_are_a_fair_sample():
    random = np.random.default_rng(0)
    weights = random.random(100) ** 6
    values, means, variances = weights + random.random(100), [], []
    for _ in range(1000):
        deals = likelihood.Determinizations.of(np.arange(100), weights, random)
        shares, noise = deals.shares(16)
        means.append(shares @ values[deals.states[:16]])
        variances.append(noise @ (values[deals.states[:16]] - means[-1]) ** 2)
    truth = np.average(values, weights=weights)
    assert np.mean(means) == pytest.approx(truth, abs=0.015)
    assert np.mean(variances) == pytest.approx(np.var(means), rel=0.25)
    shares, noise = deals.shares(100)
    assert shares @ values[deals.states] == pytest.approx(truth) and not noise.any()
