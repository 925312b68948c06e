import pytest
from hypothesis import given
from hypothesis import strategies as st

import envs

SASAKI, DOUDIZHU = map(envs.get_game, envs.GAMES)


@pytest.mark.parametrize(
    ("game", "text", "move"),
    [
        (DOUDIZHU, "j 10 9, 8;7", "789TJ"),
        (DOUDIZHU, "１０１０", "TT"),
        (DOUDIZHU, "٣٣٣٤", "3334"),
        (DOUDIZHU, "r+b", "BR"),
        (DOUDIZHU, "3♠ 3♥\ufe0f", "33"),
        (DOUDIZHU, "['3', '3']", "33"),
        (DOUDIZHU, "\ufeff Bid 2\r\n", "bid2"),
        (SASAKI, "a44", "44A"),
        (SASAKI, "8c 9♠ 10♥", "89R"),
        (SASAKI, "♦10 ♠10", "TR"),
        (SASAKI, "TH、TD", "RR"),
        (SASAKI, "t", "T"),
        (SASAKI, "RUN", "run"),
    ],
)
def test_text_as_people_type_it(game, text, move):
    assert game.action_name(game.action_id(text)) == move


@pytest.mark.parametrize(
    ("game", "text", "cause"),
    [
        (SASAKI, "8 9 10", "red or black"),
        (SASAKI, "2", "no card 2"),
        (SASAKI, "RS", "red ten"),
        (SASAKI, "TTT", "the deck has 2"),
        (SASAKI, "9H 9H", "more than once"),
        (SASAKI, "bid1", "no move"),
        (DOUDIZHU, "", "empty"),
        (DOUDIZHU, "1", "no card"),
        (DOUDIZHU, "3" * 20, "the deck has 4"),
        (DOUDIZHU, "3" * 5000, "limited"),
        (DOUDIZHU, b"33", "must be text"),
    ],
)
def test_text_that_is_no_move(game, text, cause):
    with pytest.raises(ValueError, match=cause):
        game.action_id(text)


@given(st.sampled_from([SASAKI, DOUDIZHU]), st.data())
def test_any_order_case_and_separator(game, data):
    action = data.draw(st.integers(len(game.words), game.num_actions - 1))
    cards = data.draw(st.permutations(game.action_name(action)))
    separator = data.draw(st.sampled_from(["", " ", ", ", "-", "\t", "\u00a0", "，", "/"]))
    case = data.draw(st.sampled_from([str.lower, str.upper]))
    assert game.action_id(case(separator.join(cards))) == action


@given(st.sampled_from([SASAKI, DOUDIZHU]), st.text() | st.text("0123456789TJQKABRHDSC♥ ,"))
def test_any_text_is_a_move_or_a_clear_error(game, text):
    try:
        assert 0 <= game.action_id(text) < game.num_actions
    except envs.BadInput as error:
        assert len(str(error)) < 400
