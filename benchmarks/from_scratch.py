"""A run with the default settings, against an earlier release's with twice the time."""

import argparse
import tempfile
from pathlib import Path

from common import NO_BIDDING, RELEASES, ROOT, TEST_SEED, cpu, match, source_at, trained_by


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=("sasaki", "doudizhu"))
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--threads", type=int, default=2)
    either = parser.add_mutually_exclusive_group()  # the releases cannot distil
    either.add_argument("--release", type=int, choices=RELEASES, help="the one to compare with")
    either.add_argument("--distil", help="a teacher, in place of self-play")
    parser.add_argument("--against", nargs="+", default=["pretrained-1"])
    parser.add_argument("--out", type=Path, help="a folder in which to keep the runs")
    options = parser.parse_args()
    game, rules = options.game, NO_BIDDING if options.game == "doudizhu" else {}
    shared = {"game": game, "rules": rules, "threads": options.threads}
    with tempfile.TemporaryDirectory() as scratch:
        folder, runs = Path(options.out or scratch).resolve(), {}
        if number := options.release:
            with source_at(RELEASES[number]) as source:
                own = {"minutes": 2 * options.minutes, "out": f"{folder}/release-{number}"}
                runs[f"release {number}"] = trained_by(source, **shared, **own)
        own = {"minutes": options.minutes, "distil": options.distil, "out": f"{folder}/ours"}
        runs["ours"] = trained_by(ROOT, **shared, **own)
        rivals = {name: name for name in options.against}
        for name, run in runs.items():
            print(f"{name}: {run['steps']:,} steps on {cpu()}")
            for label, rival in rivals.items():
                result = match(game, run["out"], rival, 10_000, TEST_SEED, rules=rules)
                print(f"  against {label}: {result}", flush=True)
            rivals[name] = run["out"]


if __name__ == "__main__":
    main()
