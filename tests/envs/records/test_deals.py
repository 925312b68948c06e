"""Deal files, and views from one person's knowledge."""

import dataclasses
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agents
import envs
from tests.helpers import completed, env_after, steered_deals

HAND = "3D 4H 4S 7C 8C 9H 9S TD JC QH KS AD"
AT_A_TABLE = {"format": 1, "game": "sasaki", "seat": 1, "hands": [None, HAND, None, None]}
LANDLORDS = {"game": "doudizhu", "seat": 0, "hands": ["3345567789TJQKA2B", None, None]}


def test_a_record_replays_to_the_same_views(game):
    for deal in steered_deals(game, 15):
        env, steps = env_after(deal, []), list(envs.replay(env_after(deal).record()))
        assert [move for _, move in steps] == deal["moves"]
        for view, move in steps:
            assert view == env.view()
            assert np.array_equal(view.observation, env.view().observation)
            env.step(move)


def test_a_view_converts_to_the_information_state_that_it_came_from(game):
    for deal in steered_deals(game, 25):
        env = env_after(deal, [])
        for move in deal["moves"]:
            env.step(move)
            for seat in range(env.game.seats):
                info = env.game.look(env.deal_state(), seat)[0].row
                assert np.array_equal(
                    env.game.information_state(env.view(f"player_{seat}")).row, info
                )


@pytest.mark.parametrize(
    "change",
    [
        {"seat": 7},
        {"hand": "3"},
        {"history": ((9, "play", "3"),)},
        {"history": ((0, "play", "pass"),) * 999},
    ],
)
def test_a_forged_view_is_refused(game, change):
    view = env_after(next(steered_deals(game, 1)), []).view()
    with pytest.raises(envs.BadInput):
        agents.load("rule").act(dataclasses.replace(view, **change))


def test_one_seats_knowledge_gives_its_view(game):
    chance, checked = random.Random(0), 0
    for deal in steered_deals(game, 40):
        choices = [view for view, _ in envs.replay(deal) if len(view.legal_moves) > 1]
        view = chance.choice(choices)
        known = {
            key: getattr(view, key, None)
            for key in ("opener", "red_team", "first_bidder", "face_up", "kitty")
        }
        partial = {
            "game": game,
            "rules": deal["rules"],
            "seat": view.seat,
            "hands": [
                hand if seat == view.seat else None for seat, hand in enumerate(deal["hands"])
            ],
            "moves": [move for *_, move in view.history],
            **{key: value for key, value in known.items() if value is not None},
        }
        assert envs.view_from(partial) == view
        assert np.array_equal(envs.view_from(partial).observation, view.observation)
        checked += len(view.history) > 10
    assert checked > 10


def test_passes_may_be_left_out():
    view = envs.view_from(AT_A_TABLE | {"opener": 0, "moves": [[0, "9"]]})
    assert (view.phase, view.legal_moves) == ("jata", ("pass", "99"))
    view = envs.view_from(AT_A_TABLE | {"moves": [[0, "5"], [3, "55"], [3, "66"]]})
    assert (view.opener, view.to_beat, view.legal_moves) == (0, "66", ("pass", "99", "44A"))
    view = envs.view_from(AT_A_TABLE | {"moves": [[0, "5"], [1, "pass"], [2, "K"]]})
    assert (view.to_beat, view.to_beat_seat, view.turn) == ("K", 2, 1)


def test_a_turn_is_never_passed_unasked():
    peasant = {"game": "doudizhu", "hands": [None, "33345667899TJQKA2", None], "landlord": 0}
    view = envs.view_from(peasant | {"moves": [[0, "22"]]})
    assert (view.turn, view.legal_moves, len(view.history)) == (1, ("pass",), 1)
    assert envs.view_from(LANDLORDS | {"moves": ["pass"]}).turn == 1


@pytest.mark.parametrize("start", [{"landlord": 0, "moves": ["5"]}, {"moves": ["bid3", "5"]}])
def test_a_peasant_who_gives_the_kitty_has_seen_it(start):
    deal = {"game": "doudizhu", "hands": [None, "33345667899TJQKA2", None], "kitty": "2BR"} | start
    assert envs.view_from(deal) == envs.view_from(deal | {"rules": {"show_kitty": True}})
    assert envs.view_from(deal).kitty == "2BR"
    assert envs.view_from(deal | {"rules": {"show_kitty": False}}).kitty is None
    landlords = LANDLORDS | {"kitty": "22R"} | start
    assert not envs.view_from(landlords).rules["show_kitty"]


def test_no_view_has_a_kitty_or_a_face_up_card_that_was_not_given():
    whole = "3344556677889TTJQKA2"
    deals = [
        {"game": "doudizhu", "hands": [hand, None, None], "moves": ["bid3"]}
        for hand in (whole, whole[::-1])
    ]
    view, backwards = map(envs.view_from, deals)
    assert view == backwards == envs.view_from(view.to_dict())
    assert (view.kitty, view.face_up, len(view.hand)) == (None, None, 20)
    drawn = envs.Decisions.from_views(envs.get_game("doudizhu"), [view]).determinize(5)
    assert (drawn.hands.sum(2) == [20, 17, 17]).all()
    with pytest.raises(envs.BadInput, match=r'bid with 17 of its 20 cards.*"kitty"'):
        list(envs.replay(deals[0]))
    ((bidding, _),) = envs.replay(deals[1] | {"kitty": "KA2"})
    assert bidding.hand == whole[:17]


def test_other_hands_change_no_view():
    own = WHOLE | {"hands": [None, WHOLE["hands"][1], None], "moves": ["bid1"]}
    assert envs.view_from(own) == envs.view_from(own | WHOLE)


def test_a_run_shows_the_partner():
    view = envs.view_from(AT_A_TABLE | {"moves": [[3, "run"], [2, "66"]]})
    assert (view.red_team, view.multiplier, view.opener) == ((1, 3), 2, 2)


@pytest.mark.parametrize(
    ("deal", "cause"),
    [
        (AT_A_TABLE | {"moves": [[0, "999"]]}, "move 1.*elsewhere"),
        (AT_A_TABLE | {"opener": 2, "moves": [[0, "5"]]}, "move 1.*seat 2 must lead"),
        (AT_A_TABLE | {"moves": [[0, "KK"], [1, "99"]]}, "move 2.*does not beat"),
        (AT_A_TABLE | {"moves": [[0, "33"]]}, "move 1"),
        (AT_A_TABLE | {"moves": [[0, "10"]]}, "move 1.*red or black"),
        (AT_A_TABLE | {"moves": [[0, "R"]], "red_team": [1, 2]}, "move 1"),
        (AT_A_TABLE | {"moves": [[1, "run"], [0, "5"]]}, "red_team"),
        (AT_A_TABLE | {"moves": [[1, "pass"]]}, "opener"),
        (AT_A_TABLE | {"opener": 1}, "cannot be the opener"),
        (AT_A_TABLE | {"seat": 2}, "hand must be given"),
        (AT_A_TABLE | {"format": 2}, "newer"),
        (AT_A_TABLE | {"mvoes": []}, "moves"),
        (AT_A_TABLE | {"moves": ["pass"] * 2000}, "at most"),
        (LANDLORDS | {"moves": ["bid3"]}, "kitty"),
        (
            LANDLORDS | {"landlord": 0, "moves": ["R"]},
            'has 17 cards: add the other three as "kitty"',
        ),
        ({"game": "doudizhu", "hand": "33", "moves": []}, "'hand'; choose from.* hands"),
        (LANDLORDS | {"kitty": "333"}, "kitty"),
        (LANDLORDS | {"moves": ["pass", "bid3", "BR"]}, "move 3"),
    ],
)
def test_knowledge_that_fits_no_deal_names_the_cause(deal, cause):
    with pytest.raises(envs.BadInput, match=cause):
        envs.view_from(deal)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_files_as_people_save_them(game, tmp_path, encoding, case):
    deals = list(steered_deals(game, 2))
    text = "\r\n\r\n".join(case(json.dumps(deal)) for deal in deals) + "\r\n \r\n"
    text = text.replace("TRUE", "true").replace("FALSE", "false")
    (tmp_path / "games.jsonl").write_bytes(text.encode(encoding))
    read = list(envs.read_deals(tmp_path / "games.jsonl"))
    assert list(map(envs.view_from, read)) == list(map(envs.view_from, deals))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[" * 100_000, "nested"),
        (b'"' + b"\\" * 500_001, "not valid JSON"),
        (b" " * 2_000_000, "longer than"),
        (b'{"game": "sasaki", "GAME": "doudizhu"}', "twice"),
        (b"\n\n{", "line 3"),
        (b'"other.json"', "object"),
        (b"\xff\x00\xfe", "not text"),
        (b'{"seat": ' + b"9" * 10_000 + b"}", "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "games.jsonl").write_bytes(content)
    with pytest.raises(envs.BadInput, match=cause):
        list(envs.read_deals(tmp_path / "games.jsonl"))


CALLS = st.sampled_from(["pass", "run", "bid3", "3", "44A", "R", "sasaki", "doudizhu", "88K", HAND])
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 4)
    | st.integers()
    | st.floats()
    | st.text()
    | CALLS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=8,
)
KEYS = [
    "format",
    "game",
    "rules",
    "hands",
    "moves",
    "seat",
    "opener",
    "red_team",
    "first_bidder",
    "face_up",
    "kitty",
    "landlord",
]
WHOLE = {"game": "doudizhu", "hands": completed("doudizhu")}


@pytest.mark.parametrize("key", KEYS)
@given(deal=st.sampled_from([AT_A_TABLE, LANDLORDS, WHOLE]), value=JSON)
def test_any_value_gives_a_view_or_a_clear_error(key, deal, value):
    try:
        assert isinstance(envs.view_from(deal | {key: value}), envs.View)
    except envs.BadInput as error:
        assert len(str(error)) < 600


def test_a_seat_and_its_single_of_that_rank_are_no_pair():
    hands = ["3456789TJQKA3456B", "3456789TJQKA789TR", "22223456789TJQKAJ"]
    deal = {"game": "doudizhu", "hands": hands, "landlord": 2, "moves": [[2, "2"]]}
    assert envs.view_from(deal).history[0] == (2, "play", "2")
