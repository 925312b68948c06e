"""Positions with known answers. The Dou Dizhu ones are faults that people met in other engines."""

import pytest

import envs
from envs.engine.cards import pack, total
from envs.engine.state import PLAY, start_trick
from tests.helpers import completed, env_after


def legal_moves(name, hand, *plays, **rules):
    """What `hand` may play after `plays`, one a seat. A play that ends in `!` is a last one."""
    game = envs.get_game(name)
    state = game.state_class(envs.make_batch(name, 1, seed=0, **rules).states[0].copy())
    start_trick(state, 0)
    state.shown = 0
    for seat, cards in enumerate([*plays, hand]):
        spare = seat < len(plays) and not cards.endswith("!")
        state.hand[seat] = pack(cards.rstrip("!"), game.letters)
        state.cards_left[seat] = total(int(state.hand[seat])) + spare
    for cards in plays:
        game.play(state, game.action_id(cards.rstrip("!")))
    assert (state.phase, state.turn) == (PLAY, len(plays))
    return game.view(state, len(plays)).legal_moves


@pytest.mark.parametrize(
    ("hand", "to_beat", "legal", "not_legal"),
    [
        ("34445555", "", "444555 345555 445555", "34445555"),
        ("33334444", "", "333344 333444 3333", "33334444"),
        ("33334567", "", "34567", "33334"),
        ("666777BR", "", "666777 BR", "666777BR"),
        ("7777BR", "333356", "7777 BR", "7777BR"),
        ("55566677", "3334449T", "55566677", ""),
        ("345999TTTJJJ", "555666777888", "pass", "345999TTTJJJ"),
        ("333444555222", "666777888TJQ", "pass", "333444555222"),
        ("4444", "BR", "pass", "4444"),
        ("JQKKKAAA222", "", "KKKAAA JQKKKAAA", "JQKA2 KKAA22 AAA222"),
        ("8888TT22", "QQ", "pass 22 8888", "TT"),
    ],
)
def test_doudizhu(hand, to_beat, legal, not_legal):
    moves = set(legal_moves("doudizhu", hand, *to_beat.split(), bidding=False))
    assert set(legal.split()) <= moves
    assert not set(not_legal.split()) & moves


@pytest.mark.parametrize(
    ("hand", "to_beat", "legal", "not_legal"),
    [
        ("3678", "567", "678", ""),
        ("6789", "567", "678 789", "6789"),
        ("333K", "9TJQ", "333", ""),
        ("44KA", "AAA", "44A", ""),
        ("44KA", "44A", "pass", "44A"),
        ("3333K", "44A", "3333", "333"),
        ("3RR", "AAAA", "RR", ""),
        ("RR", "JJ", "pass", "RR"),
        ("RR", "99", "RR", ""),
        ("TTAAAA", "RR", "TT", "AAAA AA"),
        ("33399JJ", "RR TT", "JJ 333", "99"),
        ("3TT", "RR!", "pass", "TT"),
        ("3333444A", "556677", "3333", "444 44A"),
    ],
)
def test_sasaki(hand, to_beat, legal, not_legal):
    rules = {"double_sequences": True, "bar_opening_threes": False}
    moves = set(legal_moves("sasaki", hand, *to_beat.split(), **rules))
    assert set(legal.split()) <= moves
    assert not set(not_legal.split()) & moves


def doudizhu(starts, moves, **rules):
    record = {"game": "doudizhu", "rules": rules, "hands": completed("doudizhu", *starts)}
    return env_after(record, moves.split(), render_mode="ansi")


def sasaki(starts, *moves, **rules):
    """Moves are `(seat, move)`: everyone passes until that seat can make it."""
    record = {"game": "sasaki", "rules": rules, "hands": completed("sasaki", *starts)}
    env = env_after(record)
    for seat, move in moves:
        while env.view().turn != seat or move not in env.view().legal_moves:
            env.step("pass")
        env.step(move)
    return env


def test_a_bid_of_two_with_a_bomb_and_the_rocket_is_a_stake_of_eight():
    moves = "bid2 pass pass 3333 pass pass BR pass pass 456789TJQKA pass pass 222"
    assert doudizhu(["3333BR456789TJQKA"], moves).view().scores == (16, -8, -8)


def test_a_landlord_who_played_once_pays_double_for_a_spring():
    moves = "3 B pass pass 3456789TJQKA pass pass 6667"
    env = doudizhu(["3", "B3456789TJQKA6667"], moves, bidding=False, spring=True)
    assert env.view().scores == (-4, 2, 2)


def test_three_passes_score_nothing_and_the_deal_still_shows():
    env = doudizhu([], "pass pass pass")
    assert env.view().scores == (0, 0, 0)
    assert "over" in env.render()
    assert env.observation_space("player_0").contains(env.observe("player_0"))


def test_a_shown_kitty_stays_known_until_it_is_played():
    hands = ["33334444555566668", "77778999TTTTJJJJ9", "QQQQKKKAAAA2222BR"]
    record = {"game": "doudizhu", "rules": {"bidding": False, "show_kitty": True}, "hands": hands}
    env = env_after(record, ["8"])
    shown = env.observe("player_1")["observation"][env.observation_layout["shown"]]
    landlords = shown.reshape(3, 15)[2]
    assert env.view("player_1").kitty == "88K"
    assert "".join(c * n for c, n in zip("3456789TJQKA2BR", landlords, strict=True)) == "8K"


def test_the_unseen_cards_of_the_auction_include_the_kitty():
    env = doudizhu([], "")
    assert env.observe("player_1")["observation"][env.observation_layout["unseen"]].sum() == 37


def test_a_jata_comes_before_a_triple_in_turn():
    env = sasaki(["3H 9H 9D", "QH QD QS", "", "9S 9C"], (0, "9"), (3, "99"), (0, "9"))
    assert env.view().history[5:] == (
        (1, "jata", "pass"),
        (2, "jata", "pass"),
        (3, "jata", "99"),
        (0, "kkota", "9"),
    )
    assert (env.view().turn, env.view().phase, env.view().to_beat) == (0, "play", None)


def test_one_player_may_play_a_single_its_jata_and_its_kkota():
    env = sasaki(["3H 7H 7D 7S 7C"], (0, "7"), (0, "77"), (0, "7"))
    assert [phase for _, phase, move in env.view().history if "7" in move] == [
        "play",
        "jata",
        "kkota",
    ]
    assert (env.view().turn, env.view().to_beat) == (0, None)


def test_nobody_is_asked_about_the_third_nine():
    env = sasaki(["3H 9H 9D 9S"], (0, "99"), (0, "9"))
    assert (env.view().phase, env.view().turn) == ("play", 1)


def test_the_red_tens_as_a_jata_fall_to_a_kkota():
    env = sasaki(["3H TS", "TH TD", "TC"], (0, "T"), (1, "RR"))
    assert (env.view().phase, env.view().legal_moves) == ("kkota", ("pass", "T"))


def test_a_stopped_lone_runner_who_comes_last_loses_twelve():
    def run_of(suit, ten):
        return " ".join(ten if rank == "T" else rank + suit for rank in "3456789TJQKA")

    starts = [
        run_of("S", "TS"),
        run_of("C", "TC"),
        run_of("H", "AD").replace("3H", "3D"),
        "3H TH TD",
    ]
    moves = (3, "run"), (0, "stop"), (3, "4"), (0, "5"), (0, "6789TJQKA"), (0, "3"), (0, "4")
    rest = (1, "3456789TJQKA"), (2, "3456789"), (2, "JQKA"), (2, "A")
    assert sasaki(starts, *moves, *rest).view().scores == (4, 4, 4, -12)


@pytest.mark.parametrize(
    ("threes", "most", "rules"),
    [
        ("3H 3S 3D 3C", "33", {}),
        ("3H 3D 3C", "33", {}),
        ("3H 3S", "", {}),
        ("3S 3D", "3", {"time_of_day": "evening"}),
        ("3H 3S", "33", {"bar_opening_threes": False}),
    ],
)
def test_the_first_play_spares_the_opening_threes(threes, most, rules):
    others = " ".join({"3H", "3S", "3D", "3C"} - set(threes.split()))
    record = {"game": "sasaki", "rules": rules, "hands": completed("sasaki", others, threes)}
    view = env_after(record, ["pass"] * 4).view()
    assert view.turn == 1
    assert max(move.count("3") for move in view.legal_moves) == len(most)
