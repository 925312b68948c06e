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
        (DOUDIZHU, "KKKD", "KKKR"),
        (DOUDIZHU, "3,3,3,D", "333R"),
        (DOUDIZHU, "d333", "333R"),
        (DOUDIZHU, "3H 3S 3C D", "333R"),
        (DOUDIZHU, "♥3 ♠3 ♦3 D", "333R"),
        (DOUDIZHU, "XD", "BR"),
        (DOUDIZHU, "BD", "BR"),
        (DOUDIZHU, "KD", "K"),
        (DOUDIZHU, "KH KS KD", "KKK"),
        (DOUDIZHU, "K K KD", "KKK"),
        (DOUDIZHU, "3D4D5D6D7D", "34567"),
        (DOUDIZHU, "D3 D4 D5 D6 D7", "34567"),
        (DOUDIZHU, "x", "B"),
        (DOUDIZHU, "小王", "B"),
        (DOUDIZHU, "222大王", "222R"),
        (DOUDIZHU, "王炸", "BR"),
        (DOUDIZHU, "BJ RJ", "BR"),
        (DOUDIZHU, "JJJ RJ", "JJJR"),
        (DOUDIZHU, "3333 BJ", "3333JB"),
        (DOUDIZHU, "(BWJ)(CJ)", "BR"),
        (DOUDIZHU, "444(CJ)", "444R"),
        (DOUDIZHU, "CJ", "J"),
        (DOUDIZHU, "红桃3 黑桃3", "33"),
        (DOUDIZHU, "不出", "pass"),
        (DOUDIZHU, "不叫。", "pass"),
        (DOUDIZHU, "３分", "bid3"),
        (DOUDIZHU, "890JQ", "89TJQ"),
        (DOUDIZHU, "0 10", "TT"),
        (DOUDIZHU, "对3", "33"),
        (DOUDIZHU, "一对9", "99"),
        (DOUDIZHU, "对10对J对Q", "TTJJQQ"),
        (DOUDIZHU, "555带6", "5556"),
        (DOUDIZHU, "三个5带一对k", "555KK"),
        (DOUDIZHU, "4个2", "2222"),
        (DOUDIZHU, "大小王", "BR"),
        (DOUDIZHU, "xX", "BR"),
        (DOUDIZHU, "Red Joker", "R"),
        (DOUDIZHU, "black-joker red-joker", "BR"),
        (DOUDIZHU, "过牌", "pass"),
        (DOUDIZHU, "0分", "pass"),
        (DOUDIZHU, [11, "J"], "JJ"),
        (DOUDIZHU, [], "pass"),
        (SASAKI, "9 red-10 J", "9RJ"),
        (SASAKI, "0♠", "T"),
        (SASAKI, "패스", "pass"),
        (SASAKI, "통과", "pass"),
        (SASAKI, "پاس", "pass"),
        (SASAKI, "9 ♥10 ♠J", "9RJ"),
        (SASAKI, "9 10♠ ♥J", "9TJ"),
        (SASAKI, "9THJ", "9RJ"),
        (SASAKI, "9♦TJ", "9RJ"),
        (SASAKI, "9 H 10 S J C", "9TJ"),
        (SASAKI, "9RJ", "9RJ"),
        (SASAKI, "RD", "R"),
        (SASAKI, "하트 10", "R"),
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
        (SASAKI, "9♥10♠J", "9TJ or as 9RJ"),
        (SASAKI, "大王", "no card"),
        (SASAKI, "♥", "belongs to no card"),
        (DOUDIZHU, "KKD", "no combination"),
        (DOUDIZHU, "3 3 BJ", "no combination"),
        (DOUDIZHU, "对33", "no card at '对33'"),
        (DOUDIZHU, "一对 3 3", "no card"),
        (DOUDIZHU, "x, red joker, wild", "no card at 'wild'"),
        (DOUDIZHU, "0", "a ten or a pass"),
        (DOUDIZHU, "9 10 11", "no card at '11'.*3 to 14"),
        (DOUDIZHU, [33], "33 is no card.*3 to 14"),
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
    action = data.draw(st.integers(len(game.calls), game.num_actions - 1))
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
