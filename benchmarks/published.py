"""`rlcard` against `random`, as in the DouZero paper, on several sets of 10,000 deals."""

from common import NO_BIDDING, TEST_SEED, match

PUBLISHED = "points +2.471, win rate 0.943"

if __name__ == "__main__":
    print("published:", PUBLISHED)
    for seed in (0, 1, TEST_SEED):
        print(
            f"seed {seed}:", match("doudizhu", "rlcard", "random", 10_000, seed, rules=NO_BIDDING)
        )
