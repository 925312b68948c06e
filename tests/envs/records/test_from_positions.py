"""Deals that begin at a position, without the moves before it."""

import json
import pickle
import random
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

import envs
from envs.records.deals import position_in
from tests.helpers import ROOT, env_after, steered_deals, steered_move

COPIED = {
    "doudizhu": ("landlord", "bid", "bombs", "factors", "open_hand"),
    "sasaki": ("places", "multiplier", "phase"),
}
SAME = ("phase", "turn", "scores", "hand", "legal_moves", "to_beat", "to_beat_seat", "cards_left")
EXAMPLE = json.loads((ROOT / "examples" / "position.json").read_text(encoding="utf-8"))
PUZZLE = {"game": "doudizhu", "landlord": 0, "turn": 0, "hands": ["3455KK", "345522", ""]}
SASAKI = {
    "game": "sasaki",
    "turn": 1,
    "hands": [None, "44R", None, None],
    "cards_left": [2, 3, 1, 2],
    "unseen": "55QKA",
    "red_team": [2],
}
APP = {"rules": {"preset": "app"}}
OPENING = {"game": "sasaki", "turn": 0, "hands": ["334455667788", None, None, None]}
OPENING |= {"cards_left": [12] * 4, "played": ""}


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
    for deal in steered_deals(game, count, seed, version=len(envs.get_game(game).versions()) - 1):
        views = [view for view, _ in envs.replay(deal)]
        moments = [n for n, view in enumerate(views) if view.phase in ("play", "jata", "kkota")]
        if moments:
            at = moments[0] if chance.random() < 0.15 else chance.choice(moments)
            yield env_after(deal, deal["moves"][:at]), deal["moves"][at:]


def states_of(env):
    return envs.States(env.game, env.deal_state().row[None].copy())


def test_a_position_plays_on_as_its_deal_does(game):
    for env, moves in cut_deals(game, 20):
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
    for env, moves in cut_deals(game, 20, seed=1):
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
    for env, moves in cut_deals(game, 15, seed=2):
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
    for env, _ in cut_deals(game, 15, seed=3):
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


def test_the_seats_between_have_passed():
    view = envs.view_from(EXAMPLE)
    assert (view.legal_moves, view.bid, view.bombs, view.history) == (("pass", "K"), 2, 1, ())
    later = EXAMPLE | {"to_beat_seat": 2, "moves": [[1, "pass"]]}
    assert (envs.view_from(later).turn, envs.view_from(later).to_beat) == (2, None)
    assert envs.view_from(EXAMPLE | {"turn": 2}).turn == 2  # no pass is assumed


@pytest.mark.parametrize(("landlord", "turn"), [(0, 0), (0, 2), (2, 0), (2, 2)])
def test_in_a_puzzle_for_two_the_landlord_settles_with_one_peasant(landlord, turn):
    hands = ["34", "", "34"]
    env = env_after(PUZZLE | {"hands": hands, "landlord": landlord, "turn": turn, "bid": 3})
    for seat, move in (turn, "4"), (2 - turn, "pass"), (turn, "3"):
        assert env.view().seat == seat
        env.step(move)
    assert env.view().scores == (3 - 3 * turn, 0, 3 * turn - 3)
    assert f"You score {3 - 3 * turn:+d}." in env.view("player_0").describe()
    assert envs.view_from(env.record()).scores == env.view().scores


@pytest.mark.parametrize(
    ("keys", "score", "assumed"),
    [
        ({}, -2, True),
        ({"landlord_plays": 1}, -4, False),
        ({"to_beat": "333444", "to_beat_seat": 0}, -4, False),
        ({"to_beat": "3", "to_beat_seat": 0}, -2, False),
        ({"played": ["3457", "", ""]}, -2, True),
        ({"played": ["3459", "", ""]}, -2, False),
    ],
)
def test_a_spring_is_worked_out_or_else_the_assumption_is_told(keys, score, assumed):
    hands = ["9TTJJQQKKAAA22", "555666" if keys.get("to_beat") == "333444" else "8", "2"]
    position = PUZZLE | {"rules": {"spring": True}, "turn": 1, "hands": hands} | keys
    assert bool(position_in(position).assumptions) == assumed
    assert envs.view_from(position | {"moves": [hands[1]]}).scores[0] == score


def test_the_kitty_is_shown_as_far_as_it_must_still_be_held():
    view = envs.view_from(EXAMPLE | {"kitty": "66Q", "unseen": "6666QA", "bombs": 0})
    assert view.start["shown"] == ("66", "", "")
    drawn = envs.Decisions.from_views(envs.get_game("doudizhu"), [view]).determinize(30, seed=0)
    assert (drawn.hands[:, 0, 3] >= 2).all()


def test_an_open_hand_may_be_left_out_of_the_unseen_cards():
    position = EXAMPLE | APP | {"open_hand": "6699", "factors": [2, 2, 8]}
    view = envs.view_from(position)
    assert view == envs.view_from(position | {"unseen": "QA"})
    assert (view.open_hand, view.factors) == ("6699", (2, 2, 8))


@pytest.mark.parametrize(
    ("keys", "barred", "assumed"),
    [
        ({}, 1, True),
        ({"barred_threes": 2}, 2, False),
        ({"hands": ["3H 3S 4455667788", None, None, None]}, 2, False),
        ({"hands": ["333344556677", None, None, None]}, 2, False),
        ({"rules": {"bar_opening_threes": False}}, 0, False),
    ],
)
def test_the_barred_threes_are_worked_out_or_else_the_assumption_is_told(keys, barred, assumed):
    position = position_in(OPENING | keys)
    assert (position.view.barred_threes, bool(position.assumptions)) == (barred, assumed)


def test_red_tens_are_the_pig_unless_they_were_last_cards():
    position = {"game": "sasaki", "turn": 1, "to_beat": "RR", "to_beat_seat": 0}
    assert envs.view_from(position | {"hands": ["3", "TTJJ", "4", "5"]}).legal_moves[1:] == ("TT",)
    assert envs.view_from(position | {"hands": ["", "TTJJ", "4", "5"]}).legal_moves[1:] == ("JJ",)


def test_a_red_ten_in_a_hand_is_secret_until_the_position_tells():
    position = {"game": "sasaki", "turn": 0, "hands": ["3", "4R", "5R", "6"]}
    told = ({}, {"red_team": [2]}, {"multiplier": 2})
    assert [envs.view_from(position | keys).red_team for keys in told] == [(), (2,), (1, 2)]
    assert envs.view_from(SASAKI).red_team == (1, 2)


@pytest.mark.parametrize(
    ("position", "keys", "message"),
    [
        (
            EXAMPLE,
            {"unseen": "66KKKA"},
            "4 of the card K, but there are 2 in seat 1's hand and 3 in",
        ),
        (EXAMPLE, {"unseen": "6699Q"}, "unseen has 5 cards, '6699Q', but .* have 6"),
        (EXAMPLE, {"unseen": None}, 'needs "unseen" or "played"'),
        (EXAMPLE, {"unseen": None, "played": "9"}, "played leaves 47 cards"),
        (EXAMPLE, {"unseen": "9999QA"}, "seat 0 cannot have played '9': 9 is elsewhere"),
        (EXAMPLE, {"shown": ["9", "9"]}, "one entry a seat"),
        (EXAMPLE, {"cards_left": None}, 'add its size to "cards_left"'),
        (EXAMPLE, {"cards_left": [4, 5, 2]}, "'3455KK' has 6 cards, and cards_left says 5"),
        (EXAMPLE, {"shown": ["J", "", ""]}, "seat 0 should hold J"),
        (EXAMPLE, {"shown": ["", "", "669"]}, "too few cards left to hold 669"),
        (EXAMPLE, {"to_beat": "89"}, "to_beat: .* no combination"),
        (EXAMPLE, {"to_beat": "bid1"}, "top play's cards"),
        (EXAMPLE, {"to_beat": None}, 'needs "to_beat"'),
        (EXAMPLE, {"to_beat_seat": None}, 'needs "to_beat_seat"'),
        (EXAMPLE, {"to_beat_seat": 1}, "all have passed"),
        (EXAMPLE, {"to_beat": "7777", "bombs": 0}, "counts the play to beat"),
        (EXAMPLE, {"bombs": 9}, "the played cards '333444.*' make 6"),
        (EXAMPLE, {"landlord": None}, 'needs "landlord"'),
        (EXAMPLE, {"rules": {"bidding": False}}, "bid is 1, not 2"),
        (EXAMPLE, {"factors": [1, 2, 1]}, "needs the rule doubling"),
        (EXAMPLE, APP | {"bid": 3}, "bid is 1, 2, 4 or 8, not 3"),
        (EXAMPLE, APP | {"factors": [2, 1, 2]}, "times the landlord's"),
        (EXAMPLE, APP | {"open_hand": "669"}, "the 4 cards that the landlord has left"),
        (EXAMPLE, {"first_bidder": 0}, "key in a position"),
        (EXAMPLE, {"moves": ["K", "2"]}, "move 2, '2': seat 2 cannot hold those cards"),
        (PUZZLE, {"turn": 2}, "seat 2 has no cards"),
        (PUZZLE, {"landlord": 2}, "the deal is over"),
        (PUZZLE, {"hands": ["3", "", ""]}, "only seat 0 has cards"),
        (PUZZLE, {"hands": ["3", "444455556666777788", "9"]}, "seat 1 has 18 cards"),
        (SASAKI, {"red_team": None}, "of which one is played: name whoever played one"),
        (SASAKI, {"red_team": [0, 2]}, "does not fit the red tens"),
        (
            SASAKI,
            {"hands": [None, "44A", None, None], "unseen": "55QKR", "red_team": [0, 2]},
            "say which",
        ),
        (SASAKI, {"multiplier": 3}, "multiplier must be"),
        (SASAKI, {"places": [0]}, r"seats without cards are \[\]"),
        (SASAKI, {"cards_left": [0, 3, 0, 5]}, 'add their order as "places"'),
        (SASAKI, {"phase": "run"}, "phase of a position"),
        (SASAKI, {"phase": "jata", "to_beat": "7", "to_beat_seat": 0}, "a jata needs"),
        (SASAKI, {"phase": "kkota", "to_beat": "77", "to_beat_seat": 0}, "a kkota needs"),
        (OPENING, {"hands": ["445566778899", None, None, None]}, "seat 0 should hold 3"),
    ],
)
def test_knowledge_that_fits_no_deal_is_named(position, keys, message):
    with pytest.raises(envs.BadInput, match=message):
        envs.view_from(position | keys)


def test_a_position_is_never_taken_for_a_whole_deal():
    with pytest.raises(envs.BadInput, match='add the seat on "turn"'):
        envs.view_from({key: value for key, value in EXAMPLE.items() if key != "turn"})
    assert "turn" in env_after(PUZZLE).record() and "start" in envs.view_from(PUZZLE).to_dict()
    assert "start" not in envs.make_batch("sasaki", 1, seed=0).view(0).to_dict()


@pytest.mark.parametrize("position", [EXAMPLE | APP, SASAKI], ids=["doudizhu", "sasaki"])
def test_any_value_of_any_key_is_read_or_refused(position):
    keys = envs.get_game(position["game"]).positions.keys
    odd = None, True, -1, 2, 10**30, 1.5, "", "R", "?", [], [1], [[]] * 3, ["R"] * 4, [None] * 3, {}
    view = envs.view_from(position).to_dict()
    for key, value in product((*keys, "hands", "seat"), odd):
        for data in position | {key: value}, view | {"start": view["start"] | {key: value}}:
            with suppress(envs.BadInput):
                read = envs.view_from(data)
                assert len(read.hand) == read.cards_left[read.seat]
    for value in odd:
        with pytest.raises(envs.BadInput):
            envs.view_from(view | {"start": value})


def test_a_positions_state_with_any_word_changed_is_refused(game):
    batch = envs.make_batch(game, 1, seed=0)
    batch.play_random(30)
    batch.drop_history()
    for word, value in product(range(batch.game.state_size), (-2, 1 << 40 | 77)):
        states = batch.states.copy()
        states[0, word] = value
        with pytest.raises(envs.BadInput, match="no state"):
            batch.set_states(states)


def test_a_batch_plays_on_the_same_with_its_history_dropped_at_every_move(game):
    kept, dropped = (envs.make_batch(game, 64, seed=0, redeal=False) for _ in range(2))
    chance, positions = np.random.default_rng(0), 0
    while decisions := kept.pending():
        dropped.drop_history(keep_played=chance.random(64) < 0.5)
        seen = dropped.pending()
        assert np.array_equal(seen.moves, decisions.moves)
        assert np.array_equal(seen.unseen(), decisions.unseen())
        assert not seen.history_lengths[seen.from_position].any()
        positions += seen.from_position.sum()
        moves = decisions.moves[decisions.starts[:-1] + chance.integers(np.diff(decisions.starts))]
        kept.step(moves)
        dropped.step(moves)
    assert positions > 1000 and np.array_equal(kept.scores, dropped.scores)
    assert np.array_equal(pickle.loads(pickle.dumps(dropped)).states, dropped.states)
    with pytest.raises(envs.BadInput, match="keep_played must be"):
        dropped.drop_history(keep_played=[True])
