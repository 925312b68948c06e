"""The known agents' scores on the suites, and how finely and how fast a suite measures."""

import argparse
import json
import time

from common import TEST_SEED, cpu, interval, match

import kkota
from kkota.suites.benchmarking import standings_table
from kkota.suites.frozen import STANDINGS, SUITES, standings_of


def standings(suite: str, options: argparse.Namespace) -> None:
    """It replaces these agents' rows in the shipped table."""
    for agent in options.agents:
        results = kkota.benchmark(
            agent, suite, deals=options.deals, out=options.out, workers=options.workers
        )
        entry, known = results["agents"][0], json.loads(STANDINGS.read_bytes())
        row = {"agent": entry["label"], "sha256": entry["sha256"], "deals": results["deals"]}
        row |= {"score": results["score"], "against": [m["points"] for m in results["matches"]]}
        known[suite] = [old for old in known[suite] if old["agent"] != row["agent"]] + [row]
        rounded = json.loads(json.dumps(known), parse_float=lambda text: round(float(text), 6))
        STANDINGS.write_text(json.dumps(rounded, indent=1) + "\n")
    print(standings_table(suite, standings_of(suite)).to_markdown())


def resolution(suite: str, options: argparse.Namespace) -> None:
    """Two close agents: their own match, and each one's score and time."""
    game, rules = SUITES[suite].game, SUITES[suite].rules
    print(suite, match(game, *options.agents, 10_000, TEST_SEED, rules=rules))
    for agent in options.agents:
        started = time.monotonic()
        score = kkota.benchmark(agent, suite, workers=options.workers)["score"]
        print(f"  {agent}: {interval(score)} in {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (standings, resolution)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("agents", nargs="*")
    parser.add_argument("--deals", type=int)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", help="a folder from which a slow agent's standing goes on")
    arguments = parser.parse_args()
    parts[arguments.part](arguments.suite, arguments)
    print(cpu())
