"""Version 1 of Dou Dizhu, as its users meet it. `test_referees.py` checks each step of it."""

import json
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test

import agents
import envs
from tests.helpers import completed, env_after, steered_deals

HANDS = completed("doudizhu", "33334444555566677", "7788889999TTTTJJJ")
APP = ["call", "rob", "pass", "rob", "show", "double", "pass", "superdouble"]
CONTEST = ["bid1", "bid2", "pass", "double", "pass", "double"]


def deal(moves, **rules):
    return {"game": "doudizhu", "rules": rules, "hands": HANDS, "moves": moves}


def played_out(record, winner):
    """The winner sheds its lowest rank each time, and the others pass if they may."""
    env = env_after(record)
    while (view := env.view()).phase != "over":
        plays = [move for move in view.legal_moves if len(set(move)) == 1 and len(move) < 4]
        env.step(plays[0] if plays and (view.seat == winner or not view.to_beat) else "pass")
    return env.view("player_0")


def test_each_peasant_pays_the_stake_times_its_factor():
    view = played_out(deal([*APP, "3333"], preset="app", spring=False), winner=0)
    assert (view.bid, view.factors, view.open_hand) == (4, (2, 2, 8), "")
    assert view.scores == (160, -32, -128)
    assert "The stake is 16: a bid of 4, doubled for the open hand," in view.describe()
    assert "gets 32 from seat 1 and 128 from seat 2." in view.describe()


def test_a_contests_landlord_doubles_only_against_those_who_doubled():
    view = played_out(deal(CONTEST, preset="contest", spring=False), winner=2)
    assert (view.factors, view.scores) == ((1, 2, 4), (2, -10, 8))


def test_the_kitty_waits_for_a_contests_doubles():
    env = env_after(deal(CONTEST[:-1], preset="contest"))
    assert (env.view().seat, env.view().kitty, len(env.view().hand)) == (1, None, 17)
    known = envs.Decisions.from_views(env.game, [env.view()])
    assert len(set(known.determinize(20, seed=0).fields.kitty)) > 5


def test_drawn_deals_keep_the_open_hand():
    view = env_after(deal(APP, preset="app", show_kitty=False)).view("player_1")
    drawn = envs.Decisions.from_views(envs.get_game("doudizhu"), [view]).determinize(5, seed=0)
    assert {drawn.game.spell(hand) for hand in drawn.fields.hand[:, 0]} == {view.open_hand}
    envs.make_batch("doudizhu", 5, version=1).set_states(drawn.rows)


def test_the_lowest_version_that_has_the_rules_is_chosen():
    old, new = (
        envs.make("doudizhu", auction="points", preset=None),
        envs.make("doudizhu", version=1),
    )
    assert (old.metadata["name"], new.metadata["name"]) == ("doudizhu_v0", "doudizhu_v1")
    assert envs.make_batch("doudizhu", 1, open_hand=True).game is new.game
    assert list(map(new.action_name, range(27_474, 27_480))) == [
        "BR",
        "call",
        "rob",
        "show",
        "double",
        "superdouble",
    ]
    for env in (old, new):
        env.reset(seed=0)
    assert new.view().observation[:438].tolist() == old.view().observation.tolist()
    assert new.view().rules.keys() - old.view().rules.keys() == {"auction", "doubling", "open_hand"}
    mixed = envs.Batch(old.game, 2, 0, rule_sets=[{}, {"preset": "app"}])
    assert [mixed.view(row).legal_moves[1] for row in range(2)] == ["bid1", "call"]
    for view in (new.view(), old.view()):
        assert envs.view_from(view.to_dict()) == view


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: envs.make("doudizhu", version=0, preset="app"), "auction='rob'.*version=1"),
        (lambda: pettingzoo.make("aec", "kkota/doudizhu-v0", open_hand=True), "version=1"),
        (lambda: envs.make("doudizhu", version=2), "version of Dou Dizhu"),
        (lambda: envs.make("doudizhu", preset="casino"), "'app' or 'contest', not 'casino'"),
        (lambda: envs.make("sasaki", preset="app"), "unknown option"),
        (lambda: envs.make_batch("doudizhu", 1).set_deals([deal([], preset="app")]), "version=1"),
        (lambda: envs.make("doudizhu").reset(options=deal([], preset="app")), "pass auction='rob'"),
        (lambda: envs.view_from(deal(["叫地主"])), "needs the rule auction='rob'"),
        (lambda: envs.view_from(deal(["bid1"], preset="app")), "auction='points' or 'once'"),
        (lambda: envs.view_from(deal(["rob"], preset="app")), "nobody has called"),
        (lambda: envs.view_from(deal(["call", "call"], preset="app")), "rob or pass"),
        (lambda: envs.view_from(deal([*APP[:4], "3"], preset="app")), "whether to show"),
        (lambda: envs.view_from(deal([*APP, "double"], preset="app")), "time for that is past"),
        (
            lambda: envs.view_from(deal([*CONTEST[:3], "超级加倍"], preset="contest")),
            "doubling='app'",
        ),
    ],
)
def test_a_refusal_names_its_cause(call, message):
    with pytest.raises(envs.BadInput, match=message):
        call()


def test_a_view_of_version_0_may_lack_the_new_keys():
    view = envs.view_from(deal(["bid3"]))
    data = {k: v for k, v in view.to_dict().items() if k not in ("factors", "open_hand")}
    assert envs.view_from(data) == view


def test_deals_and_views_go_to_json_and_back():
    for record in steered_deals("doudizhu", 25, version=1):
        env = env_after(record, record["moves"][:12])
        assert envs.view_from(json.loads(json.dumps(env.record())) | {"seat": 0}) == env.view(
            "player_0"
        )
        assert pickle.loads(pickle.dumps(env)).view() == env.view()
        for view, _ in list(envs.replay(record))[:12]:
            assert envs.view_from(json.loads(json.dumps(view.to_dict()))) == view
            assert view.legal_moves[-1] in view.describe()


def test_a_peasant_at_a_real_table_gives_the_open_hand():
    view = env_after(deal([*APP, "3333"], preset="app")).view()
    known = deal([[0, "叫地主"], [1, "抢地主"], [0, "抢地主"], *APP[4:], "3333"], preset="App")
    known |= {"hands": [None, HANDS[1], None], "kitty": view.kitty, "face_up": "3"}
    with pytest.raises(envs.BadInput, match="seat 0 showed its hand"):
        envs.view_from(known)
    seen = envs.view_from(known | {"hands": [HANDS[0] + view.kitty, HANDS[1], None], "seat": 1})
    assert seen == view
    with pytest.raises(envs.BadInput, match="open hand"):
        envs.view_from(view.to_dict() | {"open_hand": view.open_hand[1:]})


def test_the_calls_are_read_as_apps_write_them():
    game = envs.get_game("doudizhu", version=1)
    typed = (
        "叫地主",
        "搶地主",
        "明牌",
        "加倍",
        "超级加倍",
        "Super Double",
        "不叫",
        "不抢",
        "不加倍",
        "不明牌",
    )
    meant = "call", "rob", "show", "double", "superdouble", "superdouble", *["pass"] * 4
    assert tuple(game.action_name(game.action_id(text)) for text in typed) == meant
    assert "superdouble (times 4)" in envs.get_game("doudizhu").rules_text({"preset": "app"})


def test_compact_actions_have_the_calls_last():
    env = envs.make("doudizhu", actions="compact", preset="app")
    env.reset(options=deal([]))
    for action in (327, 328, 0, 328, 329, 330, 0, 331):
        assert env.last()[0]["action_mask"][action]
        env.step(action)
    assert [move for _, _, move in env.unwrapped.view().history] == APP
    api_test(env, num_cycles=100)


@pytest.mark.parametrize("preset", ["app", "contest"])
def test_the_seat_environment_plays_against_rule(preset):
    env = gymnasium.make("kkota/DoudizhuSeat-v1", preset=preset, actions="compact").unwrapped
    for seed in range(5):
        seen, over = env.reset(seed=seed)[0], False
        while not over:
            assert seen in env.observation_space
            seen, reward, over, _, _ = env.step(np.flatnonzero(env.action_masks())[-1])
        assert reward == env.view().scores[env.seat]


@pytest.mark.parametrize("preset", ["app", "contest"])
def test_rule_gains_by_its_doubles_and_greedy_makes_none(preset):
    batch = envs.make_batch("doudizhu", 1000, seed=0, redeal=False, preset=preset)
    batch.play_out(agents.load("rule").choose)
    steps = ((row, *step) for row in range(len(batch)) for step in batch.history(row)[:9])
    wins = [batch.scores[row, seat] > 0 for row, seat, _, move in steps if "double" in move]
    assert len(wins) > 50
    assert np.mean(wins) > 0.5
    batch = envs.make_batch("doudizhu", 9, seed=0, redeal=False, preset=preset, bidding=False)
    batch.play_out(agents.load("greedy").choose)
    assert {batch.view(row).factors for row in range(9)} == {(1, 1, 1)}
