"""The public names on which a search is built."""

import numpy as np
import pytest

import agents
import envs
from tests.helpers import completed, env_after, steered_deals


def some_decisions(game, size=6):
    batch = envs.make_batch(game, size, seed=0)
    batch.play_random(size * 10)
    return batch, batch.pending()


def test_a_determinization_fits_the_view(game):
    played = envs.get_game(game)
    views = [view for deal in steered_deals(game, 25) for view, _ in envs.replay(deal)][::29]
    decisions = envs.Decisions.from_views(played, views)
    logits = np.random.default_rng(0).normal(
        size=(len(views), 5, played.seats - 1, len(played.letters))
    )
    drawn = decisions.determinize(3, logits=logits)
    batch = envs.Batch.from_states(drawn)
    assert [batch.view(deal) for deal in range(len(batch))] == [v for v in views for _ in range(3)]
    again = batch.pending().information_states
    assert np.array_equal(again, decisions.information_states.repeat(3, 0))
    envs.make_batch(game, len(drawn)).set_states(drawn.rows)  # it replays each, or refuses it


def test_determinizations_follow_the_logits():
    env = envs.make("doudizhu", bidding=False)
    env.reset(options={"hands": completed("doudizhu", "", "", "R")})
    decision, logits = envs.Decisions.from_views(env.game, [env.view()]), np.zeros((1, 5, 2, 15))
    logits[0, 1, 0, 14] = np.log(3)
    shares = [decision.determinize(3000, logits=x).hands[:, 1, 14].mean() for x in (None, logits)]
    assert shares == pytest.approx([0.5, 0.75], abs=0.03)


def test_they_repeat_for_a_position_or_a_seed(game):
    decisions = some_decisions(game)[1]
    assert np.array_equal(decisions.determinize(4)[8:12].rows, decisions[2].determinize(4).rows)
    first, same, other = (decisions.determinize(4, seed).rows for seed in (1, 1, 2))
    assert np.array_equal(first, same) and not np.array_equal(first, other)


def test_a_batch_from_states_plays_copies_to_their_ends(game):
    batch, greedy = some_decisions(game)[0], agents.load("greedy")
    states = batch.states_of()
    checked, unchecked = envs.Batch.from_states(states), envs.Batch.from_states(states.repeat(2))
    checked.play_out(greedy.choose)
    while decisions := unchecked.pending():
        unchecked.step_unchecked(greedy.choose(decisions), decisions.deals)
    assert checked.over.all() and checked.scores.any()
    assert np.array_equal(unchecked.scores, checked.scores.repeat(2, 0))
    assert np.array_equal(states.rows, batch.states)


def test_the_choices_of_some_seats_are_found_again(game):
    deal = next(steered_deals(game, 1, seed=4))
    env = env_after(deal)
    ended = envs.States(env.game, env.deal_state().row[None])
    before, deals, moves = ended.choices(np.arange(env.game.seats) != 0)
    views, names = envs.Decisions.of_states(before).views(), map(env.action_name, moves.tolist())
    expected = [(v, m) for v, m in envs.replay(deal) if v.seat and len(v.legal_moves) > 1]
    assert list(zip(views, names, strict=True)) == expected != [] and not deals.any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch, asked: asked.determinize(0), "samples must be"),
        (lambda batch, asked: asked.determinize(10**9), "samples must be"),
        (lambda batch, asked: asked.determinize(2, logits=np.zeros(5)), "in the shape"),
        (lambda batch, asked: asked.determinize(2, seed=-1), "seed must be"),
        (lambda batch, asked: envs.Batch.from_states(batch.states), "needs some States"),
        (lambda batch, asked: batch.play_out(lambda d: d.moves[d.starts[:-1]]), "never ends"),
        (lambda batch, asked: batch.play_out(lambda d: 0 * d.seats + 1, 1), "cannot play"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(envs.BadInput, match=message):
        call(*some_decisions("doudizhu"))
