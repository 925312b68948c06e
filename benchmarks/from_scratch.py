"""A short run with the default settings, against release 1's with twice the time."""

import argparse
import tempfile

from common import NO_BIDDING, RELEASE_1, ROOT, TEST_SEED, cpu, match, source_at, trained_by


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=("sasaki", "doudizhu"))
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--distil", help="a teacher, in place of self-play")
    options = parser.parse_args()
    game, rules = options.game, NO_BIDDING if options.game == "doudizhu" else {}
    shared = {"game": game, "rules": rules, "threads": options.threads}
    with tempfile.TemporaryDirectory() as folder, source_at(RELEASE_1) as source:
        own = {"minutes": options.minutes, "distil": options.distil, "out": f"{folder}/ours"}
        ours, rivals = trained_by(ROOT, **shared, **own), {"pretrained-1": "pretrained-1"}
        print(f"{ours['steps']:,} steps on {cpu()}")
        if not options.distil:
            first = trained_by(source, **shared, minutes=2 * options.minutes, out=f"{folder}/first")
            rivals |= {f"release 1's run of {first['steps']:,} steps": first["out"], "rule": "rule"}
        for name, rival in rivals.items():
            print(
                f"against {name}:", match(game, ours["out"], rival, 10_000, TEST_SEED, rules=rules)
            )


if __name__ == "__main__":
    main()
