"""Deals as people and other programs write them give the plain deal's View."""

import json
import os
import random
import unicodedata

import numpy as np
import pytest

import agents
import envs
from envs.records.deal_files import checked, player_name
from tests.helpers import completed, env_after, steered_deals

SIGNS = dict(zip("HDSC", "♥♦♠♣", strict=True))
KOREAN = dict(zip("HDSC", ("하트", "다이아", "스페이드", "클로버"), strict=True))
NUMBERS = dict(zip("3456789TJQKA2BR", (*range(3, 15), 17, 20, 30), strict=True))
CALLS = {
    "pass": ["不出", "过", "不要", "패스", "통과", "پاس", "Pass", []],
    "bid3": ["3分", "Bid 3"],
}
NO_BIDDING = {"game": "doudizhu", "rules": {"bidding": False}}
HANDS = completed("doudizhu", "", "", "BR")


def jokers_as(black, red, between=""):
    return lambda cards: between.join({"B": black, "R": red}.get(card, card) for card in cards)


def with_suits(write):
    def spell(cards):
        free = {letter: list("DHSC") for letter in cards}
        return " ".join(card if card in "BR" else write(card, free[card].pop(0)) for card in cards)

    return spell


DOUDIZHU = [
    jokers_as("X", "D"),
    jokers_as("x", "d", ","),
    jokers_as("小王", "大王"),
    jokers_as("BJ", "RJ", " "),
    jokers_as("(BWJ)", "(CJ)"),
    lambda cards: cards.replace("T", "10").replace("BR", "王炸"),
    lambda cards: [card.replace("T", "10") for card in cards],
]
DOUDIZHU_MOVES = [
    with_suits(lambda rank, suit: rank + suit),
    with_suits(lambda rank, suit: suit + rank),
]
SASAKI = [
    lambda cards: " ".join(SIGNS[suit] + rank.replace("T", "10") for rank, suit in cards),
    lambda cards: "".join(rank + SIGNS[suit] for rank, suit in cards),
    lambda cards: ", ".join(f"{KOREAN[suit]} {rank}" for rank, suit in cards),
    lambda cards: [(rank + suit).lower() for rank, suit in cards],
]


def suited(move):
    free = {letter: list({"T": "SC", "R": "HD"}.get(letter, "HDSC")) for letter in move}
    return [card.replace("R", "T") + free[card].pop() for card in move]


def respelled(deal, chance, tagged):
    """The deal, and its steps as [seat, move] or without the seats."""
    if deal["game"] == "sasaki":
        hands = [chance.choice(SASAKI)(hand.split()) for hand in deal["hands"]]
    else:
        as_numbers = lambda cards: [NUMBERS[card] for card in cards]  # noqa: E731
        hands = [chance.choice([*DOUDIZHU, as_numbers])(hand) for hand in deal["hands"]]
    moves = []
    for seat, _, move in env_after(deal).view().history:
        if move[0].islower():
            move = chance.choice(CALLS.get(move, [move]))
        elif deal["game"] == "sasaki":
            move = chance.choice(SASAKI)(suited(move))
        else:
            spell = chance.choice(DOUDIZHU + DOUDIZHU_MOVES)
            move = spell(move) if len(move) > 2 or "R" not in move or len(move) == 1 else "王炸"
        moves.append([seat, move] if tagged else move)
    name = {"sasaki": "Sasaki", "doudizhu": chance.choice(["Dou Dizhu", "dou_dizhu", "斗地主"])}
    return deal | {"game": name[deal["game"]], "hands": hands, "moves": moves}


@pytest.mark.slow
def test_any_spelling_gives_the_plain_view_in_thousands_of_positions(game):
    chance, positions = random.Random(0), 0
    for number, deal in enumerate(steered_deals(game, 10_000)):
        written, env = respelled(deal, chance, tagged=number % 2), env_after(deal, [])
        for count, move in enumerate(deal["moves"], 1):
            env.step(move)
            view = envs.view_from(written | {"moves": written["moves"][:count]})
            assert view == env.view(f"player_{view.seat}") and len(view.history) == count
        positions += len(deal["moves"])
        if positions > int(os.environ.get("KKOTA_POSITIONS", 700)):
            break


def test_a_forced_pass_may_be_tagged_before_a_shorthand():
    hands = ["3D 4H 4S 7C 8C 9H 9S 5D JC QH KS AD", None, None, None]
    deal = {"game": "sasaki", "hands": hands, "red_team": [1, 3], "opener": 2}
    plain = envs.view_from(deal | {"moves": ["pass", "run"]})
    assert envs.view_from(deal | {"moves": [[0, "pass"], [1, "run"]]}) == plain
    assert envs.view_from(deal | {"moves": [[0, "pass"], [1, "run"], [2, 6]]}).to_beat == "6"


@pytest.mark.parametrize("rules", [{}, {"bidding": False}])
@pytest.mark.parametrize("keys", [{"landlord": 2}, {"hands": [*HANDS[:2], HANDS[2] + "222"]}])
def test_any_seat_can_be_the_landlord(rules, keys):
    deal = {"game": "doudizhu", "rules": rules, "hands": HANDS, "moves": ["BR", "pass"]} | keys
    view = envs.view_from(deal | {"seat": 2})
    assert (view.landlord, view.cards_left, view.turn) == (2, (17, 17, 18), 1)
    assert view.kitty == ("222" if "landlord" in keys else None)
    turned = NO_BIDDING | {"hands": [HANDS[2], *HANDS[:2]], "moves": deal["moves"], "seat": 0}
    assert np.array_equal(view.observation, envs.view_from(turned).observation)
    assert agents.load("rule").act(envs.view_from(deal)) == "pass"
    batch = envs.make_batch("doudizhu", 1, bidding=False)
    batch.set_deals([deal | NO_BIDDING])
    batch.set_states(batch.states)
    assert envs.view_from(batch.record(0)) == batch.view(0) and batch.view(0).turn == 2


def test_reset_takes_a_landlord_any_letter_case_and_a_position():
    env = envs.make("doudizhu", bidding=False)
    env.reset(seed=0, options={"landlord": 2})
    assert (env.agent_selection, env.view().cards_left) == ("player_2", (17, 17, 20))
    env.reset(options={"Hands": HANDS, "LANDLORD": 1, "kitty": None})
    assert (env.view().seat, env.view("player_2").hand) == (1, HANDS[2][2:] + "BR")
    env.reset(options={"start_from": {"hands": HANDS, "moves": ["3"]}})
    assert (env.agent_selection, env.view().to_beat) == ("player_1", "3")
    env.reset()
    assert env.view().landlord == 0
    with pytest.raises(envs.BadInput, match="bidding=False"):
        envs.make("doudizhu").reset(options={"landlord": 2})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"landlord": 1, "moves": ["bid3"]}, "make seat 0 the landlord, not seat 1"),
        ({"landlord": 3}, "landlord must be"),
        ({"landlord": 0, "hands": [*HANDS[:2], HANDS[2] + "222"]}, "seat 0 and seat 2"),
        ({"hands": [None, None, HANDS[2] + "222"], "rules": {"show_kitty": True}}, '"kitty"'),
        ({"hands": [HANDS[0], HANDS[1] + "?", None]}, "seat 1's hand.*no card"),
        ({"hands": [HANDS[0], HANDS[0], HANDS[0]]}, "with seat \\d's hand, there are"),
        ({"landlord": 0, "moves": ["pass"] * 3, "rules": {"bidding": True}}, "every seat passed"),
        ({"landlord": 0, "first_bidder": 1}, '"first_bidder" needs an auction'),
        ({"moves": [[2, "bid1"]]}, 'add the seat "first_bidder"'),
        ({"red_team": [1]}, "unknown key in a deal of Dou Dizhu 'red_team'"),
        ({"hands": [list(range(17)), None, None]}, "0 is no card, since numbers in a list are"),
        ({"moves": ["bid3", [44]]}, r"move 2, \[44\]: 44 is no card"),
        ({"moves": ["bid3", [4, 8, 12]]}, r"move 2, \[4, 8, 12\]: .*no combination"),
        ({"moves": [[3, 3], [2, 2]]}, "a pair, or seat 2's single"),
    ],
)
def test_a_deal_that_cannot_be_names_the_cause(keys, cause):
    with pytest.raises(envs.BadInput, match=cause):
        envs.view_from({"game": "doudizhu", "hands": HANDS} | keys)


@pytest.mark.parametrize("name", ["deals.json", "deals.jsonl", "deal.json.txt"])
@pytest.mark.parametrize(
    ("count", "write"),
    [
        (1, lambda deals: json.dumps(deals[0], indent=2)),
        (1, lambda deals: json.dumps(deals[0]).replace(', "moves"', ',\n "moves"')),
        (2, json.dumps),
        (2, lambda deals: json.dumps(deals, indent=1)),
        (2, lambda deals: "\n".join(map(json.dumps, deals))),
    ],
)
def test_the_content_decides_how_a_file_is_read(tmp_path, name, count, write):
    deals = list(steered_deals("doudizhu", count))
    (tmp_path / name).write_text(write(deals))
    assert list(envs.read_deals(tmp_path / name)) == deals


def test_an_error_names_the_file_the_line_and_the_seat(cli, tmp_path):
    good = NO_BIDDING | {"hands": HANDS}
    lines = good, good, good | {"hands": [HANDS[0], "33", HANDS[2]]}
    (tmp_path / "d.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(envs.BadInput, match=r"d\.jsonl, line 3: seat 1's hand"):
        list(map(envs.view_from, envs.read_deals("d.jsonl")))
    assert "d.jsonl, line 3: seat 1" in cli("replay", "d.jsonl", "--index", 2)[1]
    (tmp_path / "d.jsonl").write_text("\n")
    with pytest.raises(envs.BadInput, match=r"d\.jsonl holds no deals"):
        list(envs.read_deals("d.jsonl"))


def test_a_deal_with_both_cases_of_x_has_two_jokers():
    plain = {"game": "doudizhu", "landlord": 2, "hands": HANDS, "moves": ["R", "pass", "pass", "B"]}
    typed = json.loads(json.dumps(plain).replace("B", "x").replace("R", "X"))
    assert list(envs.replay(typed)) == list(envs.replay(plain))
    with pytest.raises(envs.BadInput, match="move 2, 'X': seat 0 cannot play R"):
        envs.view_from(typed | {"moves": ["x", "X"]})


def test_a_name_is_read_in_one_form():
    names = [unicodedata.normalize("NFD", "민수"), " Zoe\u0308 ", None]
    deal = checked({"game": "doudizhu", "hands": HANDS, "players": names})
    assert deal["players"] == ["민수", "Zo\u00eb", None] and player_name(names[0]) == "민수"
