import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import agents
import envs
import kkota
from tests.agents.test_agents import some_views


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "actions"), [("sasaki", "full"), ("doudizhu", "full"), ("doudizhu", "compact")]
)
def test_a_model_plays_as_it_does_in_its_environment(tmp_path, name, actions):
    env = gymnasium.make(f"kkota/{name.capitalize()}Seat-v0", actions=actions).unwrapped
    model = MaskablePPO("MlpPolicy", env, n_steps=64, policy_kwargs={"net_arch": [8]}, seed=0)
    model.save(tmp_path / "model")
    agent = agents.load(f"sb3:{tmp_path / 'model'}", name)
    for seed in range(3):
        observation, over = env.reset(seed=seed)[0], False
        while not over:
            view = env.view()
            while env.view() == view:
                action = model.predict(
                    observation, action_masks=env.action_masks(), deterministic=True
                )
                observation, _, over, *_ = env.step(action[0])
            assert env.view().history[len(view.history)][2] == agent.act(view)
    with pytest.raises(envs.BadInput, match=f"plays {name}"):
        agents.load(f"sb3:{tmp_path}/model.zip", *set(envs.GAMES) - {name})


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "model.zip").write_text("text")
    for name, cause in (("model", "as a MaskablePPO model"), ("other", "no model file")):
        with pytest.raises(envs.BadInput, match=cause):
            agents.load(f"sb3:{tmp_path / name}")


@pytest.mark.slow
def test_a_model_that_saw_normalised_observations_needs_their_statistics(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seat = gymnasium.make("kkota/SasakiSeat-v0").unwrapped
    env = VecNormalize(DummyVecEnv([lambda: seat]))
    options = {"n_steps": 64, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}, "seed": 0}
    (model := MaskablePPO("MlpPolicy", env, **options).learn(64)).save("model")
    env.save("stats.pkl")
    with pytest.raises(envs.BadInput, match=r"under VecNormalize.*,normalize=stats\.pkl"):
        agents.load("sb3:model")
    agent, views = agents.load("sb3:model,normalize=stats.pkl"), some_views("sasaki")
    seen = env.normalize_obs(np.array([view.observation for view in views]))
    masks = np.array([view.action_mask for view in views])
    actions = model.predict(seen, action_masks=masks, deterministic=True)[0]
    assert agent.act_batch(views) == list(map(seat.action_name, actions))
    named, given = (
        kkota.evaluate("sasaki", [one, "rule"], deals=4)
        for one in ("m=sb3:model,normalize=stats.pkl", agent)
    )
    assert named["agents"][0]["sha256"] == agent.digest
    assert named["matches"][0]["points"] == given["matches"][0]["points"]
