"""The history arrays and `States` say what the Views say."""

import numpy as np

import envs
from tests.helpers import steered_deals


def test_each_step_is_the_views(game):
    played = envs.get_game(game)
    layout, views = played.history_layout, []
    for deal in steered_deals(game, 4):
        steps = [view for view, _ in envs.replay(deal)]
        views.append((steps[len(steps) // 2], steps))
        views.append((steps[-1], steps))
    decisions = envs.Decisions.from_views(played, [view for view, _ in views])
    assert "history" not in vars(decisions)
    lengths = [len(view.history) for view, _ in views]
    assert decisions.history.shape == (len(views), max(lengths), layout.size)
    assert decisions.history_lengths.tolist() == lengths
    assert (decisions.history <= layout.high).all()
    for rows, (view, steps) in zip(decisions.history, views, strict=True):
        assert not rows[len(view.history) :].any()
        for row, (seat, phase, move), before in zip(rows, view.history, steps, strict=False):
            cards = "".join(np.repeat(list(played.letters), row[layout["cards"]]))
            assert cards == ("" if move in played.calls else move)
            marked = {name: row[layout[name]].nonzero()[0].tolist() for name in layout}
            assert marked["seat"] == [(seat - view.seat) % played.seats]
            assert marked["phase"] == [played.phases.index(phase) - 1]
            assert marked["kind"] == [played.kinds.index(played.kind_name(played.action_id(move)))]
            assert row[layout["leads"]] == (phase == "play" and before.to_beat is None)


def test_before_any_move_there_is_one_row_of_zeros():
    decisions = envs.make_batch("doudizhu", 3, seed=0).pending()
    assert decisions.history.shape[:2] == (3, 1)
    assert not decisions.history.any() and not decisions.history_lengths.any()


def test_states_read_as_the_views(game):
    batch = envs.make_batch(game, 8, seed=0)
    batch.play_random(8 * 15)
    states, letters = envs.States(batch.game, batch.states), list(batch.game.letters)
    for deal in range(8):
        for seat in range(batch.game.seats):
            view = batch.view(deal, seat)
            assert "".join(np.repeat(letters, states.hands[deal, seat])) == view.hand
        assert (states.turns[deal], tuple(states.cards_left[deal])) == (view.turn, view.cards_left)
        assert states.to_beat[deal] == (batch.game.action_id(view.to_beat) if view.to_beat else -1)
