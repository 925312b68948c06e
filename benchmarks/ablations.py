"""What each part is worth: runs with one change each to format 3, at equal time on one core."""

import argparse
from pathlib import Path
from typing import Any

from common import NO_BIDDING, cpu, interval, play_match

import kkota

Settings = dict[str, Any]

CHANGES: Settings = {
    "next-seed": {},
    "release-1": {"format": 1},
    "no-analysis": {"network.analysis": False},
    "no-foresight": {"ppo.foresight": 0},
    "small-updates": {"update.deals": 768, "update.minibatches": 10, "ppo.keep": 0.4},
    "two-sided": {"update.optimiser": "two-sided-soap"},
    "adam": {"update.optimiser": "adam", "update.learning_rate": 1e-3},
    "wide": {"network.width": 256},
    "whole-returns": {"ppo.gae_lambda": 1.0},
    "no-belief": {"update.belief_weight": 0.0},
    "dmc": {"algorithm": "dmc"},
}


def parser_of(about: str | None, changes: Settings, minutes: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--changes", nargs="+", choices=changes, default=list(changes))
    parser.add_argument("--minutes", type=float, default=minutes)
    parser.add_argument("--deals", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0, help="of the runs")
    return parser


def compare(
    config: Settings, changes: Settings, rules: Settings, out: Path, options: argparse.Namespace
) -> None:
    """Train the config as it is and with each change, and play those runs against the first."""
    budget = {"minutes": options.minutes, "threads": 1, "curve_steps": 10**9, "seed": options.seed}

    def finished(name: str, change: Settings) -> dict[str, Any]:
        if (folder := out / f"seed-{options.seed}" / name).exists():
            return kkota.train(resume=folder)
        return kkota.train(config=config, settings=budget | change, out=folder)

    default = finished("default", {})
    print(f"default: {default['steps']:,} steps on {cpu()}", flush=True)
    for name in options.changes:
        run = finished(name, changes[name])
        pair = run["out"], default["out"]
        result = play_match(run["game"], *pair, options.deals, 0, rules=rules, workers=1)
        print(f"{name}: {run['steps']:,} steps, {interval(result['points'])}", flush=True)


def main() -> None:
    parser = parser_of(__doc__, CHANGES, minutes=10)
    parser.add_argument("--out", type=Path, default="runs/ablations", help="it resumes from there")
    options = parser.parse_args()
    # Format 3 has none of a long run's own defaults.
    config = {"format": 3, "game": "doudizhu", "rules": NO_BIDDING}
    changes = CHANGES | {"next-seed": {"seed": options.seed + 1}}
    compare(config, changes, NO_BIDDING, options.out, options)


if __name__ == "__main__":
    main()
