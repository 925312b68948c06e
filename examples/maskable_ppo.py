"""sb3-contrib's MaskablePPO in one seat. It needs: pip install sb3-contrib"""

import argparse
from typing import Any

import gymnasium
import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import agents  # noqa: F401  (registers the seat environments)

SEATS: dict[str, dict[str, Any]] = {
    "sasaki": {"id": "kkota/SasakiSeat-v0", "opponents": "rule"},
    # A beginner almost never beats `rule` here, so it would have little to learn from.
    "doudizhu": {"id": "kkota/DoudizhuSeat-v0", "actions": "compact", "opponents": "random"},
}


def make_seat(game: str, **changes: Any) -> Any:
    return gymnasium.make(**SEATS[game] | changes)


def make_model(seats: Any) -> MaskablePPO:
    return MaskablePPO(
        "MlpPolicy",
        seats,
        n_steps=128,
        batch_size=256,
        n_epochs=4,
        learning_rate=1e-3,
        gamma=1,
        seed=0,
    )


def scores(model: MaskablePPO, game: str, deals: int) -> np.ndarray:
    """Its score in each of some fixed deals, with its moves sampled."""
    env, results = make_seat(game), np.zeros(deals)
    for deal in range(deals):
        observation, over = env.reset(seed=10**6 + deal)[0], False
        while not over:
            action = model.predict(observation, action_masks=env.unwrapped.action_masks())[0]
            observation, results[deal], over, _, _ = env.step(action)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=SEATS, default="sasaki")
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--deals", type=int, default=500)
    parser.add_argument("--out", help="a file for the model, to enter a tournament as sb3:FILE")
    options = parser.parse_args()
    model = make_model(make_vec_env(lambda: make_seat(options.game), 8, seed=0))
    print(f"untrained: {scores(model, options.game, options.deals).mean():+.2f} points a deal")
    model.learn(options.steps)
    if options.out:
        model.save(options.out)
    print(f"trained:   {scores(model, options.game, options.deals).mean():+.2f} points a deal")


if __name__ == "__main__":
    main()
