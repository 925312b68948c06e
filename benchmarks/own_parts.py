"""A user's own trunk, reward, deals and sweep: what they cost, and that they work."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from common import NO_BIDDING, ROOT, TEST_SEED, cpu, interval, match

import agents
import envs
import kkota

EXAMPLES = ROOT / "examples" / "my_parts.py"
RULES = {"sasaki": {}, "doudizhu": NO_BIDDING}


def speed(folder: Path, options: argparse.Namespace) -> None:
    """A trunk in plain torch beside ours, in alternating runs."""

    def steps_a_second(game: str, trunk: str) -> float:
        budget = {"steps": 500_000, "threads": options.threads, "precision": options.precision}
        run = kkota.train(game, trunk=trunk, out=tempfile.mkdtemp(dir=folder), **budget)
        return run["steps"] / run["minutes"] / 60

    for game in envs.GAMES:
        trunks = f"{EXAMPLES}:Plain", "residual"
        ratios = [np.divide(*(steps_a_second(game, t) for t in trunks)) for _ in range(3)]
        print(f"{game}: {np.median(ratios):.0%} ({min(ratios):.0%} to {max(ratios):.0%})")


def history(folder: Path, options: argparse.Namespace) -> None:
    """For 1,024 decisions from all stages of the deal."""

    def milliseconds(batch: envs.Batch, *arrays: str) -> float:
        decisions, started = batch.pending(), time.perf_counter()
        for name in arrays:
            getattr(decisions, name)
        return 1000 * (time.perf_counter() - started)

    for game in envs.GAMES:
        batch, agent, times = envs.make_batch(game, 1024, seed=0), agents.load("rule"), []
        for _ in range(300):
            batch.step(agent.choose(batch.pending()))
            times.append(
                [
                    milliseconds(batch, "history"),
                    milliseconds(batch, "observations", "move_features"),
                ]
            )
        ours, others = (statistics.median(column) for column in zip(*times[100:], strict=True))
        print(f"{game}: {ours:.2f} ms, and {others:.2f} ms for observations and move features")


def recurrent(folder: Path, options: argparse.Namespace) -> None:
    trunk = f"{EXAMPLES}:Recurrent"
    run = kkota.train("sasaki", trunk=trunk, steps=1_500_000, threads=options.threads, out=folder)
    print(f"after {run['minutes']:.1f} minutes, against greedy:", end=" ")
    print(match("sasaki", f"{folder},trunk={trunk}", "greedy", 1000, TEST_SEED))


def reward(folder: Path, options: argparse.Namespace) -> None:
    for name in ("none", f"{EXAMPLES}:no_running"):
        budget = {"steps": 1_000_000, "threads": options.threads}
        run = kkota.train("sasaki", reward=name, out=tempfile.mkdtemp(dir=folder), **budget)
        results = kkota.evaluate("sasaki", [run["out"], "rule"], deals=2000, seed=TEST_SEED)
        runs = next(row for row in results["choices"] if row["choice"] == "run")
        print(
            f"{name.rpartition(':')[2]}: it runs in {runs['rate']['mean']:.2%} of"
            f" {runs['chances']:,} chances, and {run['latest']['rates/run']:.2%} while it explores"
        )


def imitation(folder: Path, options: argparse.Namespace) -> None:
    """The unseen choices are from another match, and are judged by Views alone."""
    for game, rules in RULES.items():
        files = []
        for seed, deals in ((0, 750), (TEST_SEED, 200)):  # each is played twice
            out, players = folder / f"{game}-{seed}", ["rule", "greedy"]
            kkota.evaluate(
                game, players, rules=rules, deals=deals, seed=seed, out=out, save_deals=True
            )
            files.append(out / "games.jsonl")
        source, budget = f"{files[0]},player=rule", {"minutes": 1, "threads": options.threads}
        run = kkota.train(game, imitate=source, out=folder / game, **budget)
        views, moves = zip(
            *(
                (view, move)
                for deal in envs.read_deals(files[1])
                for view, move in envs.replay(deal)
                if deal["players"][view.seat] == "rule" and len(view.legal_moves) > 1
            ),
            strict=True,
        )
        same = np.equal(agents.load(run["out"]).act_batch(views), moves).mean()
        held_out = run["latest"]["imitation/held_out_accuracy"]
        print(f"{game}: {same:.1%} of {len(views):,} unseen choices; {held_out:.1%} on its curve")
        tuned = kkota.train(start_from=run["out"], rules=rules, out=folder / f"{game}-2", **budget)
        gain = match(game, tuned["out"], run["out"], 4000, TEST_SEED, rules=rules)
        print("  a minute of self-play from there, against the clone:", gain, flush=True)


def sweep(folder: Path, options: argparse.Namespace) -> None:
    """The first two rates are as good as equal, but give different runs."""
    vary = {"update.learning_rate": [5e-3, 5.00001e-3, 1e-9]}
    out = options.out or folder
    results = kkota.sweep("sasaki", vary=vary, steps=1_500_000, seeds=3, deals=1000, out=out)
    for one in results["matches"]:
        print("win rate", interval(one["win_rate"], ""), end="; ")
        print(
            f"{one['a']} against {one['b']}: {interval(one['points'])}, decided: {one['decided']}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, history, recurrent, reward, imitation, sweep)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--precision", default="auto", help="for the speed")
    parser.add_argument("--out", help="keeps the sweep")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[arguments.part](Path(scratch), arguments)
    print(cpu())
