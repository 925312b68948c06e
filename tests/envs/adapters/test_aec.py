import copy
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as pettingzoo_tests

import envs
from tests.helpers import completed, env_after, output_of, python, steered_deals


def finish(env):
    trace = []
    for agent in env.agent_iter():
        observation, reward, terminated, _, _ = env.last()
        action = None if terminated else env.action_space(agent).sample(observation["action_mask"])
        trace.append((agent, action, reward, observation["observation"].tobytes()))
        env.step(action)
    return trace


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice against dict observations
@pytest.mark.parametrize("actions", ["full", "compact"])
def test_pettingzoos_own_tests(game, actions):
    pettingzoo_tests.api_test(envs.make(game, actions=actions), num_cycles=200)
    pettingzoo_tests.seed_test(lambda: envs.make(game, actions=actions), num_cycles=100)


def test_the_registry_passes_options():
    env = pettingzoo.make("aec", "kkota/doudizhu-v0", bidding=False)
    env.reset(seed=0)
    assert env.unwrapped.view("player_0").landlord == 0


def test_everyone_stays_until_the_end_and_is_paid_once(game):
    env = envs.make(game)
    for seed in range(10):
        env.reset(seed=seed)
        trace, seats = finish(env), len(env.possible_agents)
        assert all(reward == 0 and action is not None for _, action, reward, _ in trace[:-seats])
        assert tuple(reward for _, _, reward, _ in trace[-seats:]) == env.view("player_0").scores
        assert env.agents == []


def test_observations_stay_in_their_spaces(game):
    for record in steered_deals(game, 15):
        env = env_after(record, [])
        for move in record["moves"]:
            env.step(move)
            assert env.state_space.contains(env.state())
            for agent in env.agents:
                seen = env.observe(agent)
                assert env.observation_space(agent)["observation"].contains(seen["observation"])
                assert seen["action_mask"].any() == (
                    agent == env.agent_selection and not env.terminations[agent]
                )


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("actions", ["full", "compact"])
def test_a_copy_goes_on_alone(game, clone, actions):
    env = envs.make(game, actions=actions)
    env.reset(seed=3)
    for _ in range(8):
        env.step(np.flatnonzero(env.last()[0]["action_mask"])[-1])
    twin = clone(env)
    assert finish(twin) == finish(env)


def test_a_seed_repeats_and_touches_no_global_state(game):
    before = random.getstate(), np.random.get_state()[1].tobytes()
    traces = []
    for seed in (5, 5, 6):
        env = envs.make(game)
        env.reset(seed=seed)
        first = finish(env)
        env.reset()
        traces.append((first, finish(env)))
    assert traces[0] == traces[1] != traces[2]
    assert traces[0][0] != traces[0][1]
    assert before == (random.getstate(), np.random.get_state()[1].tobytes())


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("pass", "leader must play"),
        ("bid2", "time for that is past"),
        ("BR", "lacks"),
        ("35", "no combination"),
        ("hello", "no card"),
        (-1, "from 0 to"),
        (27_475, "from 0 to"),
        (10**400, "from 0 to"),
        (4.0, "whole number"),
        (True, "whole number"),
        (None, "whole number"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(move, cause):
    record = {
        "game": "doudizhu",
        "rules": {"bidding": False},
        "hands": completed("doudizhu", "", "BR"),
    }
    env = env_after(record)
    before = pickle.dumps(env)
    with pytest.raises(envs.IllegalMove, match=cause):
        env.step(move)
    assert pickle.dumps(env) == before


def test_every_illegal_move_has_a_reason(game):
    chance = random.Random(0)
    for record in steered_deals(game, 6):
        env = env_after(record, [])
        for move in record["moves"]:
            mask = env.view().action_mask
            for wrong in {0, 1, 2, *(chance.randrange(216) for _ in range(10))}:
                if not mask[wrong]:
                    with pytest.raises(envs.IllegalMove, match=r"seat \d cannot play \w+: \w"):
                        env.step(wrong)
            env.step(move)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("poker", {}, "sasaki, doudizhu"),
        ("sasaki", {"bidding": False}, "double_sequences"),
        ("sasaki", {"time_of_day": "noon"}, "evening"),
        ("doudizhu", {"bidding": "false"}, "True or False"),
        ("doudizhu", {"bidding": 0}, "True or False"),
        ("doudizhu", {"render_mode": "3d"}, "ansi"),
        ("doudizhu", {"actions": "few"}, "compact"),
    ],
)
def test_a_bad_option_names_the_valid_ones(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        envs.make(name, **options)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("doudizhu", {"hands": ["3", "4"]}, "list of 3"),
        ("doudizhu", {"hands": ["3", "4", "5"]}, "not 17"),
        ("doudizhu", {"hands": [completed("doudizhu")[0]] * 3}, "the deck has 4"),
        ("doudizhu", {"hands": completed("doudizhu"), "first_bidder": 3}, "first_bidder"),
        ("doudizhu", {"hands": completed("doudizhu"), "face_up": "R"}, "face-up"),
        ("doudizhu", {"hands": [None, *completed("doudizhu")[1:]]}, "every hand"),
        ("doudizhu", {"hands": completed("doudizhu"), "kitty": "333"}, "kitty 333 holds cards"),
        ("doudizhu", {"hands": completed("doudizhu"), "moves": ["33"]}, "move 1"),
        ("doudizhu", {"hands": completed("doudizhu"), "moves": ["pass"] * 3}, "deal is over"),
        ("doudizhu", {"hands": completed("doudizhu"), "opener": 1}, "unknown key.*'opener'"),
        ("doudizhu", {"hands": completed("doudizhu"), "game": "sasaki"}, "of sasaki, not"),
        ("doudizhu", {"hands": completed("doudizhu"), "rules": {"spring": True}}, "spring=True"),
        ("doudizhu", {"rules": {"spring": True}}, "pass spring=True to make"),
        ("doudizhu", {"spring": True}, "unknown option of reset 'spring'"),
        ("doudizhu", {"hand": completed("doudizhu")[0]}, "'hand'; choose from.* hands"),
        ("doudizhu", {"first_bidder": 1}, '"first_bidder" needs "hands"'),
        ("doudizhu", {"moves": ["bid1"]}, '"moves" needs "hands"'),
        ("doudizhu", {"options": {"landlord": 1}}, "unknown option of reset 'options'"),
        ("doudizhu", {"start_from": {}, "moves": ["bid1"]}, "'moves' cannot be beside it"),
        ("doudizhu", completed("doudizhu"), "must be a dict"),
        ("sasaki", {"landlord": 1}, "unknown option of reset 'landlord'"),
        ("sasaki", {"hands": completed("sasaki", "3H"), "opener": 1}, "cannot be the opener"),
        ("sasaki", {"hands": ["3456789TJQKA", "", "", ""]}, "suit"),
        ("sasaki", {"hands": [completed("sasaki")[0]] * 4}, "more than once"),
    ],
)
def test_a_bad_set_deal_changes_nothing(name, options, cause):
    env = envs.make(name)
    env.reset(seed=1)
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=cause):
        env.reset(seed=2, options=options)
    assert pickle.dumps(env) == before


@pytest.mark.parametrize("actions", ["full", "compact"])
def test_reset_plays_the_moves_of_a_deal(game, actions):
    for deal in steered_deals(game, 3):
        env, so_far = envs.make(game, actions=actions, **deal["rules"]), deal["moves"][:2]
        env.reset(options=deal | {"moves": so_far})
        assert env.unwrapped.view() == env_after(deal, so_far).view()


def test_rendering(game, capsys):
    record = next(steered_deals(game, 1))
    env = env_after(record, record["moves"][:3], render_mode="ansi")
    assert env.view("player_1").hand in env.render()
    env_after(record, record["moves"][:3], render_mode="human")
    assert capsys.readouterr().out.rstrip().endswith(env.render())
    first, last = (env_after(record, m, render_mode="rgb_array").render() for m in ([], None))
    assert first.dtype == np.uint8 and first.shape == last.shape and first.shape[2] == 3
    assert (first != last).any()


def test_compact_actions_reach_exactly_the_legal_plays():
    def plays(env):
        if env.unwrapped.view().history:
            return {env.unwrapped.view().history[0][2]}
        found = set()
        for action in np.flatnonzero(env.last()[0]["action_mask"]):
            branch = copy.deepcopy(env)
            branch.step(action)
            found |= plays(branch)
        return found

    hands = completed("doudizhu", "3334445566AAAA22B")
    env = env_after(
        {"game": "doudizhu", "rules": {"bidding": False}, "hands": hands}, actions="compact"
    )
    assert env.action_space("player_0").n < 400
    with pytest.raises(envs.IllegalMove, match="attach"):
        env.step(env.action_space("player_0").n - 1)
    assert plays(env) == set(env.unwrapped.view().legal_moves)


def test_another_process_deals_the_same_without_torch():
    code = (
        "import envs, sys; env = envs.make('sasaki'); env.reset(seed=7); env.step('pass');"
        "print(env.view().hand, 'torch' in sys.modules)"
    )
    env = envs.make("sasaki")
    env.reset(seed=7)
    assert output_of(python("-c", code)).split()[-2:] == [env.view("player_1").hand, "False"]
