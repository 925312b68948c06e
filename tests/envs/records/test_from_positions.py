"""Deals that begin at a position, without the moves before it."""

import json
import pickle
import random

import numpy as np
import pytest

import envs
from tests.helpers import env_after, steered_deals, steered_move

COPIED = {
    "doudizhu": ("landlord", "bid", "bombs", "factors", "open_hand"),
    "sasaki": ("places", "multiplier", "phase"),
}
SAME = ("phase", "turn", "scores", "hand", "legal_moves", "to_beat", "to_beat_seat", "cards_left")


def views_of(env):
    return [env.view(agent) for agent in env.possible_agents]


def facts(view):
    own = ("red_team", "teams_known", "barred_threes") if view.game == "sasaki" else ()
    return tuple(getattr(view, key) for key in (*SAME, *COPIED[view.game], *own))


def written_down(env, viewer=None):
    """The position as someone at the table would write it, from the Views alone."""
    views = views_of(env)
    view = views[views[0].turn]
    plays = [(seat, move) for seat, _, move in view.history if move.upper() == move]
    position = {
        "game": view.game,
        "rules": dict(view.rules),
        "hands": [other.hand if viewer in (None, other.seat) else None for other in views],
        "played": ["".join(m for s, m in plays if s == seat) for seat in range(len(views))],
        **{key: getattr(view, key) for key in ("turn", "cards_left", "to_beat", "to_beat_seat")},
        **{key: getattr(view, key) for key in COPIED[view.game]},
    }
    if view.game == "sasaki":
        position["red_team"] = sorted(set.intersection(*(set(one.red_team) for one in views)))
        position["barred_threes"] = view.barred_threes
    else:
        position["landlord_plays"] = sum(seat == view.landlord for seat, _ in plays)
    return json.loads(json.dumps(position))


def cut_deals(game, count, seed=0):
    """Each deal at a random moment of its card play, and the moves that followed."""
    chance = random.Random(seed)
    for deal in steered_deals(game, count, seed):
        views = [view for view, _ in envs.replay(deal)]
        moments = [n for n, view in enumerate(views) if view.phase in ("play", "jata", "kkota")]
        if moments:
            at = moments[0] if chance.random() < 0.15 else chance.choice(moments)
            yield env_after(deal, deal["moves"][:at]), deal["moves"][at:]


def states_of(env):
    return envs.States(env.game, env.deal_state().row[None].copy())


def test_a_position_plays_on_as_its_deal_does(game):
    for env, moves in cut_deals(game, 40):
        dropped = envs.Batch.from_states(states_of(env).without_history()).record(0)
        tables = env, env_after(written_down(env)), env_after(dropped)
        for move in moves:
            assert len({facts(table.view()) for table in tables}) == 1
            for table in tables:
                table.step(move)
        assert len({tuple(map(facts, views_of(table))) for table in tables}) == 1
        assert envs.view_from(tables[1].record() | {"seat": 0}) == tables[1].view("player_0")


def test_one_seats_knowledge_gives_the_view_that_all_hands_give(game):
    chance = random.Random(1)
    for env, moves in cut_deals(game, 40, seed=1):
        seat = chance.choice(np.flatnonzero(env.view().cards_left).tolist())
        whole, known = written_down(env) | {"seat": seat}, written_down(env, seat)
        assert envs.view_from(known) == envs.view_from(whole)
        assert (
            envs.view_from(known).observation.tolist() == envs.view_from(whole).observation.tolist()
        )
        whole["moves"] = known["moves"] = moves
        assert envs.view_from(known) == envs.view_from(whole)
        assert list(envs.replay(known)) == [s for s in envs.replay(whole) if s[0].seat == seat]


def test_views_of_positions_survive_as_data(game):
    for env, moves in cut_deals(game, 25, seed=2):
        resumed = env_after(written_down(env), moves[: len(moves) * len(moves) % (len(moves) + 1)])
        ended = env_after(written_down(env), moves)
        for view in (*views_of(resumed), *views_of(ended)):
            again = envs.view_from(json.loads(json.dumps(view.to_dict())))
            assert again == view == pickle.loads(pickle.dumps(view))
            assert hash(again) == hash(view)
            assert np.array_equal(again.observation, view.observation)
            assert view.start["unseen"] in view.describe()


@pytest.mark.parametrize("keep_played", [False, True])
def test_a_position_leaks_nothing_and_its_drawn_deals_are_whole(game, keep_played):
    chance = random.Random(3)
    for env, _ in cut_deals(game, 25, seed=3):
        start = states_of(env).without_history(keep_played=keep_played)
        seen = envs.Decisions.of_states(states_of(env)).without_history(keep_played=keep_played)
        assert (seen.information_states == envs.Decisions.of_states(start).information_states).all()
        batch = envs.Batch.from_states(start)
        for _ in range(chance.randrange(6)):
            if batch.pending():
                batch.step([env.action_id(steered_move(batch.view(0), chance))])
        if batch.over[0]:
            continue
        known = batch.pending()
        drawn = envs.Batch.from_states(known.determinize(4, seed=0))
        assert (drawn.pending().information_states == known.information_states).all()
        assert (drawn.pending().observations == known.observations).all()
        assert drawn.pending().views() == known.views() * 4
        before, _, moves = drawn.states_of().choices(True)
        assert envs.Decisions.of_states(before).first_illegal(moves) is None
        again = envs.Batch.from_states(drawn.states_of())
        again.set_states(drawn.states)
        drawn.set_deals([drawn.record(deal) for deal in range(4)])
        assert (again.states == drawn.states).all()
