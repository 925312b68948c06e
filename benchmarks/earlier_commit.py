"""The same work here and at an earlier commit: the same weights and moves? And how fast?

Each side runs in a process of its own, and uses documented names alone.
"""

import argparse
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common import ROOT, TEST_SEED, answer_of, cpu, source_at, trained_by
from safetensors.numpy import load_file

GAMES = ("doudizhu", "sasaki")
RUNS: dict[str, dict[str, Any]] = {
    "self-play": {"game": "doudizhu"},
    "with a pool": {"game": "sasaki", "pool": {"opponents": ["random"], "self_play": 0.5}},
    "self-play in Sasaki": {"game": "sasaki"},
    "without the analysis": {"game": "doudizhu", "settings": {"network.analysis": False}},
    "DMC": {"game": "doudizhu", "algorithm": "dmc"},
}
# Until a release has a successor, its agent may be named only `pretrained`.
NETWORKS = ("pretrained-1", "pretrained-2")
LOOPS = {"batch": "the batch API", "aec": "the PettingZoo loop"}


def train(source: Path, options: dict[str, Any]) -> tuple[list[bytes], float]:
    """The weights, whatever their names, and the steps a second."""
    with tempfile.TemporaryDirectory() as out:
        run = trained_by(source, **options, out=out)
        weights = sorted(tensor.tobytes() for tensor in load_file(run["agent"]).values())
    return weights, run["steps"] / run["minutes"] / 60


def self_play(name: str, game: str, deals: int) -> list[list[str]]:
    """The moves of each deal."""
    import torch

    import agents
    import envs

    torch.set_num_threads(1)
    try:
        agent = agents.load(name, game)
    except envs.BadInput:
        if name != NETWORKS[-1]:
            raise
        agent = agents.load("pretrained", game)
    batch = envs.make_batch(game, deals, seed=TEST_SEED, redeal=False)
    while decisions := batch.pending():
        batch.step(agent.choose(decisions))
    return [batch.record(deal)["moves"] for deal in range(deals)]


def rates() -> list[float]:
    """Steps a second, by loop and game. The first timing of each warms it up."""
    import engine

    plays = [getattr(engine, loop)(game) for loop in LOOPS for game in GAMES]
    return [[engine.speed(play), engine.speed(play)][-1] for play in plays]


def called_at(source: Path, call: str) -> Any:
    """What a call of one of this file's functions returns, on that source."""
    return answer_of(source, f"import json, earlier_commit as e; print(json.dumps(e.{call}))")


def speed_ratio(pairs: Sequence[tuple[float, float]]) -> str:
    ratios = [now / then for then, now in pairs]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    return f"{statistics.median(ratios):.2f}x the steps a second ({spread})"


def compare_training(source: Path, options: argparse.Namespace) -> None:
    for name in options.runs:
        run = RUNS[name] | {"steps": options.steps, "threads": 1}
        pairs = [(train(source, run), train(ROOT, run)) for _ in range(options.rounds)]
        same = all(then[0] == now[0] for then, now in pairs)
        ratio = speed_ratio([(then[1], now[1]) for then, now in pairs])
        print(f"{name}: {'identical' if same else 'DIFFERENT'} weights; {ratio}", flush=True)


def compare_moves(source: Path, options: argparse.Namespace) -> None:
    for name in NETWORKS:
        for game in GAMES:
            call = f"self_play({name!r}, {game!r}, {options.deals})"
            pairs = zip(called_at(source, call), called_at(ROOT, call), strict=True)
            others = [deal for deal, (then, now) in enumerate(pairs) if then != now]
            verdict = "the same moves in all"
            if others:
                verdict = f"DIFFERENT moves, first in deal {others[0]}, in {len(others):,} of"
            print(f"{name} in {game}: {verdict} {options.deals:,} deals", flush=True)


def compare_engine(source: Path, options: argparse.Namespace) -> None:
    rounds = [
        (called_at(source, "rates()"), called_at(ROOT, "rates()")) for _ in range(options.rounds)
    ]
    labels = [f"{label} in {game}" for label in LOOPS.values() for game in GAMES]
    for index, label in enumerate(labels):
        pairs = [(then[index], now[index]) for then, now in rounds]
        then, now = map(statistics.median, zip(*pairs, strict=True))
        print(f"{label}: {speed_ratio(pairs)}; {then:,.0f} then, {now:,.0f} now", flush=True)


PARTS = {"training": compare_training, "moves": compare_moves, "engine": compare_engine}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS), help="of training")
    parser.add_argument("--steps", type=int, default=600_000, help="of each run")
    parser.add_argument("--deals", type=int, default=1000, help="of each game, for the moves")
    parser.add_argument("--rounds", type=int, default=3, help="of each timing")
    options = parser.parse_args()
    with source_at(options.commit) as source:
        for part in options.parts:
            PARTS[part](source, options)
    print(cpu())


if __name__ == "__main__":
    main()
