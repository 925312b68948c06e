"""What each part of the default trainer is worth: runs without it, at equal time on one core."""

import argparse
import tempfile

from common import NO_BIDDING, cpu, interval

import kkota

WITHOUT = {
    "another seed": {"seed": 1},
    "Adam for SOAP": {"update.optimiser": "adam", "update.learning_rate": 1e-3},
    "every decision, not a sample": {"ppo.keep": 1.0},
    "no weight averaging": {"update.averaging": 0.0},
    "whole returns, λ = 1": {"ppo.gae_lambda": 1.0},
    "a fifth of the entropy bonus": {"ppo.entropy": 0.02},
    "Deep Monte Carlo": {"algorithm": "dmc"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--deals", type=int, default=3000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:

        def train(number: int, settings: dict[str, object]) -> dict[str, object]:
            budget = {"minutes": options.minutes, "threads": 1, "out": f"{folder}/{number}"}
            return kkota.train("doudizhu", rules=NO_BIDDING, settings=settings, **budget)

        default = train(0, {})
        print(f"default: {default['steps']:,} steps on {cpu()}")
        for number, (name, settings) in enumerate(WITHOUT.items(), 1):
            run = train(number, settings)
            pair, deals = [run["out"], default["out"]], options.deals
            result = kkota.evaluate("doudizhu", pair, rules=NO_BIDDING, deals=deals, workers=1)
            print(
                f"{name}: {run['steps']:,} steps, {interval(result['matches'][0]['points'])}",
                flush=True,
            )


if __name__ == "__main__":
    main()
