import numpy as np
import pytest
from scipy.stats import chisquare

import agents
import envs
from tests.helpers import completed, env_after, steered_deals


def test_the_batch_and_the_aec_environment_agree(game):
    records = [{**record, "moves": []} for record in steered_deals(game, 12)]
    batch, player = envs.make_batch(game, 12, seed=0, redeal=False), agents.load("random")
    batch.set_deals(records)
    tables = [env_after(record) for record in records]

    def skip_forced(env):
        while len(env.view().legal_moves) == 1:
            env.step(env.view().legal_moves[0])

    while decisions := batch.pending():
        moves = player.choose(decisions)
        for row, deal in enumerate(decisions.deals):
            skip_forced(env := tables[deal])
            seen, legal = env.last()[0], decisions.moves[decisions.rows == row]
            assert env.view() == batch.view(deal)
            assert np.array_equal(seen["observation"], decisions.observations[row])
            assert np.array_equal(np.flatnonzero(seen["action_mask"]), legal)
            env.step(moves[row])
        assert (decisions.move_features <= batch.game.move_layout.high).all()
        assert (batch.hidden() <= batch.game.hidden_layout.high).all()
        batch.step(moves)
    for deal, env in enumerate(tables):
        skip_forced(env)
        assert (batch.history(deal), tuple(batch.scores[deal])) == (
            env.view().history,
            env.view().scores,
        )


def test_finished_deals_are_reported_and_dealt_anew(game):
    batch, player, moves_played = envs.make_batch(game, 16, seed=1), agents.load("random"), 0
    for _ in range(100):
        finished = batch.step(player.choose(batch.pending()))
        for index in range(len(finished)):
            assert env_after(finished.record(index)).view().scores == tuple(finished.scores[index])
            moves_played += len(finished.history(index))
        assert len(batch.pending()) == 16
    assert moves_played > 0
    assert batch.steps == moves_played + batch.states_of().fields.steps.sum()


def test_decisions_go_to_their_controllers(game):
    batch = envs.make_batch(game, 50, seed=2)
    batch.controllers[:, 1] = 7
    assert set(batch.pending(7).seats) == {1}
    assert sorted([*batch.pending(0).deals, *batch.pending(7).deals]) == list(range(50))


def test_play_random_leaves_a_batch_that_goes_on(game):
    batch = envs.make_batch(game, 8, seed=0)
    assert batch.play_random(1001) >= 1001
    assert (np.diff(batch.pending().starts) > 1).all()
    twin = envs.make_batch(game, 8)
    twin.set_states(batch.states)
    assert np.array_equal(twin.states, batch.states)


def test_shuffles_are_fair():
    batch = envs.make_batch("sasaki", 20_000, seed=0)
    sides = batch.game.sides(batch.states)
    lone = (sides.sum(1) == 1).sum()
    assert chisquare([lone, 20_000 - lone], np.array([11, 36]) / 47 * 20_000).pvalue > 0.001
    assert chisquare(sides.sum(0)).pvalue > 0.001
    batch = envs.make_batch("doudizhu", 20_000, seed=0)
    jokers = (batch.states_of().fields.dealt >> 56).sum(0)
    expected = np.array([17, 17, 17, 3]) / 54 * 20_000
    assert chisquare([*jokers, 20_000 - jokers.sum()], expected).pvalue > 0.001
    assert chisquare(np.bincount(batch.pending().seats)).pvalue > 0.001


def test_move_features_describe_the_move():
    hands = ["3456789TJQKAAAA22", "3334445556667778B", "88999TTTJJJQQQKKK"]
    batch = envs.make_batch("doudizhu", 1, bidding=False)
    batch.set_deals([{"hands": hands}])
    decisions, layout = batch.pending(), batch.game.move_layout
    row = decisions.move_features[list(decisions.moves).index(batch.game.action_id("3456789TJQK"))]
    assert row[layout["cards"]].tolist() == [1] * 11 + [0] * 4
    assert row[layout["hand_left"]].tolist() == [0] * 11 + [4, 4, 0, 1]
    assert (row[layout["plays_left"]].sum(), row[layout["threats"]].sum()) == (3, 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda batch, good: batch.step(good[:-1]),
        lambda batch, good: batch.step([*good[:-1], 99_999]),
        lambda batch, good: batch.step([*good[:-1], -1]),
        lambda batch, good: batch.step([*good[:-1], 200]),
        lambda batch, good: batch.step(good + 0.0),
        lambda batch, good: batch.step([good]),
        lambda batch, good: batch.step(good[[0, 0]], [0, 0]),
        lambda batch, good: batch.step(good[:1], [4]),
        lambda batch, good: batch.hidden([-1]),
        lambda batch, good: batch.seen_by([0], [4]),
        lambda batch, good: batch.view(0, 9),
        lambda batch, good: batch.history(4),
        lambda batch, good: batch.play_random(-1),
        lambda batch, good: batch.set_states(np.zeros((4, 3), np.int64)),
        lambda batch, good: batch.set_deals([{"hands": ["3"]}]),
        lambda batch, good: batch.states.fill(9),
        lambda batch, good: batch.pending().moves.fill(9),
        lambda batch, good: envs.make_batch(batch.game.name, 10**9),
        lambda batch, good: envs.make_batch(batch.game.name, 0),
        lambda batch, good: envs.make_batch(batch.game.name, 4, seed=-1),
    ],
)
def test_bad_input_changes_nothing(game, call):
    batch = envs.make_batch(game, 4, seed=0)
    before, decisions = batch.states.copy(), batch.pending()
    with pytest.raises(ValueError, match=r"\w"):
        call(batch, decisions.moves[decisions.starts[:-1]])
    assert np.array_equal(batch.states, before)


@pytest.mark.parametrize("value", [-2, 1 << 40, -(1 << 63)])
def test_a_state_with_any_field_changed_is_refused(game, value):
    batch = envs.make_batch(game, 1, seed=0)
    batch.play_random(20)
    for field in range(batch.game.state_size):
        states = batch.states.copy()
        states[0, field] = value
        with pytest.raises(ValueError, match="no state"):
            batch.set_states(states)


def test_a_given_deals_rules_end_with_it():
    record = next(steered_deals("doudizhu", 1)) | {"rules": {}, "moves": []}
    for finish in (
        lambda b: b.play_random(400),
        lambda b: [b.step(b.pending().moves[-1:]) for _ in range(200)],
    ):
        batch = envs.make_batch("doudizhu", 1, seed=0, bidding=False)
        batch.set_deals([record])
        assert batch.view(0).phase == "bid"
        finish(batch)
        assert batch.view(0).rules == batch.rules


def test_saved_states_are_restored(game):
    batch = envs.make_batch(game, 4, seed=0)
    saved, before = batch.states, batch.pending().views()
    batch.step(agents.load("greedy").choose(batch.pending()))
    assert batch.pending().views() != before
    batch.set_states(saved)
    assert batch.pending().views() == before


@pytest.mark.parametrize("name", ["moves", "starts", "deals", "information_states"])
def test_writing_into_a_decisions_array_reaches_no_kernel(game, name):
    batch = envs.make_batch(game, 4, seed=0)
    clean, decisions = batch.pending(), batch.pending()
    array = getattr(decisions, name)
    (array if array.base is None else array.base)[...] = 10**9
    for array in ("move_features", "observations", "history", "rows"):
        assert np.array_equal(getattr(decisions, array), getattr(clean, array))
    assert np.array_equal(*map(agents.load("rule").choose, (decisions, clean)))


def test_random_play_stops_at_the_end_without_redeal(game):
    batch, hands = envs.make_batch(game, 3, 0, redeal=False), completed(game)
    batch.set_deals([{"hands": hands}] * 3)
    dealt, before = batch.record(0)["hands"], sum(len(batch.history(deal)) for deal in range(3))
    played = batch.play_random(10**6)
    assert batch.over.all() and batch.scores.any() and batch.play_random(5) == 0
    assert played == sum(len(batch.history(deal)) for deal in range(3)) - before
    assert all(batch.record(deal)["hands"] == dealt for deal in range(3))


def test_arguments_are_not_rounded_or_taken_for_true():
    with pytest.raises(envs.BadInput, match="redeal must be True or False"):
        envs.make_batch("sasaki", 1, redeal="false")
    batch = envs.make_batch("sasaki", 1)
    with pytest.raises(envs.BadInput, match="controller must be"):
        batch.pending(0.5)
    with pytest.raises(envs.BadInput, match="depth must be"):
        batch.play_out(lambda decisions: [], -1)
