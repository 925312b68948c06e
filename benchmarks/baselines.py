"""The baselines against each other: points a deal, and win rate."""

import argparse

from common import NO_BIDDING, TEST_SEED, match

MATCHES = (
    ("doudizhu", NO_BIDDING, "rule", "rlcard"),
    ("doudizhu", NO_BIDDING, "rule", "greedy"),
    ("sasaki", {}, "rule", "greedy"),
    ("sasaki", {}, "greedy", "random"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=10_000)
    deals = parser.parse_args().deals
    for game, rules, a, b in MATCHES:
        print(f"{game}, {a} against {b}:", match(game, a, b, deals, TEST_SEED, rules=rules))


if __name__ == "__main__":
    main()
