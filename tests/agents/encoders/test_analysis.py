"""The analysis of hands says what is so, and the critic's reading keeps one order of seats."""

import numpy as np
import pytest

import envs
from agents import Inputs
from agents.encoders import analysis_1 as analysis
from agents.encoders.beat_probabilities import LEVELS
from agents.encoders.critic_features import critic_layout


def some_batch(game, size=48, steps=14, **rules):
    batch = envs.make_batch(game, size, seed=1, **rules)
    batch.play_random(size * steps)
    return batch


def encoded(decisions):
    inputs = Inputs.of(decisions)
    return inputs.decision_features("analysis-1").numpy(), inputs.move_features(
        "analysis-1"
    ).numpy()


def analysis_of(decisions):
    by_decision, by_move = encoded(decisions)
    return by_decision[:, -analysis.DECISION.size :], by_move[:, -analysis.MOVE.size :]


def test_it_follows_the_public_features(game):
    decisions = some_batch(game).pending()
    by_decision, by_move = encoded(decisions)
    assert np.array_equal(by_decision[:, : -analysis.DECISION.size], decisions.observations)
    assert np.array_equal(by_move[:, : -analysis.MOVE.size], decisions.move_features)
    assert by_decision.min() == by_move.min() == 0


def test_a_known_hand():
    hands = ["3456789TJQKK2222R", "333445566778899TT", "456789TJJJQQQKKAB"]
    batch = envs.make_batch("doudizhu", 1, bidding=False)
    batch.set_deals([{"hands": hands, "landlord": 0}])  # the kitty is AAA
    decisions = batch.pending()
    row = analysis_of(decisions)[1][list(decisions.moves).index(batch.game.action_id("KK"))]
    found = {name: row[span].tolist() for name, span in analysis.MOVE.items()}
    assert found["singles"] == [0] * 14 + [1] and not any(found["pairs"])
    assert (found["chains"], found["strong"], found["spare_carriers"]) == ([1, 1], [1], [0])
    assert found["controls"] == [1, 8, 8, 9, 2, 2, 2]
    assert (found["beats"], found["regains"], found["above"]) == ([0, 0, 0], [LEVELS], [0])


@pytest.mark.parametrize("rules", [{}, {"show_kitty": True}])
def test_the_chance_of_an_answer_is_that_of_random_hands(rules):
    decisions = some_batch("doudizhu", 24, 25, bidding=False, **rules).pending()
    game, by_move, checked = decisions.game, analysis_of(decisions)[1], 0
    for row in range(len(decisions)):
        hands = (
            decisions[row].determinize(600).hands[:, (decisions.seats[row] + np.arange(1, 3)) % 3]
        )
        for index in np.flatnonzero(decisions.rows == row):
            play = game.tables.moves[decisions.moves[index]]
            if play["length"] == 1 and play["count"] == play["copies"] < 3:
                truth = (hands[..., play["rank"] + 1 :] >= play["copies"]).any(2).mean(0)
                said = by_move[index, analysis.MOVE["beats"]][:2] / LEVELS
                assert said == pytest.approx(truth, abs=0.1 if play["count"] == 1 else 0.16)
                assert not truth[said == 0].any()
                checked += 1
    assert checked > 40


def test_the_critic_reads_a_deal_from_one_seat_whoever_is_on_turn(game):
    batch = some_batch(game, **envs.get_game(game).fixed_sides)
    states, seats, deals = batch.states_of(), batch.game.seats, np.arange(len(batch))
    features, first = analysis.Encoder.critic_features(states)
    assert states.sides[deals, first].all() and len(set(states.turns)) == seats
    layout = critic_layout(seats)
    on_turn = [features[:, layout[f"turn_{place}"].start] for place in range(seats)]
    assert np.array_equal((first + np.argmax(on_turn, 0)) % seats, states.turns)
    for place in range(seats):
        cards = features[:, layout[f"hand_{place}"]].sum(1)
        assert np.array_equal(cards, states.cards_left[deals, (first + place) % seats])
    states.fields.turn = (states.turns + 1) % seats
    assert np.array_equal(analysis.Encoder.critic_features(states)[1], first)
