"""Strength after a short run from scratch, with the default settings."""

import argparse

from common import NO_BIDDING, TEST_SEED, cpu, match

import kkota


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=("sasaki", "doudizhu"))
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--algorithm", default="ppo")
    parser.add_argument("--out")
    options = vars(parser.parse_args())
    rules, opponent = ({}, "rule") if options["game"] == "sasaki" else (NO_BIDDING, "rlcard")
    run = kkota.train(rules=rules, **options)
    print(f"{run['steps']:,} steps in {run['minutes']:.1f} minutes on {cpu()}")
    print(
        f"against {opponent}:",
        match(run["game"], run["out"], opponent, 10_000, TEST_SEED, rules=rules),
    )


if __name__ == "__main__":
    main()
