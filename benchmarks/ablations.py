"""What each part is worth: runs with one change each to format 3, at equal time on one core."""

import argparse
from pathlib import Path
from typing import Any

from common import NO_BIDDING, cpu, interval, play_match

import kkota

CHANGES: dict[str, dict[str, Any]] = {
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


def finished(out: Path, minutes: float, settings: dict[str, Any]) -> dict[str, Any]:
    if out.exists():
        return kkota.train(resume=out)
    keys = {"minutes": minutes, "threads": 1, "curve_steps": 10**9, "out": out}
    settings = {"format": 3} | settings  # without a long run's own defaults
    return kkota.train("doudizhu", rules=NO_BIDDING, settings=settings, **keys)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--deals", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0, help="of the runs")
    parser.add_argument("--out", type=Path, default="runs/ablations", help="it resumes from there")
    options = parser.parse_args()
    out = options.out / f"seed-{options.seed}"
    default = finished(out / "default", options.minutes, {"seed": options.seed})
    print(f"default: {default['steps']:,} steps on {cpu()}", flush=True)
    for name in options.changes:
        seed = options.seed + 1 if name == "next-seed" else options.seed
        run = finished(out / name, options.minutes, {"seed": seed, **CHANGES[name]})
        pair = run["out"], default["out"]
        result = play_match("doudizhu", *pair, options.deals, 0, rules=NO_BIDDING, workers=1)
        print(f"{name}: {run['steps']:,} steps, {interval(result['points'])}", flush=True)


if __name__ == "__main__":
    main()
