import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import envs
from tests.helpers import env_after, steered_deals

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5) | st.floats() | st.sampled_from(["", "3", "R"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("a"), inner),
    max_leaves=6,
)


def views_of(record):
    env = env_after(record, [])
    for move in [*record["moves"], None]:
        yield from map(env.view, env.possible_agents)
        if move:
            env.step(move)


def test_every_view_comes_back_from_json_and_has_words(game):
    for record in steered_deals(game, 6):
        for view in views_of(record):
            again = envs.view_from(json.loads(json.dumps(view.to_dict())))
            assert again == view and (again.observation == view.observation).all()
            assert f"Your hand: {view.hand or 'empty'}" in again.describe()
            assert again.describe() == view.describe()


def test_the_rules_text_follows_each_option(game):
    played = envs.get_game(game)
    texts = {played.rules_text({option.name: option.values[1]}) for option in played.options}
    assert len(texts | {played.rules_text()}) == len(played.options) + 1


@cache
def true_view(name, seed, steps):
    record = next(steered_deals(name, 1, seed))
    view = env_after(record, record["moves"][:steps]).view()
    assert envs.view_from(view.to_dict()) == view
    return view


@pytest.mark.parametrize("name", envs.GAMES)
@settings(max_examples=300)
@given(data=st.data(), value=JSON)
def test_a_changed_field_gives_a_true_view_or_a_message(name, data, value):
    original = true_view(name, data.draw(st.integers(0, 3)), data.draw(st.integers(0, 12)))
    plain = original.to_dict()
    key = data.draw(st.sampled_from(sorted(plain)))
    if key == "history" and plain[key] and data.draw(st.booleans()):
        plain[key][-1][data.draw(st.integers(0, 2))] = value
    else:
        plain[key] = value
    try:
        view = envs.view_from(plain)
    except envs.BadInput as error:
        assert json.dumps(plain) != json.dumps(original.to_dict()), error
        return
    assert key in ("rules", "format") or view.to_dict()[key] == plain[key]
    assert envs.view_from(view.to_dict()) == view
    if key in ("format", "phase", "turn", "scores", "legal_moves", "to_beat", "cards_left"):
        assert view == original  # these follow from the others
