"""Where the solver proves a result, values, advice and reviews give the exact figure."""

import numpy as np
import pytest

import agents
import envs
import kkota
from kkota.coach.adviser import Adviser
from tests.agents.solver.puzzles import puzzles


def auction(hands, face_up, moves, **keys):
    deal = {"game": "doudizhu", "hands": hands, "first_bidder": 2, "face_up": face_up}
    return deal | keys | {"moves": moves.replace("-", "pass").split()}


CERTAIN_WIN = auction(
    [None, "357788899JQKKAABR", None],
    "4",
    "bid2 - bid3 77 QQ - KK AA - - 5 Q 2 - - 3888 - - 5JJJ - - 99 - 22 - - 89TTTT - - 33666 - - 55",
    kitty="JJ2",
)
LAST_MOVE = auction(
    ["3555566889TTJQQKK", "3446788TJJJQKAA22", "334477999TQKAA22R"],
    "4",
    "bid3 T J K 2 - - 6 9 A 2 - - 33 66 88 AA - 22 - - Q K - A - - T Q K - - K - - 3 7 9 Q"
    " - - Q - -",
)
# In these two, the other peasant's last card is the face-up one, so the landlord knows every hand.
ONLY_WINNING_MOVE = auction(
    ["7349J59J2Q66788TTKBR", None, None],
    "3",
    "- bid1 - - 3 4 5 7 J - - 5 7 9 - - 4 Q - 2 - - 5 K A - - 2 - - 44 - - 5 9 - T J - Q -"
    " - T J - Q - - 88 - - KK - - J Q - - 7",
)
WIN_THROWN_AWAY = auction(
    ["JJ9T3QQ466245569TKA2", None, None],
    "3",
    "- bid1 - - 3 6 7 - 9 J Q A 2 - R - - 33 77 JJ - - 4 9 Q 2 - - 66 - 88 - - AA - - 4 9 T"
    " K - - K - - 5 T Q 2 - - 7 Q - - 6",
)


def last_choice(deal):
    return envs.view_from(deal | {"moves": deal["moves"][:-1]})


@pytest.mark.parametrize("name", ["pretrained-1", "pretrained-2", "search:pretrained-2"])
def test_a_proved_value_is_exact(name):
    views = [*map(envs.view_from, (CERTAIN_WIN, LAST_MOVE)), last_choice(WIN_THROWN_AWAY)]
    views.append(
        envs.view_from(WIN_THROWN_AWAY | {"moves": [*WIN_THROWN_AWAY["moves"], "J", "pass"]})
    )
    values = [tuple(agents.load(name, "doudizhu").value(view).values()) for view in views]
    assert values == [(12, 1), (3, 1), (2, 1), (-2, 0)]


def test_advice_keeps_the_win_and_the_network_keeps_its_move():
    adviser, view = Adviser("pretrained-2", envs.get_game("doudizhu")), last_choice(WIN_THROWN_AWAY)
    (advice,), (own,) = adviser.advice([view]), adviser.opinions([view])
    assert (advice.move, advice.policy["5"], advice.value) == ("5", 1, {"points": 2, "win": 1})
    assert (own.move, own.value) == (
        agents.load("pretrained-2", "doudizhu").act(view),
        advice.value,
    )
    assert own.move != "5"


@pytest.mark.slow
@pytest.mark.parametrize(("deal", "cost"), [(ONLY_WINNING_MOVE, 0), (WIN_THROWN_AWAY, 4)])
def test_a_cost_is_exact_where_every_card_is_known(deal, cost, capsys):
    choice = kkota.review(deal, agent="pretrained-2", samples=10, verbose=True)["choices"][-1]
    assert [choice[key] for key in ("cost", "low", "high", "mistake")] == [*[cost] * 3, cost > 0]
    assert ("costs exactly 4 points" in capsys.readouterr().out) == (cost > 0)


def test_no_move_is_credited_with_less_than_it_ensures():
    game, view = envs.get_game("doudizhu"), envs.view_from(CERTAIN_WIN)
    moves = np.array([[game.action_id("AA"), game.action_id("pass")]])
    ((sure, unsure),) = Adviser("random", game).outcomes([view], moves, 30)
    assert sure.min() == 12 > unsure.min()


def test_search_solves_each_puzzle_for_two_from_one_hand():
    search, solved = agents.load("search:pretrained-1,samples=1", "doudizhu"), 0
    for position, winning in puzzles():
        if "" in position["hands"] and winning:
            solved += search.act(envs.view_from(position)) in winning
    assert solved == 11
