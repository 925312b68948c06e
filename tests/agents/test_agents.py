import shutil

import pytest

import agents
import envs
import kkota
from agents.naming.names import parse
from envs.engine.cards import pack
from tests.helpers import ROOT, TINY, completed, env_after, steered_deals

EXAMPLE = f"{ROOT / 'examples' / 'my_agent.py'}:Shedder"


def some_views(game, deals=3):
    return [view for deal in steered_deals(game, deals) for view, _ in envs.replay(deal)]


@pytest.mark.parametrize(
    "name", ["random", "greedy", "rule", "pretrained", "search:pretrained-1,samples=2", EXAMPLE]
)
def test_every_move_is_legal_under_any_rules(game, name):
    agent = agents.load(name, game)
    assert all(agent.act(view) in view.legal_moves for view in some_views(game))


def test_a_network_agents_methods_agree(game):
    agent, views = agents.load("pretrained-2", game), some_views(game)
    assert agent.act_batch(views) == list(map(agent.act, views))
    assert hasattr(agent, "belief") == (game == "sasaki")
    for view in views:
        policy = agent.policy(view)
        assert tuple(policy) == view.legal_moves
        assert sum(policy.values()) == pytest.approx(1)
        assert max(policy, key=policy.get) == agent.act(view)


@pytest.mark.slow
def test_belief_is_exact_where_the_cards_settle_it():
    agent = agents.load("pretrained-2", "sasaki")
    for view in some_views("sasaki", 8):
        belief = agent.belief(view)
        assert all(0 <= chance <= 1 for chance in belief)
        assert all(belief[seat] == 1 for seat in view.red_team)
        assert not view.teams_known or sum(belief) == len(view.red_team)
        if not view.red_team:
            assert 1 - 1e-6 < sum(belief) < 2 + 1e-6
        assert sum(belief) < 2 + 1e-6


def test_one_unseen_red_ten_is_somewhere():
    view = envs.view_from(ROOT / "examples" / "at_the_table.json")
    belief = agents.load("pretrained-2", "sasaki").belief(view)
    assert sum(belief) - belief[view.seat] == pytest.approx(1)


def leading_with(hand, gone, top=None):
    """A landlord's lead from `hand`, once the peasants have played all of `gone`."""
    game = envs.get_game("doudizhu")
    state = game.blank_state({"bidding": False})
    state.phase, state.bid, state.cards_left = 1, 1, (len(hand), 9, 9)
    state.top, state.top_seat = (game.action_id(top), 2) if top else (-1, -1)
    state.hand[0], state.played[1] = pack(hand, game.letters), pack(gone, game.letters)
    decisions = envs.Decisions.of_states(envs.States(game, state.row[None]))
    return game.action_name(agents.load("rule").choose(decisions)[0])


NO_BOMBS = "3456789TJQKA2BR"


@pytest.mark.parametrize(
    ("hand", "gone", "top", "moves"),
    [
        ("KBR", "", None, ["BR"]),
        ("KBR", "", "5", ["BR"]),
        ("KK2222", "BR", None, ["2222"]),
        ("KK2222", "BR", "55", ["2222"]),
        ("TTTTJ", NO_BOMBS.replace("T", ""), None, ["TTTT"]),
        ("33334444", NO_BOMBS[2:], None, ["3333", "4444"]),
        ("35555R", "346789TJQKA2B", None, ["5555"]),
        ("KK2222", "", None, ["KK2222"]),  # the rocket may be out there
    ],
)
def test_rule_takes_a_sure_doubling(hand, gone, top, moves):
    assert leading_with(hand, gone, top) in moves


def test_a_temperature_samples_and_a_seed_repeats():
    view = env_after(
        {"game": "doudizhu", "rules": {"bidding": False}, "hands": completed("doudizhu")}
    ).view()
    moves = [
        agents.load("pretrained-2,temperature=9", "doudizhu", seed=s).act_batch([view] * 40)
        for s in (1, 1, 2)
    ]
    assert moves[0] == moves[1] != moves[2]


def test_an_agent_refuses_a_view_that_is_not_on_turn():
    env = envs.make("sasaki")
    env.reset(seed=0)
    with pytest.raises(envs.BadInput, match="not on turn"):
        agents.load("rule").act(env.view("player_2"))


def test_the_baselines_and_the_shipped_agent_are_in_order(game):
    names, rules = ["pretrained", "rule", "greedy", "random"], envs.get_game(game).fixed_sides
    matches = kkota.evaluate(game, names, deals=150, rules=rules, workers=1)["matches"]
    assert all(match["points"]["low"] > 0 for match in matches)


def test_rule_keeps_a_landlord_with_one_card_from_going_out():
    hands = ["3456789TJQKA22225", "33344455666777888", "999TTTJJJQQQKKAAR"]  # the kitty is KAB
    moves = "3456789TJQKA pass pass 2222KA pass pass B pass R pass pass".split()  # noqa: SIM905
    view = env_after(
        {"game": "doudizhu", "rules": {"bidding": False}, "hands": hands}, moves
    ).view()
    assert view.cards_left[0] == 1
    assert len(agents.load("rule").act(view)) > 1


def test_rule_leaves_a_known_partners_high_play_alone():
    hands = completed("sasaki", "3H TH KH KD", "", "TD AH AD 3D 3S 4H 6H 6D 8H 8D 9H QH")
    moves = ["run", "pass", "pass", "KK", "pass"]
    view = env_after({"game": "sasaki", "hands": hands}, moves).view()
    assert (agents.load("rule").act(view), agents.load("greedy").act(view)) == ("pass", "AA")


@pytest.mark.slow
def test_search_repeats_and_changes_some_moves(game):
    views = [view for view in some_views(game, 2) if len(view.legal_moves) > 1]
    first, second = (
        agents.load("search:pretrained-1,samples=16", game, seed=s).act_batch(views) for s in (0, 1)
    )
    assert first == second != agents.load("pretrained-1", game).act_batch(views)


def test_a_dmc_agents_values_are_scaled_to_logits(tmp_path):
    kkota.train("sasaki", algorithm="dmc", steps=1, out=tmp_path, settings=TINY)
    agent, decisions = agents.load(tmp_path), envs.make_batch("sasaki", 3, seed=0).pending()
    values = agent.network(agents.Inputs.of(decisions)).logits().detach().numpy()
    assert agent.logits(decisions) == pytest.approx(20 * values, abs=1e-5)


def test_names(tmp_path, runs):
    assert parse("easy=pretrained,temperature=1.5") == ("easy", "pretrained", {"temperature": 1.5})
    assert parse("mine.py:Mine,weights=a.pt").settings == {"weights": "a.pt"}
    odd = shutil.copytree(runs["sasaki"], tmp_path / "lr=0.1,seed=2")
    assert parse(str(odd))[1:] == (str(odd), {})
    assert parse(f"x=search:{odd},samples=3") == ("x", f"search:{odd}", {"samples": 3})
    assert agents.load(f"{EXAMPLE},bid=true").bid is True
    assert type(agents.load("examples.my_agent:Shedder")).__name__ == "Shedder"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("rul", "random, greedy, rule"),
        ("", "not the name"),
        ("rlcard", "plays doudizhu"),
        ("rule,temperature=1", "setting of rule"),
        ("pretrained,temperature=-1", "temperature"),
        ("pretrained,temperature=nan", "temperature"),
        ("pretrained,hot", "KEY=VALUE"),
        ("search:rule", "network agent"),
        ("search:pretrained,samples=0", "samples"),
        ("douzero:nowhere", "missing"),
        ("nothing.py:Mine", "does not exist"),
        ("no_such_module:Mine", "cannot import"),
        (EXAMPLE + "s", "no class"),
        (EXAMPLE + ",speed=1", "speed"),
        ("pathlib:Path", "no method act"),
        (str(ROOT / "LICENSE"), "no saved agent"),
        (str(ROOT / "docs"), "holds no agent"),
    ],
)
def test_a_bad_name_says_why(name, cause):
    with pytest.raises(envs.BadInput, match=cause):
        agents.load(name, "sasaki")
