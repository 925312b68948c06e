import gymnasium
import pytest
from sb3_contrib import MaskablePPO

import agents
import envs
import kkota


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
    assert kkota.evaluate(name, [f"sb3:{tmp_path}/model.zip", "random"], deals=4)["agents"][0][
        "sha256"
    ]
    with pytest.raises(envs.BadInput, match=f"plays {name}"):
        agents.load(f"sb3:{tmp_path}/model.zip", *set(envs.GAMES) - {name})


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "model.zip").write_text("text")
    for name, cause in (("model", "as a MaskablePPO model"), ("other", "no model file")):
        with pytest.raises(envs.BadInput, match=cause):
            agents.load(f"sb3:{tmp_path / name}")
