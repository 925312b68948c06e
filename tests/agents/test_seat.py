import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import agents
import envs
from agents.scripted.rule import RuleAgent
from tests.bad_agents import CrashesOnArrays
from tests.helpers import completed

SEATS = [
    ("kkota/SasakiSeat-v0", {}),
    ("kkota/DoudizhuSeat-v0", {}),
    ("kkota/DoudizhuSeat-v0", {"actions": "compact"}),
]


@pytest.mark.filterwarnings("ignore:.*random legal move")
@pytest.mark.parametrize(("name", "options"), SEATS)
def test_gymnasiums_own_checks(name, options):
    check_env(gymnasium.make(name, opponents="random", strict=False, **options).unwrapped)


@pytest.mark.parametrize(("name", "options"), SEATS)
def test_under_make_vec_with_masks(name, options):
    vector, random, ends, seats = (
        gymnasium.make_vec(name, 3, **options),
        np.random.default_rng(0),
        0,
        set(),
    )
    vector.reset(seed=0)
    over = np.zeros(3, bool)
    for _ in range(150):
        masks = np.stack(vector.call("action_masks"))
        assert (masks.sum(1)[~over] > 1).all() and masks[over, 0].all()
        _, rewards, over, _, infos = vector.step((masks * random.random(masks.shape)).argmax(1))
        assert np.array_equal(infos["action_mask"], np.stack(vector.call("action_masks")))
        assert not rewards[~over].any()
        ends += over.sum()
        seats |= set(infos["seat"])
    assert ends > 10 and len(seats) >= 3


def test_the_reward_is_the_seats_score(game):
    env, player = (
        gymnasium.make(f"kkota/{game.capitalize()}Seat-v0", seat=2).unwrapped,
        agents.load("rule"),
    )
    for seed in range(5):
        observation, over = env.reset(seed=seed)[0], False
        while not over:
            assert np.array_equal(observation, env.view().observation)
            observation, reward, over, _, _ = env.step(player.act(env.view()))
        assert reward == env.view().scores[2]


def test_the_fast_path_plays_as_the_rule_agent_does(game):
    histories, greedy = [], agents.load("greedy")
    for opponents in ("rule", type("Subclass", (RuleAgent,), {})()):
        env = gymnasium.make(f"kkota/{game.capitalize()}Seat-v0", opponents=opponents).unwrapped
        env.reset(seed=1)
        while not env.step(greedy.act(env.view()))[2]:
            pass
        histories.append(env.view().history)
    assert histories[0] == histories[1]


@pytest.mark.parametrize(("name", "options"), SEATS)
def test_an_illegal_action_is_an_error(name, options):
    env = gymnasium.make(name, **options).unwrapped
    env.reset(seed=0)
    before = env.view()
    with pytest.raises(envs.IllegalMove, match="action_masks"):
        env.step(env.action_masks().argmin())
    assert env.view() == before


@pytest.mark.parametrize(("name", "options"), SEATS)
def test_only_actions_inside_the_space_are_forgiven(name, options):
    env = gymnasium.make(name, strict=False, **options).unwrapped
    env.reset(seed=0)
    before = env.view()
    for action in (
        10**9,
        -1,
        env.action_space.n,
        "nonsense",
        "3333",
        1.0,
        None,
        True,
        [0],
        [0, [1]],
    ):
        with pytest.raises(envs.IllegalMove):
            env.step(action)
    assert env.view() == before
    with pytest.warns(UserWarning, match="random legal") as warned:
        assert all(env.step(env.action_masks().argmin())[4]["illegal"] for _ in range(2))
    assert len(warned) == 1


def test_reset_uses_or_refuses_each_option():
    env = gymnasium.make("kkota/DoudizhuSeat-v0").unwrapped
    deal = {"hands": completed("doudizhu"), "moves": ["bid1", "pass"], "seat": 2}
    for seed in range(3):
        env.reset(seed=seed, options=deal)
        assert (env.seat, env.view().bid, len(env.view().history)) == (2, 1, 2)
    with pytest.raises(envs.BadInput, match="unknown option of reset 'opponents'"):
        env.reset(options={"opponents": "random"})
    with pytest.raises(envs.BadInput, match="plays seat 0, not seat 2"):
        gymnasium.make("kkota/DoudizhuSeat-v0", seat=0).reset(options=deal)


def test_close_closes_each_opponent():
    closed, closing = [], type("Closing", (RuleAgent,), {"close": lambda one: closed.append(one)})
    opponents = [closing(), closing()]
    gymnasium.make("kkota/DoudizhuSeat-v0", opponents=opponents).close()
    assert closed == opponents


@pytest.mark.parametrize(
    "options",
    [
        {"seat": 4},
        {"strict": "no"},
        {"opponents": "nobody"},
        {"opponents": ["rule"] * 2},
        {"spring": True},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(envs.BadInput):
        gymnasium.make("kkota/SasakiSeat-v0", **options)


def test_an_opponent_that_fails_is_named():
    env = gymnasium.make(
        "kkota/DoudizhuSeat-v0", opponents=CrashesOnArrays(), seat=1, bidding=False
    )
    with pytest.raises(envs.BadInput, match="agent in seat 0 raised ZeroDivisionError"):
        env.reset(seed=0)


def test_a_seed_repeats_against_a_class_that_draws():
    env, histories = gymnasium.make("kkota/SasakiSeat-v0", opponents="tests.bad_agents:Dice"), []
    for seed in (5, 5, 6):
        info, over = env.reset(seed=seed)[1], False
        env.action_space.seed(0)
        while not over:
            *_, over, _, info = env.step(env.action_space.sample(info["action_mask"]))
        histories.append(env.unwrapped.view().history)
    assert histories[0] == histories[1] != histories[2]


def test_torchrl_makes_it():
    from torchrl.envs import GymEnv

    assert GymEnv("kkota/SasakiSeat-v0").reset()["observation"].any()
