"""MaskablePPO in one seat: what it learns, and the environment's share of its time."""

import runpy
import time
from typing import Any

import gymnasium
import numpy as np
import torch
from common import ROOT, cpu
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_util import make_vec_env

STEPS, DEALS = 100_000, 1000
example = runpy.run_path(str(ROOT / "examples" / "maskable_ppo.py"))


class Timed(gymnasium.Wrapper):
    seconds = 0.0

    def _timed(self, call: Any, *arguments: Any, **keywords: Any) -> Any:
        started = time.process_time()
        result = call(*arguments, **keywords)
        Timed.seconds += time.process_time() - started
        return result

    def reset(self, **keywords: Any) -> Any:
        return self._timed(self.env.reset, **keywords)

    def step(self, action: Any) -> Any:
        return self._timed(self.env.step, action)

    def action_masks(self) -> Any:
        return self._timed(self.env.unwrapped.action_masks)


def learn(game: str, steps: int, **changes: Any) -> tuple[Any, np.ndarray, str]:
    seats = make_vec_env(lambda: Timed(example["make_seat"](game, **changes)), 8, seed=0)
    model = example["make_model"](seats)
    model.env.step(model.predict(seats.reset(), action_masks=get_action_masks(seats))[0])  # compile
    before = example["scores"](model, game, 1 if changes else DEALS)
    Timed.seconds, started = 0.0, time.process_time()
    model.learn(steps)
    return model, before, f"{Timed.seconds / (time.process_time() - started):.0%}"


def measure(game: str) -> None:
    model, before, _ = learn(game, STEPS)
    gains = example["scores"](model, game, DEALS) - before
    margin = 1.96 * gains.std() / np.sqrt(DEALS)
    print(f"{game}: untrained {before.mean():+.2f}, gain {gains.mean():+.2f} ± {margin:.2f}")
    print("  the environment's share against rule:", learn(game, STEPS // 10, opponents="rule")[2])


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in example["SEATS"]:
        measure(name)
    print(cpu())
